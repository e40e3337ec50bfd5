import { text as readAll } from "node:stream/consumers";
import type { Command } from "commander";
import { UserError } from "../domain/errors";
import { oneLine } from "../domain/text";
import {
  credentialsFromEnvironment,
  findTask,
  forgetRequest,
  type Project,
  type RequestOptions,
  type TakenRequest,
  takeRequest,
} from "../workflow";
import {
  BASE_OPTION,
  connectAgent,
  loadProject,
  type ModelFlags,
  readLimits,
  readPlace,
  withModelOptions,
} from "./options";
import { interruptSignal, print, requirePerson, showProgress, tell } from "./terminal";

export const SOURCE_HELP = `a sentence, a file, - for standard input, an issue ('#12', ENG-123 or a link), or pr for the branch's pull request`;

export function addRequestCommands(program: Command): void {
  const request = program
    .command("request")
    .description("make a request this branch's task without verifying it, so that you can edit its criteria first")
    .argument("<source...>", SOURCE_HELP)
    .option(...BASE_OPTION);
  withModelOptions(request).action(async (words: string[], flags: ModelFlags & { base?: string }) => {
    // Only a text that lists no criteria needs the model, and that says so itself.
    const agent = await connectAgent(flags).catch((error: unknown) => {
      if (!(error instanceof UserError) || error.code !== "no-model") throw error;
      return undefined;
    });
    const options = { agent, base: flags.base, limits: readLimits(flags) };
    const { task } = await takeSource(request, await loadProject(request), words.join(" "), options);
    print(task.criteria.map(({ id, text }) => `${id}. ${oneLine(text)}`).join("\n"));
    tell(`Edit them in ${task.file} if need be, then run "taskverify verify".`);
  });

  const forget = program
    .command("forget")
    .description("take a stored request off this branch (takes a person)")
    .argument("<task>")
    .action(async (name: string) => {
      const project = await loadProject(forget);
      const task = findTask(project.tasks, name);
      if (task.request) await requirePerson(`Forget ${task.key}, "${oneLine(task.title)}", and your edits to it?`);
      await forgetRequest(project, task);
      tell(`Forgot ${task.key}.`);
    });
}

export async function takeSource(
  command: Command,
  project: Project,
  source: string,
  options: Omit<RequestOptions, "tracker">,
): Promise<TakenRequest> {
  const input = source === "-" ? { text: await readAll(process.stdin) } : { typed: source, ...readPlace(command) };
  const tracker = { credentials: credentialsFromEnvironment(process.env), fetch };
  const taken = await takeRequest(project, input, {
    ...options,
    tracker,
    signal: interruptSignal(),
    emit: showProgress(),
  });
  const { key, title, request } = taken.task;
  for (const { message } of taken.notices) tell(oneLine(message));
  if (request)
    tell(
      oneLine(
        `${key}: ${title} (criteria ${request.origin.criteria === "drafted" ? "drafted by a model" : "as listed"})`,
      ),
    );
  return taken;
}
