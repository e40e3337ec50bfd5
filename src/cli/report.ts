import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { toBatch } from "../domain/batch";
import { EXIT_CODES, type Report } from "../domain/report";
import type { Task } from "../domain/task";
import { oneLine } from "../domain/text";
import { reportAsMarkdown } from "../reports/markdown";
import { lastLines } from "../reports/markup";
import { reportAsComment } from "../reports/summary";
import { checksAsText, reportAsText } from "../reports/terminal";
import { describeEnding, formatCost, resultState } from "../reports/words";
import type { Project } from "../workflow";
import {
  checkBranch,
  checkTask,
  chooseTask,
  chooseTaskIfAny,
  describeExposed,
  forOthers,
  type Kept,
  keepProof,
  listHistory,
  listTaskRuns,
  NO_TASK,
  type Replayed,
  readTaskRecords,
  replay,
  requireStatus,
  runFolder,
  stillFails,
  type TaskStatus,
  withRecords,
} from "../workflow";
import { type CiFlags, prepareCiFiles, withCiOptions, writeCiFiles } from "./ci-files";
import {
  BASE_OPTION,
  loadProject,
  readPermissions,
  type SandboxFlags,
  TASK_ARGUMENT,
  withSandboxOptions,
} from "./options";
import { interruptSignal, paint, print, printJson, showProgress, tell } from "./terminal";

interface ReportFlags extends CiFlags {
  json?: boolean;
  markdown?: boolean;
  steps?: boolean;
  history?: boolean;
  run?: string;
}

export function addReportCommands(program: Command): void {
  const report = withCiOptions(program.command("report"))
    .description("show the result of the task's runs, marked stale if the work has changed")
    .argument(...TASK_ARGUMENT)
    .option("--json", "print it as JSON")
    .option("--markdown", "print it as Markdown, for a pull request")
    .option("--steps", "print it as Markdown with every step that the verifier took")
    .option("--history", "list the stored runs, with the verdicts that flipped")
    .option("--run <id>", "show this run alone")
    .action(async (name: string | undefined, flags: ReportFlags) => {
      if (flags.history) return printHistory(await loadProject(report), name, flags);
      const { assessment, report: stored } = await requireLastRun(report, name, flags.run);
      const { repository } = assessment.project;
      const folder = runFolder(repository, stored);
      const imageUrl = (file: string): string => pathToFileURL(join(folder, file)).href;
      if (flags.json) printJson(stored);
      else if (flags.steps) print(reportAsMarkdown(stored, { steps: true, imageUrl }));
      else if (flags.markdown) print(reportAsComment(forOthers(stored, repository)));
      else print(reportAsText(stored, paint, folder));
      await prepareCiFiles(flags);
      await writeCiFiles(report, toBatch([stored]));
      process.exitCode = EXIT_CODES[stored.outcome];
    });

  const check = program
    .command("check")
    .description("run the scope, tests and contract checks alone (no model, no commands; exits 1 on a failure)")
    .argument("[task]", `${TASK_ARGUMENT[1]}; ${NO_TASK} for the work with no task`)
    .option("--json", "print them as JSON, with the contract's hashes")
    .option(...BASE_OPTION)
    .action(async (name: string | undefined, { json, base }: { json?: boolean; base?: string }) => {
      const project = await loadProject(check);
      const task = await chooseTaskIfAny(project, name, base);
      const { work, contract, checks, changes } = await (task
        ? checkTask(project, task, base)
        : checkBranch(project, base));
      for (const { message } of describeExposed(work)) tell(message);
      const heading = `${oneLine(task?.id ?? `${NO_TASK}, with no task,`)} against ${oneLine(work.baseline.label)}`;
      if (json)
        printJson({
          task: task ? { id: task.id, key: task.key } : null,
          base: work.baseline,
          contract,
          checks,
          changes,
        });
      else print(`${heading}\n${checksAsText(checks, paint)}`);
      if (checks.some(stillFails)) process.exitCode = EXIT_CODES.NEEDS_WORK;
    });

  const again = program
    .command("replay")
    .description("repeat the result's cited commands on today's work (no model; exits 1 if one broke)")
    .argument(...TASK_ARGUMENT)
    .option("--json", "print the results as JSON");
  withSandboxOptions(again).action(async (name: string | undefined, flags: SandboxFlags & { json?: boolean }) => {
    const { assessment, report: stored } = await requireLastRun(again, name);
    const options = { ...readPermissions(flags), signal: interruptSignal(), emit: showProgress() };
    const results = await replay(assessment.project, assessment.task, stored, options);
    if (flags.json) printJson({ run: stored.id, commands: results });
    else print([...results.map(describeReplayed), "A replay can reveal a break. It grants no pass."].join("\n"));
    if (results.some(({ change }) => change === "broke")) process.exitCode = EXIT_CODES.NEEDS_WORK;
  });

  const keep = program
    .command("keep")
    .description("write a passed task's probes to .taskverify/proof/, to guard later branches (no model)")
    .argument(...TASK_ARGUMENT)
    .option("--json", "print each criterion's files, or why it has none, as JSON");
  withSandboxOptions(keep).action(async (name: string | undefined, flags: SandboxFlags & { json?: boolean }) => {
    const project = await loadProject(keep);
    const options = { ...readPermissions(flags), signal: interruptSignal(), emit: showProgress() };
    const kept = await keepProof(project, await reportedTask(project, name), options);
    const isEmpty = kept.every(({ files }) => files.length === 0);
    const closing = isEmpty
      ? "Nothing was kept."
      : "Read these files and commit them. Once they are on the base, they guard every later branch.";
    if (flags.json)
      printJson({ criteria: kept.map((each) => ({ ...each, reasons: each.reasons.map(({ message }) => message) })) });
    else print([...kept.map(describeKept), closing].join("\n"));
    if (isEmpty) process.exitCode = EXIT_CODES.NEEDS_WORK;
  });
}

