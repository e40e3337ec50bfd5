import { execSync } from "node:child_process";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { judgeStop } from "../../src/workflow/agents/stop-hook";
import { cli } from "../support/cli.mjs";
import { fail, newText, pass, run, submit, unverifiable } from "../support/model.mjs";
import { temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, noSandbox, openTask, SANDBOX_FLAGS, verifyWith } from "../support/verify.mjs";
import { FIXED, GREET, greeterJudge, modelFor, ON_TOPIC, overMcp, realClaude } from "./support.mjs";

const CLAUDE_FILE = ".claude/settings.local.json";

async function stop(repository, model, { active = false, session = "one", args = ["T-1"], ...options } = {}) {
  const event = { session_id: session, cwd: repository.root, hook_event_name: "Stop", stop_hook_active: active };
  const input = JSON.stringify(event);
  const result = await cli(temporaryFolder(), ["hook", "stop", ...args, ...SANDBOX_FLAGS], {
    model,
    input,
    ...options,
  });
  expect(result.code).toBe(0);
  return result.stdout ? result.json() : undefined;
}

const released = (words) => ({ systemMessage: expect.stringContaining(words) });
const BLOCKED = { decision: "block", reason: expect.stringContaining("Criterion 2 fails") };
const PAID_AND_BLOCKED = { ...BLOCKED, systemMessage: expect.stringMatching(/paid for by .*ANTHROPIC_API_KEY/) };

test("the real Claude Code is blocked with the findings, fixes the work and is released", async (context) => {
  const repository = greeterRepository({ scope: ["src/**"] });
  const file_path = join(repository.root, "src/greet.js");
  const steps = [
    { text: "All done." },
    [{ name: "Read", input: { file_path } }],
    [{ name: "Write", input: { file_path, content: FIXED } }],
    { text: "Now it is done." },
  ];
  const heard = [];
  const script = (request) => {
    if (request.tools.some(({ name }) => name.endsWith("submit_verdicts"))) return overMcp(greeterJudge(request));
    return steps[heard.push(newText(request)) - 1] ?? { text: "Asked once too often." };
  };
  const { program, env } = realClaude(context, await modelFor(script, { strict: false }));
  const install = ["hook", "install", "claude-code", "--claude-path", program, "--pass-api-key", ...SANDBOX_FLAGS];
  expect((await cli(repository.root, install)).stderr).toContain("no security boundary");

  const args = ["--print", "--permission-mode", "acceptEdits"];
  const { stdout } = await execa(program, args, { cwd: repository.root, env, extendEnv: false, input: "Finish T-1." });
  expect([stdout, heard.length]).toEqual(["Now it is done.", 4]);
  expect(heard[1]).toMatch(/Criterion 2 fails[\s\S]*Expected: Refuses an empty name/);
  const { runs } = (await cli(repository.root, ["report", "T-1", "--history", "--json"])).json();
  expect(runs.map(({ outcome, verifier }) => `${outcome} ${verifier.kind}`)).toEqual([
    "PASS claude-code",
    "NEEDS_WORK claude-code",
  ]);
});

describe("hook stop", () => {
  test("blocks three times at most, and pays once for work that stays the same", async () => {
    const [repository, model] = [greeterRepository(), await modelFor(greeterJudge)];
    expect(await stop(repository, model)).toEqual(PAID_AND_BLOCKED);
    for (const active of [true, false]) expect(await stop(repository, model, { active })).toEqual(BLOCKED);
    for (const active of [true, false])
      expect(await stop(repository, model, { active })).toEqual(released("still NEEDS_WORK"));
    expect(await stop(repository, model, { session: "two" })).toEqual(BLOCKED);
    expect(model.requests).toHaveLength(2);
  });

  test("releases an agent that keeps changing the work, until a person speaks again", async () => {
    const [repository, model] = [greeterRepository(), await modelFor(greeterJudge)];
    const attempt = (number, active) => {
      repository.write({ "src/other.js": `// ${number}\n` });
      return stop(repository, model, { active, args: ["T-1", "--max-blocks", "1"] });
    };
    expect([await attempt(1, false), await attempt(2, true), await attempt(3, false)]).toEqual([
      PAID_AND_BLOCKED,
      released("sent back 1 time"),
      PAID_AND_BLOCKED,
    ]);
  });

  test.each([
    ["NEEDS_HUMAN", unverifiable(2), "not everything could be verified", 1],
    ["a lack of evidence, after a second look,", pass(2, { commands: ["never run"] }), "no evidence", 2],
  ])("lets %s through to the person", async (_, second, words, verifications) => {
    const verdicts = submit([pass(1, { commands: [GREET] }), second, ON_TOPIC]);
    const model = await modelFor(({ messages }) => [messages.length === 1 ? run(GREET) : verdicts]);
    const repository = greeterRepository();
    for (const _ of [1, 2]) expect(await stop(repository, model)).toEqual(released(words));
    expect(model.requests.filter(({ messages }) => messages.length === 1)).toHaveLength(verifications);
  });

  test("never blocks for a fault of its own, and says that nothing was verified", async () => {
    const repository = greeterRepository();
    expect(await stop(repository, undefined)).toEqual(released("ANTHROPIC_API_KEY is not set"));
    expect(await stop(repository, await modelFor([{ status: 401 }]))).toEqual(released("not fully verified"));
    expect(await stop(repository, undefined, { args: ["T-9"] })).toEqual(released("T-9"));
    expect(await stop(repository, undefined, { args: ["--no-such-flag"] })).toEqual(released("unknown option"));
    expect(await stop(repository, undefined, { input: "{oops" })).toEqual(released("not a Stop event"));
  });

  test("is silent with no task, with no work yet, and inside a loop", async () => {
    const repository = greeterRepository();
    expect(await stop(repository, undefined, { args: [] })).toBeUndefined();
    expect(await stop(repository, undefined, { env: { TASKVERIFY_ROUND: "1" } })).toBeUndefined();
    repository.git("checkout", "--quiet", "-b", "t-1-greeting", "main");
    expect(await stop(repository, undefined, { args: [] })).toBeUndefined();
  });
});

