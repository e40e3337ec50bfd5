import { normalizeWording } from "../../contract/contract";
import { isSameTask } from "../../contract/identity";
import type { Verdict } from "../../domain/submission";
import type { Task } from "../../domain/task";
import { listRuns, type RunSummary } from "../../store/runs";
import type { Project } from "../project/project";

export interface Flip {
  id: number;
  text: string;
  from: Verdict;
  to: Verdict;
}

/** The stored runs of a task on any branch, newest first. */
export async function listTaskRuns({ repository, tasks }: Project, task: Task): Promise<RunSummary[]> {
  const namesakes = tasks.filter(({ id }) => id === task.id);
  return (await listRuns(repository, task.id)).filter((run) => isSameTask(run.task, task, namesakes));
}

/** Each run, newest first, with the verdicts that differ from the last time that the same criterion was looked at. */
export function withFlips(runs: RunSummary[]): (RunSummary & { flips: Flip[] })[] {
  const known = new Map<string, Verdict>();
  const annotated = runs.toReversed().map((run) => {
    const looked = run.criteria.filter(({ decidedBy }) => !["not-run", "stopped", "no-model"].includes(decidedBy));
    const flips = looked.flatMap(({ id, text, verdict: to }) => {
      const from = known.get(normalizeWording(text));
      return from && from !== to ? [{ id, text, from, to }] : [];
    });
    for (const { text, verdict } of looked) known.set(normalizeWording(text), verdict);
    return { ...run, flips };
  });
  return annotated.reverse();
}
