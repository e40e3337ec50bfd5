import type { Command } from "commander";
import { UserError } from "../domain/errors";
import {
  DEFAULT_BUDGET_USD,
  DEFAULT_GENERATOR_MINUTES,
  DEFAULT_ROUNDS,
  DEFAULT_ROUNDS_WITH_RUBRIC,
  GENERATOR_PRESETS,
  type Loop,
  type LoopEvent,
} from "../domain/loop";
import { EXIT_CODES } from "../domain/report";
import { loopAsText } from "../reports/loop";
import { reportAsText } from "../reports/terminal";
import { tally } from "../reports/words";
import type { Project } from "../workflow";
import { listTaskLoops, loopFolder, restoreRound, runFolder, runLoop } from "../workflow";
import { offerPendingEdits } from "./accept";
import {
  BASE_OPTION,
  loadTask,
  type ModelFlags,
  positiveNumber,
  readVerifyOptions,
  type SandboxFlags,
  TASK_ARGUMENT,
  withModelOptions,
  withSandboxOptions,
} from "./options";
import { interruptSignal, paint, print, printJson, showProgress, tell } from "./terminal";

interface Flags extends ModelFlags, SandboxFlags {
  generator: string;
  base?: string;
  rounds?: number;
  budget?: number;
  generatorMinutes?: number;
  json?: boolean;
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
  withSandboxOptions(withModelOptions(command)).action(async (name: string | undefined, flags: Flags) => {
    const { project, task } = await loadTask(command, name);
    const { generator, base, rounds, budget = DEFAULT_BUDGET_USD, generatorMinutes, passApiKey } = flags;
    const verifier = await readVerifyOptions(flags);
    await offerPendingEdits(project, task, base);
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
    .description("put the working tree's files back to a round of the last loop")
    .argument(...TASK_ARGUMENT)
    .option("--round <n>", "by default the best")
    .option(...LOOP_OPTION)
    .action(async (name: string | undefined, flags: { loop?: string; round?: string }) => {
      if (flags.round !== undefined && !/^\d+$/.test(flags.round))
        throw new UserError("misuse", '--round takes a number; "taskverify rounds" lists them.');
      const { project, loop } = await storedLoop(restoring, name, flags.loop);
      const number = Number(flags.round ?? loop.best ?? 0);
      const undo = await restoreRound(project, loop, number);
      tell(
        undo
          ? `The files are now as after round ${number}. To undo that, run in the repository's root: git apply "${undo}"`
          : `The files are already as after round ${number}.`,
      );
    });
}

async function storedLoop(command: Command, name?: string, id?: string): Promise<{ project: Project; loop: Loop }> {
  const { project, task } = await loadTask(command, name);
  const loops = await listTaskLoops(project, task);
  const loop = loops.find((each) => id === undefined || each.id === id);
  if (loop) return { project, loop };
  throw new UserError(
    "no-run",
    loops.length > 0
      ? `${task.key} has no loop ${id}; choose from ${loops.map((each) => each.id).join(", ")}.`
      : `${task.key} has had no loop yet; start one with "taskverify loop".`,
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
