// Apart from the schemas in reach.ts, so that a sandbox's supervisor starts without loading zod.
import { countLeading, groupBy } from "./lists";
import type { CodeLine, Recording } from "./reach";
import { lineStarts } from "./text";

export function joinRecordings(recordings: (Recording | undefined)[]): Recording {
  const ran: Recording["ran"] = {};
  for (const [path, lines] of recordings.flatMap((recording) => Object.entries(recording?.ran ?? {})))
    ran[path] = [...new Set([...(ran[path] ?? []), ...lines])].sort((a, b) => a - b);
  return { ran, unmapped: [...new Set(recordings.flatMap((recording) => recording?.unmapped ?? []))] };
}

export function groupLines(places: { path: string; line: number }[]): Recording["ran"] {
  const files = [...groupBy(places, ({ path }) => path)];
  return Object.fromEntries(files.map(([path, own]) => [path, own.map(({ line }) => line)]));
}

/** Each changed line with its code's row as a language counts rows, from 1, and the text before the code on that row. */
export function locateLines(
  { text, lines }: { text: string; lines: Pick<CodeLine, "line" | "offset">[] },
  lineBreak?: RegExp,
): { line: number; row: number; before: string }[] {
  const starts = lineStarts(text, lineBreak);
  return lines.map(({ line, offset }) => {
    const row = countLeading(starts, (start) => start <= offset);
    return { line, row, before: text.slice(starts[row - 1], offset) };
  });
}
