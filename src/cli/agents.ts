import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { Argument, type Command, CommanderError } from "commander";
import { z } from "zod";
import { assetPath } from "../domain/assets";
import { errorMessage, UserError } from "../domain/errors";
import { parseJsonFile } from "../domain/json-file";
import { oneLine } from "../domain/text";
import { DEFAULT_LIMITS } from "../domain/usage";
import {
  chooseTask,
  DEFAULT_MOST_BLOCKS,
  findKind,
  HOOK_FILES,
  type HookedAgent,
  judgeStop,
  openProject,
  ROUND_VARIABLE,
  type StopReply,
  setStopHook,
} from "../workflow";
import { writeHookCommand } from "./hook-command";
import {
  BASE_OPTION,
  connectAgent,
  loadProject,
  positiveNumber,
  readPlace,
  readVerifyOptions,
  TASK_ARGUMENT,
  type VerifyFlags,
  withVerifyOptions,
} from "./options";
import { interruptSignal, jsonOutput, printJson, tell } from "./terminal";

interface Flags extends VerifyFlags {
  base?: string;
  maxBlocks?: number;
}

const StopEvent = z.object({
  session_id: z.string().nullish(),
  cwd: z.string().nullish(),
  stop_hook_active: z.boolean().nullish(),
});

const NO_BOUNDARY =
  "A hook guides an agent. It is no security boundary: the agent can edit or remove it, so verify in CI too.";

export function addHookCommands(program: Command): void {
  const hook = program
    .command("hook")
    .description('keep Claude Code or Codex from saying "done" while the task needs work')
    .addHelpText("after", `\n${NO_BOUNDARY}`);
  const agentArgument = new Argument("<agent>").choices(Object.keys(HOOK_FILES));

  // Exit code 2 from a hook blocks the agent, and would do so at every stop. So nothing here may exit with it.
  const stop = withStopOptions(hook.command("stop").description("answer an agent's Stop event, read on standard input"))
    .exitOverride(({ code, message }) => {
      if (!code.startsWith("commander.help")) printJson(notVerified(message));
      throw new CommanderError(0, code, message);
    })
    .action(async (name: string | undefined, flags: Flags) => {
      const reply = await answerStop(stop, name, flags).catch(notVerified);
      if (reply) printJson(reply);
    });

  const install = withStopOptions(
    hook
      .command("install")
      .description("add the Stop hook to this repository's agent settings")
      .addArgument(agentArgument),
  ).action(async (agent: HookedAgent, name: string | undefined, flags: Flags) => {
    const project = await loadProject(install);
    const task = name === undefined ? [] : [(await chooseTask(project, name, flags.base)).key];
    const verifier =
      agent === "claude-code" && install.getOptionValueSource("verifier") === "default" ? agent : flags.verifier;
    const folders = readPlace(install).taskFolders?.flatMap((folder) => ["--tasks", folder]) ?? [];
    const words = [process.execPath, assetPath("cli.js"), "hook", "stop", ...task, "--verifier", verifier];
    const command = writeHookCommand(agent, [...words, ...folders, ...flagsGiven(install)]);
    // Long enough for the second verification that a lack of evidence brings.
    const timeout = Math.ceil((2 * (flags.maxMinutes ?? DEFAULT_LIMITS.minutes) + 5) * 60);
    const { file, isTracked } = await setStopHook(project.repository, agent, { command, timeout });
    tell(`The Stop hook is in ${file}. Each stop with new work is verified, by the verifier "${verifier}".`);
    if (isTracked) tell(`Git tracks ${file}, so this edit counts as work until the base has it.`);
    if (findKind(verifier).endpoint) await connectAgent(flags).catch((error: unknown) => tell(errorMessage(error)));
    if (agent === "codex") tell("Codex runs it once you have trusted it with /hooks.");
    tell(NO_BOUNDARY);
  });

  const uninstall = hook
    .command("uninstall")
    .description("remove the Stop hook, and nothing else")
    .addArgument(agentArgument)
    .action(async (agent: HookedAgent) => {
      const { file, hasChanged } = await setStopHook((await loadProject(uninstall)).repository, agent);
      tell(hasChanged ? `Removed the Stop hook from ${file}.` : `${file} holds no hook of ours.`);
    });
}

function withStopOptions(command: Command): Command {
  command
    .argument(...TASK_ARGUMENT)
    .option(
      "--max-blocks <n>",
      `most times in a row to send the agent back (default: ${DEFAULT_MOST_BLOCKS})`,
      positiveNumber,
    )
    .option(...BASE_OPTION);
  return withVerifyOptions(command);
}

async function answerStop(command: Command, task: string | undefined, flags: Flags): Promise<StopReply | undefined> {
  const input = process.stdin.isTTY ? "" : await readAll(process.stdin);
  if (process.env[ROUND_VARIABLE]) return undefined;
  const { value: event, problem } = parseJsonFile("", input, StopEvent);
  if (!event) throw new UserError("misuse", `Standard input is not a Stop event (${problem.message}).`);
  const place = readPlace(command);
  const directory =
    !command.optsWithGlobals().directory && event.cwd && existsSync(event.cwd) ? event.cwd : place.directory;
  const signal = interruptSignal();
  return judgeStop(await openProject(directory, place), {
    task,
    base: flags.base,
    session: event.session_id ?? "",
    isNewTurn: event.stop_hook_active === false,
    mostBlocks: flags.maxBlocks,
    verifier: async () => ({ ...(await readVerifyOptions(flags)), signal }),
  });
}

function notVerified(error: unknown): StopReply {
  return { systemMessage: `Task Verifier did not verify this work: ${oneLine(errorMessage(error))}` };
}

/** The options that were typed, to be given again at each stop, from whichever folder the agent is then in. */
function flagsGiven(command: Command): string[] {
  return command.options.flatMap((option) => {
    const name = option.attributeName();
    if (name === "verifier" || command.getOptionValueSource(name) !== "cli") return [];
    const flag = option.long ?? "";
    if (!option.required) return [flag];
    const values = [command.getOptionValue(name)].flat().map(String);
    return values.flatMap((value) => [flag, name === "readable" ? resolve(value) : value]);
  });
}

export function addMcpCommand(program: Command): void {
  const command = program
    .command("mcp")
    .description("serve MCP on standard input and output, so that an agent can ask for a verification");
  withVerifyOptions(command).action(async (flags: VerifyFlags) => {
    const place = readPlace(command);
    const { serveAgent } = await import("../mcp/server");
    await serveAgent({
      project: () => openProject(place.directory, place),
      verifier: () => readVerifyOptions(flags),
      signal: interruptSignal(),
      output: jsonOutput(),
    });
  });
}
