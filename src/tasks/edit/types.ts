import { UserError } from "../../domain/errors";

/** `criterion`, `after` and `to` are criterion ids, which count from 1. */
export type CriterionEdit =
  /** Goes last, or after the criterion named. */
  | { kind: "add"; text: string; after?: number }
  | { kind: "reword"; criterion: number; text: string }
  /** `to` is the id that the criterion has afterwards. */
  | { kind: "move"; criterion: number; to: number }
  | { kind: "delete"; criterion: number }
  | { kind: "tick"; criterion: number; ticked: boolean };

export interface ScopeEdit {
  kind: "set-scope";
  scope: string[];
  outOfScope: string[];
}

export type TaskEdit = CriterionEdit | ScopeEdit;

/** Offsets point into the file's text without its byte-order mark. A file that does not exist counts as empty. */
export interface TextEdit {
  file: string;
  start: number;
  end: number;
  text: string;
}

/** The index of the criterion that an edit starts from. For "add" it is the one to follow, or -1 in an empty list. */
export function findAnchor(edit: CriterionEdit, count: number): number {
  return (edit.kind === "add" ? (edit.after ?? count) : edit.criterion) - 1;
}

export function moved<T>(items: T[], from: number, to: number): T[] {
  return items.toSpliced(from, 1).toSpliced(to, 0, items[from] as T);
}

export function cannotEdit(reason: string): UserError {
  return new UserError("misuse", `${reason}: edit the file by hand.`);
}
