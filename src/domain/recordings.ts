// Apart from the schemas in reach.ts, so that a sandbox's supervisor starts without loading zod.
import type { CodeLine, Recording } from "./reach";

export function joinRecordings(recordings: (Recording | undefined)[]): Recording {
  const ran: Recording["ran"] = {};
  for (const [path, lines] of recordings.flatMap((recording) => Object.entries(recording?.ran ?? {})))
    ran[path] = [...new Set([...(ran[path] ?? []), ...lines])].sort((a, b) => a - b);
  return { ran, unmapped: [...new Set(recordings.flatMap((recording) => recording?.unmapped ?? []))] };
}

export function groupLines(places: { path: string; line: number }[]): Recording["ran"] {
  const ran: Recording["ran"] = {};
  for (const { path, line } of places) {
    ran[path] ??= [];
    ran[path].push(line);
  }
  return ran;
}

/** The offset at which each line of a text starts. */
export function listLineStarts(text: string, lineBreak: RegExp): number[] {
  return [0, ...Array.from(text.matchAll(lineBreak), (match) => match.index + match[0].length)];
}

/** Each changed line with its code's row as a language counts rows, from 1, and the text before the code on that row. */
export function locateLines(
  { text, lines }: { text: string; lines: Pick<CodeLine, "line" | "offset">[] },
  lineBreak: RegExp,
): { line: number; row: number; before: string }[] {
  const starts = listLineStarts(text, lineBreak);
  let row = 1;
  return [...lines]
    .sort((a, b) => a.offset - b.offset)
    .map(({ line, offset }) => {
      while ((starts[row] ?? Number.POSITIVE_INFINITY) <= offset) row++;
      return { line, row, before: text.slice(starts[row - 1], offset) };
    });
}
