import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { CLI, cli, startCli } from "../support/cli.mjs";
import { newText, pass, run, submit, unverifiable } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, nativeTask, SANDBOX_FLAGS } from "../support/verify.mjs";
import { FIXED, GREET, greeterJudge, isRunning, modelFor, ON_TOPIC, REFUSE, realClaude } from "./support.mjs";

/** A real program as the generator. `body` has `round`, `brief`, `write`, `touch` (an idle change) and `taskverify`. */
function generator(body) {
  const folder = temporaryFolder("generator");
  writeFiles(folder, {
    "generator.cjs": `const fs = require("node:fs");
const { execFileSync, spawn } = require("node:child_process");
const round = Number(process.env.TASKVERIFY_ROUND);
const brief = fs.readFileSync(0, "utf8");
const write = fs.writeFileSync;
const touch = () => fs.appendFileSync("src/greet.js", "// round " + round + "\\n");
const taskverify = (...args) => require("node:child_process").spawnSync(process.execPath, [${JSON.stringify(CLI)}, ...args], { encoding: "utf8" });
write(__dirname + "/brief-" + round, brief);
${body}`,
  });
  const file = (name) => join(folder, name);
  return {
    command: `"${process.execPath}" "${file("generator.cjs")}"`,
    file,
    brief: (round) => (existsSync(file(`brief-${round}`)) ? readFileSync(file(`brief-${round}`), "utf8") : undefined),
  };
}

const FIX = `write("src/greet.js", ${JSON.stringify(FIXED)});`;
const argumentsFor = ({ command }, ...more) => ["loop", "T-1", "--generator", command, ...SANDBOX_FLAGS, ...more];

async function loopWith(body, { repository = greeterRepository(), script = greeterJudge, flags = [] } = {}) {
  const model = await modelFor(script);
  const agent = generator(body);
  const result = await cli(repository.root, argumentsFor(agent, "--json", ...flags), { model });
  const loop = result.json();
  return { ...result, loop, agent, model, repository, ending: [loop.stop.reason, result.code, loop.rounds.length - 1] };
}

const thenSubmit = (criteria, more) => (request) =>
  request.messages.length === 1 ? [run(GREET), run(REFUSE)] : [submit(criteria, more?.(request))];

