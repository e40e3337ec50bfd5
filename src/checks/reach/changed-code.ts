import { posix } from "node:path";
import { parsePatch } from "diff";
import { type Change, type Diff, decodeText } from "../../domain/change";
import type { ChangedCode, CodeFile } from "../../domain/reach";
import { testFinder } from "../../domain/test-files";
import { type Grammar, parse } from "../tests/reading/parse";
import { findCodeLines } from "./code-lines";

const GRAMMARS: [RegExp, Grammar][] = [
  [/\.([cm]?js|jsx)$/, "javascript"],
  [/\.[cm]?ts$/, "typescript"],
  [/\.tsx$/, "tsx"],
  [/\.py$/, "python"],
];
const OTHER_CODE =
  /\.(vue|svelte|astro|pyx|rb|php|go|rs|java|kts?|scala|groovy|clj[cs]?|cs|fs|swift|mm?|c|cc|[ch]pp|cxx|h|zig|dart|exs?|erl|hs|ml|lua|p[lm]|r|jl|(ba|z)?sh|ps1)$/i;
/** Settings written as code, and what nobody wrote for this project. */
const NOT_PRODUCT =
  /(^|\/)(\.[^/]+|[^/]+\.(config|conf|min|d|stories)\.\w+|(setup|conf|settings|noxfile)\.py)$|(^|\/)(node_modules|vendor|docs?|\.[^/]+)\//;
const LONGEST_FILE = 500_000;
const MOST_FILES = 500;

/** The lines of code that a change adds or rewrites. No files if it changes nothing that could be run. */
export async function findChangedCode(
  diff: Diff & { patches(paths: string[]): Promise<Map<string, string>> },
  changes: Change[],
): Promise<ChangedCode> {
  const isTest = await testFinder(diff);
  const product = changes.filter(
    ({ path, kind, additions }) => kind === "text" && additions > 0 && !isTest(path) && !NOT_PRODUCT.test(path),
  );
  const readable = product.filter(({ path }) => findGrammar(path));
  const chosen = readable.slice(0, MOST_FILES);
  const foreign = [...product.filter(({ path }) => OTHER_CODE.test(path)), ...readable.slice(MOST_FILES)].map(
    ({ path }) => path,
  );
  if (chosen.length === 0) return { files: [], foreign };

  const paths = chosen.map(({ path }) => path);
  const [now, before, patched] = await Promise.all([
    diff.files.read(paths),
    diff.baseFiles.read(chosen.map(({ path, oldPath }) => oldPath ?? path)),
    diff.patches(paths),
  ]);
  const files: CodeFile[] = [];
  for (const { path, oldPath = path } of chosen) {
    const [text = "", baseText = ""] = [now.get(path), before.get(oldPath)].map((bytes) => bytes && decodeText(bytes));
    const file = await readCodeFile(path, text, baseText, listAddedLines(patched.get(path) ?? ""));
    if (!file) foreign.push(path);
    else if (file.lines.length > 0) files.push(file);
  }
  const isRunnable = files.some(({ lines }) => lines.some(({ kind }) => kind !== "declaration"));
  return { files: isRunnable ? files : [], foreign };
}

/** Undefined for a file that is too long or too deeply nested to read, or whose changed lines cannot be parsed. */
async function readCodeFile(
  path: string,
  text: string,
  baseText: string,
  added: Set<number>,
): Promise<CodeFile | undefined> {
  const grammar = findGrammar(path);
  if (!grammar || Math.max(text.length, baseText.length) > LONGEST_FILE) return undefined;
  try {
    const [work, base] = [await parse(text, grammar), await parse(baseText, grammar)];
    if (work.errors.some((line) => added.has(line))) return undefined;
    const language = grammar === "python" ? "python" : "javascript";
    return { path, language, text, lines: findCodeLines(work.root, base.root, added) };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function findGrammar(path: string): Grammar | undefined {
  return GRAMMARS.find(([pattern]) => pattern.test(posix.basename(path)))?.[1];
}

function listAddedLines(patch: string): Set<number> {
  const hunks = parsePatch(patch).flatMap((file) => file.hunks);
  return new Set(
    hunks.flatMap(({ newStart, lines }) =>
      lines.filter((line) => !/^[-\\]/.test(line)).flatMap((line, index) => (line[0] === "+" ? newStart + index : [])),
    ),
  );
}
