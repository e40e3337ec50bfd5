export type TaskFormat =
  | "native"
  | "agent-project"
  | "backlog"
  | "kiro"
  | "speckit"
  | "openspec"
  | "taskmaster"
  | "feature-list"
  | "ralph"
  | "bmad"
  | "markdown";

export interface Criterion {
  /** Counts from 1, in document order. */
  id: number;
  /** The wording alone: no bullet, number, tick or label of the format. Line breaks are "\n". */
  text: string;
  /** The requirement, story or group that it stands under. Show it with the text, which may mean little without it. */
  context?: string;
  /** The file that holds it, which differs from the task's only where a task is a folder. */
  file: string;
  line: number;
  endLine: number;
  /** Absent where the criterion has no box to tick. */
  ticked?: boolean;
  /** A pinned command that a person wrote for this criterion. */
  check?: string;
  /** An OpenSpec scenario that the change only repeats, word for word, from the spec that it modifies. */
  inherited?: boolean;
}

/** Paths use "/" and are relative to the repository's root; one outside the repository is absolute. */
export interface Task {
  /** As the format gives it. It stays the same when the task is moved or archived, and may collide. */
  id: string;
  /** Names this task alone within its list: the id, or a longer form where ids collide. */
  key: string;
  /** Tells apart tasks of one id in one file, such as a Taskmaster tag. */
  group?: string;
  title: string;
  format: TaskFormat;
  file: string;
  line: number;
  /** As written, or "" where the format has none. */
  status: string;
  /** Marked finished by its status, or by the folder that it was moved to. */
  done: boolean;
  /** Lives in an archive folder, so it is listed only when the diff touches it or it is asked for by name. */
  archived: boolean;
  why: string;
  /** What was asked for. Never the implementer's plan, notes, summary or ticks. */
  description: string;
  criteria: Criterion[];
  /** Each entry is a glob or a sentence of prose. */
  scope: string[];
  outOfScope: string[];
  verificationCommands: string[];
  /** Globs of tracked files that commands may rewrite. */
  generated: string[];
  /** The branch that the work is meant to merge into. */
  base?: string;
  /** Why the task leaves no diff. */
  noDiff?: string;
  rubric?: string;
  /** What a person said about an earlier attempt. */
  feedback?: string;
  /** The files that describe the task or log its progress, `file` among them. They never count as work. */
  ownFiles: string[];
  /** Rules and context files that the format keeps beside its backlog. */
  steeringFiles: { rules: string[]; context: string[] };
}

export interface Problem {
  file: string;
  line: number;
  message: string;
}

/** One broken file adds a problem and never hides the other tasks. */
export interface TaskList {
  tasks: Task[];
  problems: Problem[];
}
