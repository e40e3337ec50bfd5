import type { SuiteRun, TestResult } from "../../domain/test-results";
import type { OldTests } from "./old-tests";

/** The runs of one test command. A run in which something went wrong is followed by a second. */
export interface SuiteRuns {
  base: SuiteRun;
  /** The base's tests on the new code. */
  old: SuiteRun[];
  /** The work as it is. These are the same runs as `old` if the branch changed no test. */
  own: SuiteRun[];
  /** Only the tests that the change can affect were run on the new code. */
  narrowed: boolean;
}

export interface Difference {
  /**
   * - "broken": an old test fails, and the branch's own suite does not hide that.
   * - "switched-off": the branch left an old test alone, and made its script or settings leave it out.
   * - "changed": an old test fails or does not run, and the branch changed or removed it.
   * - "added-failing": a test fails as the branch wrote it.
   * - "red-before-limit": an old test failed in a suite that ran out of time, so nothing could confirm it.
   */
  kind:
    | "broken"
    | "switched-off"
    | "changed"
    | "added-failing"
    | "red-before-limit"
    | "flaky"
    | "already-failing"
    | "skipped";
  /** The failure, or the test itself if it did not run. With no group and no name it is the command as a whole. */
  result: TestResult;
  /** How many more tests share that cause. */
  others: number;
}

/** What one run says of a test. A test that did not run has the failure that kept it from running, if there is one. */
type Lookup = (key: string, test: TestResult) => TestResult | undefined;

const LONGEST_OUTPUT = 2000;

/** Tells what became of each test. It judges by the runs alone, never by what a test says. */
export function compareRuns(runs: SuiteRuns, oldTests: OldTests, renames: Map<string, string>): Difference[] {
  const { base, old, own } = runs;
  const lost = findLostTests(runs, oldTests, renames);
  const differences = [...lost, ...findOwnTroubles(runs, lost, renames)];
  if (!differences.some(({ kind }) => kind !== "skipped" && kind !== "flaky")) differences.push(...compareExits(runs));
  const redNow = new Set([old[0], own[0]].flatMap((run) => [...indexFailures(run).keys()]));
  for (const [key, result] of indexFailures(base)) {
    if (redNow.has(key)) differences.push({ kind: "already-failing", result, others: 0 });
  }
  return differences;
}

/** Of runs that may have been cut short, only the tests that ran on both sides tell anything. */
export function compareUnfinished(base: SuiteRun, old: SuiteRun[]): Difference[] {
  const passed = [...indexTests(base)].filter(([, { status }]) => status === "passed");
  const wasGreen = new Set(passed.flatMap(([key, test]) => [key, toKey({ ...test, name: "" })]));
  const again = indexTests(old[1]);
  return [...indexFailures(old[0])]
    .filter(([key]) => wasGreen.has(key) && again.get(key)?.status !== "passed")
    .map(([, result]) => ({ kind: "red-before-limit", result, others: 0 }));
}

/** Whether something failed in `run` that did not on the base. Only then is a second run worth its time. */
export function hasNewFailure(base: SuiteRun, run: SuiteRun): boolean {
  return findNewFailures(base, run).length > 0 || (base.exitCode === 0 && run.exitCode !== 0);
}

export function findNewFailures(base: SuiteRun, run: SuiteRun): TestResult[] {
  const known = indexFailures(base);
  return [...indexFailures(run)].filter(([key]) => !known.has(key)).map(([, result]) => result);
}

function findLostTests(runs: SuiteRuns, oldTests: OldTests, renames: Map<string, string>): Difference[] {
  const { base, old, own, narrowed } = runs;
  const inOld = old.map((run) => lookUpInOld(run, base));
  const inOwn = own.map((run) => lookUpInOwn(run, renames));
  const ranGroups = new Set(old[0]?.tests?.map(({ group }) => group));
  const renamed = countNewNames(base, old[0]);
  const byCause = new Map<TestResult, Difference>();
  for (const [key, test] of indexTests(base)) {
    if (test.status !== "passed") continue;
    const results = inOld.map((lookUp) => lookUp(key, test));
    const [first] = results;
    // Only a failure that kept every test from running says anything of those that narrowing left out.
    if (narrowed && !ranGroups.has(test.group) && (!first || ranGroups.size > 0)) continue;
    // The test file is the base's, so a new name in it is an old test that is named after data or the time.
    if (!first && (renamed.get(test.group) ?? 0) > 0) {
      renamed.set(test.group, (renamed.get(test.group) ?? 0) - 1);
      continue;
    }
    if (first?.status === "passed") continue;

    const ownResults = inOwn.map((lookUp) => lookUp(key, test));
    const isLeftOut = ownResults.every((result) => !result || result.status === "skipped");
    const failed = first?.status === "failed";
    let kind: Difference["kind"] = "changed";
    if (results.some((result) => result?.status === "passed")) kind = "flaky";
    else if (failed && (own === old || ownResults.every((result) => result?.status === "failed"))) kind = "broken";
    else if (failed && isLeftOut && isLeftAlone(test, oldTests)) kind = "switched-off";
    else if (!failed && !isLeftOut) continue;

    const result = failed ? first : { ...test, status: "skipped" as const };
    const known = byCause.get(result);
    if (!known) byCause.set(result, { kind, result, others: 0 });
    else byCause.set(result, { kind: known.kind === "broken" ? "broken" : kind, result, others: known.others + 1 });
  }
  return [...byCause.values()];
}