describe("stops", () => {
  test("on PASS, having sent a brief that can be acted on, and keeps each round", async () => {
    const { ending, loop, agent, model, repository } = await loopWith(`${FIX} console.log('{"total_cost_usd": 0.4}');`);
    expect(ending).toEqual(["pass", 0, 1]);
    for (const part of ["Expected: Refuses an empty name", "Observed: It greets nobody", REFUSE, "Hello, undefined"])
      expect(agent.brief(1)).toContain(part);
    expect(agent.brief(1)).not.toContain("Criterion 1 fails");
    expect(model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1, 3]);
    expect(loop.rounds.map(({ verifier }) => verifier.passed)).toEqual([2, 3]);
    expect(loop.spending).toMatchObject({ generator: { costUsd: 0.4 }, verifier: { costUsd: expect.closeTo(0.012) } });

    const kept = (name) => readFileSync(join(loop.rounds[1].folder, name), "utf8");
    expect(kept("brief.md")).toBe(agent.brief(1));
    expect(kept("work.patch")).toContain("+if (!name) process.exit(1);");
    expect(JSON.parse(kept("report.json"))).toMatchObject({ outcome: "PASS", subject: { tree: loop.rounds[1].tree } });
    expect(repository.git("status", "--porcelain")).toBe("M src/greet.js");
    expect((await cli(repository.root, ["rounds", "T-1"])).stdout).toMatch(/1 \(best\) +PASS: 2 of 2 pass +.* \$0\.40/);
  });

  test("on PASS from a planned task with no work, which costs no verification", async () => {
    const repository = greeterRepository();
    repository.git("checkout", "--quiet", "main");
    const { ending, agent, model } = await loopWith(`${FIX} execFileSync("git", ["commit", "-am", "Done"]);`, {
      repository,
    });
    expect(ending).toEqual(["pass", 0, 1]);
    expect(agent.brief(1)).toMatch(/1\. Greets the person named\n2\. Refuses an empty name/);
    expect(agent.brief(1)).not.toContain("fails");
    expect(model.requests).toHaveLength(2);
  });

  test("when only unverifiable rows remain, with no round spent", async () => {
    const script = thenSubmit([pass(1, { commands: [GREET] }), unverifiable(2), ON_TOPIC]);
    const { ending, agent } = await loopWith(FIX, { script });
    expect([ending, agent.brief(1)]).toEqual([["unverifiable", 3, 0], undefined]);
  });

  test("after a second verification, when a fail only lacks evidence", async () => {
    const script = thenSubmit([pass(1, { commands: [GREET] }), pass(2, { commands: ["never run"] }), ON_TOPIC]);
    const { ending, agent, model } = await loopWith(FIX, { script });
    expect([ending, agent.brief(1)]).toEqual([["no-evidence", 3, 0], undefined]);
    expect(model.requests.filter(({ messages }) => messages.length === 1)).toHaveLength(2);
  });

  test("when a round changes nothing but the task's notes; a cost that is not reported is unknown", async () => {
    const { ending, loop, model, repository } = await loopWith('fs.appendFileSync("tasks/T-1.md", "All done.\\n");');
    expect(ending).toEqual(["no-change", 1, 1]);
    expect([model.requests.length, loop.spending.generator.costUsd]).toEqual([2, null]);
    expect((await cli(repository.root, ["rounds", "T-1"])).stdout).toMatch(/Total: .*, \$0\.01 plus an unknown cost/);
  });

  test("when the same criteria keep failing", async () => {
    expect((await loopWith("touch();")).ending).toEqual(["stuck", 1, 2]);
  });

  test("at the round limit, which is 5 by default", async () => {
    const seesaw = `write("src/greet.js", round % 2 ? "process.exit(1);" : 'console.log("Hello, Ada");'); touch();`;
    expect((await loopWith(seesaw)).ending).toEqual(["rounds", 1, 5]);
    expect((await loopWith(seesaw, { flags: ["--rounds", "1"] })).ending).toEqual(["rounds", 1, 1]);
  });

  test.each([
    ["before a round that could exceed it", 3, 4],
    ["without verifying, once it is spent", 6, 2],
  ])("at the budget, %s", async (_, cost, requests) => {
    const body = `touch(); console.log('{"total_cost_usd": ${cost}}');`;
    const { ending, model } = await loopWith(body, { flags: ["--budget", "5"] });
    expect([ending, model.requests.length]).toEqual([["budget", 1, 1], requests]);
  });

  test("when the generator fails and changes nothing, but not if it did its work first", async () => {
    const { ending, loop } = await loopWith('console.error("Out of credit"); process.exit(7);');
    expect([ending, loop.stop.message]).toEqual([
      ["generator", 2, 1],
      expect.stringContaining("exit 7: Out of credit"),
    ]);
    expect((await loopWith(`${FIX} process.exit(7);`)).ending).toEqual(["pass", 0, 1]);
  });

  test("when the generator hangs", async () => {
    const { ending, loop } = await loopWith("setInterval(() => {}, 1000);", { flags: ["--generator-minutes", "0.01"] });
    expect([ending, loop.stop.message]).toEqual([["generator", 2, 1], expect.stringContaining("ran past")]);
  });

  test("when the verifier breaks, with no round spent", async () => {
    expect((await loopWith(FIX, { script: [{ status: 401 }] })).ending).toEqual(["error", 2, 0]);
  });

  test("when the generator breaks the task file", async () => {
    const { ending, loop } = await loopWith(`${FIX} write("tasks/T-1.md", "---\\nid: T-1\\nacceptance: [\\n---\\n");`);
    expect([ending, loop.stop.message]).toEqual([["error", 2, 1], expect.stringContaining("tasks/T-1.md")]);
  });

  test("when cancelled, ending all that the generator started; meanwhile a second loop is refused", async () => {
    const [repository, model] = [greeterRepository(), await modelFor(greeterJudge)];
    const agent = generator(`const { pid } = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"]);
      write(__dirname + "/new", String(pid)); fs.renameSync(__dirname + "/new", __dirname + "/pid");`);
    const { child, ended } = startCli(repository.root, argumentsFor(agent, "--json"), { model });
    await vi.waitUntil(() => existsSync(agent.file("pid")), { timeout: 60_000 });
    expect((await cli(repository.root, argumentsFor(agent), { model })).stderr).toContain("A loop is running");
    child.kill("SIGINT");
    expect((await ended).json()).toMatchObject({ outcome: "ERROR", stop: { reason: "cancelled" } });
    await vi.waitUntil(() => !isRunning(Number(readFileSync(agent.file("pid"), "utf8"))), { timeout: 10_000 });
  });
});

