import { parsePatch } from "diff";
import { type Change, decodeText } from "../domain/change";
import type { LinesEntry } from "../domain/ledger";
import { isTestPath, lockedManifests } from "../domain/paths";
import { cut, splitLines } from "../domain/text";
import type { Work } from "../git";
import { asData } from "./prompt/data";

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
function numberedDiff(change: Change, patch: string, wholeFile?: string[]): NumberedLine[] {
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

export function parseHunks(patch: string): ReturnType<typeof parsePatch>[number]["hunks"] {
  return parsePatch(patch).flatMap((file) => file.hunks);
}

/** Source is worth seeing whole at a greater length than tests, docs and data are. */
const WHOLE_FILE_LINES = { source: 400, other: 100 };
/** Below this, a cut diff shows too little to be worth its heading. */
const SMALLEST_SHARE = 1500;
/** In characters, for a lean view: one diff beside the source whole, its outline, all such diffs, and the view with whole files. */
const LEAN = { whole: 2000, outline: 700, besideSource: 4000, withWholeFiles: 9000 };

export interface ChangesView extends Excerpt {
  /** The text files whose diff is missing or cut short. */
  incomplete: string[];
}

type FileView = Excerpt & { rest: number };

/**
 * As much of the diff as fits in `limit` characters: source first, and with room left, short files whole. A lean view
 * is one that nobody asked for, so beside changed source it gives only an outline of long tests, docs and plans.
 */
export async function viewChanges(work: Work, changes: Change[], limit: number, isLean = false): Promise<ChangesView> {
  const readable = changes.filter((change) => change.kind !== "binary" && change.additions + change.deletions > 0);
  const ordered = readable.toSorted((a, b) => rank(a) - rank(b)).slice(0, Math.ceil(limit / 200));
  const patches = await work.patches(ordered.map(({ path }) => path));
  const diffLines = (change: Change, wholeFile?: string[]): NumberedLine[] =>
    numberedDiff(change, patches.get(change.path) ?? "", wholeFile);
  const trimsRest = isLean && ordered.some((change) => rank(change) === 0);

  const views = new Map<Change, FileView>();
  let room = limit;
  let roomBeside = LEAN.besideSource;
  for (const change of ordered) {
    if (room < SMALLEST_SHARE) break;
    if (classifyPath(change.path) === "generated" && ordered.length > 1) continue;
    const isTrimmed = trimsRest && rank(change) > 0;
    if (isTrimmed && roomBeside < LEAN.outline) break;
    // One huge file must not crowd out the others.
    const share = change === ordered.at(-1) ? room : Math.min(room, limit / 3);
    const view = isTrimmed
      ? renderBriefly(change, diffLines(change), Math.min(share, roomBeside))
      : render(change, diffLines(change), share);
    views.set(change, view);
    room -= view.text.length;
    if (isTrimmed) roomBeside -= view.text.length;
  }

  if (isLean) room = Math.min(room, LEAN.withWholeFiles - (limit - room));
  const modified = [...views].filter(
    ([{ status }, view]) => view.rest === 0 && (status === "modified" || status === "renamed"),
  );
  const contents = await work.files.read(room > 0 ? modified.map(([{ path }]) => path) : []);
  for (const [change, view] of modified) {
    const bytes = contents.get(change.path);
    const lines = bytes && splitLines(decodeText(bytes));
    if (!lines || lines.length > WHOLE_FILE_LINES[rank(change) === 0 ? "source" : "other"]) continue;
    const whole = render(change, diffLines(change, lines), room + view.text.length, ", whole file");
    if (whole.rest > 0) continue;
    views.set(change, whole);
    room -= whole.text.length - view.text.length;
  }

  return {
    text: [...views.values()].map(({ text }) => text).join("\n\n"),
    shown: [...views.values()].flatMap(({ shown }) => shown),
    incomplete: readable.filter((change) => views.get(change)?.rest !== 0).map(({ path }) => path),
  };
}

/** `lines` are `leftOut` short of the file's whole diff. */
function render(change: Change, lines: NumberedLine[], room: number, label = "", leftOut = 0): FileView {
  const excerpt = makeExcerpt(change.path, lines, room, change.status === "deleted" ? "base" : undefined);
  const rest = excerpt.rest + leftOut;
  const text = rest > 0 ? `${excerpt.text}\n[${rest} more lines of this diff are not shown]` : excerpt.text;
  return { ...excerpt, rest, text: asData(`${change.path} (${change.status}${label})`, text) };
}

const TEST_TITLE = /^\s*((t\.)?(it|test|describe|context)(\.\w+)*[ (]+["'`]|(async |pub )?(def|func|fn|public|void) )/;

/** A short diff whole. Of a longer one, the changed lines that name a test, or else its first changed lines. */
function renderBriefly(change: Change, lines: NumberedLine[], room: number): FileView {
  const whole = render(change, lines, Math.min(room, LEAN.whole));
  if (whole.rest === 0) return whole;
  const changed = lines.filter(({ mark, text }) => (mark === "+" || mark === "-") && text.trim());
  const titles = classifyPath(change.path) === "test" ? changed.filter(({ text }) => TEST_TITLE.test(text)) : [];
  const outline = titles.length > 0 ? titles : changed;
  return render(change, outline, LEAN.outline, ", outline", lines.length - outline.length);
}

const KINDS = ["source", "data", "test", "prose", "generated"] as const;

export function classifyPath(path: string): (typeof KINDS)[number] {
  if (lockedManifests(path).length > 0 || /\.(min\.(js|css)|map)$/.test(path)) return "generated";
  if (/\.(mdx?|rst|adoc|txt)$/i.test(path)) return "prose";
  return isTestPath(path) ? "test" : /\.(json|ya?ml|toml|csv|svg|ipynb)$/i.test(path) ? "data" : "source";
}

/** A deleted file comes after all that was written by hand. */
function rank({ path, status }: Change): number {
  return KINDS.indexOf(status === "deleted" ? "generated" : classifyPath(path));
}
