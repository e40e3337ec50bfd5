import { z } from "zod";
import type { RequestOrigin } from "./request";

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
  /** Lives in an archive folder, so it is done, and leaves its id to a live task that has the same. */
  archived: boolean;
  /** Stands in a guide or a planning document. It can be verified, but is no part of the backlog. */
  isReference?: true;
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
  /** Set for a task that was made from a request, and is stored with the runs. `since` is when this line of work took it. */
  request?: { origin: RequestOrigin; since: number };
}

export function isOpen({ done, isReference }: Task): boolean {
  return !done && !isReference;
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

/** One string reads as a list of one. */
const Texts = z.union([z.string(), z.array(z.string())]);

/** What any task can be given: in its front matter if it is native, and else in the task settings file. */
export const TaskOptions = z.object({
  scope: Texts.optional().describe("What the work may change: globs such as src/export/**, or prose."),
  out_of_scope: Texts.optional().describe("What the work must leave alone: globs, or prose."),
  verification_commands: Texts.optional().describe("Commands that must all succeed. They never suffice for a pass."),
  generated: Texts.optional().describe("Globs of tracked files that commands may rewrite, such as snapshots."),
  base: z.string().optional().describe("The branch that the work is meant to merge into."),
  no_diff: z.string().optional().describe("Why the task leaves no diff, and what result exists instead."),
  rubric: z.string().optional().describe("The name of a rubric to score the work against, such as ui."),
});
export type TaskOptions = z.infer<typeof TaskOptions>;

const NativeCriterion = z.union([
  z.string().describe("One claim that can be observed to be true or false."),
  z.strictObject({
    text: z.string().describe("One claim that can be observed to be true or false."),
    check: z.string().optional().describe("A command that must succeed for this criterion to pass."),
    context: z.string().optional().describe("The requirement, story or group that the criterion stands under."),
  }),
]);

/** Other keys are allowed, since other tools keep theirs in the same front matter. */
export const NativeFrontMatter = z.looseObject({
  id: z.union([z.string(), z.number()]).optional().describe("A short name such as T-12. Defaults to the file's name."),
  title: z.string().optional().describe("What the task delivers, in one line."),
  status: z.string().optional().describe("Any word. A task that is done, closed or completed is folded away."),
  why: z.string().optional().describe("The problem that the task solves."),
  acceptance: z
    .union([z.string(), z.array(NativeCriterion)])
    .optional()
    .describe("The acceptance criteria. Each gets a verdict of its own."),
  ...TaskOptions.shape,
  feedback: z.string().optional().describe("What a person said about an earlier attempt."),
});

export const TaskSetting = z.strictObject({
  ...TaskOptions.shape,
  checks: z
    .record(z.string(), z.string())
    .optional()
    .describe("Commands pinned to single criteria. Each key is the full text of a criterion."),
});

export const TaskSettings = z
  .object({ $schema: z.string().optional() })
  .catchall(TaskSetting)
  .describe("Scope and pinned commands by task id. Where ids collide, write FILE#ID or FILE#TAG:ID.");
