import { normalizeWording } from "../../contract/contract";
import { isSameTask } from "../../contract/identity";
import type { Report } from "../../domain/report";
import type { Verdict } from "../../domain/submission";
import type { Task } from "../../domain/task";
import type { Records } from "../../gate/decisions";
import { showRun } from "../../gate/result";
import { readDecisions, readOverrules } from "../../store/decisions";
import { listRuns, RunSummary, readRun } from "../../store/runs";
import type { Project } from "../project/project";

export interface Flip {
  id: number;
  text: string;
  from: Verdict;
  to: Verdict;
}

export type HistoryEntry = RunSummary & { flips: Flip[] };

type Wording = { title: string; criteria: { text: string; shared?: boolean }[] };

/** The stored runs of a task on any branch, newest first. */
export async function listTaskRuns(project: Project, task: Task): Promise<RunSummary[]> {
  return keepOwn(project, task, await listRuns(project.repository, task.id));
}

/** Tasks that share an id share a folder of records. */
export function keepOwn<Kind extends { task?: Report["task"] }>({ tasks }: Project, task: Task, all: Kind[]): Kind[] {
  const namesakes = tasks.filter(({ id }) => id === task.id);
  return all.filter((each) => !each.task || isSameTask(each.task, task, namesakes));
}

/** A run that is damaged, or is another task's, is left out. One that `isNeeded` and damaged is an error. */
export async function readTaskRecords(
  { project, task, contract = task }: { project: Project; task: Task; contract?: Wording },
  isNeeded = (_run: RunSummary, _position: number): boolean => false,
): Promise<Records> {
  const { repository } = project;
  const [summaries, decisions, overrules] = await Promise.all([
    listTaskRuns(project, task),
    readDecisions(repository, task.id),
    readOverrules(repository, task.id),
  ]);
  const reports = summaries
    .filter((run) => isOfTask(run, contract))
    .map((run, position) =>
      isNeeded(run, position) ? readRun(repository, run) : readRun(repository, run).catch(() => undefined),
    );
  return {
    runs: (await Promise.all(reports)).filter((run) => run !== undefined),
    decisions: keepOwn(project, task, decisions),
    overrules: keepOwn(project, task, overrules),
  };
}

/** Each run as its report reads today, newest first, with the verdicts that differ from the last look at the same criterion. */
export function listHistory(records: Records): HistoryEntry[] {
  const known = new Map<string, Verdict>();
  const entries = records.runs.toReversed().map((run) => {
    const { outcome, criteria } = showRun(run, records);
    const looked = criteria.filter(({ decidedBy }) => !["not-run", "stopped", "no-model"].includes(decidedBy));
    const flips = looked.flatMap(({ id, text, verdict: to }) => {
      const from = known.get(normalizeWording(text));
      return from && from !== to ? [{ id, text, from, to }] : [];
    });
    for (const { text, verdict } of looked) known.set(normalizeWording(text), verdict);
    return { ...RunSummary.parse({ ...run, outcome, criteria }), flips };
  });
  return entries.reverse();
}

/** A task on another branch, or a deleted one, may have had the same id and file. An edited one keeps its title or most criteria. */
function isOfTask({ task, criteria }: RunSummary, contract: Wording): boolean {
  const held = new Set(contract.criteria.map(({ text }) => normalizeWording(text)));
  // Any two tasks have the Definition of Done in common.
  const ofAll = new Set(contract.criteria.flatMap(({ text, shared }) => (shared ? normalizeWording(text) : [])));
  const verified = criteria.slice(0, -1).filter(({ text }) => !ofAll.has(normalizeWording(text)));
  const kept = verified.filter(({ text }) => held.has(normalizeWording(text)));
  return task.title === contract.title || kept.length * 2 > verified.length;
}
