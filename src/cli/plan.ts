import { text as readAll } from "node:stream/consumers";
import type { Command } from "commander";
import { createTwoFilesPatch } from "diff";
import { UserError } from "../domain/errors";
import { plainText } from "../domain/text";
import { describeUsage } from "../reports/words";
import {
  type FileChange,
  findTask,
  type Plan,
  type PlanOptions,
  type Project,
  plan,
  planCriteria,
  previewFromText,
  previewTemplate,
  writeChanges,
} from "../workflow";
import { connectAgent, loadProject, type ModelFlags, positiveNumber, readLimits, withModelOptions } from "./options";
import { confirm, interruptSignal, isInteractive, print, printJson, showProgress, tell } from "./terminal";

interface Flags extends ModelFlags {
  task?: string;
  base?: string;
  criterion?: number;
  write?: boolean;
  json?: boolean;
}

export function addPlanCommands(program: Command): void {
  const planning = program
    .command("plan")
    .description("have a model read the repository and propose a task with checkable criteria")
    .argument("[request...]", "what you want, in a sentence")
    .option("--task <task>", "draft the criteria of this task instead")
    .option("--criterion <n>", "with --task, sharpen only this criterion", positiveNumber)
    .option("--base <ref>", "read the repository at this commit or branch (default: where the branch's work begins)")
    .option("--write", "write the proposal without asking")
    .option("--json", "print the proposal as JSON");
  withModelOptions(planning).action(async (words: string[], flags: Flags) => {
    const project = await loadProject(planning);
    const agent = await connectAgent(flags);
    if (!agent)
      throw new UserError("no-model", 'Planning needs a model; to write a task by hand, use "taskverify new".');
    const options = {
      agent,
      base: flags.base,
      limits: readLimits(flags),
      signal: interruptSignal(),
      emit: showProgress(),
    };
    const { drafts, usage, changes } = await propose(project, words.join(" "), flags, options);
    if (flags.json) printJson({ tasks: drafts, files: changes, usage });
    else print(changes.map(asDiff).join("\n") || "The planner proposes no change.");
    tell(`Planned in ${describeUsage(usage)}.`);
    if (changes.length === 0) return;
    if (flags.write || (isInteractive() && (await confirm("Write this?")))) await write(project, changes);
    else tell('Nothing was written. The diff above can be given to "git apply", and --write writes without asking.');
  });

  const creating = program
    .command("new")
    .description("start a task from a template, or from an issue's text")
    .argument("[title...]")
    .option("--stdin", "make the task from the text on standard input")
    .action(async (words: string[], { stdin }: { stdin?: boolean }) => {
      const project = await loadProject(creating);
      const title = words.join(" ");
      if (!stdin) return write(project, await previewTemplate(project, title || "New task"));
      const { changes, notices } = await previewFromText(project, await readAll(process.stdin), title);
      await write(project, changes);
      for (const { message } of notices) tell(message);
    });
}

function propose(project: Project, request: string, flags: Flags, options: PlanOptions): Promise<Plan> {
  if (!flags.task) {
    if (flags.criterion) throw new UserError("misuse", "--criterion goes with --task; name the task that holds it.");
    return plan(project, request, options);
  }
  if (request) throw new UserError("misuse", "Give either a request or --task, not both.");
  return planCriteria(project, findTask(project.tasks, flags.task), options, flags.criterion);
}

async function write(project: Project, changes: FileChange[]): Promise<void> {
  await writeChanges(project, changes);
  for (const { file } of changes) tell(`Wrote ${file}.`);
}

function asDiff({ file, before, after }: FileChange): string {
  const patch = createTwoFilesPatch(before === undefined ? "/dev/null" : `a/${file}`, `b/${file}`, before ?? "", after);
  return plainText(patch.slice(patch.indexOf("--- ")));
}
