import { expect, test } from "vitest";
import { compareRuns } from "../../../src/checks/regressions/compare";

const run = (statuses) => ({
  exitCode: Object.values(statuses).includes("failed") ? 1 : 0,
  output: "",
  tests: Object.entries(statuses).map(([group, status]) => ({ group, name: "works", status, message: "" })),
});
const base = run({ "near.test.js": "passed", "far.test.js": "passed" });
const [red, green] = [run({ "near.test.js": "failed" }), run({ "near.test.js": "passed" })];
const crashed = { exitCode: 1, output: "SyntaxError" };

test.for([
  ["a break", [red, red], "broken", 0],
  ["a flake", [red, green], "flaky", 0],
  ["a runner that does not start", [crashed, crashed], "broken", 1],
])("in a narrowed suite, %s is counted for the tests that it touches", ([, old, kind, others]) => {
  const oldTests = { edits: new Map(), changesSettings: false, baseFiles: new Set() };
  expect(compareRuns({ base, old, own: old, narrowed: true }, oldTests, new Map())).toMatchObject([{ kind, others }]);
});
