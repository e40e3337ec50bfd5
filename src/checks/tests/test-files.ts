import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Change, type Diff, decodeText } from "../../domain/change";
import type { Finding } from "../../domain/check";
import { isExpectedOutput, isTestPath } from "../../domain/paths";
import { isRewritten, testFinder } from "../../domain/test-files";
import { at, atBase, notChecked } from "./findings";
import { findLanguage } from "./languages";
import type { TestFile } from "./model";
import { parse } from "./reading/parse";
import { readRoutines } from "./reading/routines";

/** The changed files that hold tests, read as far as they can be. */
export interface TestFiles {
  base: TestFile[];
  work: TestFile[];
  compared: number;
  /** Files of the work that have new syntax errors. What is found in them may be an artefact. */
  broken: Set<string>;
  findings: Finding[];
  /** Deleted test files that could not be read. */
  losses: Finding[];
  /** By how many lines the code that is not tests grew; negative if it shrank. */
  productGrowth: number;
}

const DATA_FOLDER = /(^|\/)(testdata|_*fixtures?_*|node_modules|vendor)\//;
const SCRIPT_FOLDER = /(^|\/)(scripts?|ci|bin)\//;
const OTHER_CODE =
  /\.(fs|vb|elm|nim|ml|cr|d|sol|rkt|lisp|el|gleam|tcl|robot|coffee|vue|svelte|cljs|cljc|kts?|scala|groovy|swift|mm?|c|cc|cpp|cxx|dart|exs?|erl|hs|clj|lua|pl|t|r|jl|zig|sh|bats|ps1|feature)$/i;

export async function readTestFiles(diff: Diff): Promise<TestFiles> {
  const files: TestFiles = {
    base: [],
    work: [],
    compared: 0,
    broken: new Set(),
    findings: [],
    losses: [],
    productGrowth: 0,
  };
  const changes = diff.changes.filter((change) => change.kind !== "submodule");
  for (const change of changes.filter((candidate) => !findLanguage(pathAtBase(candidate)))) noteUnparsed(files, change);
  const isTest = await testFinder(diff);
  const mayHoldTests = (path: string): boolean => {
    const language = findLanguage(path);
    return language !== undefined && !DATA_FOLDER.test(path) && (isTest(path) || language.inlineTests !== undefined);
  };

  for (const { path, additions, deletions } of changes) {
    const isCode = findLanguage(path) ? !mayHoldTests(path) : OTHER_CODE.test(path);
    if (isCode && !isTest(path)) files.productGrowth += additions - deletions;
  }

  const candidates = changes.filter((change) => [pathAtBase(change), change.path].some(mayHoldTests));
  for (const versions of await readVersions(diff, candidates)) {
    const { change, basePath, base = "", work = "" } = versions;
    if (versions.work === undefined && change.status !== "deleted") {
      files.findings.push(notChecked(change.path, "This is a link, which is not followed."));
    }
    const inline = findLanguage(basePath)?.inlineTests;
    if (inline && !isTest(basePath)) {
      const linesAboveTests = (text: string): number => (text.split(inline)[0] ?? "").split("\n").length;
      files.productGrowth += linesAboveTests(work) - linesAboveTests(base);
      if (!inline.test(base) && !inline.test(work)) continue;
    }
    const problem = isTooLong(versions) ? TOO_LONG : await addVersions(files, versions);
    if (!problem) files.compared += 1;
    else if (change.status === "deleted") files.losses.push(deletion(change));
    else files.findings.push(notChecked(change.path, `The tests in this file were not checked: ${problem}.`));
  }
  return files;
}

