import { expect, test } from "vitest";
import { findMissing } from "../../src/gate/missing";
import { readTestRun } from "../../src/gate/test-runs";

// For each runner that may not report to the recorder: its closing words when tests passed, when one failed, and when none ran.
const RUNNERS = {
  "node:test": ["ℹ pass 2\nℹ fail 0", "ℹ pass 1\nℹ fail 1", "ℹ pass 0\nℹ fail 0"],
  Vitest: [
    "      Tests  3 passed (3)",
    " Test Files  \x1b[31m1 failed\x1b[39m | 2 passed (3)",
    "      Tests  3 skipped (3)",
  ],
  pnpm: [
    "packages/a test: # pass 1",
    "packages/a test: # pass 1\npackages/b test: # fail 2",
    "packages/a test: # pass 0",
  ],
  unittest: [
    "Ran 2 tests in 0.1s\n\nOK",
    "Ran 2 tests in 0.1s\n\nFAILED (errors=1)",
    "Ran 2 tests in 0.1s\n\nOK (skipped=2)",
  ],
  Go: ["?   \ta\t[no test files]\nok  \tb\t0.1s", "ok  \ta\t0.1s\nFAIL\tb\t0.1s", "ok  \tb\t0.1s [no tests to run]"],
  Cargo: [
    "test result: ok. 2 passed; 0 failed\ntest result: ok. 0 passed; 0 failed",
    "test result: FAILED. 1 passed; 1 failed",
    "test result: ok. 0 passed; 0 failed; 2 filtered out",
  ],
  Maven: [
    "Tests run: 2, Failures: 0, Errors: 0, Skipped: 1",
    "Tests run: 2, Failures: 0, Errors: 1, Skipped: 0",
    "[INFO] Tests are skipped.",
  ],
  RSpec: ["3 examples, 0 failures", "3 examples, 1 failure", "0 examples, 0 failures"],
};

test.for(Object.entries(RUNNERS))("%s is read, with either line ending", ([, outputs]) => {
  for (const ending of ["\n", "\r\n"]) {
    const results = outputs.map((output) => readTestRun({ output: `${output}\n`.replaceAll("\n", ending) }));
    expect(results).toEqual(["passed", "failed", "none-run"]);
  }
});

test("a program's own talk of failure is no test run", () => {
  for (const output of [
    "Upload failed: 2 files",
    "error: name is required",
    "0 failed uploads",
    "FAIL is a word",
    "2 failed",
  ])
    expect(readTestRun({ output })).toBeUndefined();
});

test.for([
  ["bash: line 1: cargo: command not found", "program"],
  ["sh: 1: vitest: not found", "program"],
  ["bash: line 1: ./scripts/check.sh: No such file or directory", "script"],
  ["bash: line 1: .venv/bin/pytest: No such file or directory", "program"],
  ['npm error Missing script: "e2e"', "script"],
  ["Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /a.js", "dependency"],
  ["ModuleNotFoundError: No module named 'requests'", "dependency"],
  ["curl: (6) Could not resolve host: example.com", "network"],
  ["Error: Cannot find module './typo'", undefined],
  ["ModuleNotFoundError: No module named 'app.typo'", undefined],
])("%s lacks: %s", ([output, kind]) => {
  expect(findMissing({ exitCode: 1, output })?.kind).toBe(kind);
});