function describeKept({ id, text, files, reasons }: Kept): string {
  const heading = `${files.length > 0 ? paint("green", "kept    ") : paint("yellow", "not kept")}  ${id}. ${oneLine(text, 100)}`;
  return [
    heading,
    ...[...files, ...reasons.map(({ message }) => message)].map((line) => `      ${oneLine(line)}`),
  ].join("\n");
}

export async function requireLastRun(
  command: Command,
  name: string | undefined,
  runId?: string,
): Promise<TaskStatus & { report: Report }> {
  const project = await loadProject(command);
  return requireStatus(project, await reportedTask(project, name), runId);
}

/** With no name and no task that the branch points to, the one that was verified last. */
async function reportedTask(project: Project, name: string | undefined): Promise<Task> {
  try {
    return await chooseTask(project, name);
  } catch (error) {
    if (name !== undefined) throw error;
    const verified = await withRecords(project.repository, project.tasks);
    const latest = await Promise.all(
      verified.map(async (task) => ({ task, run: (await listTaskRuns(project, task))[0]?.id ?? "" })),
    );
    const newest = latest.filter(({ run }) => run).sort((a, b) => b.run.localeCompare(a.run))[0];
    if (!newest) throw error;
    return newest.task;
  }
}

async function printHistory(project: Project, name: string | undefined, { json }: ReportFlags): Promise<void> {
  const runs = listHistory(await readTaskRecords({ project, task: await reportedTask(project, name) }));
  if (json) return printJson({ runs });
  const lines = runs.flatMap(({ id, subject, usage, flips, ...run }) => [
    `${id}  ${resultState(run)}  ${oneLine(subject.branch)}  ${formatCost(usage.costUsd)}`,
    ...flips.map((flip) => `      ${flip.id}. ${flip.from} -> ${flip.to}: ${oneLine(flip.text, 80)}`),
  ]);
  print(lines.join("\n") || "No runs.");
}

function describeReplayed({ command, criteria, before, after, change }: Replayed): string {
  const words = { broke: "broke", recovered: "now green", output: "output differs", none: "same" };
  const heading = `${paint(change === "broke" ? "red" : "dim", words[change])}  $ ${oneLine(command, 100)}  (criteria ${criteria.join(", ")}; ${describeEnding(before.exitCode)} -> ${describeEnding(after.exitCode)})`;
  return change === "none" ? heading : `${heading}\n${lastLines(after.output, 10).replace(/^/gm, "      | ")}`;
}
