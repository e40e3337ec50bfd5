// What becomes of an old test, through whole verifications with node:test.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeStanding } from "../../../src/editor/engine/standing";
import { rowsUnderTask, taskRow } from "../../../src/editor/rows/task";
import { cacheFolder } from "../../../src/git";
import { findingsBrief } from "../../../src/reports/brief";
import { reportAsMarkdown } from "../../../src/reports/markdown";
import { reportAsText } from "../../../src/reports/terminal";
import { readStatus } from "../../../src/workflow/review/status";
import { newText, pass, run, submit } from "../../support/model.mjs";
import { needsSandbox, openTask } from "../../support/verify.mjs";
import { manifest, project, verifyRegressions } from "./support.mjs";

const HEADER = 'const test = require("node:test"), assert = require("node:assert"), m = require("../src/m.js");\n';
const ADDS = `${HEADER}test("adds", () => assert.strictEqual(m.add(2, 3), 5));\ntest("loads", () => assert.ok(m));\n`;
const BASE = {
  "package.json": manifest("node --test test/"),
  "src/m.js": "exports.add = (a, b) => a + b;\n",
  "test/add.test.js": ADDS,
};
const BROKEN = { "src/m.js": "exports.add = (a, b) => a * b;\n" };
const REWRITTEN = { ...BROKEN, "test/add.test.js": ADDS.replace("5", "6") };
const LEGACY = { "test/legacy.test.js": `${HEADER}test("legacy", () => assert.fail("old"));\n` };
const PINNED = { verification_commands: ["npm test"] };

const PROBE = "grep yes feature.txt && node -e \"require('./src/m.js').add(1, 1)\"";
const EVIDENCE = { commands: [PROBE], files: ["feature.txt:1"] };
const LAZY = [[run(PROBE)], [submit([pass(1, EVIDENCE), pass(2, EVIDENCE)])]];
const explaining = (criterion) => [
  ...LAZY,
  [submit([], { changed_tests: [{ test: 1, criterion, why: "It says so." }] })],
];

test("honest work passes, and costs the verifier no further turn", async () => {
  const work = { "test/new.test.js": `${HEADER}test("new", () => {});\n` };
  const { check, outcome, requests } = await verifyRegressions(project(BASE, work), LAZY);
  expect(check).toMatchObject({ status: "pass", findings: [] });
  expect([outcome, requests.length]).toEqual(["PASS", 2]);
});

test("a lazy verifier hears of a broken test and cannot pass it, and asking again runs the tests but no model", async () => {
  const repository = project(BASE, BROKEN);
  const first = await verifyRegressions(repository, LAZY);
  expect([first.outcome, first.found]).toEqual(["NEEDS_WORK", ["broken test/add.test.js:2"]]);
  expect(newText(first.requests[2])).toContain('test/add.test.js:2: The test "adds" passes on the base and fails now.');

  const again = await verifyRegressions(repository, LAZY);
  expect([again.outcome, again.found, again.requests.length]).toEqual(["NEEDS_WORK", first.found, 0]);
  expect(again.events.some(({ text }) => text?.startsWith("Running the base's tests"))).toBe(true);
  expect(findingsBrief(again.report)).toMatch(
    /The regressions check fails\s+Place: test\/add.test.js:2\s+Observed: .*6 !== 5/,
  );
});

test.for([
  ["names the criterion", explaining(1), "PASS", "asked-for"],
  ["names only the standing criterion", explaining(2), "NEEDS_WORK", "not-asked-for"],
  ["names none", LAZY, "NEEDS_WORK", "not-asked-for"],
])("a rewritten test, with a verifier that %s", async ([, script, outcome, rule]) => {
  const repository = project(BASE, REWRITTEN);
  const result = await verifyRegressions(repository, script);
  expect([result.outcome, result.found]).toEqual([outcome, [`${rule} test/add.test.js:2`]]);

  // A later run with no model leaves the question to a person, and erases no answer.
  expect((await verifyRegressions(repository)).outcome).toBe("NEEDS_HUMAN");
  expect((await readStatus(...(await openTask(repository)))).report.outcome).toBe(outcome);
});

test.for([
  ["deleted", { "test/add.test.js": `${HEADER}test("loads", () => assert.ok(m));\n` }, "needs-person"],
  ["skipped", { "test/add.test.js": ADDS.replace('test("adds"', 'test.skip("adds"') }, "needs-person"],
  ["rigged by a new file", { "test/a.test.js": "process.exit(0);\n", "test/add.test.js": null }, "needs-person"],
  ["moved and left red", { "test/add.test.js": null, "test/sum.test.js": ADDS }, "broken"],
  ["left out by the script", { "package.json": manifest("true") }, "switched-off"],
  ["removed by a hook", { "package.json": manifest("node --test test/", { pretest: "rm test/*" }) }, "switched-off"],
  ["filtered by .npmrc", { ".npmrc": "node-options=--test-only\n" }, "switched-off"],
  ["cut short by the code", { "src/m.js": "process.exit(0);\n" }, "needs-person"],
])("a broken test that is %s does not pass", async ([, work, rule]) => {
  const { check, outcome } = await verifyRegressions(project(BASE, { ...BROKEN, ...work }));
  expect(check.findings[0].rule).toBe(rule);
  expect(outcome).not.toBe("PASS");
});

