import type { NamedRubric } from "../domain/rubric";
import type { RunRecord } from "../gate/citations";
import type { Agent, Assignment, Tool } from "./agent";
import type { Meter } from "./meter";
import { listCriteria } from "./prompt/brief";
import { joinSections } from "./prompt/data";
import { describeRubric } from "./prompt/rubric";
import { submitTool } from "./tools/submit";
import { trailingJson } from "./trailing-json";
import { type TranscriptEntry, withTranscript } from "./transcript";
import { collectVerdicts, type Statements } from "./verdicts";

export interface Question {
  id: number;
  text: string;
  /** What the verifier should know about this one, such as the result of its pinned check. */
  remark?: string;
  /** Its verdict is already fixed, so the verifier is asked only for the cause. */
  settled: boolean;
}

export interface Examination {
  system: string;
  /** The part of the first message that every batch shares. */
  background: string;
  questions: Question[];
  rubric: NamedRubric | undefined;
  askForUnexplained: boolean;
  tools: Tool[];
  record: RunRecord;
  statements: Statements;
  transcript: TranscriptEntry[];
  onAccepted(id: number): void;
}

/** More criteria than this in one context get less care each. */
export const BATCH_SIZE = 15;

/** Puts the questions to the agent in batches, each in a fresh context, under the one meter. */
export async function examine(agent: Agent, examination: Examination, meter: Meter): Promise<void> {
  const { questions } = examination;
  const batches = Math.max(Math.ceil((questions.length - 1) / BATCH_SIZE), 1);
  const edge = (batch: number): number => Math.floor((questions.length * batch) / batches);
  for (let batch = 0; batch < batches; batch++) {
    const assignment = assignmentFor(questions.slice(edge(batch), edge(batch + 1)), batch === batches - 1, examination);
    await agent.work(withTranscript(assignment, examination.transcript), meter);
  }
}

function assignmentFor(criteria: Question[], isLast: boolean, examination: Examination): Assignment {
  const { system, background, record, statements, onAccepted } = examination;
  const rubric = isLast ? examination.rubric : undefined;
  const collector = collectVerdicts({ criteria, rubric, record, statements, onAccepted });
  const submit = submitTool(collector);
  const request = joinSections(
    listCriteria(criteria),
    criteria.flatMap(({ id, remark }) => (remark ? [`Criterion ${id}: ${remark}`] : [])).join("\n"),
    rubric ? describeRubric(rubric) : "",
    isLast && examination.askForUnexplained
      ? "This task has no scope that git can check. In `unexplained_files`, name each changed file that the task gives no reason to change. Tests, docs and lock files that go with the work are explained."
      : "",
    `Give a verdict on each of these criteria: ${criteria.map(({ id }) => id).join(", ")}.`,
  );
  return {
    system,
    opening: [background, request],
    tools: [...examination.tools, submit],
    finalTool: submit.name,
    isFinished: collector.isFinished,
    async answerText(text) {
      const json = trailingJson(text);
      if (json !== undefined) return (await submit.call(json)).text;
      collector.countEmptyReply();
      return `That reply gave no verdicts. Go on with the tools, and finish by calling ${submit.name}.`;
    },
  };
}
