import { expect, test } from "vitest";
import { reportAsMarkdown } from "../../src/reports/markdown";
import { reportAsText } from "../../src/reports/terminal";
import { cli } from "../support/cli.mjs";
import { fail, newText, pass, run, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { nativeTask, verifyWith } from "../support/verify.mjs";
import { lines } from "./support.mjs";

const ADD = "exports.add = (a, b) => a + b;\n";
const SUB = ADD + lines("exports.sub = (a, b) => {", "  if (b === undefined) return -a;", "  return a - b;", "};");
const CALL = `node -e 'process.exit(require("./m.js").sub(5, 3) - 2)'`;
const LOAD = `node -e 'require("./m.js").add(1, 2)'`;
const project = (work, base, fields) =>
  createRepository(
    { "tasks/T-1.md": nativeTask({ acceptance: ["Subtracts"], ...fields }), "m.js": ADD, ...base },
    work,
  );
/** Runs the commands, and passes everything on the last. */
const passesOn = (...commands) => [
  commands.map((command) => run(command)),
  [submit([1, 2].map((id) => pass(id, { commands: commands.slice(-1) })))],
];
const SHELL = [{ "sub.sh": "echo $(($1 - $2))\n", "old.txt": null }, { "old.txt": "Old.\n" }];

test.for([
  [["true"]],
  [["node --version"]],
  [["date +%N; mktemp"]],
  [["echo 'echo fine' > $SCRATCH/probe.sh", "sh $SCRATCH/probe.sh"]],
])("%j would do the same without the project, and backs nothing in any language", async ([commands]) => {
  const { report, requests } = await verifyWith(project(...SHELL), passesOn(...commands));
  expect(newText(requests[2])).toContain("does the same in an empty folder");
  expect(report.criteria.map(({ decidedBy }) => decidedBy)).toEqual(["no-evidence", "no-evidence"]);
});

test.for([
  [["sh sub.sh 5 3 || true"]],
  [["test ! -e old.txt"]],
  [["sh sub.sh 5 3 > $SCRATCH/out", "cat $SCRATCH/out"]],
  [['echo "sh $PWD/sub.sh 5 3" > $SCRATCH/probe.sh', "cd / && sh $SCRATCH/probe.sh"]],
])("%j depends on the project, and a language with no recorder holds nothing back", async ([commands]) => {
  const { report } = await verifyWith(project(...SHELL), passesOn(...commands));
  expect(report.outcome).toBe("PASS");
  expect(report.reach.unmeasured).toEqual([{ path: "sub.sh", why: "language" }]);
  expect(reportAsMarkdown(report)).toMatch(/Not measured, as only JavaScript.*sub\.sh/);
});

test("a suite that skips the only test of the change goes to a person, who can sign it off", async () => {
  const suite = lines(
    'const test = require("node:test"), m = require("../m.js");',
    'test("adds", () => void m.add(1, 2));',
    'test("subtracts", { skip: !process.env.DATABASE_URL }, () => void m.sub(5, 3));',
  );
  const repository = project({ "m.js": SUB, "test/m.test.js": suite });
  const { report, requests } = await verifyWith(repository, passesOn("node --test test/m.test.js"));
  const isTold = (request) => /entered this changed code yet.*\n.*\nsub \(m\.js:2\)/.test(newText(request));
  expect(requests.map(isTold)).toEqual([true, false]);
  expect(report.outcome).toBe("NEEDS_HUMAN");
  expect(report.criteria[1]).toMatchObject({ verdict: "unverifiable", decidedBy: "unrun" });
  expect(report.criteria[1].note).toContain("ran any of the changed code: sub (m.js:2)");

  const signOff = ["signoff", "T-1", "2", "--reason", "Tried it by hand", "--hash", report.contract.hash];
  const signed = await cli(repository.root, signOff, { env: { CI: "1" } });
  expect(signed.stderr).not.toContain("taskverify:");
  expect((await cli(repository.root, ["report", "T-1", "--json"])).json().outcome).toBe("PASS");
});

test("each criterion shows the lines that its proof ran, and the report those that nothing ran", async () => {
  const repository = project({ "m.js": `${SUB}exports.mul = (a, b) => a * b;\n` });
  const script = [[run(CALL), run(LOAD)], [submit([pass(1, { commands: [CALL] }), pass(2, { commands: [LOAD] })])]];
  const { report, requests } = await verifyWith(repository, script);
  expect(newText(requests[1])).toMatch(/not entered yet:\n.*\nmul \(m\.js:6\)\n/);
  // The second command changes nothing of that, so it is not told again.
  expect(newText(requests[1]).match(/not entered yet/g)).toHaveLength(1);
  expect(report.outcome).toBe("PASS");
  expect(report.criteria.map(({ reach }) => reach)).toEqual([[{ path: "m.js", line: 2, endLine: 4 }], undefined]);
  const text = reportAsText(report, (_, words) => words);
  expect(text).toContain("      ran m.js:2-4\n");
  expect(text).toMatch(/ran 3 of 4 changed lines of code\.\n +Nothing ran: m\.js:6\n +Functions not reached: mul/);
  expect(reportAsMarkdown(report)).toMatch(/its proof ran: `m\.js:2-4`.*- Nothing ran: `m\.js:6`/s);
});

test("a build that cannot be followed is not told as having entered every function", async () => {
  const build = 'tr -d "\\n" < m.js > built.js && node built.js';
  const script = [[run(build)], [submit([1, 2].map((id) => pass(id, { commands: [build] })))]];
  const { requests } = await verifyWith(project({ "m.js": SUB }), script);
  expect(newText(requests[1])).toContain("cannot be followed");
});

test.for([
  ["reading", [[submit([1, 2].map((id) => pass(id, { files: ["m.js:2"] })))]]],
  ["a search for its name", passesOn("grep -c sub m.js")],
  ["a formatter, which any edit would fail", passesOn(`test $(wc -c < m.js) = ${SUB.length}`)],
  ["a call that went wrong", passesOn(`${CALL} && false`, LOAD)],
])("%s does not count as running the code", async ([, script]) => {
  expect((await verifyWith(project({ "m.js": SUB }), script)).report.outcome).toBe("NEEDS_HUMAN");
});

test.for([
  ["m.js", SUB, `env -i "$(node -p process.execPath)" ${CALL.slice(5)}`],
  ["m.py", "def sub(a, b):\n    return a - b\n", "python3 -BE -c 'import m; assert m.sub(5, 3) == 2'"],
])("code in %s that runs where no recorder sees holds nothing back", async ([path, text, command]) => {
  const { report } = await verifyWith(project({ [path]: text }), passesOn(command));
  expect(report.outcome).toBe("PASS");
  expect(report.reach).toMatchObject({ unrun: [], unmeasured: [{ path, why: "unrecorded" }] });
});

test("a change of a constant needs no function to run", async () => {
  const { report } = await verifyWith(project({ "m.js": `${ADD}exports.LIMIT = 5;\n` }), passesOn("grep 5 m.js"));
  expect([report.outcome, report.reach]).toEqual(["PASS", undefined]);
});

test("runs add up: a partial run that only reads cannot turn a fail into a PASS, and one that runs the code can", async () => {
  const repository = project({ "m.js": SUB });
  const read = { files: ["m.js:2"] };
  const result = async () => (await cli(repository.root, ["report", "T-1", "--json"])).json();
  expect((await verifyWith(repository, [[submit([fail(1, read), pass(2, read)])]])).verdicts).toEqual(["fail", "pass"]);
  await verifyWith(repository, [[submit([pass(1, read)])]], { only: [1] });
  expect((await result()).outcome).toBe("NEEDS_HUMAN");
  await verifyWith(repository, [[run(CALL)], [submit([pass(1, { commands: [CALL] })])]], { only: [1] });
  expect(await result()).toMatchObject({ outcome: "PASS", reach: { unrun: [], missed: [] } });
});

test("a person's check that fails only while it is recorded is run again without", async () => {
  const loop = 'const { sub } = require("./m.js"); for (let i = 0; i < 2e7; i++) sub(i, 1)';
  const check = `node -e '${loop}; process.exit(/recorder.cjs/.test(process.env.NODE_OPTIONS) ? 1 : 0)'`;
  const { report } = await verifyWith(project({ "m.js": SUB }, {}, { acceptance: [{ text: "Is fast", check }] }));
  expect(report.criteria[0]).toMatchObject({ verdict: "pass", reach: [{ path: "m.js", line: 2, endLine: 4 }] });
});
