import { parsePatch } from "diff";
import type { Change } from "../domain/change";
import type { LinesEntry } from "../domain/ledger";
import { cut } from "../domain/text";

/** Numbered lines for a model, with the ledger entries that they earn once they are delivered. */
export interface Excerpt {
  text: string;
  shown: LinesEntry[];
}

export interface NumberedLine {
  /** Absent for a removed line, or a gap. */
  number?: number;
  mark: " " | "+" | "-" | "…";
  text: string;
}

const LONGEST_LINE = 1000;

/** As many of the lines as fit in `limit` characters. `rest` counts those that did not. */
export function makeExcerpt(
  path: string,
  lines: NumberedLine[],
  limit: number,
  side?: "base",
): Excerpt & { rest: number } {
  const printed: string[] = [];
  const shown: LinesEntry[] = [];
  let size = 0;
  for (const { number, mark, text } of lines) {
    const words = text.length > LONGEST_LINE ? `${cut(text, LONGEST_LINE)} [line cut]` : text;
    const line = `${String(number ?? "").padStart(4)} ${mark} ${words}`.trimEnd();
    size += line.length + 1;
    if (size > limit) break;
    printed.push(line);
    if (number === undefined) continue;
    const last = shown.at(-1);
    if (last?.end === number - 1) last.end = number;
    else shown.push({ kind: "lines", path, start: number, end: number, ...(side && { side }) });
  }
  return { text: printed.join("\n"), shown, rest: lines.length - printed.length };
}

/**
 * A file's diff under the work's line numbers, which are the ones to cite. Given the file's lines, the whole file is
 * shown round the changes. A deleted file has only the base's numbers.
 */
export function numberedDiff(change: Change, patch: string, wholeFile?: string[]): NumberedLine[] {
  const lines: NumberedLine[] = [];
  const isDeleted = change.status === "deleted";
  let next = 1;
  const fillTo = (end: number): void => {
    if (!wholeFile && next < end && lines.length > 0) lines.push({ mark: "…", text: "" });
    for (; wholeFile && next < end; next++) lines.push({ number: next, mark: " ", text: wholeFile[next - 1] ?? "" });
    next = Math.max(end, 1);
  };
  for (const hunk of parseHunks(patch)) {
    fillTo(isDeleted ? hunk.oldStart : hunk.newStart);
    for (const line of hunk.lines) {
      const mark = line[0] ?? " ";
      if (mark !== " " && mark !== "+" && mark !== "-") continue;
      lines.push({
        number: mark === "-" && !isDeleted ? undefined : next++,
        mark,
        text: line.slice(1).replace(/\r$/, ""),
      });
    }
  }
  if (wholeFile) fillTo(wholeFile.length + 1);
  return lines;
}

/** The first line of the work that a patch changes. */
export function firstChangedLine(patch: string): number {
  const hunk = parseHunks(patch)[0];
  return hunk ? Math.max(hunk.newStart + hunk.lines.findIndex((line) => /^[+-]/.test(line)), 1) : 1;
}

function parseHunks(patch: string): ReturnType<typeof parsePatch>[number]["hunks"] {
  return parsePatch(patch).flatMap((file) => file.hunks);
}
