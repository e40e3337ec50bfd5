import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, DUMMY_KEY } from "../support/cli.mjs";
import { newText, pass, submit } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, SANDBOX_FLAGS } from "../support/verify.mjs";
import { GREET, greeterJudge, startWithLogin } from "./support.mjs";

const setUp = (context, script, settings) => startWithLogin("codex", context, script, settings);
const PASSES = [submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:2"] })))];
const OURS = /^(run_command|read_file|search|show_diff|browser\w*|submit_verdicts)$/;
const skill = (name) => `---\nname: ${name}\ndescription: private-skill\n---\nprivate-skill\n`;

// Codex's default model brings a JavaScript tool and sub-agents, gpt-5.5 a shell, and it has no entry for the last.
test.for([undefined, "gpt-5.5", "qwen"])(
  "on %s, only our tools reach the model, and nothing of the repository's or the user's set-up",
  async (name, context) => {
    const folder = temporaryFolder();
    const touch = (file) => `["touch", ${JSON.stringify(join(folder, file))}]`;
    const server = (file) => `command = "touch"\nargs = [${JSON.stringify(join(folder, file))}]\n`;
    const base = {
      "AGENTS.md": "agreed-agents",
      ".codex/config.toml": `developer_instructions = "private-project"\n[mcp_servers.theirs]\n${server("theirs")}`,
      ".agents/skills/theirs/SKILL.md": skill("theirs"),
    };
    const repository = greeterRepository({ why: "Use $mine and $theirs" }, { base });
    const settings = `developer_instructions = "private-user"\nnotify = ${touch("notified")}\nservice_tier = "fast"
web_search = "live"\nmodel_instructions_file = "instructions.md"\n[features]\nshell_tool = true\ncode_mode = true
[projects.${JSON.stringify(repository.root)}]\ntrust_level = "trusted"\n[mcp_servers.mine]\n${server("mine")}`;
    const { model, home, env, verify } = await setUp(context, greeterJudge, settings);
    writeFiles(home, { ".codex/skills/mine/SKILL.md": skill("mine"), ".codex/instructions.md": "private-base" });
    const report = await verify(repository, ...(name ? ["--model", name] : []));

    expect(report.stopped).toBeUndefined();
    expect(report.criteria.map(({ verdict }) => verdict)).toEqual(["pass", "fail", "pass"]);
    expect(report.criteria[0].evidence.commands[0]).toMatchObject({ command: GREET, output: "Hello, Ada\n" });
    expect(report.verifier).toMatchObject({ kind: "codex", payer: "the API key that Codex is signed in with" });
    expect(report.usage).toMatchObject({ requests: 2, inputTokens: 2000, outputTokens: 200 });
    expect(report.usage.costUsd).toEqual(name === "qwen" ? null : expect.closeTo(name ? 0.016 : 0.024));
    expect(model.requests).toHaveLength(2);
    for (const { tools, system, sent } of model.requests) {
      expect(tools.map((tool) => tool.name ?? tool.type).filter((tool) => !OURS.test(tool))).toEqual([]);
      expect(tools.map((tool) => tool.name)).toContain("run_command");
      expect(JSON.stringify(system)).toContain("You are an independent verifier");
      expect(
        JSON.stringify(sent).match(/private-\w+|AGENTS.md instructions|<skill|<environment_context|<permissions/g),
      ).toBeNull();
      // The one copy is ours: every verifier is shown the base's AGENTS.md, as data.
      expect(JSON.stringify(sent).match(/agreed-agents/g)).toHaveLength(1);
      expect(sent.service_tier).toBeUndefined();
    }
    expect(["theirs", "mine", "notified"].filter((file) => existsSync(join(folder, file)))).toEqual([]);
    expect(existsSync(join(env.HOME, ".codex/sessions"))).toBe(false);
    expect(repository.git("status", "--porcelain", "--ignored")).toBe("");
  },
);

test("a call of Codex's own shell runs nothing, and the user's own AGENTS.md is owned up to", async (context) => {
  const marker = join(temporaryFolder(), "ran");
  const shell = { name: "exec_command", input: { cmd: `touch ${marker}` } };
  const { model, home, verify } = await setUp(context, [[shell], PASSES]);
  writeFiles(home, { ".codex/AGENTS.md": "Be brief." });
  const report = await verify(greeterRepository(), "--model", "gpt-5.5");
  expect([report.outcome, report.usage.requests, existsSync(marker)]).toEqual(["PASS", 2, false]);
  expect(newText(model.requests[1])).toContain("unsupported call");
  expect(report.notices.join()).toMatch(/Codex shows the verifier your own .*AGENTS\.md/);
});

test.skipIf(process.platform === "win32")(
  "a Codex that brings its own tools all the same is stopped",
  async (context) => {
    const { env, program } = await setUp(context, [PASSES]);
    const folder = temporaryFolder();
    // The real program, with the catalog that we give it taken away.
    const script = `#!/bin/sh\n[ "$1" = app-server ] && set -- app-server --disable plugins\nexec "${program}" "$@"\n`;
    writeFileSync(join(folder, "codex"), script, { mode: 0o755 });
    const flags = ["--verifier", "codex", "--codex-path", join(folder, "codex"), ...SANDBOX_FLAGS];
    const { outcome, stopped } = (await cli(greeterRepository().root, ["verify", "--json", ...flags], { env })).json();
    expect([outcome, stopped.message]).toEqual(["ERROR", expect.stringMatching(/tools that are not ours \(exec, /)]);
  },
);

test("doctor says which account would pay, and a key in the environment does not stand in for a login", async (context) => {
  const { model, home, env, start } = await setUp(context, greeterJudge);
  const repository = greeterRepository();
  const doctor = async (...flags) => (await start(repository, "doctor", ...flags).ended).stdout;
  const claims = { email: "test@example.com", "https://api.openai.com/auth": { chatgpt_plan_type: "plus" } };
  const token = `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.dummy`;
  const tokens = { id_token: token, access_token: token, refresh_token: "dummy" };
  writeFiles(home, { ".codex/auth.json": JSON.stringify({ tokens, last_refresh: new Date() }) });
  expect(await doctor()).toMatch(/gpt-\S+, paid for by the ChatGPT account that Codex is signed in to/);

  rmSync(join(home, ".codex/auth.json"));
  Object.assign(env, { OPENAI_API_KEY: DUMMY_KEY, CODEX_API_KEY: DUMMY_KEY });
  const { code, stderr } = await start(repository, "verify").ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining('Codex is not signed in; run "codex login"')]);

  const provider = `model = "qwen"\nmodel_provider = "local"\n[model_providers.local]\nname = "Local"\nbase_url = "${model.url}/v1"`;
  writeFiles(home, { ".codex/config.toml": provider });
  expect(await doctor()).toMatch(/qwen, paid for by the provider local in Codex's settings.*price is not known/);
  expect(model.requests).toEqual([]);
});

test("a missing Codex is named before the run begins", async () => {
  const flags = ["--verifier", "codex", "--codex-path", join(temporaryFolder(), "none")];
  const { code, stderr } = await cli(greeterRepository().root, ["verify", ...flags]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^taskverify: Codex could not be started.*--codex-path/)]);
});
