import type { TestResult } from "../../../domain/test-results";

/**
 * A test runner. A project's own script may start it in any way, so we do not edit the command: a recorder stands in
 * front of the runner's program and asks it for machine-readable results.
 *
 * Recorders see these variables:
 * - `TASKVERIFY_RESULTS`: the folder for results, in files named `ID.anything`. A recorder unsets it, so that a runner
 *   which the tests themselves start is left alone.
 * - `TASKVERIFY_COMPARING`: set in our own comparisons, where the output may change and no failure may end the run early.
 *   `$SCRATCH` then lasts from one side to the next, so a build cache belongs there.
 * - `TASKVERIFY_CHANGED`: the changed files, one absolute path a line, when only the tests that they affect are wanted.
 */
export interface Runner {
  id: string;
  /** The files that mark the folder of a project. */
  manifest?: RegExp;
  /** Its projects often have no such file, so the root is looked at anyway. */
  needsNoManifest?: true;
  /** The command that runs the tests of such a folder, if it has any for this runner. */
  findCommand?(folder: Folder): Promise<string | undefined> | string | undefined;
  /** Files that hold nothing but its settings. */
  settings?: RegExp;
  /** Files that hold tests or settings beside other things, and how to put the base's part into the work's version. */
  mixed?: { files: RegExp; restore(base: string, work: string, path: string): string | Promise<string> };
  /** Shell scripts that run before the program of that name, which is "$real". They may change its arguments. */
  programs?: Record<string, string>;
  /** CommonJS that runs inside the Node program of that name before it starts, with `results` as the file to write. */
  nodePrograms?: Record<string, string>;
  /** Further files of the recorder. */
  files?: Record<string, string>;
  /** Shell lines that run before every command. */
  prepare?: string;
  read?(text: string): TestResult[];
  /** The source files whose tests it can find by itself. */
  narrows?: RegExp;
}

/** A project's folder at the base. Paths are relative to it. */
export interface Folder {
  files: string[];
  /** "" if there is no such file. */
  read(path: string): Promise<string>;
}

/** What is not JSON, such as the last line of a run that was killed, gives undefined. */
export function parseJson<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Reads what our own reporters write: one result on each line. */
export function readLines(text: string): TestResult[] {
  return text.split("\n").flatMap((line) => parseJson<TestResult>(line) ?? []);
}

/** The work's text, with the base's matches of a global pattern in the place of its own. Any more go at the end. */
export function restoreMatches(pattern: RegExp, base: string, work: string): string {
  const kept = [...(base.match(pattern) ?? [])];
  const restored = work.replace(pattern, () => kept.shift() ?? "");
  return [restored, ...kept].join("\n");
}
