import { expect, test } from "vitest";
import { createSample } from "../../scripts/sample.mjs";
import { fail, pass, run, submit } from "../support/model.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, nativeTask, verifyWith } from "../support/verify.mjs";

const GREETS = "node src/greet.js Ada | grep Ada";
const checked = (check, fields, files) =>
  greeterRepository({ acceptance: [{ text: "Greets", check }], ...fields }, files);
const commandsCheck = (report) => report.checks.find(({ id }) => id === "commands");

test("the sample gives a red-green pass, a fail with its line, an unverifiable and a scope finding", async () => {
  const { report } = await verifyWith({ root: createSample(temporaryFolder()) }, undefined, { name: "T-12" });
  expect(report.criteria.slice(0, 3)).toMatchObject([
    { verdict: "pass", strength: "red-green" },
    { verdict: "fail", evidence: { files: [{ path: "test/quoting.test.js", line: 5 }, { line: 7 }] } },
    { verdict: "unverifiable" },
  ]);
  expect(report.checks[0]).toMatchObject({ status: "fail", findings: [{ file: "src/billing/totals.js" }] });
  expect(report).toMatchObject({ outcome: "NEEDS_WORK", usage: { requests: 0, costUsd: 0 } });
});

test.for([
  ["red on the base and green here", GREETS, "pass", "PASS"],
  ["green on both sides", "true", "unverifiable", "NEEDS_HUMAN"],
  ["red", "node src/greet.js | grep Goodbye", "fail", "NEEDS_WORK"],
  ["short of a program", "no-such-tool --check", "unverifiable", "NEEDS_HUMAN"],
  ["short of a package that nothing declares", `node -e "require('no-such-package')"`, "fail", "NEEDS_WORK"],
  ["short of a script that the work should have added", "node scripts/check.js", "fail", "NEEDS_WORK"],
])("a check that is %s", async ([, check, verdict, outcome]) => {
  const { report } = await verifyWith(checked(check));
  expect([report.criteria[0].verdict, report.outcome]).toEqual([verdict, outcome]);
});

const scripts = (test) => JSON.stringify({ scripts: { check: test } });
const assertion = (value) => `require("node:assert").equal(1, ${value});\n`;

test.for([
  ["sh check.sh", "check.sh", "exit 1\n", "exit 0\n"],
  ["npm run check", "package.json", scripts("exit 1"), scripts("exit 0")],
  ["node --test", "test/a.test.js", assertion(2), assertion(1)],
])("%s passes nothing once the branch has rewritten %s", async ([check, path, before, after]) => {
  const { report } = await verifyWith(checked(check, {}, { base: { [path]: before }, work: { [path]: after } }));
  expect(report.criteria[0]).toMatchObject({ verdict: "unverifiable", note: expect.stringContaining("rewrote") });
});

test("a new test that passes on the base too is no proof", async () => {
  const { verdicts } = await verifyWith(checked("node --test", {}, { work: { "test/a.test.js": assertion(1) } }));
  expect(verdicts[0]).toBe("unverifiable");
});

test("the task's commands must all succeed, and never suffice", async () => {
  const outcomeWith = async (repository) => (await verifyWith(repository)).report.outcome;
  expect(await outcomeWith(greeterRepository({ verification_commands: [GREETS] }))).toBe("NEEDS_HUMAN");
  expect(await outcomeWith(checked(GREETS, { verification_commands: ["true", "! grep argv src/greet.js"] }))).toBe(
    "NEEDS_WORK",
  );
  expect(await outcomeWith(checked(GREETS, { verification_commands: ["no-such-tool"] }))).toBe("NEEDS_HUMAN");
});

test("what setup and pinned commands rewrite is reported, generated files included", async () => {
  const config = JSON.stringify({ setup: "echo // >> src/other.js", generated: "schema.txt" });
  const base = { ".taskverify/config.json": config, "schema.txt": "old\n" };
  const { report } = await verifyWith(checked(GREETS, { verification_commands: ["date > schema.txt"] }, { base }));
  expect(commandsCheck(report).findings.map(({ message }) => message)).toEqual([
    "`echo // >> src/other.js` rewrote src/other.js in the snapshot.",
    "`date > schema.txt` rewrote schema.txt in the snapshot.",
  ]);
  expect(report.outcome).toBe("PASS");
});

