import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, DUMMY_KEY } from "../support/cli.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, SANDBOX_FLAGS } from "../support/verify.mjs";
import { GREET, greeterJudge, isRunning, startWithLogin } from "./support.mjs";

const VERIFY = ["verify", "T-1", "--json", "--verifier", "claude-code", ...SANDBOX_FLAGS];

describe("the real Claude Code", () => {
  const setUp = (context, script) => startWithLogin("claude-code", context, script);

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

  test("is not given the API key unasked, and doctor says which account would pay", async (context) => {
    const { model, env, program, start } = await setUp(context, greeterJudge);
    const repository = greeterRepository();
    const refused = await cli(repository.root, [...VERIFY, "--claude-path", program], { env });
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("Claude Code is not signed in")]);
    const doctor = await start(repository, "doctor", "--verifier", "claude-code").ended;
    expect(doctor.stdout).toContain("sonnet, paid for by the key that Claude Code has from ANTHROPIC_API_KEY");
    expect(model.requests).toEqual([]);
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
