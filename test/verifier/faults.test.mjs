import { describe, expect, test } from "vitest";
import { showRuns } from "../../src/gate/result";
import { answerToAgent, defectsIn, findingsBrief } from "../../src/reports/brief";
import { batchAsJunit } from "../../src/reports/junit";
import { reportAsMarkdown } from "../../src/reports/markdown";
import { batchAsSarif } from "../../src/reports/sarif";
import { reportAsText } from "../../src/reports/terminal";
import { fail, newText, pass, run, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { greeterRepository, needsSandbox, verifyWith } from "../support/verify.mjs";

const OLD =
  'if (process.argv[2] === "--help") throw new Error("no help");\nif (process.argv[2] === "-v") { console.log("undefined"); process.exit(); }\n';
const greeter = (fields) =>
  greeterRepository(fields, {
    base: { "src/greet.js": `${OLD}console.log("Hello");\n` },
    work: { "src/greet.js": `// Greets.\n${OLD}console.log("Hello, " + process.argv[2]);\n` },
  });
const [GREETS, HELP, VERSION] = ["Ada | grep Ada", "--help", "-v"].map((rest) => run(`node src/greet.js ${rest}`));
const [first, second] = [{ commands: ["#1"] }, { commands: ["#2"] }];
const others = [pass(1, first), pass(3, { files: ["src/greet.js:1"] })];
const observed = { note: "The version is undefined.", evidence: { ...second, files: ["src/greet.js:3"] } };

describe("a fail is tried on the base", () => {
  test("a command that goes wrong is compared in its own reply, and the fail stays a fail", async (context) => {
    needsSandbox(context);
    const script = [[HELP, GREETS], [submit([pass(1, second), fail(2, first), others[1]])]];
    const { report, requests } = await verifyWith(greeter(), script);
    expect(requests).toHaveLength(2);
    expect(newText(requests[1])).toMatch(/it does the same there\..*\n#2 exited 0/s);
    expect(report.criteria[0].strength).toBe("red-green");
    expect(report.criteria[1]).toMatchObject({ verdict: "fail", sameOnBase: true });
    expect(report.criteria[1].note).toContain("The base has the same fault");
  });

  test.for([
    ["for another reason", "node src/greet.js Ada; exit 1", undefined],
    ["in silence", "node src/greet.js Ada | grep Goodbye", undefined],
    ["with a new error beside the quoted one", "node src/greet.js Error; node src/greet.js --help", "Error: no help"],
  ])("one that is red on the base %s is not the same fault", async ([, command, output]) => {
    const script = [[GREETS, run(command)], [submit([...others, fail(2, { ...second, output })])]];
    const { report, requests } = await verifyWith(greeter(), script);
    expect(requests).toHaveLength(2);
    expect(report.criteria[1].evidence.commands[0].onBase.exitCode).toBe(1);
    expect(report.criteria[1].sameOnBase).toBeUndefined();
  });

  test("a probe that was red on the base before it was corrected makes no pass red-green", async () => {
    const script = [
      [GREETS, HELP, run(HELP.input.command, { expect_exit: 1 })],
      [submit([...others, pass(2, second)])],
    ];
    expect((await verifyWith(greeter(), script)).report.criteria[1].strength).toBe("ran");
  });

  test.for([
    ["says nothing more", submit([]), "fail"],
    ["only passes it", submit([pass(2, first)]), "fail"],
    ["passes it on the command that showed the fault", submit([pass(2, second)], { observations: [observed] }), "fail"],
    ["keeps the fault as an observation", submit([pass(2, first)], { observations: [observed] }), "pass"],
  ])("a verifier hears once of a shared fault, and %s", async ([, answer, verdict]) => {
    const script = [[GREETS, VERSION], [submit([...others, fail(2, second)])], [answer]];
    const { verdicts, requests } = await verifyWith(greeter(), script);
    expect(requests).toHaveLength(3);
    expect(newText(requests[2])).toContain("Criterion 2: we ran what this fail cites on the base");
    expect(verdicts).toEqual(["pass", verdict, "pass"]);
  });

  test("with no model, a failed check is compared too", async () => {
    const { report } = await verifyWith(greeter({ acceptance: [{ text: "Helps", check: HELP.input.command }] }));
    expect(report.criteria[0]).toMatchObject({ verdict: "fail", decidedBy: "check", sameOnBase: true });
  });
});

test("a repeated scenario is tried on the base with its server, and blamed only if it fails otherwise there", async (context) => {
  if (process.platform !== "linux") context.skip("only Linux gives each side its own ports");
  needsSandbox(context);
  const scenarios = ["bows", "nods"].map((name) => `#### Scenario: ${name}\n- **WHEN** asked\n- **THEN** it ${name}\n`);
  const requirement = `### Requirement: Greeting\nIt SHALL greet.\n\n${scenarios.join("\n")}`;
  const server = (nod) =>
    `require("http").createServer((q, r) => r.end(q.url === "/nod" ? "${nod}" : "no bow")).listen(4100, "127.0.0.1");\n`;
  const repository = createRepository(
    {
      "openspec/specs/greet/spec.md": `## Requirements\n${requirement}`,
      "openspec/changes/tidy/proposal.md": "## Why\nManners.\n",
      "openspec/changes/tidy/specs/greet/spec.md": `## MODIFIED Requirements\n${requirement}`,
      "server.js": server("half a nod"),
    },
    { "server.js": server("no nod") },
  );
  const ask = (path) => run(`curl -s --retry 20 --retry-connrefused --retry-delay 1 127.0.0.1:4100/${path}; exit 1`);
  const lines = { files: ["server.js:1"] };
  const script = [
    [submit([fail(1, lines), fail(2, lines), pass(3, lines)])],
    [run("node server.js", { background: true }), ask("bow"), ask("nod")],
    [submit([fail(1, second), fail(2, { commands: ["#3"] })])],
  ];
  const { report, requests } = await verifyWith(repository, script, { name: "tidy" });
  expect(newText(requests[1])).toContain("Fail it again with a command");
  expect(report.criteria.slice(0, 2)).toMatchObject([
    { verdict: "unverifiable", preExisting: true },
    { verdict: "fail", evidence: { commands: [{ onBase: { output: "half a nod" } }] } },
  ]);
});

test("a verdict for an unknown id goes back once, and a fault that keeps that id is still shown", async () => {
  const script = [[GREETS, VERSION], [submit([...others, pass(2, first), fail(7, second, "No version.")])]];
  const { report, requests } = await verifyWith(greeter(), script);
  expect(requests).toHaveLength(3);
  expect(newText(requests[2])).toContain("not among your criteria: 7");
  expect(report.observations).toMatchObject([{ note: "No version." }]);
});

test("an observation needs proof, fails nothing, is in every view and outlasts a later run", async () => {
  const repository = greeter();
  const invented = { note: "It leaks.", evidence: { commands: ["valgrind"] } };
  const script = [[GREETS, VERSION], [submit([...others, pass(2, first)], { observations: [observed, invented] })]];
  const { report, requests } = await verifyWith(repository, script);
  expect(newText(requests[2])).toContain('The observation "It leaks." is left out');
  expect(report).toMatchObject({
    outcome: "PASS",
    observations: [{ sameOnBase: true, evidence: { commands: [{ output: "undefined\n" }], files: [{ line: 3 }] } }],
  });

  const batch = { reports: [report], errors: [], skipped: [] };
  const views = [reportAsText(report, (_, text) => text), reportAsMarkdown(report), batchAsJunit(batch)];
  for (const view of [...views, answerToAgent(report)])
    expect(view.replaceAll("\\", "")).toMatch(/undefined\. The base has it too\..*src\/greet\.js:3/s);
  expect(JSON.parse(batchAsSarif(batch)).runs[0].results).toMatchObject([{ ruleId: "observation", level: "note" }]);
  expect(findingsBrief(report)).toBe("");

  const again = [[GREETS], [submit([...others, fail(2, first)])]];
  const later = (await verifyWith(repository, again, { force: true })).report;
  const records = { runs: [later, report], decisions: [], overrules: [] };
  const result = showRuns(records.runs, records);
  const [{ from, evidence }] = result.observations;
  expect([from.run, result.ledger[evidence.commands[0].step].command]).toEqual([report.id, VERSION.input.command]);
  expect(defectsIn(result)).toHaveLength(1);
  expect(findingsBrief(result)).toMatch(/## Not required.*\n\n- The version is undefined/);
  const reworded = { ...later, observations: [{ ...report.observations[0], note: "No version." }] };
  expect(showRuns([reworded, report], records).observations).toMatchObject([{ note: "No version." }]);
});
