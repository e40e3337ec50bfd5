import type { Base } from "../../domain/change";
import type { ContractEdit, ContractSource } from "../../domain/contract";
import type { UserErrorCode } from "../../domain/errors";
import type { RunEvent } from "../../domain/events";
import type { Loop, LoopEvent } from "../../domain/loop";
import type { Message } from "../../domain/message";
import type { Phrase } from "../../domain/phrase";
import type { Report, ReportedCheck, Row, ScopedChange } from "../../domain/report";
import type { Problem, Task } from "../../domain/task";
import type { Stop, Usage } from "../../domain/usage";
import type { Flip, RunSummary } from "../../workflow";

/** Names a task within a workspace of several repositories. */
export interface TaskRef {
  root: string;
  key: string;
}

export function taskRefId({ root, key }: TaskRef): string {
  return `${root}\n${key}`;
}

/** Little enough of a task that thousands can be listed at once. */
export interface TaskSummary extends Pick<Task, "key" | "title" | "file" | "line" | "status"> {
  criteria: number;
  section: "branch" | "open" | "finished" | "reference";
  /** The diff marks it as finished. */
  claimed?: true;
  /** It was made from an issue, a plan or a sentence, and is stored with the runs. */
  isRequest?: true;
  /** Something is stored for it, such as a run. */
  hasRecords?: true;
}

export interface Obstacle extends Message {
  code: UserErrorCode | "untrusted" | "internal";
}

/** The tasks of one repository, or of a folder that is none. Those that the branch touches come first. */
export interface Backlog {
  root: string;
  name: string;
  tasks: TaskSummary[];
  problems: Problem[];
  branch?: string;
  /** The key of the one task that the branch points to. */
  likely?: string;
  /** Why its tasks can be read but not verified. */
  obstacle?: Obstacle;
  /** The folders in which a change matters, besides the root. */
  gitFolders: string[];
  outsideFolders: string[];
}

/** A run without its ledger and findings, and with only the telling part of each output. */
export type ShownReport = Omit<Report, "ledger" | "changes">;

export interface ShownRun extends Pick<RunSummary, "id" | "startedAt" | "outcome" | "partial" | "usage"> {
  branch: string;
  model: string;
  flips: Flip[];
}

export interface AgreedCriterion {
  text: string;
  context?: string;
  phrase?: Phrase;
  /** Its position among the task's criteria, unless the branch removed it. */
  inTask?: number;
  /** Its position among the report's criteria, unless it was added since. */
  inReport?: number;
}

/** What the branch holds for a task. */
export interface Standing {
  branch: string;
  base: Base;
  /** The wording that a run uses, with the standing criterion last. */
  criteria: AgreedCriterion[];
  source: ContractSource;
  edits: ContractEdit[];
  /** Out of scope first. There may be more than are listed. */
  changes: ScopedChange[];
  changedFiles: number;
  hasWork: boolean;
  checks: ReportedCheck[];
  report?: ShownReport;
  /** The result shows a defect in today's work, as it may even when it is stale for a change to our own files. */
  hasFindings: boolean;
  /** The folder of `report`, where its screenshots are. */
  runFolder?: string;
  runs: ShownRun[];
}

export interface TaskState {
  root: string;
  task: Task;
  standing?: Standing;
  /** Those of this branch, newest first. */
  loops?: Loop[];
  /** The restore that can be undone, if it was of this task. */
  undo?: { round: number };
  /** Why there is no standing. */
  obstacle?: Obstacle;
}

/** Work that is under way for a task. */
export interface Progress {
  /** Whether the criteria are being decided, as opposed to replayed or drafted. */
  verifies: boolean;
  activity: string;
  phrase?: Phrase;
  only?: number[];
  rows: Row[];
  started?: Extract<RunEvent, { type: "started" }>;
  payer?: Extract<RunEvent, { type: "payer" }>;
  usage?: Usage;
  round?: Extract<LoopEvent, { type: "round" }>;
  loop?: Loop;
}

/** Whether raising a limit would have let the model go on. */
export function isAtLimit({ reason }: Pick<Stop, "reason">): boolean {
  return ["turns", "time", "budget"].includes(reason);
}

export function withEvent(progress: Progress, event: LoopEvent): Progress {
  switch (event.type) {
    case "started":
      return { ...progress, verifies: true, started: event, rows: [] };
    case "payer":
      return { ...progress, payer: event };
    case "round":
      return { ...progress, round: event, verifies: false, activity: "", usage: undefined };
    case "loop":
      return { ...progress, loop: event.loop };
    case "generator":
    case "activity":
      return { ...progress, activity: event.text, phrase: "phrase" in event ? event.phrase : undefined };
    case "usage":
      return { ...progress, usage: event.usage };
    case "verdict":
      return { ...progress, rows: [...progress.rows.filter(({ id }) => id !== event.row.id), event.row] };
    default:
      return progress;
  }
}
