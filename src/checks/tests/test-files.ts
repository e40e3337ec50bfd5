import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Change, Diff } from "../../domain/change";
import { isTestPath } from "../../domain/paths";
import { at, atBase } from "./compare/findings";
import { findLanguage } from "./languages";
import type { Suspicion, TestFile } from "./model";
import { readRoutines } from "./reading/routines";
import { parse } from "./syntax/parse";
import { isTooLong, pathAtBase, readVersions, TOO_LONG, type Versions } from "./versions";

/** The changed files that hold tests, read as far as they can be. */
export interface TestFiles {
  base: TestFile[];
  work: TestFile[];
  compared: number;
  /** Changed tests in languages that are not parsed. */
  foreign: string[];
  /** Files of the work that have new syntax errors. What is found in them may be an artefact. */
  broken: Set<string>;
  findings: Suspicion[];
}

const DATA_FOLDER = /(^|\/)(testdata|_*fixtures?_*|node_modules|vendor)\//;
const SNAPSHOT = /\.(snap|golden|ambr|approved\.\w+)$/;
const OTHER_CODE =
  /\.(rb|php|cs|fs|kts?|scala|groovy|swift|mm?|c|cc|cpp|cxx|dart|exs?|erl|hs|clj|lua|pl|t|r|jl|zig|sh|bats|ps1|feature)$/i;

export async function readTestFiles(diff: Diff): Promise<TestFiles> {
  const files: TestFiles = { base: [], work: [], compared: 0, foreign: [], broken: new Set(), findings: [] };
  const changes = diff.changes.filter((change) => change.kind !== "submodule");
  for (const change of changes.filter((candidate) => !findLanguage(pathAtBase(candidate)))) noteUnparsed(files, change);

  const candidates = changes.filter((change) => [pathAtBase(change), change.path].some(mayHoldTests));
  for (const versions of await readVersions(diff, candidates)) {
    const { change, basePath, base = "", work = "" } = versions;
    if (versions.work === undefined && change.status !== "deleted") {
      files.findings.push(
        at({ file: change.path, line: 1 })("warn", "not-checked", "This is a link, which is not followed."),
      );
    }
    const inline = findLanguage(basePath)?.inlineTests;
    if (inline && !isTestPath(basePath) && !inline.test(base) && !inline.test(work)) continue;
    const problem = isTooLong(versions) ? TOO_LONG : await addVersions(files, versions);
    if (!problem) files.compared += 1;
    else if (change.status === "deleted") files.findings.push(deletion(change));
    else
      files.findings.push(
        at({ file: change.path, line: 1 })(
          "warn",
          "not-checked",
          `The tests in this file were not checked: ${problem}.`,
        ),
      );
  }
  return files;
}

function mayHoldTests(path: string): boolean {
  const language = findLanguage(path);
  return language !== undefined && !DATA_FOLDER.test(path) && (isTestPath(path) || language.inlineTests !== undefined);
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
      at({ file: change.path, line })(
        "warn",
        "not-checked",
        "This line could not be parsed, so the file's tests were only partly checked.",
      ),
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
  const basePath = pathAtBase(change);
  if (SNAPSHOT.test(basePath) && change.deletions > 0) {
    const report = (change.status === "deleted" ? atBase : at)({ file: change.path, line: 1 });
    files.findings.push(
      report("warn", "expected-changed", "Recorded output that tests compare with was changed or deleted."),
    );
  }
  if (
    !isTestPath(basePath) ||
    !OTHER_CODE.test(basePath) ||
    DATA_FOLDER.test(basePath) ||
    /(^|\/)(scripts?|ci|bin)\//.test(basePath)
  )
    return;
  files.foreign.push(basePath);
  if (change.status === "deleted") files.findings.push(deletion(change));
  else if (!isTestPath(change.path) || !OTHER_CODE.test(change.path)) {
    files.findings.push(renamedAway(change));
  } else if (change.deletions > 0) {
    const message = `Lines were changed or removed here, and ${posix.extname(basePath)} tests are only checked for deleted files.`;
    files.findings.push(at({ file: change.path, line: 1 })("warn", "not-checked", message));
  }
}

function renamedAway({ oldPath, path }: Change): Suspicion {
  return at({ file: path, line: 1 })(
    "fail",
    "test-not-found",
    `${oldPath} was renamed to ${path}, which test runners do not find.`,
  );
}

/** A file that only sits in a test folder may be a helper, so its loss is a warning. */
function deletion({ path }: Change): Suspicion {
  const severity = isTestPath(posix.basename(path)) ? "fail" : "warn";
  return {
    ...atBase({ file: path, line: 1 })(severity, "test-deleted", `The test file ${path} was deleted.`),
    mentions: [],
  };
}
