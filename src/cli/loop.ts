import { type Command, Option } from "commander";
import { UserError } from "../domain/errors";
import {
  DEFAULT_BUDGET_USD,
  DEFAULT_GENERATOR_MINUTES,
  DEFAULT_ROUNDS,
  DEFAULT_ROUNDS_WITH_RUBRIC,
  GENERATOR_PRESETS,
  type Loop,
  type LoopEvent,
  type RestorePlan,
} from "../domain/loop";
import { EXIT_CODES } from "../domain/report";
import { count, listSome, oneLine } from "../domain/text";
import { loopAsText } from "../reports/loop";
import { reportAsText } from "../reports/terminal";
import { tally } from "../reports/words";
import {
  chooseTask,
  findUndo,
  listBranchNames,
  listLoops,
  listTaskLoops,
  loopFolder,
  type Project,
  type RestoreOptions,
  restoreRound,
  runFolder,
  runLoop,
  undoRestore,
} from "../workflow";
import { offerPendingEdits } from "./accept";
import {
  BASE_OPTION,
  loadProject,
  loadTask,
  positiveNumber,
  readVerifyOptions,
  TASK_ARGUMENT,
  type VerifyFlags,
  withVerifyOptions,
} from "./options";
import { confirm, interruptSignal, isInteractive, paint, print, printJson, showProgress, tell } from "./terminal";

interface Flags extends VerifyFlags {
  generator: string;
  base?: string;
  rounds?: number;
  budget?: number;
  generatorMinutes?: number;
  json?: boolean;
}

interface RestoreFlags {
  loop?: string;
  round?: string;
  force?: boolean;
  all?: boolean;
  dryRun?: boolean;
  undo?: boolean;
}

const LOOP_OPTION = ["--loop <id>", "an earlier loop than the last"] as const;

export function addLoopCommands(program: Command): void {
  const presets = Object.keys(GENERATOR_PRESETS).join(", ");
  const command = program
    .command("loop")
    .description("verify, have your coding agent fix what fails, and verify again")
    .argument(...TASK_ARGUMENT)
    .requiredOption("--generator <command>", `${presets}, or a shell command that reads a brief on standard input`)
    .option(
      "--rounds <n>",
      `most runs of the generator (default: ${DEFAULT_ROUNDS}, or ${DEFAULT_ROUNDS_WITH_RUBRIC} with a rubric)`,
      positiveNumber,
    )
    .option("--budget <usd>", `most money for the whole loop (default: ${DEFAULT_BUDGET_USD})`, positiveNumber)
    .option(
      "--generator-minutes <n>",
      `most time for each run of it (default: ${DEFAULT_GENERATOR_MINUTES})`,
      positiveNumber,
    )
    .option("--json", "print the rounds and the last report as JSON")
    .option(...BASE_OPTION);
  withVerifyOptions(command).action(async (name: string | undefined, flags: Flags) => {
    const { project, task } = await loadTask(command, name);
    const { generator, base, rounds, budget = DEFAULT_BUDGET_USD, generatorMinutes, passApiKey } = flags;
    const verifier = await readVerifyOptions(flags);
    await offerPendingEdits(project, task, base);
    // With no work yet, the generator is paid for a round before the verifier is first asked.
    if (verifier.agent) tell(`The verifier is ${verifier.agent.model}, paid for by ${verifier.agent.payer}.`);
    const { loop, report } = await runLoop(project, task, {
      ...verifier,
      generator,
      base,
      rounds,
      budgetUsd: budget,
      generatorMinutes,
      passApiKey,
      signal: interruptSignal(),
      emit: showLoopProgress(budget),
    });
    if (flags.json) printJson({ ...loop, report });
    else print(`${reportAsText(report, paint, runFolder(project.repository, report))}\n${loopAsText(loop)}`);
    tellWhereKept(project, loop);
    process.exitCode = EXIT_CODES[loop.outcome ?? "ERROR"];
  });

  const listing = program
    .command("rounds")
    .description("show the last loop's rounds, with their time and cost")
    .argument(...TASK_ARGUMENT)
    .option(...LOOP_OPTION)
    .option("--json", "print them as JSON")
    .action(async (name: string | undefined, flags: { loop?: string; json?: boolean }) => {
      const { project, loop } = await storedLoop(listing, name, flags.loop);
      if (flags.json) return printJson(loop);
      print(loopAsText(loop));
      tellWhereKept(project, loop);
    });

  const restoring = program
    .command("restore")
    .description("put the files that the last loop changed back to one of its rounds")
    .argument(...TASK_ARGUMENT)
    .option("--round <n>", "by default the best")
    .option(...LOOP_OPTION)
    .option("--force", "also replace later edits to those files")
    .option("--all", "put back every file, whoever changed it; ignored files always stay")
    .option("--dry-run", "only list what would change")
    .addOption(new Option("--undo", "take back the last restore on this branch").conflicts(["round", "loop", "all"]))
    .action((name: string | undefined, flags: RestoreFlags) => (flags.undo ? undo : restore)(restoring, name, flags));
}