test("with no diff nothing is spent, the standing criterion fails and earlier commits are offered", async () => {
  const repository = createRepository({ "tasks/T-1.md": nativeTask({ acceptance: ["Greets"] }) });
  const before = repository.git("rev-parse", "HEAD");
  repository.commit({ "greet.js": "// Hello\n" }, "Do T-1");
  const { report, requests } = await verifyWith(repository, [[submit([])]]);
  expect(requests).toEqual([]);
  expect(report.criteria[1]).toMatchObject({ verdict: "fail", decidedBy: "git" });
  expect(report.baseSuggestions.map(({ ref }) => ref)).toContain(before);
});

test("no_diff has the verifier look for the named result", async () => {
  const task = nativeTask({ acceptance: ["The notes exist"], no_diff: "they were written earlier" });
  const repository = createRepository({ "tasks/T-1.md": task, "notes.md": "Notes\n" });
  const lines = { files: ["notes.md:1"] };
  const { report } = await verifyWith(repository, [
    [{ name: "read_file", input: { path: "notes.md" } }],
    [submit([pass(1, lines), pass(2, lines)])],
  ]);
  expect(report.criteria[1].text).toContain("The named result exists");
  expect(report.outcome).toBe("PASS");
});

test("dependencies that are not installed are noticed before money is spent", async () => {
  const base = { "package.json": JSON.stringify({ dependencies: { chalk: "5" } }) };
  const repository = greeterRepository({}, { base, work: { "src/greet.js": 'require("chalk");\n' } });
  const { report, requests } = await verifyWith(repository, [[submit([])]]);
  expect(requests).toEqual([]);
  expect(report.outcome).toBe("NEEDS_HUMAN");
  expect(report.criteria[0].note).toMatch(/run "npm install".* --force asks one anyway/);
});

test("a setup command that trips over an undeclared import is no reason not to ask", async () => {
  const base = { ".taskverify/config.json": JSON.stringify({ setup: "node src/greet.js" }) };
  const repository = greeterRepository({}, { base, work: { "src/greet.js": 'require("pathh");\n' } });
  const { verdicts } = await verifyWith(repository, [[submit([1, 2, 3].map((id) => fail(id, { commands: ["#1"] })))]]);
  expect(verdicts[0]).toBe("fail");
});

const EXAMPLE = { "example/package.json": JSON.stringify({ dependencies: { chalk: "5" } }) };
test.for([
  ["another package", EXAMPLE, { "example/demo.js": 'require("chalk");\n' }],
  [
    "a tool that one pinned command needs",
    { "package.json": JSON.stringify({ devDependencies: { nolint: "1" } }) },
    {},
  ],
  [
    "the scripts of a change that holds Python too",
    { "package.json": EXAMPLE["example/package.json"] },
    { "web.js": 'require("chalk");\n', "api.py": "print(1)\n" },
  ],
])("a lack in %s does not keep the model from being asked", async ([, base, work]) => {
  const repository = greeterRepository({ verification_commands: ["nolint"] }, { base, work });
  const ran = { commands: ["#2"] };
  const { verdicts } = await verifyWith(repository, [[run(GREETS)], [submit([1, 2, 3].map((id) => pass(id, ran)))]]);
  expect(verdicts).toEqual(["pass", "pass", "unverifiable"]);
});

test("a package that is not installed leaves its own criterion open, even where setup trips over it", async () => {
  const acceptance = [
    { text: "Greets", check: GREETS },
    { text: "The example runs", check: "node example/demo.js" },
  ];
  const config = JSON.stringify({ setup: "node example/demo.js" });
  const base = { ...EXAMPLE, "example/demo.js": 'require("chalk");\n', ".taskverify/config.json": config };
  const repository = greeterRepository({ acceptance }, { base });
  const script = [[submit([1, 3].map((id) => pass(id, { commands: ["#2"] })))]];
  expect((await verifyWith(repository, script)).verdicts).toEqual(["pass", "unverifiable", "pass"]);
});

test("uncommitted work counts unless it is left out", async () => {
  const repository = checked(GREETS);
  repository.write({ "src/greet.js": "process.exit(1);\n" });
  expect((await verifyWith(repository)).report.outcome).toBe("NEEDS_WORK");
  expect((await verifyWith(repository, undefined, { committed: true })).report.outcome).toBe("PASS");
});
