// Plays the steps of action.yml as GitHub's runner would. Its scripts are run as they stand. The makers' own actions are
// imitated, and npm, the build and sudo are only recorded, since dist/ is built and the machine has its sandbox.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { execa } from "execa";
import { parse } from "yaml";
import { CLI } from "../support/cli.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";

export const ACTION = parse(readFileSync("action.yml", "utf8"));

/** One run of the workflow, as a function that makes its next attempt. `cache` is shared by the attempts. */
export function startRun(repository, github, event, { env, flags = "", cache = new Map(), id = 90 } = {}) {
  let attempts = 0;
  return Object.assign(attempt, { cache });

  async function attempt(actor = attempts === 0 ? "ann" : "github-actions[bot]", token = "actions-token") {
    const [workspace, temp, action] = ["workspace", "temp", "action"].map(temporaryFolder);
    writeFiles(temp, { "event.json": JSON.stringify(event), summary: "" });
    writeFiles(action, { "esbuild.config.mjs": "" });
    symlinkSync(dirname(CLI), join(action, "dist"));
    for (const name of ["npm", "sudo"]) writeFileSync(join(action, name), "#!/bin/sh\n", { mode: 0o755 });
    const event_name = event.comment ? "issue_comment" : "pull_request";
    const result = { code: 0, log: "", workspace };
    const context = {
      github: { event, event_name, token, action_path: action, run_id: id, run_attempt: ++attempts, job: "verified" },
      runner: { temp },
      inputs: { flags },
    };
    const fill = (values = {}) =>
      Object.fromEntries(
        Object.entries(values).map(([key, value]) => [
          key,
          `${value}`.replace(/\$\{\{(.*?)\}\}/g, (_, text) => evaluate(text, context).coerceString()),
        ]),
      );
    const variables = {
      ...github.env,
      CI: "true",
      RUNNER_OS: "Linux",
      RUNNER_TEMP: temp,
      GITHUB_ACTION_PATH: action,
      GITHUB_EVENT_NAME: event_name,
      GITHUB_EVENT_PATH: join(temp, "event.json"),
      GITHUB_STEP_SUMMARY: join(temp, "summary"),
      GITHUB_SERVER_URL: "https://github.com",
      GITHUB_REPOSITORY: "acme/app",
      GITHUB_RUN_ID: `${id}`,
      GITHUB_WORKFLOW_REF: "acme/app/.github/workflows/taskverify.yml@refs/heads/main",
      GITHUB_TRIGGERING_ACTOR: actor,
      ...env,
    };
    for (const step of ACTION.runs.steps) {
      if (result.code !== 0 && !/(failure|always)\(\)/.test(step.if)) continue;
      const condition = step.if?.replace("failure()", result.code !== 0).replace("always()", true);
      if (condition && !holds(condition, context)) continue;
      if (step.uses) {
        IMITATED[step.uses.split("@")[0]](fill(step.with), { repository, workspace, cache });
        continue;
      }
      const stubbed = step.name === "Verify" ? {} : { PATH: [action, process.env.PATH].join(delimiter) };
      const { exitCode, all } = await execa("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
        cwd: fill(step)["working-directory"] ?? workspace,
        env: { ...variables, ...stubbed, ...fill(step.env) },
        all: true,
        reject: false,
      });
      Object.assign(result, { code: exitCode, log: result.log + all });
    }
    return { ...result, summary: readFileSync(join(temp, "summary"), "utf8") };
  }
}

export const holds = (condition, context) => evaluate(`!!(${condition})`, context).value;

function evaluate(source, context) {
  const parsed = new Parser(new Lexer(source).lex().tokens, Object.keys(context), []).parse();
  return new Evaluator(parsed, JSON.parse(JSON.stringify(context), data.reviver)).evaluate();
}

const IMITATED = {
  /** Detached, with no local branch and no origin/HEAD. */
  "actions/checkout"({ ref, "fetch-depth": depth }, { repository, workspace }) {
    const git = (...args) => execFileSync("git", args, { cwd: workspace, stdio: "pipe" });
    git("init", "--quiet");
    git("remote", "add", "origin", "https://github.com/acme/app");
    git("fetch", ...(depth === "0" ? [] : ["--depth=1"]), repository.root, "+refs/heads/*:refs/remotes/origin/*");
    git("checkout", "--quiet", "--detach", ref);
  },
  "actions/cache/restore"({ path, "restore-keys": prefix }, { cache }) {
    const [, content] = [...cache].findLast(([key]) => key.startsWith(prefix)) ?? [];
    if (!content) return;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  },
  "actions/cache/save"({ path, key }, { cache }) {
    if (existsSync(path) && !cache.has(key)) cache.set(key, readFileSync(path, "utf8"));
  },
};
