import { posix } from "node:path";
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

function parseHunks(patch: string): ReturnType<typeof parsePatch>[number]["hunks"] {
  return parsePatch(patch).flatMap((file) => file.hunks);
}

/** Source is worth seeing whole at a greater length than tests, docs and data are. */
const WHOLE_FILE_LINES = { source: 400, other: 100 };
/** Below this, a cut diff shows too little to be worth its heading. */
const SMALLEST_SHARE = 1500;

export interface ChangesView extends Excerpt {
  /** The text files whose diff is missing or cut short. */
  incomplete: string[];
}

/** As much of the diff as fits in `limit` characters: source before tests, and with room left, short files whole. */
export async function viewChanges(work: Work, changes: Change[], limit: number): Promise<ChangesView> {
  const readable = changes.filter((change) => change.kind !== "binary" && change.additions + change.deletions > 0);
  const ordered = readable.toSorted((a, b) => rank(a) - rank(b)).slice(0, Math.ceil(limit / 200));
  const patches = await work.patches(ordered.map(({ path }) => path));
  const render = (change: Change, room: number, wholeFile?: string[]): Excerpt & { rest: number } => {
    const lines = numberedDiff(change, patches.get(change.path) ?? "", wholeFile);
    const excerpt = makeExcerpt(change.path, lines, room, change.status === "deleted" ? "base" : undefined);
    const text =
      excerpt.rest > 0 ? `${excerpt.text}\n[${excerpt.rest} more lines of this diff are not shown]` : excerpt.text;
    return { ...excerpt, text: asData(`${change.path} (${change.status}${wholeFile ? ", whole file" : ""})`, text) };
  };

  const views = new Map<Change, Excerpt & { rest: number }>();
  let room = limit;
  for (const change of ordered) {
    if (room < SMALLEST_SHARE) break;
    if (isGenerated(change) && ordered.length > 1) continue;
    // One huge file must not crowd out the others.
    const view = render(change, change === ordered.at(-1) ? room : Math.min(room, limit / 3));
    views.set(change, view);
    room -= view.text.length;
  }

  const modified = [...views].filter(
    ([{ status }, view]) => view.rest === 0 && (status === "modified" || status === "renamed"),
  );
  const contents = await work.files.read(room > SMALLEST_SHARE ? modified.map(([{ path }]) => path) : []);
  for (const [change, view] of modified) {
    const bytes = contents.get(change.path);
    const lines = bytes && splitLines(decodeText(bytes));
    if (!lines || lines.length > WHOLE_FILE_LINES[rank(change) === 0 ? "source" : "other"]) continue;
    const whole = render(change, room + view.text.length, lines);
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

function rank(change: Change): number {
  if (isGenerated(change)) return 4;
  if (change.status === "deleted") return 3;
  return /\.(md|rst|txt|json|ya?ml|toml)$/i.test(change.path) ? 2 : isTestPath(change.path) ? 1 : 0;
}

function isGenerated({ path }: Change): boolean {
  return lockedManifests(path).length > 0 || /\.(min\.(js|css)|map)$/.test(path);
}

const MOST_IMPORTERS = 10;
const LONGEST_FILE = 6000;
const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The short unchanged files that changed source imports. A verifier would otherwise spend its first turn reading them. */
export async function viewImports(work: Work, changes: Change[], limit: number): Promise<Excerpt> {
  const sources = changes
    .map(({ path }) => path)
    .filter((path) => (SCRIPT.test(path) || path.endsWith(".py")) && !isTestPath(path));
  const importers = await work.files.read(sources.slice(0, MOST_IMPORTERS));
  const changed = new Set(work.changes.map(({ path }) => path));
  const candidates = [...importers]
    .flatMap(([path, bytes]) => (SCRIPT.test(path) ? scriptImports : pythonImports)(path, decodeText(bytes)))
    .filter((path) => !changed.has(path) && !path.startsWith("../"));

  const views: Excerpt[] = [];
  let room = limit;
  for (const [path, bytes] of await work.files.read([...new Set(candidates)])) {
    const lines = splitLines(decodeText(bytes)).map((text, index) => ({ number: index + 1, mark: " " as const, text }));
    const { text, shown, rest } = makeExcerpt(path, lines, Math.min(room, LONGEST_FILE));
    if (rest > 0 || !text) continue;
    views.push({ text: asData(path, text), shown });
    room -= text.length;
  }
  return { text: views.map(({ text }) => text).join("\n\n"), shown: views.flatMap(({ shown }) => shown) };
}

/** Each of these gives the paths that a file's imports may stand for. Most do not exist. */
function scriptImports(importer: string, source: string): string[] {
  return [...source.matchAll(/\b(?:from |import[ (]|require\()["'](\.\.?\/[^"'\n]+)["']/g)].flatMap(([, name = ""]) => {
    const stem = posix.join(posix.dirname(importer), name).replace(SCRIPT, "");
    return ["js", "mjs", "cjs", "jsx", "ts", "tsx"].flatMap((ending) => [
      `${stem}.${ending}`,
      `${stem}/index.${ending}`,
    ]);
  });
}

function pythonImports(importer: string, source: string): string[] {
  const folder = posix.dirname(importer);
  return [...source.matchAll(/^(?:from (\.*)([\w.]*) )?import ([\w., ]*)/gm)].flatMap(
    ([, dots, module = "", names = ""]) => {
      const roots = dots ? [posix.join(folder, "../".repeat(dots.length - 1))] : [".", "src", folder];
      const modules = [module, ...names.split(",").map((name) => `${module}.${name.trim().split(" ")[0]}`)];
      return roots.flatMap((root) => modules.map((name) => `${posix.join(root, ...name.split("."))}.py`));
    },
  );
}
