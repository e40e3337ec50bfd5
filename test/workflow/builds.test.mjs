import { expect, test } from "vitest";
import { pass, run, submit } from "../support/model.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";

const BUILD = "mkdir -p dist && cp src/*.js dist/";
const [NEW, OLD] = ["node dist/greet.js Ada | grep Ada", "test -f dist/other.js"];
const checks = (...commands) => commands.map((check, index) => ({ text: `Criterion ${index + 1}`, check }));
const project = (fields, config = {}, work = {}) =>
  greeterRepository(fields, {
    base: { ".gitignore": "dist/\ndata/\n", ".taskverify/config.json": JSON.stringify(config) },
    work,
  });
const onBase = ({ evidence }) => evidence.commands[0].onBase;

test("what the verifier built on the branch is built on the base before anything is compared", async () => {
  const { report } = await verifyWith(project({}), [
    [run(BUILD), run(NEW), run(`${OLD} && cat dist/other.js`)],
    [submit([pass(1, { commands: ["#2"] }), pass(2, { commands: ["#3"] }), pass(3, { files: ["src/greet.js:1"] })])],
  ]);
  const [changed, unchanged] = report.criteria;
  expect([changed.strength, onBase(changed)]).toEqual(["red-green", { exitCode: 1, output: "" }]);
  expect([unchanged.strength, onBase(unchanged).exitCode]).toEqual(["ran", 0]);
});

test.for([
  ["a pinned command", { verification_commands: [BUILD] }, {}],
  ["the setup command", {}, { setup: BUILD }],
])("a base that %s built is red only for what the work changed or added", async ([, fields, config]) => {
  const acceptance = checks(NEW, OLD, `node -e "require('./dist/added.js')"`);
  const { verdicts } = await verifyWith(project({ acceptance, ...fields }, config, { "src/added.js": "\n" }));
  expect(verdicts).toEqual(["pass", "unverifiable", "pass", "pass"]);
});

const BREAKS = `grep -q argv src/greet.js && ${BUILD}`;

test.for([
  ["a pinned command", { verification_commands: [BREAKS] }, {}],
  ["the setup command", {}, { setup: BREAKS }],
])("a base that %s could not build is not shown as red", async ([, fields, config]) => {
  const { report } = await verifyWith(project({ acceptance: checks(OLD, BREAKS), ...fields }, config));
  const [needsBuild, isBuild] = report.criteria;
  expect(needsBuild).toMatchObject({ verdict: "unverifiable", note: expect.stringContaining("needs built") });
  expect(onBase(needsBuild)).toBeUndefined();
  expect(isBuild.strength).toBe("red-green");
});

test("a check that writes data and is red on the base takes nothing from the next one", async () => {
  const greets = "node src/greet.js Ada | grep Ada";
  const { verdicts } = await verifyWith(project({ acceptance: checks(`${greets} && mkdir -p data/x`, greets) }));
  expect(verdicts).toEqual(["pass", "pass", "pass"]);
});

test("a branch that breaks the setup command does not pass, though its checks do", async () => {
  const fields = { acceptance: checks("node src/greet.js Ada | grep Ada") };
  const { report, verdicts } = await verifyWith(
    project(fields, { setup: "node src/other.js" }, { "src/other.js": "}" }),
  );
  expect([report.outcome, verdicts]).toEqual(["NEEDS_HUMAN", ["pass", "unverifiable"]]);
  expect(report.criteria[1].note).toMatch(/succeeds on the base and fails on the branch.*SyntaxError/);
  expect((await verifyWith(project(fields, { setup: "false" }))).report.outcome).toBe("PASS");
});