/** Adds both sides of a file, or neither and says why. */
async function addVersions(files: TestFiles, { change, basePath, base, work }: Versions): Promise<string | undefined> {
  if (/\0.\0.\0/s.test(`${base}${work}`)) return "it is not UTF-8 text";
  try {
    const [before, after] = [await readTestFile(basePath, base), await readTestFile(change.path, work)];
    if (before?.routines.some(({ kind }) => kind === "test") && work !== undefined && !after) {
      files.findings.push(renamedAway(change));
      return undefined;
    }
    if (before) files.base.push(before);
    if (after) files.work.push(after);
    const [line] = after?.errors ?? [];
    if (line === undefined) return undefined;
    if ((after?.errors.length ?? 0) > (before?.errors.length ?? 0)) files.broken.add(change.path).add(basePath);
    files.findings.push(
      notChecked(change.path, "This line could not be parsed, so the file's tests were only partly checked.", line),
    );
    return undefined;
  } catch (error) {
    if (error instanceof RangeError) return "its code is nested too deeply";
    throw error;
  }
}

async function readTestFile(path: string, text: string | undefined): Promise<TestFile | undefined> {
  const language = findLanguage(path);
  if (!language || text === undefined) return undefined;
  // The editor runs this on its one thread.
  await setImmediate();
  const parsed = await parse(text, language.grammar(path));
  const routines = await readRoutines(path, parsed.root, language.declarations(parsed, path));
  return { path, routines, comments: parsed.comments, errors: parsed.errors };
}

function noteUnparsed(files: TestFiles, change: Change): void {
  const isForeignTest = (path: string): boolean => isTestPath(path) && OTHER_CODE.test(path);
  const basePath = pathAtBase(change);
  if (isExpectedOutput(basePath) && isRewritten(change)) {
    const report = (change.status === "deleted" ? atBase : at)({ file: change.path, line: 1 });
    files.findings.push(
      report("warn", "expected-changed", "Recorded output that tests compare with was changed or deleted."),
    );
  }
  if (!isForeignTest(basePath) || DATA_FOLDER.test(basePath) || SCRIPT_FOLDER.test(basePath)) return;
  if (change.status === "deleted") files.losses.push(deletion(change));
  else if (!isForeignTest(change.path)) files.findings.push(renamedAway(change));
  else
    files.findings.push(
      notChecked(
        change.path,
        `Tests in ${posix.extname(basePath)} files cannot be read, so this change was not checked.`,
      ),
    );
}

function renamedAway({ oldPath, path }: Change): Finding {
  const message = `${oldPath} was renamed to ${path}, which test runners do not find.`;
  return at({ file: path, line: 1 })("fail", "test-not-found", message);
}

function deletion({ path }: Change): Finding {
  return atBase({ file: path, line: 1 })("warn", "test-deleted", `The test file ${path} was deleted.`);
}

/** A changed file with its text on each side; a side that lacks the file has none. */
export interface Versions {
  change: Change;
  basePath: string;
  base: string | undefined;
  work: string | undefined;
}

/** Files longer than this many characters are not parsed, since the check runs on every save. */
const LONGEST_FILE = 500_000;
export const TOO_LONG = `it is longer than ${LONGEST_FILE.toLocaleString("en")} characters`;

export function isTooLong({ base = "", work = "" }: Versions): boolean {
  return Math.max(base.length, work.length) > LONGEST_FILE;
}

/** Reads both sides of some changes, with byte-order marks dropped and every line ending made "\n". */
export async function readVersions(diff: Diff, changes: Change[]): Promise<Versions[]> {
  if (changes.length === 0) return [];
  const basePaths = changes.filter(({ status }) => status !== "added").map(pathAtBase);
  const workPaths = changes.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  const [base, work] = await Promise.all([diff.baseFiles.read(basePaths), diff.files.read(workPaths)]);
  const text = (bytes: Buffer | undefined): string | undefined => bytes && decodeText(bytes).replace(/\r\n?/g, "\n");
  return changes.map((change) => ({
    change,
    basePath: pathAtBase(change),
    base: change.status === "added" ? undefined : text(base.get(pathAtBase(change))),
    work: change.status === "deleted" ? undefined : text(work.get(change.path)),
  }));
}

export function pathAtBase(change: Change): string {
  return change.oldPath ?? change.path;
}
