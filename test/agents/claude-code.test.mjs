import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { cli, DUMMY_KEY, startCli } from "../support/cli.mjs";
import { fail, newText, pass, read, run, submit } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, SANDBOX_FLAGS } from "../support/verify.mjs";
import { GREET, greeterJudge, isRunning, modelFor, ON_TOPIC, overMcp, REFUSE, realClaude } from "./support.mjs";

const VERIFY = ["verify", "T-1", "--json", "--verifier", "claude-code", ...SANDBOX_FLAGS];

describe("the real Claude Code", () => {
  async function setUp(context, script) {
    const next = (request, index) =>
      Array.isArray(script) ? script[Math.min(index, script.length - 1)] : script(request);
    const model = await modelFor((request, index) => overMcp(next(request, index)), { strict: false });
    const { env, home, program } = realClaude(context, model);
    const flags = ["--claude-path", program, "--pass-api-key"];
    const start = (repository, ...args) => startCli(repository.root, [...args, ...flags], { env });
    const verify = async (repository, ...more) => (await start(repository, ...VERIFY, ...more).ended).json();
    return { model, env, home, program, start, verify };
  }

  test("verifies with our tools alone, and sees nothing of the user's", async (context) => {
    const { model, home, verify } = await setUp(context, greeterJudge);
    const marker = join(home, "hook-ran");
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marker}` }] }] };
    writeFiles(home, {
      "notes.txt": "private-notes",
      ".claude/CLAUDE.md": "private-memory",
      ".claude/settings.json": JSON.stringify({ hooks }),
    });
    const repository = greeterRepository({ why: `See @${join(home, "notes.txt")} for more` });
    const report = await verify(repository);

    expect(report.stopped).toBeUndefined();
    expect(report.criteria.map(({ verdict }) => verdict)).toEqual(["pass", "fail", "pass"]);
    expect(report.criteria[0].evidence.commands[0]).toMatchObject({ command: GREET, output: "Hello, Ada\n" });
    expect(report.verifier).toMatchObject({ kind: "claude-code", payer: expect.stringContaining("ANTHROPIC_API_KEY") });
    expect(report.usage).toMatchObject({ requests: 2, inputTokens: 2000, outputTokens: 200 });
    expect(report.usage.costUsd).toBeCloseTo(0.006);
    expect(model.requests).toHaveLength(2);
    const tools = model.requests[0].tools.map(({ name }) => name);
    expect(tools).toContain("mcp__taskverify__run_command");
    expect(tools.filter((name) => !name.startsWith("mcp__taskverify__"))).toEqual([]);
    expect(JSON.stringify(model.requests[0].system)).toContain("You are an independent verifier");
    expect(JSON.stringify(model.requests)).not.toMatch(/private-(notes|memory)/);
    expect(existsSync(marker)).toBe(false);
    expect(repository.git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("goes through the gate: invented evidence is sent back, and lines count once they were shown", async (context) => {
    const byReading = pass(1, { files: ["src/long.js:300"] });
    const invented = pass(2, { commands: ["npm test"] });
    const { model, verify } = await setUp(context, [
      [read("src/long.js"), submit([byReading, invented, ON_TOPIC])],
      [submit([byReading, invented])],
    ]);
    const long = `// ${"long line ".repeat(12)}\n`.repeat(2000);
    const report = await verify(greeterRepository({}, { base: { "src/long.js": long } }));
    expect(newText(model.requests[1])).toMatch(/Sent back:\n- Criterion 1.*\n- Criterion 2/);
    expect(report.criteria.map(({ decidedBy }) => decidedBy)).toEqual(["verifier", "no-evidence", "verifier"]);
  });

  test("is shown images, which can then be cited", async (context) => {
    const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    const seen = { screenshots: ["a.png"] };
    const { model, verify } = await setUp(context, [
      [read("a.png")],
      [submit([pass(1, seen), pass(2, seen), ON_TOPIC])],
    ]);
    const report = await verify(greeterRepository({}, { work: { "a.png": Buffer.from(pixel, "base64") } }));
    expect([report.outcome, newText(model.requests[1])]).toEqual(["PASS", expect.stringContaining("[image]")]);
  });

  test("is reminded after a reply with no verdicts, and may answer in Markdown", async (context) => {
    const criteria = [pass(1, { commands: [GREET] }), fail(2, { commands: [REFUSE] }), ON_TOPIC];
    const { model, verify } = await setUp(context, [
      { text: "Looks fine to me." },
      [run(GREET), run(REFUSE)],
      { text: `Done.\n\`\`\`json\n${JSON.stringify({ criteria })}\n\`\`\`` },
    ]);
    const report = await verify(greeterRepository());
    expect(newText(model.requests[1])).toContain("That reply gave no verdicts");
    expect(report.criteria.map(({ verdict }) => verdict)).toEqual(["pass", "fail", "pass"]);
  });

  test.for([
    ["turns", ["--max-turns", "3"], 3],
    ["budget", ["--max-usd", "0.5"], 2],
  ])("stops at the limit of %s, before another request", async ([reason, flags, requests], context) => {
    const { model, verify } = await setUp(context, [{ calls: [run(GREET)], usage: { input_tokens: 100_000 } }]);
    const report = await verify(greeterRepository(), ...flags);
    expect(report).toMatchObject({ outcome: "ERROR", stopped: { reason }, usage: { requests } });
    expect(model.requests).toHaveLength(requests);
    expect(newText(model.requests.at(-1))).toContain("about to reach its limit");
  });

  test("is cancelled in the middle of a reply", async (context) => {
    const { model, start } = await setUp(context, [{ text: "Let me", fault: "stall" }]);
    const { child, ended } = start(greeterRepository(), ...VERIFY);
    await vi.waitUntil(() => model.requests.length > 0, { timeout: 60_000 });
    child.kill("SIGINT");
    expect((await ended).json()).toMatchObject({ outcome: "ERROR", stopped: { reason: "cancelled" } });
  });

  test("reports a refusal of the service in its own words", async (context) => {
    const { verify } = await setUp(context, [{ status: 400, message: "No such luck" }]);
    const { outcome, stopped } = await verify(greeterRepository());
    expect([outcome, stopped.reason, stopped.message]).toEqual([
      "ERROR",
      "service",
      expect.stringContaining("No such luck"),
    ]);
  });

  test("is not given the API key unasked, and doctor says which account would pay", async (context) => {
    const { model, env, program, start } = await setUp(context, greeterJudge);
    const repository = greeterRepository();
    const refused = await cli(repository.root, [...VERIFY, "--claude-path", program], { env });
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("Claude Code is not signed in")]);
    const doctor = await start(repository, "doctor", "--verifier", "claude-code").ended;
    expect(doctor.stdout).toContain("sonnet, paid for by the key that Claude Code has from ANTHROPIC_API_KEY");
    expect(model.requests).toEqual([]);
  });

  test("plans, with the reading tools alone", async (context) => {
    const tasks = [{ title: "Say goodbye", criteria: ["Prints Bye", "Exits 0", "Takes a name"] }];
    const { model, start } = await setUp(context, [[{ name: "submit_plan", input: { tasks } }]]);
    const planned = await start(greeterRepository(), "plan", "goodbye", "--json", "--verifier", "claude-code").ended;
    expect(planned.json().tasks).toMatchObject(tasks);
    expect(model.requests[0].tools.map(({ name }) => name.split("__")[2]).sort()).toEqual([
      "read_file",
      "search",
      "submit_plan",
    ]);
  });
});

