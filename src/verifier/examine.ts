import { Axis, type NamedRubric } from "../domain/rubric";
import { Submission } from "../domain/submission";
import type { GateInput } from "../gate/gate";
import { type Agent, type Assignment, defineTool, type Tool, trailingJson } from "./agent";
import type { Meter } from "./meter";
import type { OldTestsReview } from "./old-tests";
import { listCriteria } from "./prompt/brief";
import { bullets, joinSections, section } from "./prompt/data";
import { type TranscriptEntry, withTranscript } from "./transcript";
import { collectVerdicts, type Statements, type VerdictCollector } from "./verdicts";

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
  hasOldTests: boolean;
  oldTests: OldTestsReview;
  tools: Tool[];
  record: GateInput;
  statements: Statements;
  transcript: TranscriptEntry[];
  /** A batch starts in a fresh context, which has heard only `background`. */
  beforeBatch(): void;
  /** Runs what has to be known before a submission can be judged. */
  beforeJudging(submission: Submission): Promise<void>;
  /** Tries a submission's fails on the base, and resolves to the steps whose result there is news to the verifier. */
  tryOnBase(submission: Submission): Promise<number[]>;
  onAccepted(id: number): void;
}

/** More criteria than this in one context get less care each. */
const BATCH_SIZE = 15;
/** The verdicts on more than this may not fit in one reply. */
const LARGEST_BATCH = 75;
/** A batch commonly takes three turns: to probe, to follow up and to submit. The rest is for what is sent back. */
const TURNS_PER_BATCH = { least: 3, planned: 5 };

/** How many contexts the questions take at `size` each. The standing criterion never makes one more. */
function countBatches(questions: number, size: number): number {
  return Math.max(Math.ceil((questions - 1) / size), 1);
}

/** The lowest limit on turns under which it is worth starting on so many questions. */
export function countTurnsNeeded(questions: number): number {
  const batches = countBatches(questions, LARGEST_BATCH);
  return batches > 1 ? batches * TURNS_PER_BATCH.least : 1;
}

/** Puts the questions to the agent in batches, each in a fresh context, under the one meter. */
export async function examine(agent: Agent, examination: Examination, meter: Meter): Promise<void> {
  const { questions } = examination;
  // Batches grow when the run has too few turns for small ones.
  const batches = Math.max(
    Math.min(countBatches(questions.length, BATCH_SIZE), Math.floor(meter.turnsLeft() / TURNS_PER_BATCH.planned)),
    countBatches(questions.length, LARGEST_BATCH),
  );
  const edge = (batch: number): number => Math.floor((questions.length * batch) / batches);
  for (let batch = 0; batch < batches; batch++) {
    examination.beforeBatch();
    const assignment = assignmentFor(
      questions.slice(edge(batch), edge(batch + 1)),
      batch === batches - 1,
      examination,
      meter,
    );
    await agent.work(withTranscript(assignment, examination.transcript), meter);
  }
}

function assignmentFor(criteria: Question[], isLast: boolean, examination: Examination, meter: Meter): Assignment {
  const { system, background, record, statements, oldTests, onAccepted } = examination;
  const rubric = isLast ? examination.rubric : undefined;
  const collector = collectVerdicts({
    criteria,
    rubric,
    record,
    statements,
    onAccepted,
    isShortOfTime: meter.isNearlyOver,
  });
  const submit = submitTool(collector, examination);
  const request = joinSections(
    listCriteria(criteria),
    criteria.flatMap(({ id, remark }) => (remark ? [`Criterion ${id}: ${remark}`] : [])).join("\n"),
    oldTests.recall(),
    rubric ? describeRubric(rubric) : "",
    isLast && examination.askForUnexplained
      ? "This task has no scope that git can check. In `unexplained_files`, name each changed file that the task gives no reason to change. Tests, docs and lock files that go with the work are explained, and so is the file of a new task."
      : "",
    `Give a verdict on each of these criteria: ${criteria.map(({ id }) => id).join(", ")}.`,
  );
  return {
    system,
    opening: [background, request],
    tools: [...examination.tools, { ...submit, schema: narrowSubmission(examination) }],
    finalTool: submit.name,
    isFinished: () => collector.isFinished() && !oldTests.isWaiting(),
    async answerText(text) {
      const json = trailingJson(text);
      if (json !== undefined) return (await submit.call(json)).text;
      oldTests.stopWaiting();
      collector.countEmptyReply();
      return `That reply gave no verdicts. Go on with the tools, and finish by calling ${submit.name}.`;
    },
  };
}

/** Leaves out what this run does not ask for. It is the same in every batch, so that the tools stay cached. */
function narrowSubmission({ rubric, askForUnexplained, hasOldTests }: Examination): Tool["schema"] {
  return Submission.omit({
    ...(!rubric && { rubric: true }),
    ...(!askForUnexplained && { unexplained_files: true }),
    ...(!hasOldTests && { changed_tests: true }),
  });
}

function submitTool(collector: VerdictCollector, { beforeJudging, tryOnBase, oldTests }: Examination): Tool {
  const description = "Gives your verdict on each criterion, with its evidence. What does not hold up is sent back.";
  const tool = defineTool("submit_verdicts", description, Submission, async (submission) => {
    await beforeJudging(submission);
    const news = await oldTests.review(submission);
    const { text, refused } = collector.submit(submission, await tryOnBase(submission));
    if (!news) return { text, isError: refused };
    return { text: collector.isFinished() ? news : `${text}\n\n${news}`, isError: true };
  });
  return {
    ...tool,
    call(input) {
      if (!Submission.safeParse(input).success) collector.countEmptyReply();
      return tool.call(input);
    },
  };
}

/** Thresholds are left out, so that the judge scores the work and does not aim at the bar. */
function describeRubric(rubric: NamedRubric): string {
  const examples = rubric.examples.map(({ work, scores, why }) => {
    const marks = Axis.options.map((axis) => `${axis} ${scores[axis]}`).join(", ");
    return `${work}\nScores: ${marks}. ${why}`;
  });
  return section(
    `Rubric: ${rubric.name}`,
    "Besides the criteria, score the work on these four axes in `rubric`, from 1 (poor) through 3 (competent) to 5 (excellent). Score each axis by itself. Each score needs a note and evidence, cited as for a verdict; for a score under 5, say what would raise it.",
    rubric.description,
    bullets(Axis.options.map((axis) => `${axis}: ${rubric.axes[axis]}`)),
    rubric.deductions.length > 0 && `Deduct for these habits, which are also your own:\n${bullets(rubric.deductions)}`,
    examples.length > 0 && `Keep to the scale of these scored examples:\n${bullets(examples)}`,
  );
}