async function restore(command: Command, name: string | undefined, flags: RestoreFlags): Promise<void> {
  if (flags.round !== undefined && !/^\d+$/.test(flags.round))
    throw new UserError("misuse", '--round takes a number; "taskverify rounds" lists them.');
  const { project, loop } = await storedLoop(command, name, flags.loop);
  const number = Number(flags.round ?? loop.best ?? 0);
  const plan = await carryOut(flags, (options) => restoreRound(project.repository, loop, number, options));
  if (flags.dryRun) return;
  const files = plan.left.length + plan.impossible.length > 0 ? "The other files" : "The files";
  tell(
    plan.changes.length > 0
      ? `${files} are now as after round ${number}; "taskverify restore --undo" takes that back.`
      : `${files} are already as after round ${number}.`,
  );
}

/** It needs no task, since the restore may have removed or broken the task's file. */
async function undo(command: Command, name: string | undefined, flags: RestoreFlags): Promise<void> {
  const { repository } = await loadProject(command);
  const last = await findUndo(repository);
  if (last && name !== undefined && name !== last.task.key && (await loadTask(command, name)).task.id !== last.task.id)
    throw new UserError("misuse", `The last restore on this branch was for ${last.task.key}; undo that one first.`);
  const plan = await carryOut(flags, (options) => undoRestore(repository, options));
  if (flags.dryRun) return;
  const hasReplaced = plan.changes.some(({ isEdited }) => isEdited);
  tell(`The restore is undone.${hasReplaced ? " Another --undo brings back the later edits that this replaced." : ""}`);
}

/** Lists what changes. A program is never asked: without a flag, a later edit stops it before any file is changed. */
async function carryOut(
  flags: RestoreFlags,
  run: (options: RestoreOptions) => Promise<RestorePlan>,
): Promise<RestorePlan> {
  const { all, force, dryRun } = flags;
  const ask = async (edited: string[]): Promise<boolean> => {
    for (const path of edited) tell(`Edited since: ${oneLine(path)}`);
    const question = `Replace the later edits to ${count(edited.length, "file")}? They are saved for --undo.`;
    return isInteractive() && confirm(question);
  };
  const plan = await run({ all, dryRun, agreed: all || force || ask });
  for (const { action, path, isEdited } of plan.changes)
    tell(`  ${action.padEnd(7)} ${oneLine(path)}${isEdited ? " (edited since)" : ""}`);
  const names = (paths: string[]): string => oneLine(listSome(paths, 50));
  if (plan.left.length > 0)
    tell(`Left alone, since no loop changed them (--all puts them back too): ${names(plan.left)}`);
  if (plan.impossible.length > 0) tell(`Left alone, since they cannot be copied: ${names(plan.impossible)}`);
  return plan;
}

async function storedLoop(command: Command, name?: string, id?: string): Promise<{ project: Project; loop: Loop }> {
  const project = await loadProject(command);
  const { key, loops } = await chooseTask(project, name).then(
    async (task) => ({ key: task.key, loops: await listTaskLoops(project, task) }),
    async (error: unknown) => {
      // A round that broke or removed the task's file is one that people want to take back.
      const loops = name === undefined ? [] : await listLoops(project.repository, name);
      if (loops.length === 0 || loops.some(({ task }) => task.key !== name)) throw error;
      return { key: name, loops };
    },
  );
  const names = await listBranchNames(project.repository);
  const loop = loops.find((each) => (id ? each.id === id : names.includes(each.branch))) ?? (id ? undefined : loops[0]);
  if (loop) return { project, loop };
  throw new UserError(
    "no-run",
    loops.length > 0
      ? `${key} has no loop ${id}; choose from ${loops.map((each) => each.id).join(", ")}.`
      : `${key} has had no loop yet; start one with "taskverify loop".`,
  );
}

function tellWhereKept({ repository }: Project, loop: Loop): void {
  tell(`Each round's brief, work and report are in ${loopFolder(repository, loop)}`);
  const best = loop.rounds[loop.best ?? -1];
  if (best && best.tree !== loop.rounds.at(-1)?.tree)
    tell(`Round ${best.number} was the best verified; "taskverify restore ${loop.task.key}" goes back to it.`);
}

function showLoopProgress(budget: number): (event: LoopEvent) => void {
  let show = showProgress();
  return (event) => {
    if (event.type === "round") {
      show = showProgress();
      tell(
        event.number === 0
          ? `Up to ${event.of} rounds and $${budget}. First, the work as it stands.`
          : `Round ${event.number} of ${event.of}: ${event.role}`,
      );
    } else if (event.type === "generator") tell(`  | ${event.text}`);
    else if (event.type === "report") tell(`  ${event.report.outcome}: ${tally(event.report.criteria)}`);
    else if (event.type !== "loop") show(event);
  };
}