function isLeftAlone({ group }: TestResult, { edits, changesSettings, baseFiles }: OldTests): boolean {
  return changesSettings && baseFiles.has(group) && !edits.has(group);
}

/** What the branch's own suite shows beyond the old tests: failures that no old test explains, and new skips. */
function findOwnTroubles(
  { base, old, own }: SuiteRuns,
  lost: Difference[],
  renames: Map<string, string>,
): Difference[] {
  const [first, second = first] = own;
  const before = indexTests(base, renames);
  const failedAgain = indexFailures(second);
  const told = new Set(lost.map(({ result }) => toKey(result, renames)));
  const redGroups = new Set([...before.values()].filter(({ status }) => status === "failed").map(({ group }) => group));
  return [...indexTests(first)].flatMap(([key, result]): Difference[] => {
    const was = before.get(key)?.status;
    if (result.status === "passed" || result.status === was || told.has(toKey(result))) return [];
    if (result.status === "skipped") return own === old ? [] : [{ kind: "skipped", result, others: 0 }];
    if (!failedAgain.has(key)) return [{ kind: "flaky", result, others: 0 }];
    // Beside tests that cannot pass on this machine, a new one most likely lacks the same thing.
    if (was !== "passed" && redGroups.has(result.group)) return [{ kind: "already-failing", result, others: 0 }];
    return [{ kind: own === old ? "broken" : "added-failing", result, others: 0 }];
  });
}

/** The exit code speaks for a runner that we cannot read, and for the other steps of a script, such as a type check. */
function compareExits({ base, old, own }: SuiteRuns): Difference[] {
  if (base.exitCode !== 0) return [];
  for (const runs of [own, old]) {
    const [first] = runs;
    if (!first || first.exitCode === 0 || indexFailures(first).size > 0) continue;
    const result = failedCommand(first);
    if (runs.some(({ exitCode }) => exitCode === 0)) return [{ kind: "flaky", result, others: 0 }];
    if (runs === own)
      return [
        {
          kind: old.every(({ exitCode }) => exitCode !== 0) || base.tests ? "broken" : "added-failing",
          result,
          others: 0,
        },
      ];
    // Old tests cannot cover new code, so a threshold of coverage says nothing here.
    if (!base.tests || !/coverage/i.test(first.output)) return [{ kind: "changed", result, others: 0 }];
  }
  return [];
}

function lookUpInOld(run: SuiteRun, base: SuiteRun): Lookup {
  const tests = indexTests(run);
  const failures = findNewFailures(base, run);
  const anywhere =
    failures[0] ?? (run.exitCode !== 0 && indexFailures(run).size === 0 ? failedCommand(run) : undefined);
  return (key, { group }) => {
    const result = tests.get(key);
    const inGroup = failures.find((failure) => failure.group === group);
    // When a hook fails, some runners call the tests under it skipped.
    return result?.status === "skipped" ? (inGroup ?? result) : (result ?? inGroup ?? anywhere);
  };
}

/** Here a test may be missing because the branch removed it, so only a failure of its whole group counts against it. */
function lookUpInOwn(run: SuiteRun, renames: Map<string, string>): Lookup {
  const tests = indexTests(run);
  const crash = run.exitCode !== 0 && tests.size === 0 ? failedCommand(run) : undefined;
  return (key, test) => {
    const whole = tests.get(toKey({ ...test, name: "" }, renames));
    return (
      tests.get(key.replace(toKey(test), () => toKey(test, renames))) ?? (whole?.status === "failed" ? whole : crash)
    );
  };
}

function countNewNames(base: SuiteRun, run: SuiteRun | undefined): Map<string, number> {
  const known = indexTests(base);
  const counts = new Map<string, number>();
  for (const [key, { group, name, status }] of indexTests(run)) {
    if (name && status === "passed" && !known.has(key)) counts.set(group, (counts.get(group) ?? 0) + 1);
  }
  return counts;
}

function failedCommand({ output }: SuiteRun): TestResult {
  return { group: "", name: "", status: "failed", message: output.slice(-LONGEST_OUTPUT) };
}

function indexFailures(run: SuiteRun | undefined): Map<string, TestResult> {
  return new Map([...indexTests(run)].filter(([, { status }]) => status === "failed"));
}

/** Tests may share a name, and are then told apart by their order. */
function indexTests(run: SuiteRun | undefined, renames?: Map<string, string>): Map<string, TestResult> {
  const tests = new Map<string, TestResult>();
  const seen = new Map<string, number>();
  for (const test of run?.tests ?? []) {
    const key = toKey(test, renames);
    const earlier = seen.get(key) ?? 0;
    seen.set(key, earlier + 1);
    tests.set(earlier ? `${key}\0${earlier}` : key, test);
  }
  return tests;
}

function toKey({ group, name }: TestResult, renames?: Map<string, string>): string {
  return `${renames?.get(group) ?? group}\0${name}`;
}
