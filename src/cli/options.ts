import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UserError } from "../domain/errors";
import type { Task } from "../domain/task";
import { DEFAULT_LIMITS, type Limits } from "../domain/usage";
import type { Agent, Permissions } from "../workflow";
import {
  chooseTask,
  EFFORTS,
  type Effort,
  loadAnthropic,
  loadClaudeCode,
  openProject,
  type Project,
  type ProjectOptions,
} from "../workflow";

export interface ModelFlags {
  verifier: "anthropic" | "claude-code" | "none";
  claudePath?: string;
  passApiKey?: boolean;
  model?: string;
  baseUrl?: string;
  effort?: Effort;
  maxTurns?: number;
  maxMinutes?: number;
  maxUsd?: number;
}

export interface SandboxFlags {
  sandbox: boolean;
  allowNetwork?: boolean;
  passEnv?: string[];
  readable?: string[];
  browser?: string;
}

export const TASK_ARGUMENT = [
  "[task]",
  "a task's id, key or file; by default the one that the branch points to",
] as const;
export const BASE_OPTION = ["--base <ref>", "compare the work with this commit or branch"] as const;
export const BROWSER_OPTION = [
  "--browser <program>",
  "the Chrome, Edge or Chromium to use (env: TASKVERIFY_BROWSER)",
] as const;

export function withModelOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--verifier <kind>", "who judges")
        .choices(["anthropic", "claude-code", "none"])
        .default("anthropic")
        .env("TASKVERIFY_VERIFIER"),
    )
    .addOption(new Option("--model <name>", "the model to ask").env("TASKVERIFY_MODEL"))
    .addOption(new Option("--base-url <url>", "a Messages-compatible endpoint").env("ANTHROPIC_BASE_URL"))
    .addOption(new Option("--effort <level>", "how hard the model thinks").choices(EFFORTS))
    .addOption(
      new Option("--claude-path <program>", "Claude Code, if it is not on the PATH").env("TASKVERIFY_CLAUDE_PATH"),
    )
    .option("--pass-api-key", "let Claude Code see ANTHROPIC_API_KEY, which then pays in place of your login")
    .option("--max-turns <n>", `most requests to the model (default: ${DEFAULT_LIMITS.turns})`, positiveNumber)
    .option("--max-minutes <n>", `most time for a run (default: ${DEFAULT_LIMITS.minutes})`, positiveNumber)
    .option("--max-usd <n>", `most money for a run (default: ${DEFAULT_LIMITS.usd})`, positiveNumber);
}

export function withSandboxOptions(command: Command): Command {
  return command
    .option("--no-sandbox", "run commands unconfined, a model's included")
    .option("--allow-network", "grant the network for this run, if the repository asks for it")
    .option("--pass-env <name>", "let this variable into the sandbox (repeatable)", collect)
    .option("--readable <path>", "let the sandbox read this path (repeatable)", collect)
    .option(...BROWSER_OPTION);
}

export function readPlace(command: Command): { directory: string } & ProjectOptions {
  const { directory = ".", tasks = [] } = command.optsWithGlobals<{ directory?: string; tasks?: string[] }>();
  return { directory: resolve(directory), taskFolders: tasks.map((folder) => resolve(directory, folder)) };
}

export function loadProject(command: Command): Promise<Project> {
  const place = readPlace(command);
  return openProject(place.directory, place);
}

export async function loadTask(command: Command, name: string | undefined): Promise<{ project: Project; task: Task }> {
  const project = await loadProject(command);
  return { project, task: await chooseTask(project, name, command.opts<{ base?: string }>().base) };
}

/** Undefined for "none". A missing key is an error, so that a lost secret in CI cannot quietly weaken the verifier. */
export async function connectAgent(flags: ModelFlags): Promise<Agent | undefined> {
  const { verifier, model, baseUrl, effort, claudePath, passApiKey } = flags;
  if (verifier === "none") return undefined;
  if (verifier === "claude-code") {
    const { claudeCodeAgent } = await loadClaudeCode();
    const program = claudePath && /[\\/]/.test(claudePath) ? resolve(claudePath) : claudePath;
    return claudeCodeAgent({ program, model, baseUrl, effort, passApiKey });
  }
  const apiKey = process.env.ANTHROPIC_API_KEY?.trim();
  // A local endpoint needs no key, but it does need its model named.
  if (!apiKey && !(baseUrl && model)) {
    throw new UserError(
      "no-model",
      "ANTHROPIC_API_KEY is not set; set it, or use --verifier claude-code for your Claude Code login, or --verifier none for no model.",
    );
  }
  const { anthropicAgent } = await loadAnthropic();
  return anthropicAgent({ apiKey, keySource: "ANTHROPIC_API_KEY", baseUrl, model, effort });
}

export async function readVerifyOptions(
  flags: ModelFlags & SandboxFlags,
): Promise<Permissions & { agent?: Agent; limits: Partial<Limits> }> {
  return { agent: await connectAgent(flags), limits: readLimits(flags), ...readPermissions(flags) };
}

export function readLimits({ maxTurns, maxMinutes, maxUsd }: ModelFlags): Partial<Limits> {
  return { turns: maxTurns, minutes: maxMinutes, usd: maxUsd };
}

export function readPermissions({ sandbox, allowNetwork, passEnv, readable, browser }: SandboxFlags): Permissions {
  return {
    noSandbox: !sandbox,
    allowNetwork,
    passEnvironment: passEnv,
    readablePaths: readable?.map((path) => resolve(path)),
    browserPath: browser,
  };
}

export function positiveNumber(text: string): number {
  const value = Number(text.replace(/^\$/, ""));
  if (!Number.isFinite(value) || value <= 0) throw new InvalidArgumentError("Give a number above 0.");
  return value;
}

export function collect(value: string, all: string[] = []): string[] {
  return [...all, value];
}
