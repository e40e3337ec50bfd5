import { posix } from "node:path";
import { isProofPath } from "../contract/proof";
import { type Change, decodeText } from "../domain/change";
import type { LinesEntry } from "../domain/ledger";
import { groupBy } from "../domain/lists";
import { listSome, splitLines } from "../domain/text";
import type { Work } from "../git";
import { findOwners, isComment, readDefinition } from "./definitions";
import { classifyPath, type Excerpt, parseHunks } from "./excerpts";
import { asData, joinSections } from "./prompt/data";

/** A definition of the base that the work changed or removed. */
interface Changed {
  name: string;
  path: string;
  isRemoved: boolean;
}

interface Use {
  path: string;
  line: number;
  text: string;
}

const MOST_FILES = 40;
const MOST_NAMES = 20;
const MOST_MATCHES = 5000;
const MOST_FILES_READ = 200;
const MOST_USES = 6;
const LONGEST_USE = 200;
const IMPORT = /^\s*(import|from|use|using|export\s+(type\s+)?[{*])\s|\brequire\(|^\s*(type\s+)?[\w$]+,?\s*$/;

/**
 * The lines that use what the work changed or removed, in `limit` characters. A change breaks its callers, and the diff
 * does not show them. Lines in `shown` and files in `hidden` are left out.
 */
export async function viewCallers(
  work: Work,
  changes: Change[],
  { limit, shown, hidden }: { limit: number; shown: LinesEntry[]; hidden: string[] },
): Promise<Excerpt> {
  const changed = await findChanged(work, changes);
  if (changed.length === 0) return { text: "", shown: [] };
  const pattern = matchWords(changed.map(({ name }) => name));
  const isNew = ({ path, line }: Use): boolean =>
    !hidden.includes(path) &&
    !isProofPath(path) &&
    !shown.some((each) => each.path === path && !each.side && each.start <= line && line <= each.end);
  const matches = (await work.search({ pattern, limit: MOST_MATCHES })).filter(
    (use) => isNew(use) && !isComment(use.text) && use.text.trim().length <= LONGEST_USE,
  );
  const inSource = matches.filter(({ path }) => classifyPath(path) === "source");
  const paths = [...new Set(inSource.map(({ path }) => path))].slice(0, MOST_FILES_READ);
  const files = new Map([...(await work.files.read(paths))].map(([path, bytes]) => [path, decodeText(bytes)]));
  const groups = changed
    .map((definition) => ({ definition, uses: rankUses(definition, inSource, files), listed: [] as Use[] }))
    .filter(({ uses }) => uses.length > 0);

  // Each name gets its first use before any gets a second.
  let room = limit;
  for (let place = 0; place < MOST_USES; place++) {
    for (const { definition, uses, listed } of groups) {
      const use = uses[place];
      const size = use ? describeUse(use).length + (place === 0 ? describeChanged(definition).length : 0) : 0;
      if (!use || size > room) continue;
      listed.push(use);
      room -= size;
    }
  }

  const lines = groups.flatMap(({ definition, uses, listed }) => [
    describeChanged(definition),
    ...listed.map(describeUse),
    ...(uses.length > listed.length ? [`  [${uses.length - listed.length} more not shown]`] : []),
  ]);
  const tests = [...groupBy(matches, ({ path }) => path)]
    .filter(([path]) => classifyPath(path) === "test")
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([path]) => path);
  const text = joinSections(lines.join("\n"), tests.length > 0 ? `Tests that name them: ${listSome(tests, 4)}` : "");
  return {
    text: text && asData("callers", text),
    shown: groups.flatMap(({ listed }) =>
      listed.map(({ path, line }): LinesEntry => ({ kind: "lines", path, start: line, end: line })),
    ),
  };
}

/** What is new is left out, since all that uses it is in the diff. Removed definitions come first. */
async function findChanged(work: Work, changes: Change[]): Promise<Changed[]> {
  const sources = changes
    .filter(({ path, kind, status }) => kind === "text" && status !== "added" && classifyPath(path) === "source")
    .slice(0, MOST_FILES);
  const paths = sources.map(({ path }) => path);
  const [now, before, patches] = await Promise.all([
    work.files.read(paths),
    work.baseFiles.read(sources.map(({ path, oldPath }) => oldPath ?? path)),
    work.patches(paths),
  ]);
  const changed = sources.flatMap(({ path, oldPath = path }) => {
    const [text = "", oldText = ""] = [now.get(path), before.get(oldPath)].map((bytes) => bytes && decodeText(bytes));
    const [owners, oldOwners] = [findOwners(splitLines(text)), findOwners(splitLines(oldText))];
    // A definition that the file now imports has only moved.
    const isGone = (name: string): boolean => !new RegExp(matchWords([name])).test(text);
    const touched = parseHunks(patches.get(path) ?? "").flatMap(({ lines, oldStart, newStart }) => [
      ...listMarked(lines, "-", oldStart).map((line) => oldOwners[line - 1]),
      ...listMarked(lines, "+", newStart).map((line) => owners[line - 1]),
    ]);
    return [...new Set(touched)].flatMap((name) =>
      name && oldOwners.includes(name) ? { name, path, isRemoved: isGone(name) } : [],
    );
  });
  return changed.sort((a, b) => Number(b.isRemoved) - Number(a.isRemoved)).slice(0, MOST_NAMES);
}

/** The numbers, on their own side, of a hunk's lines that have the mark. */
function listMarked(lines: string[], mark: "+" | "-", start: number): number[] {
  return lines
    .filter((line) => line[0] === " " || line[0] === mark)
    .flatMap((line, index) => (line[0] === mark ? start + index : []));
}

/** A name is matched as text, so files that mention the changed module come first, and one with its own such name not at all. */
function rankUses({ name, path, isRemoved }: Changed, matches: Use[], files: Map<string, string>): Use[] {
  const word = new RegExp(matchWords([name]));
  const { dir, name: stem } = posix.parse(path);
  const module = /^(index|__init__|mod)$/.test(stem) ? posix.basename(dir) : stem;
  const byFile = groupBy(
    matches.filter((use) => files.has(use.path) && word.test(use.text)),
    (use) => use.path,
  );
  const ranked = [...byFile].flatMap(([file, uses]) => {
    const calls = uses.filter(({ text }) => readDefinition(text)?.name !== name);
    if (calls.length < uses.length && file !== path) return [];
    const distance = file === path ? 1 : files.get(file)?.includes(module) ? 0 : 2;
    // An import breaks only when the name is gone.
    return calls
      .filter(({ text }) => isRemoved || !IMPORT.test(text))
      .map((use, place) => ({ use, order: distance + Math.min(place, 1) * 1.5 }));
  });
  return ranked.sort((a, b) => a.order - b.order).map(({ use }) => use);
}

/** Both git and JavaScript read this pattern, and git has no `\b` on every system. */
function matchWords(names: string[]): string {
  return `(^|[^A-Za-z0-9_$])(${names.map((name) => name.replaceAll("$", "[$]")).join("|")})([^A-Za-z0-9_$]|$)`;
}

function describeChanged({ name, path, isRemoved }: Changed): string {
  return `${name} (${isRemoved ? "removed from" : "changed in"} ${path})`;
}

function describeUse({ path, line, text }: Use): string {
  return `  ${path}:${line}: ${text.trim()}`;
}
