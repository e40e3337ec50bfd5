import type { FileEvidence, ScopedChange } from "../../domain/report";
import type { TaskRef, TaskSummary } from "./state";

export type Tone = "good" | "bad" | "open" | "person" | "quiet";

/** A state is shown as a shape and a word, never by its colour alone. */
export interface Look {
  word: string;
  /** The name of one of the editor's built-in icons. */
  icon: string;
  tone?: Tone;
}

/** What a click opens. Paths are relative to the subject's root. */
export type Target =
  | { kind: "line"; file: string; line: number; beside?: { run: string; file: FileEvidence } }
  | { kind: "cited"; run: string; file: FileEvidence }
  | { kind: "output"; run: string; step: number; command: string }
  | { kind: "text"; name: string; text: string }
  | { kind: "diff"; base: string; change: ScopedChange; line?: number; side?: "base" }
  | { kind: "compare"; name: string; before: string; after: string }
  | { kind: "image"; path: string }
  | { kind: "report"; run: string };

/** What a row's actions apply to. */
export interface Subject extends Partial<TaskRef> {
  root: string;
  /** As a run numbers it. */
  criterion?: number;
  /** As the task's file has it now, which may differ from the agreed number and wording. */
  written?: { id: number; text: string };
  /** As `run` numbered it, which differs once a stale run's criteria have been reordered. */
  decided?: number;
  axis?: string;
  finding?: string;
  run?: string;
  step?: number;
  round?: { loop: string; number: number };
}

/** One row of the sidebar as plain data. Every text is plain and on one line, but for the tooltip, which is Markdown. */
export interface TreeRow {
  /** Tells it from its siblings, and stays the same while the row should stay open or closed. */
  id: string;
  label: string;
  highlights?: [number, number][];
  description?: string;
  icon?: string;
  tone?: Tone;
  /** Shows this file's icon. */
  file?: string;
  tooltip?: string;
  /** An image to show under the tooltip, by its absolute path. */
  image?: string;
  /** For screen readers, where label and description do not say it all. */
  spoken?: string;
  /** The words that menus test to offer an action. */
  traits?: string[];
  subject: Subject;
  target?: Target;
  expanded?: boolean;
  children?: TreeRow[];
  /** Stands for children that are built only when the row is opened. */
  branch?: Branch;
}

export type Branch =
  | { kind: "backlog" }
  | { kind: "task" }
  | { kind: "tasks"; section: TaskSummary["section"]; start: number; end: number };

/** The names whose condition holds. */
export function listTraits(conditions: Record<string, unknown>): string[] {
  return Object.keys(conditions).filter((name) => conditions[name]);
}

export function joined(parts: (string | false | null | undefined)[], separator = " · "): string {
  return parts.filter(Boolean).join(separator);
}
