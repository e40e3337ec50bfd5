import type { PinnedComparison, SuiteRun, TestResult } from "../../domain/test-results";
import { countTests } from "../../domain/test-results";
import { findMissing } from "../../gate/missing";
import { readTestRun } from "../../gate/test-runs";
import { findNewFailures } from "./compare";

export function isRedRun({ exitCode, tests }: SuiteRun): boolean {
  return exitCode !== 0 || countTests(tests ?? []).failed > 0;
}

export function ranTests({ output, tests }: SuiteRun): boolean {
  const run = readTestRun({ output, tests: tests && countTests(tests) });
  // A runner that we do not know may print TAP, whose plan counts the tests.
  return run ? run !== "none-run" : /^1\.\.[1-9]/m.test(output);
}

/** Judges a command that was red when it was pinned, from its further runs on the work and one on the base. */
export function compareRedCommand(
  base: SuiteRun,
  own: SuiteRun[],
): { kind: PinnedComparison["kind"]; failure?: TestResult } {
  const last = own.at(-1);
  if (!last || !isRedRun(last)) return { kind: "flaky" };
  const [failure] = findNewFailures(base, last);
  // A script that the base lacks is one that the task asks for, so its failure there is not the same failure.
  if (failure || !isRedRun(base) || base.exitCode !== last.exitCode || findMissing(base))
    return { kind: "failed", failure };
  const [before, now] = [countTests(base.tests ?? []), countTests(last.tests ?? [])];
  if (now.failed > 0)
    return { kind: "already-failing", failure: last.tests?.find(({ status }) => status === "failed") };
  return { kind: before.failed > 0 ? "failed" : "red-on-both" };
}
