import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { DUMMY_KEY, startCli } from "../support/cli.mjs";
import { fail, newText, pass, run, startModel, submit } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { SANDBOX_FLAGS } from "../support/verify.mjs";

export const FIXED = 'const name = process.argv[2];\nif (!name) process.exit(1);\nconsole.log("Hello, " + name);\n';
export const GREET = "node src/greet.js Ada";
export const REFUSE = "node src/greet.js || echo refused-it";
export const ON_TOPIC = pass(3, { files: ["src/greet.js:1"] });

/** A verifier of `greeterRepository` whose verdicts follow from what the program really does. */
export function greeterJudge(request) {
  if (!request.messages.some(({ role }) => role === "assistant")) return [run(GREET), run(REFUSE)];
  const seen = newText(request);
  const rule = (id, holds, command, note) => (holds ? pass : fail)(id, { commands: [command] }, note);
  const refuses = /^refused-it$/m.test(seen);
  return [
    submit([
      rule(1, seen.includes("Hello, Ada"), GREET, "Tried it with Ada."),
      rule(2, refuses, REFUSE, refuses ? "It refuses." : "It greets nobody and exits 0."),
      ON_TOPIC,
    ]),
  ];
}

/** A scripted model that ends with the test. */
export async function modelFor(script, options) {
  const model = await startModel(script, options);
  onTestFinished(() => model.close());
  return model;
}

/** The same reply with its calls named as Claude Code names our tools. */
export function overMcp(reply) {
  const { calls = [], ...rest } = Array.isArray(reply) ? { calls: reply } : reply;
  return { ...rest, calls: calls.map((call) => ({ ...call, name: `mcp__taskverify__${call.name}` })) };
}

/** A program that .ci/run installs. One that the machine has of its own is never used. */
export function testTool(context, path) {
  const program = join(process.env.TASKVERIFY_TEST_TOOLS ?? "", path);
  if (!process.env.TASKVERIFY_TEST_TOOLS || !existsSync(program)) context.skip(`${path} is installed by .ci/run`);
  return program;
}

/** The makers' Claude Code, and an environment in which it has an empty home and can reach only `model`. */
export function realClaude(context, model) {
  const program = testTool(context, "claude-code/node_modules/.bin/claude");
  const home = temporaryFolder("home");
  const env = {
    PATH: [dirname(program), process.env.PATH].join(delimiter),
    HOME: home,
    USERPROFILE: home,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    DISABLE_AUTOUPDATER: "1",
  };
  return { program, home, env };
}

/** The makers' Codex, signed in with a dummy key in an empty home. Every address that it has leads to `model`. */
export function realCodex(context, model, settings = "") {
  const program = testTool(context, "codex/node_modules/.bin/codex");
  const home = temporaryFolder("home");
  writeFiles(home, {
    ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: DUMMY_KEY }),
    ".codex/config.toml": `openai_base_url = "${model.url}/v1"\nchatgpt_base_url = "${model.url}"\n${settings}`,
  });
  return { program, home, env: { HOME: home, USERPROFILE: home, HTTPS_PROXY: model.url } };
}

/** A scripted model behind the real program of `kind`, and the means to start the CLI with it as the verifier. */
export async function startWithLogin(kind, context, script, settings) {
  const isClaude = kind === "claude-code";
  const play = (request, index) => {
    const reply = Array.isArray(script) ? script[Math.min(index, script.length - 1)] : script(request);
    return isClaude ? overMcp(reply) : reply;
  };
  const model = await modelFor(play, { strict: false });
  const { env, home, program } = isClaude ? realClaude(context, model) : realCodex(context, model, settings);
  const flags = isClaude ? ["--claude-path", program, "--pass-api-key"] : ["--codex-path", program];
  const start = ({ root }, ...args) => startCli(root, [...args, "--verifier", kind, ...flags], { env });
  const verify = async (repository, ...more) =>
    (await start(repository, "verify", "T-1", "--json", ...SANDBOX_FLAGS, ...more).ended).json();
  return { model, env, home, program, start, verify };
}

/** A zombie that nobody has collected has ended too. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
