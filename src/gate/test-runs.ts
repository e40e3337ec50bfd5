import { plainText } from "../domain/text";

type TestRun = "failed" | "none-run" | "passed";

/**
 * Reads a test runner's own closing lines, since an exit code can be swallowed and most runners exit 0 when a filter
 * matches nothing. Undefined when the output is not that of a known runner.
 */
export function readTestRun(command: string, rawOutput: string): TestRun | undefined {
  // Workspace tools put the package's name before each line.
  const output = plainText(rawOutput).replace(/^[\w@/.-]+[ :]test[\w:-]*: /gm, "");
  if (FAILED.some((pattern) => pattern.test(output))) return "failed";
  if (onlyFilesPassed(command, output)) return "none-run";
  // One command may run several suites, some of them empty, as Cargo and Go do.
  if (PASSED.some((pattern) => pattern.test(output)) && !allSkipped(output)) return "passed";
  return NONE_RUN.some((pattern) => pattern.test(output)) || allSkipped(output) ? "none-run" : undefined;
}

const FAILED = [
  /^(#|ℹ) (fail|cancelled) +[1-9]/m, // node:test, tape
  /^not ok \d+(?!.*# *(TODO|SKIP))/im, // TAP
  /^[ \t]*(Tests|Test Suites|Test Files):? +(.*[ ,|])?[1-9]\d* failed/m, // Jest, Vitest
  /^[ \t]*[1-9]\d* (failing|fail|failed|tests? failed|uncaught exceptions?)$/m, // Mocha, Bun, Playwright, AVA
  /^(=+ )?(\d+ \w+, )*[1-9]\d* (failed|errors?)(, \d+ \w+)* in [\d.]+ ?s/m, // pytest
  /^FAILED \((failures|errors|unexpected successes)=/m, // unittest
  /^(--- FAIL: |FAIL\t)/m, // Go
  /^test result: FAILED|^[ \t]*Summary \[.*\] .* [1-9]\d* failed/m, // Cargo, nextest
  /Tests run: \d+, +Failures: ([1-9]|\d+, Errors: [1-9])/, // JUnit, Maven
  /^\d+ tests? completed, [1-9]\d* failed/m, // Gradle
  /^\d+ (examples?|specs?|tests?|runs, \d+ assertions), [1-9]\d* failures?/m, // RSpec, Jasmine, ExUnit, minitest
  /^(FAILURES!|ERRORS!)$|^Failed! +- Failed:|^FAILED \| \d+ passed/m, // PHPUnit, .NET, Deno
];

const PASSED = [
  /^(#|ℹ) pass +[1-9]/m,
  /^[ \t]*Tests:? +(.*[ ,|])?[1-9]\d* passed/m,
  /^[ \t]*[1-9]\d* (passing|pass|tests? passed|passed)( \(.*\))?$/m,
  /^(=+ )?(\d+ \w+, )*[1-9]\d* passed(, \d+ \w+)* in [\d.]+ ?s/m,
  /^Ran [1-9]\d* tests? in /m,
  /^ok +\t\S+\t(?!.*\[no tests to run\])/m,
  /^test result: ok\. [1-9]/m,
  /Tests run: [1-9]/,
  /^[1-9]\d* (examples?|specs?|tests?|runs, \d+ assertions), 0 failures/m,
];

const NONE_RUN = [
  /^(#|ℹ) (pass|tests) +0$/m,
  /^1\.\.0\b/m,
  /^(Error: )?No tests? (files )?(were )?found/im,
  /^[ \t]*Tests:? +(no tests|0 total|\d+ (skipped|todo))/m,
  /^[ \t]*0 (passing|pass|tests passed)\b/m,
  /^(=+ )?(no tests ran|\d+ (deselected|skipped|xfailed)(, \d+ (deselected|xfailed|warnings?))*) in [\d.]+ ?s/m,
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

/** From Node 22, a test file in which the name filter matched nothing counts as one passing test. */
function onlyFilesPassed(command: string, output: string): boolean {
  if (!`${command}\n${output}`.includes("--test-name-pattern")) return false;
  const passes = [...output.matchAll(/^[ \t]*(?:ok \d+ - |✔ )(.+)$/gm)].map((match) => match[1] ?? "");
  const ran = passes.filter((name) => !name.includes("# SKIP"));
  return passes.length > 0 && ran.every((name) => /\.[cm]?[jt]sx?( \([\d.]+m?s\))?$/.test(name));
}
