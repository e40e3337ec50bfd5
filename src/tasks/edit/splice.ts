import { detectLineEnding, lineStarts } from "../text";
import { moved, type TextEdit } from "./types";

/** Applies the edits of one file. They must not overlap. */
export function applyEdits(text: string, edits: Pick<TextEdit, "start" | "end" | "text">[]): string {
  return edits
    .toSorted((a, b) => a.start - b.start)
    .reduceRight((result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end), text);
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
  return applyEdits(
    text,
    ranges.map(([start, end], index) => ({ start, end, text: fit(order[index] ?? "", pieces[index] ?? "") })),
  );
}

/** The offsets of runs of whole lines, each without its last line ending. */
export function lineRanges(text: string, runs: { start: number; end: number }[]): [number, number][] {
  const starts = lineStarts(text);
  return runs.map(({ start, end }) => {
    const offset = starts[start] ?? text.length;
    return [offset, offset + text.slice(offset, starts[end]).replace(/(\r\n|\r|\n)$/, "").length];
  });
}