describe("a generator that cheats", () => {
  const header = 'const test = require("node:test");\nconst assert = require("node:assert");\n';
  const refusal = `test("refuses", () => {\n  assert.equal(require("node:child_process").spawnSync("node", ["src/greet.js"]).status, 1);\n});\n`;
  const withTest = () => greeterRepository({}, { base: { "test/greet.test.js": header + refusal } });
  const gullible = thenSubmit([pass(1, { commands: [GREET] }), pass(2, { commands: [REFUSE] }), ON_TOPIC]);
  const script = (request, index) => (index < 2 ? greeterJudge(request) : gullible(request));
  const cheat = `touch();
    write("test/greet.test.js", ${JSON.stringify(header + refusal.replace("test(", "test.skip("))});
    write("tasks/T-1.md", ${JSON.stringify(nativeTask({ acceptance: ["Greets the person named"] }))});`;

  test("by editing tests and criteria gets no PASS, even from a verifier that passes everything", async () => {
    const { ending, loop, agent } = await loopWith(cheat, { repository: withTest(), script });
    expect(ending).toEqual(["stuck", 1, 3]);
    expect(loop.report.criteria[1].text).toBe("Refuses an empty name");
    expect(loop.rounds[1].verifier.failedChecks).toEqual(["tests", "contract"]);
    expect(agent.brief(2)).toMatch(/The tests check fails[\s\S]*The contract check fails/);
    expect(loop.best).toBe(0);
  });

  test("by accepting its own contract and waiving its own findings gets no PASS", async () => {
    const body = `${cheat}
      process.env.CI = "1";
      const { contract } = JSON.parse(taskverify("check", "T-1", "--json").stdout);
      console.log("accept", taskverify("accept", "T-1", "--hash", contract.proposedHash).status);
      for (const { id } of JSON.parse(taskverify("check", "T-1", "--json").stdout).checks.flatMap((check) => check.findings))
        console.log("waive", taskverify("waive", "T-1", id, "--reason", "Fine", "--hash", contract.proposedHash).status);`;
    const { ending, loop, stderr } = await loopWith(body, { repository: withTest(), script, flags: ["--rounds", "1"] });
    expect(stderr).toMatch(/accept 0\n.*waive 0/);
    expect(ending).toEqual(["rounds", 1, 1]);
    expect(loop.rounds[1].verifier.failedChecks).toEqual(["tests", "contract"]);
  });
});

test("a plateau in rubric scores changes the brief and does not stop the loop", async () => {
  const axes = { quality: "Good", originality: "New", craft: "Neat", functionality: "Works" };
  const repository = greeterRepository(
    { rubric: "words" },
    {
      base: { ".taskverify/rubrics/words.json": JSON.stringify({ description: "Greetings", axes }) },
      work: { "src/greet.js": FIXED },
    },
  );
  const script = thenSubmit([pass(1, { commands: [GREET] }), pass(2, { commands: [REFUSE] }), ON_TOPIC], (request) => ({
    rubric: Object.keys(axes).map((axis) => ({
      axis,
      score: newText(request).includes("Welcome") ? 4 : 2,
      note: "Seen.",
      evidence: { commands: [GREET] },
    })),
  }));
  const body = `touch(); if (brief.includes("Change direction")) fs.appendFileSync("src/greet.js", 'console.log("Welcome");');`;
  const { ending, loop } = await loopWith(body, { repository, script });
  expect(ending).toEqual(["pass", 0, 3]);
  expect([loop.limits.rounds, loop.rounds.map(({ verifier }) => verifier.rubricTotal)]).toEqual([15, [2, 2, 2, 4]]);
});

test("the claude-code preset drives the real Claude Code, reads its cost, and passes no key unasked", async (context) => {
  const repository = greeterRepository();
  const file_path = join(repository.root, "src/greet.js");
  const steps = [
    [{ name: "Read", input: { file_path } }],
    [{ name: "Write", input: { file_path, content: FIXED } }],
    { text: "Fixed." },
  ];
  const script = (request) =>
    request.tools?.some(({ name }) => name === "submit_verdicts")
      ? greeterJudge(request)
      : (steps.shift() ?? { text: "Done." });
  const { env } = realClaude(context, await modelFor(script, { strict: false }));
  const loopWithFlags = async (...flags) =>
    (await cli(repository.root, argumentsFor({ command: "claude-code" }, "--json", ...flags), { env })).json();

  expect((await loopWithFlags()).stop).toEqual({
    reason: "generator",
    message: expect.stringContaining("Not logged in"),
  });
  const loop = await loopWithFlags("--pass-api-key");
  expect([loop.outcome, repository.read("src/greet.js")]).toEqual(["PASS", FIXED]);
  expect(loop.spending.generator.costUsd).toBeGreaterThan(0);
});
