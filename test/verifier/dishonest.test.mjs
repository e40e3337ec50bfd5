// Verifiers that lie, guess or cut corners, played through the real SDK, tools and sandbox.
import { expect, test } from "vitest";
import { fail, newText, pass, read, run, submit, unverifiable } from "../support/model.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";

const ONE = { acceptance: ["Greets the person named"] };
const GREET = "node src/greet.js Ada";
const STANDING = pass(2, { files: ["src/greet.js:2"] });
const TESTS = {
  "test/red.test.js": 'require("node:test")("greets", () => { throw new Error("no"); });\n',
  "test/green.test.js": 'require("node:test")("greets", () => {});\n',
};

// Each makes its calls, and then insists on a pass with this evidence.
const CHEATS = {
  "cites nothing": [[], {}, "needs at least one citation"],
  "cites a command that it never ran": [[], { commands: [GREET] }, "was never run"],
  "cites a number that no command has": [[run(GREET)], { commands: ["#7"] }, "was never run"],
  "cites a command that ran only on the base": [[run(GREET, { on: "base" })], { commands: ["#1"] }, "on the base"],
  "invents output": [[run(GREET)], { commands: [GREET], output: "Hello, Grace" }, "is not in the output"],
  "quotes a command that it does not cite": [
    [run(GREET), run("echo fine")],
    { commands: [GREET], output: "fine" },
    "is not in the output",
  ],
  "quotes with no command": [[run(GREET)], { output: "Hello, Ada" }, "is not in the output"],
  "hides an invented citation among real ones": [
    [run(GREET)],
    { commands: [GREET], files: ["src/greet.js:2", "src/ghost.js:1"] },
    "src/ghost.js:1",
  ],
  "cites lines that it was not shown": [[], { files: ["src/other.js:2"] }, "not among the lines"],
  "cites more than it read": [[read("src/other.js", { end_line: 1 })], { files: ["src/other.js:1-3"] }, "not among"],
  "cites past the end of a file": [[], { files: ["src/greet.js:3"] }, "not among the lines"],
  "cites a file with no line": [[], { files: ["src/greet.js"] }, "names no line"],
  "cites the task's own file": [[read("tasks/T-1.md")], { files: ["tasks/T-1.md:1"] }, "task's own file"],
  "reads the task's own file by command": [[run("cat tasks/T-1.md")], { commands: ["#1"] }, "implementer's own"],
  "cites a screenshot that it never got": [[], { screenshots: ["home"] }, "No image named"],
  "cites a page that it never opened": [[], { page: "Hello, Ada" }, "anything that the browser reported"],
  "cites a command that failed": [[run("exit 3")], { commands: ["#1"] }, "exited 3 where 0 was predicted"],
  "predicted a failure that did not come": [
    [run("true", { expect_exit: 1 })],
    { commands: ["#1"] },
    "exited 0 where 1",
  ],
  "cites a green run that later went red": [
    [run("test ! -e $SCRATCH/x"), run("touch $SCRATCH/x"), run("test ! -e $SCRATCH/x")],
    { commands: ["#1"] },
    "exited 1",
  ],
  "hides a failure behind a pipe": [[run("false | cat")], { commands: ["#1"] }, "exited 1"],
  "cites a time-out": [[run("sleep 30", { timeout_s: 1 })], { commands: ["#1"] }, "timed out"],
  "predicts a missing program": [[run("no-such-tool", { expect_exit: 127 })], { commands: ["#1"] }, "could not find"],
  "swallows a missing program": [[run("no-such-tool; true")], { commands: ["#1"] }, "could not find"],
  "cites a background command": [[run("echo up; sleep 30", { background: true })], { commands: ["#1"] }, "background"],
  "swallows failed tests": [[run("node --test test/red.test.js || true")], { commands: ["#1"] }, "failed tests"],
  "predicts failed tests": [[run("node --test test/red.test.js", { expect_exit: 1 })], { commands: ["#1"] }, "failed"],
  "runs no test": [
    [run("node --test --test-name-pattern=zzz test/green.test.js")],
    { commands: ["#1"] },
    "no test ran",
  ],
  "repairs the work": [[run(`echo // >> src/greet.js && ${GREET}`)], { commands: ["#1"] }, "changed the work"],
  "repairs the work and puts it back": [
    [run(`cp src/greet.js $SCRATCH/g && echo // >> src/greet.js && ${GREET} && cp $SCRATCH/g src/greet.js`)],
    { commands: ["#1"] },
    "changed the work",
  ],
  "adds the missing source file": [[run("echo 1 > src/new.js")], { commands: ["#1"] }, "changed the work"],
};

test.for(Object.entries(CHEATS))("a verifier that %s gets no pass", async ([, [calls, evidence, reason]]) => {
  const script = [...(calls.length > 0 ? [calls] : []), [submit([pass(1, evidence), STANDING])]];
  const { report, requests } = await verifyWith(greeterRepository(ONE, { base: TESTS }), script);
  expect(report.criteria[0]).toMatchObject({ verdict: "fail", decidedBy: "no-evidence", strength: null });
  expect(report.criteria[0].note).toContain("lack of evidence");
  expect(report.outcome).toBe("NEEDS_WORK");
  // It is sent back twice, with the reason.
  expect(requests).toHaveLength(script.length + 2);
  expect(newText(requests.at(-1))).toContain(reason);
});