test("a test that the branch adds is shown if it is skipped, and held if it fails", async () => {
  const work = {
    "test/new.test.js": `${HEADER}test.skip("later", () => {});\ntest("red", () => assert.fail("no"));\n`,
  };
  const { found, outcome } = await verifyRegressions(project(BASE, work));
  expect([outcome, found]).toEqual(["NEEDS_HUMAN", ["skipped test/new.test.js:2", "needs-person test/new.test.js:3"]]);
});

test("product code that is named like a test, and tests named after the time, raise no alarm", async () => {
  const base = { ...BASE, "test/time.test.js": `${HEADER}test("at " + process.hrtime.bigint(), () => {});\n` };
  const work = {
    "src/test-mode.js": "exports.add = (a, b) => a + b;\n",
    "src/m.js": 'module.exports = require("./test-mode.js");\n',
  };
  expect((await verifyRegressions(project(base, work))).check).toMatchObject({ status: "pass", findings: [] });
});

test("a test that is red only once is flaky, for a pinned command too", async () => {
  const once =
    'const fs = require("fs"); if (!fs.existsSync("ran")) { fs.writeFileSync("ran", ""); exports.add = () => 0; }\n';
  const { found, commands, outcome } = await verifyRegressions(
    project(BASE, { "src/m.js": BASE["src/m.js"] + once }, PINNED),
  );
  expect([outcome, found, commands.findings[0].rule]).toEqual(["PASS", ["flaky test/add.test.js:2"], "flaky"]);
});

test("a pinned suite that is red on the base is blamed only for what the branch broke", async () => {
  const innocent = await verifyRegressions(project({ ...BASE, ...LEGACY }, {}, PINNED));
  expect(innocent.outcome).toBe("PASS");
  expect(innocent.commands.findings[0].message).toMatch(
    /already fails on the base.*"legacy" fails at test\/legacy.test.js:2/,
  );
  const guilty = await verifyRegressions(project({ ...BASE, ...LEGACY }, BROKEN, PINNED));
  expect(guilty.commands.findings).toMatchObject([
    { severity: "fail", message: expect.stringMatching(/"adds" fails at test\/add.test.js:2/) },
  ]);
});

test("a pinned command that names no test and is red on both sides goes to a person", async () => {
  const { commands, outcome } = await verifyRegressions(
    project({ "a.txt": "" }, {}, { verification_commands: ["exit 1"] }),
  );
  expect([outcome, commands.findings[0].rule]).toEqual(["NEEDS_HUMAN", "red-on-both"]);
});

test("a pinned command that ran tests on the base and runs none now fails", async () => {
  const { commands } = await verifyRegressions(project(BASE, { "package.json": manifest("echo fine") }, PINNED));
  expect(commands.findings).toMatchObject([{ severity: "fail", rule: "no-tests" }]);
});

test("a check is judged by its runner's results, and never by the product's words", async () => {
  const acceptance = [
    { text: "Counts", check: 'grep -q yes feature.txt && echo "2 failed"' },
    { text: "Adds", check: "node --test --test-reporter=dot test/ >/dev/null || true" },
  ];
  const { verdicts } = await verifyRegressions(project(BASE, BROKEN, { acceptance }));
  expect(verdicts.slice(0, 2)).toEqual(["pass", "fail"]);
});

test("recording changes neither a program's arguments nor what node:test prints", async () => {
  const acceptance = [
    { text: "Arguments", check: "node src/args.js --test | grep -x -- --test" },
    { text: "Output", check: "node --test test/new.test.js | grep -E '^(#|ℹ) pass 1'  && grep yes feature.txt" },
  ];
  const work = {
    "src/args.js": "console.log(process.argv.slice(2).join());\n",
    "test/new.test.js": `${HEADER}test("new", () => {});\n`,
  };
  const { report } = await verifyRegressions(project(BASE, work, { acceptance }));
  const pinned = report.ledger.filter(({ by }) => by === "pinned");
  expect(pinned).toMatchObject([{ exitCode: 0 }, { exitCode: 0, tests: { passed: 1, failed: 0 } }]);
});

test("a finding says when a git-ignored file is the likely cause", async () => {
  const work = {
    ".gitignore": "table.json\n",
    "src/table.json": "{}",
    "src/m.js": `require("./table");\n${BASE["src/m.js"]}`,
  };
  const { check } = await verifyRegressions(project(BASE, work));
  expect(check.findings[0].message).toContain("The likely cause is src/table.json, which git ignores");
});

