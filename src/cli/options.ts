import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UserError } from "../domain/errors";
import type { Task } from "../domain/task";
import { DEFAULT_LIMITS, type Limits, PLANNER_LIMITS } from "../domain/usage";
import {
  type Agent,
  chooseTask,
  connectVerifier,
  DEFAULT_KIND,
  findKind,
  KINDS,
  keyFromEnvironment,
  lacksKey,
  openProject,
  type Permissions,
  type Project,
  type ProjectOptions,
  readOptions,
} from "../workflow";

/** Each verifier's settings are here too, under their names. */
export interface ModelFlags {
  [setting: string]: unknown;
  verifier: string;
  passApiKey?: boolean;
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

export type VerifyFlags = ModelFlags & SandboxFlags;

export const TASK_ARGUMENT = [
  "[task]",
  "a task's id, key or file; by default the one that the branch points to",
] as const;
export const BASE_OPTION = ["--base <ref>", "compare the work with this commit or branch"] as const;
export const BROWSER_OPTION = [
  "--browser <program>",
  "the Chrome, Edge or Chromium to use (env: TASKVERIFY_BROWSER)",
] as const;

export function withVerifyOptions(command: Command): Command {
  return withSandboxOptions(withModelOptions(command));
}

export function withModelOptions(command: Command): Command {
  const kinds = KINDS.filter(({ needsEditor }) => !needsEditor);
  const verifier = new Option("--verifier <kind>", "who judges").choices(kinds.map(({ name }) => name));
  command.addOption(verifier.default(DEFAULT_KIND.name).env("TASKVERIFY_VERIFIER"));
  for (const flag of new Set(kinds.flatMap(({ settings }) => settings.flatMap((each) => each.flag ?? [])))) {
    const option = new Option(flag.usage, flag.help);
    if (flag.variable) option.env(flag.variable);
    if (flag.choices) option.choices(flag.choices);
    // A program is started from another folder, so only a bare name is left for the PATH.
    if (flag.isProgram) option.argParser((program) => (/[\\/]/.test(program) ? resolve(program) : program));
    command.addOption(option);
  }
  return command
    .option(
      "--max-turns <n>",
      `most requests to the model (default: ${DEFAULT_LIMITS.turns}, or ${PLANNER_LIMITS.turns} to draft criteria)`,
      positiveNumber,
    )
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
  const kind = findKind(flags.verifier);
  const options = { ...readOptions(kind, ({ name }) => flags[name]), ...keyFromEnvironment(kind) };
  if (lacksKey(kind, options)) {
    throw new UserError(
      "no-model",
      `${kind.endpoint?.keyVariable} is not set; set it, or use --verifier claude-code or codex for your own login, or --verifier none for no model.`,
    );
  }
  return connectVerifier({ kind: kind.name, options });
}

export async function readVerifyOptions(
  flags: VerifyFlags,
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
