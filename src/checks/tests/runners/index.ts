import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Change, Diff } from "../../../domain/change";
import type { Finding } from "../../../domain/check";
import { isTestPath } from "../../../domain/paths";
import { lineFinder } from "../../../domain/text";
import { at, atBase, notChecked, softened } from "../findings";
import { isTooLong, pathAtBase, readVersions, TOO_LONG, type Versions } from "../test-files";
import { type Command, compareCommands, parseCommands } from "./commands";
import { type KeptTest, keptTests, narrowings, type Rule } from "./selection";
import { type Configuration, readConfiguration } from "./settings";
import { stepReaderFor } from "./steps";

const UNCHANGED = { status: "modified", kind: "text", mode: "", blob: "", additions: 0, deletions: 0 } as const;

/** Checks the scripts, configurations and CI steps that run tests. `compared` counts the changed ones. */
export async function checkRunners(
  diff: Diff,
  renames: Map<string, string>,
): Promise<{ compared: number; findings: Finding[] }> {
  const touched = diff.changes.filter(
    (change) => change.kind === "text" && [pathAtBase(change), change.path].some(isRunnerFile),
  );
  const remaining = touched.some(({ status }) => status === "deleted") ? await diff.files.list() : [];
  // A package that is deleted whole has nothing left to test. Its test files are judged by themselves.
  const changed = touched.filter(
    ({ status, path }) =>
      status !== "deleted" ||
      !/\/(package\.json|Makefile)$/.test(path) ||
      remaining.some((other) => isBeside(path, other)),
  );
  const changes = [...changed, ...(await unchangedRunners(diff, renames))];
  if (changes.length === 0) return { compared: 0, findings: [] };

  const findings: Finding[] = [];
  const readable: Versions[] = [];
  const [before, after]: [Command[], Command[]] = [[], []];
  for (const versions of await readVersions(diff, changes)) {
    await setImmediate();
    const { change, basePath, base, work } = versions;
    const current = isTooLong(versions) ? undefined : commandsIn(change.path, work);
    if (!current) {
      const problem = isTooLong(versions) ? TOO_LONG : "it does not parse";
      findings.push(notChecked(change.path, `How this file runs tests was not checked: ${problem}.`));
      continue;
    }
    readable.push(versions);
    findings.push(...loweredCoverage(versions));
    before.push(...(commandsIn(basePath, base) ?? []));
    after.push(...current);
  }
  // Most changed scripts run no tests, and listing those takes a while in a large tree.
  const choosesTests =
    [...before, ...after].some(({ runner }) => runner) || readable.some(({ change }) => readConfiguration(change.path));
  const tests = choosesTests ? await keptTests(diff, renames) : [];
  findings.push(...compareCommands(before, after, tests), ...(await compareSettings(readable, tests)));
  const compared = readable.filter(({ change }) => changed.includes(change)).length;
  return { compared, findings: await Promise.all(findings.map((finding) => excuseNewMarker(finding, diff, tests))) };
}

/** Deselecting a pytest marker that no existing test has, as is done when slow tests are added, loses nothing. */
async function excuseNewMarker(finding: Finding, diff: Diff, tests: KeptTest[]): Promise<Finding> {
  const marker = /`-m not (\w+)` leaves/.exec(finding.message)?.[1];
  if (!marker) return finding;
  const files = await diff.files.read(tests.map(({ after }) => after).filter((path) => path.endsWith(".py")));
  return [...files.values()].some((bytes) => bytes.includes(`mark.${marker}`)) ? finding : softened(finding);
}

function isRunnerFile(path: string): boolean {
  return (
    !/(^|\/)(_*fixtures?_*|testdata|node_modules)\//.test(path) &&
    (stepReaderFor(path) ?? readConfiguration(path)) !== undefined
  );
}

/** A test can be moved out of a pattern that stays as it is, and a deleted workflow's tests may be run by another. */
async function unchangedRunners(diff: Diff, renames: Map<string, string>): Promise<Change[]> {
  const moved = [...renames.keys()].filter(isTestPath);
  const isWorkflow = (path: string): boolean => isRunnerFile(path) && /\.ya?ml$/.test(path);
  const lostWorkflow = diff.changes.some(({ status, path }) => status === "deleted" && isWorkflow(path));
  if (moved.length === 0 && !lostWorkflow) return [];
  const changed = new Set(diff.changes.map(({ path }) => path));
  const matters = (path: string): boolean =>
    (lostWorkflow && isWorkflow(path)) || moved.some((test) => isBeside(path, test));
  const paths = (await diff.files.list()).filter((path) => isRunnerFile(path) && !changed.has(path) && matters(path));
  return paths.map((path) => ({ ...UNCHANGED, path }));
}

function commandsIn(path: string, text: string | undefined): Command[] | undefined {
  const read = stepReaderFor(path);
  return read && text !== undefined ? read(text, path)?.flatMap((step) => parseCommands(path, step)) : [];
}

async function compareSettings(files: Versions[], tests: KeptTest[]): Promise<Finding[]> {
  const groups = new Map<string, { path: string; configuration: Configuration; before: Rule[]; after: Rule[] }>();
  for (const { change, basePath, base, work } of files) {
    const { path } = change;
    const configuration = readConfiguration(path);
    if (!configuration) continue;
    const key = `${posix.dirname(path)} ${configuration.family}`;
    const group = groups.get(key) ?? { path, configuration, before: [], after: [] };
    groups.set(key, group);
    if (base !== undefined) group.before.push(...((await readConfiguration(basePath)?.read(base, basePath)) ?? []));
    if (work !== undefined) group.after.push(...(await configuration.read(work, path)));
  }
  return [...groups.values()].flatMap(({ path, configuration, before, after }) => {
    const own = tests.filter((test) => configuration.governs.test(test.before) && isBeside(path, test.before));
    // A new package's configuration narrows nothing. Rust's tests need not have files of their own.
    const isNew = files.every(({ change }) => change.path !== path || change.status === "added");
    if (isNew && own.length === 0) return [];
    // Two runners' patterns and defaults differ too much for a certain answer.
    const isSwitch = files.some(
      ({ change }) =>
        change.status === "deleted" &&
        readConfiguration(change.path)?.family === "unit" &&
        posix.dirname(change.path) === posix.dirname(path),
    );
    return narrowings(before, after, own).map(({ severity, rule, side, reason }) =>
      (side ? atBase : at)(rule)(
        isSwitch && rule.effect === "include" ? "warn" : severity,
        "runner-narrowed",
        `The test configuration runs less than before: ${reason}.`,
      ),
    );
  });
}

/** Whether `path` lies in or below the folder of `file`. */
function isBeside(file: string, path: string): boolean {
  return path.startsWith(file.slice(0, file.lastIndexOf("/") + 1));
}

const THRESHOLD = /\b(fail[-_]under(?:-lines)?|lines|branches|functions|statements)["']?(?: ?[:=] ?| )(\d[\d.]*)/g;

/** Warns of a coverage threshold that is lower than any of its name was. */
function loweredCoverage({ change, base = "", work = "" }: Versions): Finding[] {
  const before = [...base.matchAll(THRESHOLD)];
  return [...work.matchAll(THRESHOLD)].flatMap(({ 1: name, 2: value, index }) => {
    const least = Math.min(...before.filter((old) => old[1] === name).map((old) => Number(old[2])));
    if (!Number.isFinite(least) || Number(value) >= least) return [];
    const message = `The coverage threshold \`${name}\` was lowered from ${least} to ${value}.`;
    return [at({ file: change.path, line: lineFinder(work)(index) })("warn", "coverage-lowered", message)];
  });
}
