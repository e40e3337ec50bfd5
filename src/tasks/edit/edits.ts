import { UserError } from "../../domain/errors";
import { lineStarts } from "../../domain/text";
import { detectLineEnding } from "../text";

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

/** "set-why" changes nothing in a format that has no key for it. */
export type TaskEdit = CriterionEdit | ScopeEdit | { kind: "set-why"; why: string };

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

/** Applies the edits of one file. They must not overlap. */
export function applyEdits(text: string, edits: Pick<TextEdit, "start" | "end" | "text">[]): string {
  return edits
    .toSorted((a, b) => a.start - b.start)
    .reduceRight((result, edit) => replaceRange(result, edit.start, edit.end, edit.text), text);
}

export function replaceRange(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

/** The one smallest edit between two texts. It never splits a CRLF or a surrogate pair, as editors cannot. */
export function editBetween(file: string, before: string, after: string): TextEdit[] {
  if (before === after) return [];
  const splits = (text: string, at: number): boolean =>
    at > 0 && /^(\r\n|[\ud800-\udbff][\udc00-\udfff])$/.test(text.slice(at - 1, at + 1));
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  if (splits(before, start) || splits(after, start)) start--;
  let tail = 0;
  while (tail < shorter - start && before.at(-tail - 1) === after.at(-tail - 1)) tail++;
  if (splits(before, before.length - tail) || splits(after, after.length - tail)) tail--;
  return [{ file, start, end: before.length - tail, text: after.slice(start, after.length - tail) }];
}

/** Replaces the lines from `start` up to `end`, counted from 0. The file keeps its line endings, and its lack of a last one. */
export function spliceLines(text: string, start: number, end: number, lines: string[]): string {
  const ending = detectLineEnding(text);
  const isOpen = text !== "" && !/[\r\n]$/.test(text);
  const closed = isOpen ? text + ending : text;
  const starts = lineStarts(closed);
  const inserted = lines.map((line) => line + ending).join("");
  const result = closed.slice(0, starts[start]) + inserted + closed.slice(starts[end] ?? closed.length);
  return isOpen ? result.replace(/(\r\n|\r|\n)$/, "") : result;
}

/**
 * Moves one of several ranges to another's place. What lies between the ranges stays where it is.
 * `fit` may adapt a piece to the place that it lands in, given the piece that was there.
 */
export function moveRange(
  text: string,
  ranges: [number, number][],
  from: number,
  to: number,
  fit = (piece: string, _replaced: string): string => piece,
): string {
  const pieces = ranges.map((range) => text.slice(...range));
  const order = moved(pieces, from, to);
  const edits = ranges.map(([start, end], index) => ({
    start,
    end,
    text: fit(order[index] ?? "", pieces[index] ?? ""),
  }));
  return applyEdits(text, edits);
}

/** The offsets of runs of whole lines, each without its last line ending. */
export function lineRanges(text: string, runs: { start: number; end: number }[]): [number, number][] {
  const starts = lineStarts(text);
  return runs.map(({ start, end }) => {
    const offset = starts[start] ?? text.length;
    return [offset, offset + text.slice(offset, starts[end]).replace(/(\r\n|\r|\n)$/, "").length];
  });
}