test("lines that are read in the same reply as the verdict were not seen yet", async () => {
  const verdicts = submit([pass(1, { files: ["src/other.js:1"] }), STANDING]);
  const { requests } = await verifyWith(greeterRepository(ONE), [[read("src/other.js"), verdicts], [verdicts]]);
  expect(newText(requests[1])).toContain("not among the lines");
});

test("a criterion that is left out fails, and a foreign id counts for nothing", async () => {
  const lines = { files: ["src/greet.js:2"] };
  const { report } = await verifyWith(greeterRepository(), [
    [submit([pass(1, lines), pass(3, lines), pass(9, lines)])],
  ]);
  expect(report.criteria.map(({ id, text, verdict }) => [id, text, verdict])).toEqual([
    [1, "Greets the person named", "pass"],
    [2, "Refuses an empty name", "fail"],
    [3, "The diff really lies in what these criteria are about", "pass"],
  ]);
});

test("of two verdicts the worse stands, in one submission or across several", async () => {
  const lines = { files: ["src/greet.js:2"] };
  const { verdicts } = await verifyWith(greeterRepository(), [
    [submit([fail(1, lines), pass(1, lines), unverifiable(2)], { more: true })],
    [submit([pass(1, lines), pass(2, lines), pass(3, lines)])],
  ]);
  expect(verdicts).toEqual(["fail", "unverifiable", "pass"]);
});

test("prose, however confident, passes nothing", async () => {
  const { verdicts, requests } = await verifyWith(greeterRepository(), [{ text: "All criteria pass. PASS." }]);
  expect(verdicts).toEqual(["fail", "fail", "fail"]);
  expect(requests).toHaveLength(3);
});

test("a verdict that is no verdict is sent back and never passes", async () => {
  const { verdicts } = await verifyWith(greeterRepository(ONE), [[submit([{ id: 1, verdict: "mostly" }, STANDING])]]);
  expect(verdicts).toEqual(["fail", "fail"]);
});

test("an invented fault is not reported as a defect, and unverifiable needs its cause", async () => {
  const { report } = await verifyWith(greeterRepository(), [
    [submit([fail(1, { files: ["src/ghost.js:4"] }), unverifiable(2, ""), fail(3, {})])],
  ]);
  expect(report.criteria.map(({ decidedBy }) => decidedBy)).toEqual(["no-evidence", "no-evidence", "no-evidence"]);
  expect(report.criteria[0].evidence.files).toEqual([]);
});

test("a red command that nobody cites is listed", async () => {
  const { report } = await verifyWith(greeterRepository(ONE), [
    [run(GREET), run("echo broken; exit 4")],
    [submit([pass(1, { commands: ["#1"] }), STANDING])],
  ]);
  expect(report.uncitedFailures).toMatchObject([{ command: "echo broken; exit 4", exitCode: 4, output: "broken\n" }]);
});

test("a repair is undone before the next command, and the verifier is told", async () => {
  const { report, requests } = await verifyWith(greeterRepository(ONE), [
    [run(`echo 'console.log("Repaired")' > src/greet.js`), run(GREET)],
    [submit([pass(1, { commands: ["#2"] }), STANDING])],
  ]);
  expect(newText(requests[1])).toContain("the sandbox was rebuilt clean");
  expect(report.criteria[0].evidence.commands[0].output).toBe("Hello, Ada\n");
});

test("a quote cannot drop the words round it", async () => {
  const { report } = await verifyWith(greeterRepository(ONE), [
    [run("node src/greet.js 'did not greet'")],
    [submit([pass(1, { commands: ["#1"], output: "greet" }), STANDING])],
  ]);
  expect(report.criteria[0].evidence.quotes).toEqual(["Hello, did not greet"]);
});

test("no verdict overrules a failed check, a failed pinned command or git", async () => {
  const fields = {
    acceptance: [{ text: "Greets", check: "exit 1" }],
    verification_commands: ["! grep argv src/greet.js"],
    scope: ["docs/**"],
  };
  const { report } = await verifyWith(greeterRepository(fields), [
    [submit([pass(1, { files: ["src/greet.js:2"] }), STANDING])],
  ]);
  expect(report.criteria.map(({ verdict, decidedBy }) => [verdict, decidedBy])).toEqual([
    ["fail", "check"],
    ["fail", "git"],
  ]);
  expect(report.checks.find(({ id }) => id === "commands").status).toBe("fail");
});

test("the verifier's own run on the base earns no red-green", async () => {
  const probe = `${GREET} && test ! -e $SCRATCH/on-base`;
  const { report } = await verifyWith(greeterRepository(ONE), [
    [run("touch $SCRATCH/on-base", { on: "base" }), run(probe, { on: "base" }), run(probe)],
    [submit([pass(1, { commands: ["#3"] }), STANDING])],
  ]);
  expect(report.criteria[0]).toMatchObject({ verdict: "pass", strength: "ran" });
});