describe("hook install", () => {
  const theirs = { type: "command", command: "say done" };
  const settings = {
    permissions: { allow: ["Bash(npm test)"] },
    hooks: { Stop: [{ hooks: [theirs] }], PreToolUse: [] },
  };

  test.each([
    ["spaces", `${JSON.stringify(settings, null, 4)}\n`],
    ["tabs and CRLF", JSON.stringify(settings, null, "\t").replaceAll("\n", "\r\n")],
  ])("keeps existing settings (%s), replaces its own entry, and is undone exactly", async (_, text) => {
    const repository = greeterRepository();
    repository.write({ [CLAUDE_FILE]: text });
    await cli(repository.root, ["hook", "install", "claude-code"]);
    await cli(repository.root, ["hook", "install", "claude-code", "T-1", "--max-usd", "2"]);
    const ours = {
      command: expect.stringContaining("hook stop T-1 --verifier claude-code --max-usd 2"),
      timeout: 2100,
    };
    expect(JSON.parse(repository.read(CLAUDE_FILE))).toMatchObject({
      ...settings,
      hooks: { Stop: [{ hooks: [theirs] }, { hooks: [ours] }], PreToolUse: [] },
    });
    expect(repository.git("status", "--porcelain")).toBe("");
    await cli(repository.root, ["hook", "uninstall", "claude-code"]);
    expect(repository.read(CLAUDE_FILE)).toBe(text);
  });

  test.each([
    ['{ "hooks": '],
    ['{ "hooks": { "Stop": "mine" } }'],
    ["[]"],
    [Buffer.from('\ufeff{"a":1}', "utf16le")],
    [Buffer.from('{"a":"é"}', "latin1")],
  ])("leaves a file that it cannot read as it is (%#)", async (content) => {
    const repository = greeterRepository();
    repository.write({ [CLAUDE_FILE]: content });
    const { code, stderr } = await cli(repository.root, ["hook", "install", "claude-code"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`${CLAUDE_FILE}:1:`)]);
    expect(repository.read(CLAUDE_FILE)).toBe(content.toString());
  });

  test("says at once when the hook would find no key", async () => {
    const { code, stderr } = await cli(greeterRepository().root, ["hook", "install", "codex"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("ANTHROPIC_API_KEY is not set")]);
  });

  test("for Codex writes a command that works from a subfolder", async () => {
    const repository = greeterRepository({ id: "T 1's", verification_commands: ["! grep argv src/greet.js"] });
    await cli(repository.root, ["hook", "install", "codex", "T 1's", "--verifier", "none", "--no-sandbox"]);
    const { command } = JSON.parse(repository.read(".codex/hooks.json")).hooks.Stop[0].hooks[0];
    const reply = execSync(command, { cwd: join(repository.root, "src"), input: "{}" });
    expect(JSON.parse(reply)).toEqual({
      decision: "block",
      reason: expect.stringContaining("The commands check fails"),
    });
  });
});

test("the hook goes by the task's result, so a model's failure holds an agent back when it has no model itself", async () => {
  const acceptance = [{ text: "Takes a name", check: "grep -q argv src/greet.js" }];
  const repository = greeterRepository({ acceptance });
  const lines = { files: ["src/greet.js:2"] };
  await verifyWith(repository, [[submit([fail(1, lines, "It drops the surname."), pass(2, lines)])]]);
  const request = { task: "T-1", session: "s", isNewTurn: true, verifier: async () => ({ noSandbox }) };
  const [project] = await openTask(repository);
  for (const stop of ["first", "unchanged"])
    expect((await judgeStop(project, request)).reason, stop).toContain("It drops the surname.");
});