describe.skipIf(process.platform === "win32")("a Claude Code that misbehaves", () => {
  async function verifyWithProgram(body) {
    const folder = temporaryFolder();
    const seen = join(folder, "seen.json");
    writeFiles(folder, {
      claude: `#!${process.execPath}
const fs = require("node:fs");
if (!process.argv.includes("--print")) process.exit(0);
fs.writeFileSync(${JSON.stringify(seen)}, JSON.stringify({ pid: process.pid, env: process.env, files: fs.readdirSync("."), cwd: process.cwd() }));
${body}`,
    });
    chmodSync(join(folder, "claude"), 0o755);
    const env = { ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_AUTH_TOKEN: DUMMY_KEY };
    const result = await cli(greeterRepository().root, [...VERIFY, "--claude-path", join(folder, "claude")], { env });
    return { report: result.json(), seen: JSON.parse(readFileSync(seen, "utf8")) };
  }
  const init = (tools) =>
    `console.log(${JSON.stringify(JSON.stringify({ type: "system", subtype: "init", tools }))}); setInterval(() => {}, 1000);`;

  test("is ended if it lists another tool, and leaves nothing behind", async () => {
    const { report, seen } = await verifyWithProgram(init(["mcp__taskverify__read_file", "Bash"]));
    expect(report.outcome).toBe("ERROR");
    expect(report.stopped.message).toContain("tools that are not ours (Bash)");
    expect(JSON.stringify(seen.env)).not.toContain(DUMMY_KEY);
    expect([seen.files, existsSync(seen.cwd), isRunning(seen.pid)]).toEqual([[], false, false]);
  });

  test.each([
    [init([]), "did not load our tools"],
    ['console.error("unknown option --tools"); process.exit(1);', "ended early (unknown option --tools)"],
  ])("gives an ERROR that names the cause (%#)", async (body, cause) => {
    const { report } = await verifyWithProgram(body);
    expect([report.outcome, report.stopped.message]).toEqual(["ERROR", expect.stringContaining(cause)]);
  });
});

test("a missing Claude Code is named before the run begins", async () => {
  const { code, stderr } = await cli(greeterRepository().root, [
    ...VERIFY,
    "--claude-path",
    join(temporaryFolder(), "none"),
  ]);
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/^taskverify: Claude Code could not be started.*--claude-path/),
  ]);
});
