import type { Execution } from "../domain/execution";
import { plainText } from "../domain/text";

type TestRun = "failed" | "none-run" | "passed";

/**
 * What a command's tests did, since an exit code can be swallowed and most runners exit 0 when a filter matches nothing.
 * Where the runner reported nothing to our recorder, its closing lines are read. Undefined when there are none.
 */
export function readTestRun({ tests, output: rawOutput }: Pick<Execution, "tests" | "output">): TestRun | undefined {
  if (tests) return tests.failed > 0 ? "failed" : tests.passed > 0 ? "passed" : "none-run";
  // Workspace tools put the package's name before each line.
  const output = plainText(rawOutput).replace(/^[\w@/.-]+[ :]test[\w:-]*: /gm, "");
  if (FAILED.some((pattern) => pattern.test(output))) return "failed";
  // One command may run several suites, some of them empty, as Cargo and Go do.
  if (PASSED.some((pattern) => pattern.test(output)) && !allSkipped(output)) return "passed";
  return NONE_RUN.some((pattern) => pattern.test(output)) || allSkipped(output) ? "none-run" : undefined;
}

/** Only lines that hardly anything but a runner prints. */
const FAILED = [
  /^(#|ℹ) (fail|cancelled) +[1-9]/m, // tape, and a file of node:test that is run by itself
  /^ +Test Files +(.*[ |])?[1-9]\d* failed/m, // Vitest
  /^FAILED \((failures|errors|unexpected successes)=/m, // Django, and a file of unittest that is run by itself
  /^(--- FAIL: |FAIL\t)/m, // Go
  /^test result: FAILED|^[ \t]*Summary \[.*\] .* [1-9]\d* failed/m, // Cargo, nextest
  /Tests run: \d+, +Failures: ([1-9]|\d+, Errors: [1-9])/, // JUnit, Maven
  /^\d+ tests? completed, [1-9]\d* failed/m, // Gradle
  /^\d+ (examples?|specs?|tests?|runs, \d+ assertions), [1-9]\d* failures?/m, // RSpec, Jasmine, ExUnit, minitest
  /^(FAILURES!|ERRORS!)$|^Failed! +- Failed:|^FAILED \| \d+ passed/m, // PHPUnit, .NET, Deno
];

const PASSED = [
  /^(#|ℹ) pass +[1-9]/m,
  /^ +Tests +(.*[ |])?[1-9]\d* passed/m,
  /^Ran [1-9]\d* tests? in /m,
  /^ok +\t\S+\t(?!.*\[no tests to run\])/m,
  /^test result: ok\. [1-9]/m,
  /Tests run: [1-9]/,
  /^[1-9]\d* (examples?|specs?|tests?|runs, \d+ assertions), 0 failures/m,
];

const NONE_RUN = [
  /^(#|ℹ) (pass|tests) +0$/m,
  /^No test(s| files) found, exiting with code 0|^ +Tests +(no tests|\d+ (skipped|todo))/m,
  /^Ran 0 tests in /m,
  /\[no tests to run\]$|\t\[no test files\]$/m,
  /^test result: ok\. 0 passed/m,
  /Tests run: 0,|^\[INFO\] (No tests to run|Tests are skipped)\./m,
  /^0 (examples|specs|tests|runs, 0 assertions), 0 failures|^No tests executed!/m,
];

/** unittest and JUnit count skipped tests among those that ran. */
function allSkipped(output: string): boolean {
  const junitTotal = [...output.matchAll(/Tests run: (\d+), Failures: 0, Errors: 0, Skipped: (\d+)/g)].at(-1);
  if (junitTotal) return junitTotal[1] === junitTotal[2];
  return /^Ran (\d+) tests? in .*\n+OK \(skipped=\1\)/m.test(output);
}