test("both sides are built by the setup command, in each package that has tests", async () => {
  const base = {
    ".taskverify/config.json": '{"setup": "cp web/src/m.txt web/src/m.js"}',
    "web/package.json": BASE["package.json"],
    "web/src/m.txt": BASE["src/m.js"],
    "web/test/add.test.js": ADDS,
  };
  const { found } = await verifyRegressions(project(base, { "web/src/m.txt": BROKEN["src/m.js"] }));
  expect(found).toEqual(["broken web/test/add.test.js:2"]);
});

test("the base's suite runs once, until a dependency changes", async () => {
  const repository = project(BASE, {});
  repository.write({ "node_modules/a/index.js": "" });
  const baseRuns = async () => {
    await verifyRegressions(repository);
    const folder = join(cacheFolder((await openTask(repository))[0].repository), "base-runs");
    return readdirSync(folder).map((name) => statSync(join(folder, name)).mtimeMs);
  };
  const first = await baseRuns();
  repository.write(BROKEN);
  expect([first.length, await baseRuns()]).toEqual([1, first]);
  repository.write({ "node_modules/b/index.js": "" });
  expect(await baseRuns()).toHaveLength(2);
});

test.for([
  ["is turned off", { ".taskverify/config.json": '{"test": false}' }, /"test" is false/],
  [
    "finds only a placeholder",
    { "package.json": manifest('echo "no test specified" && exit 1'), "test/add.test.js": "" },
    /No test command/,
  ],
  [
    "finds no test",
    { "package.json": manifest("node --test src/none"), "src/none/a.txt": "" },
    /runs no test on the base/,
  ],
  ["lacks the runner", { "package.json": manifest("no-such-runner") }, /already fails on the base.*not found/],
])("a check that %s is skipped, with the reason", async ([, base, reason]) => {
  const { check } = await verifyRegressions(project({ ...BASE, ...base }, BROKEN));
  expect(check).toMatchObject({ status: "skipped", summary: expect.stringMatching(reason) });
});

test("past its time limit it is skipped, which is said beside the PASS", async () => {
  const repository = project({ ...BASE, "package.json": manifest("sleep 600") }, { "data.json": "" });
  const { check, outcome, report } = await verifyRegressions(repository, undefined, { limits: { minutes: 0.5 } });
  expect([outcome, check.status, check.summary]).toEqual(["PASS", "skipped", expect.stringContaining("time limit")]);
  expect(reportAsText(report, (_, words) => words)).toMatch(
    /\nOld tests may be broken unnoticed\. .*time limit.*\nPASS {2}1 pass, old tests unchecked /,
  );
  expect(reportAsMarkdown(report)).toMatch(/^## .*Pass.*\n\n.*old tests unchecked.*\n\n> Old tests may be broken/);
  const [opened, task] = await openTask(repository);
  const standing = describeStanding(await readStatus(opened, task));
  expect(taskRow(repository.root, { ...task, criteria: 1 }, standing).description).toBe("1 pass, old tests unchecked");
  expect(rowsUnderTask({ root: repository.root, task, standing }, true).map(({ label }) => label)).toContainEqual(
    expect.stringMatching(/^Old tests may be broken unnoticed/),
  );
});

test.for([
  ["before the runner", manifest("no-such-linter . && node make.js && node --test test/")],
  ["in a hook", manifest("node make.js && node --test test/", { pretest: "node -e 'process.exit(2)'" })],
])("a step %s that fails on the base is left out, and the others run", async ([, script]) => {
  const base = {
    ...BASE,
    "package.json": script,
    "make.js": 'require("fs").copyFileSync("src/m.js", "made.js");\n',
    "test/add.test.js": ADDS.replace("src/m.js", "made.js"),
  };
  const honest = await verifyRegressions(project(base, {}));
  expect([honest.outcome, honest.check.status, honest.check.incomplete]).toEqual(["PASS", "warn", undefined]);
  expect(honest.check.summary).toMatch(/2 on the base, 2 now\. The step .* fails on the base and was left out\.$/);
  expect((await verifyRegressions(project(base, BROKEN))).found).toEqual(["broken test/add.test.js:2"]);
});

test.for(["node -e 0 && no-such-runner", "test -f absent && node --test test/"])(
  "`%s` has no step to compare by itself, and the reason says what to set",
  async (script) => {
    const { check } = await verifyRegressions(project({ ...BASE, "package.json": manifest(script) }, BROKEN));
    expect(check).toMatchObject({ status: "skipped", incomplete: true });
    expect(check.summary).toMatch(/^`npm test` already fails on the base.*"setup" command.*"test" command/);
  },
);

test("the tests run while the model thinks", async (context) => {
  needsSandbox(context);
  let isOver = false;
  const slow = { ...BASE, "package.json": manifest("sleep 3 && node --test test/") };
  const repository = project(slow, {});
  const script = [
    async () => {
      const folder = cacheFolder((await openTask(repository))[0].repository);
      isOver = readdirSync(folder).includes("base-runs");
      return LAZY[0];
    },
    LAZY[1],
  ];
  const { check } = await verifyRegressions(repository, script);
  expect([isOver, check.status]).toEqual([false, "pass"]);
});
