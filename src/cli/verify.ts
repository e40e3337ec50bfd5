import type { Command } from "commander";
import { type Batch, toBatch, worstReport } from "../domain/batch";
import { UserError } from "../domain/errors";
import { EXIT_CODES, type Report } from "../domain/report";
import type { Task } from "../domain/task";
import { batchAsText } from "../reports/summary";
import { reportAsText } from "../reports/terminal";
import { chooseTasks, findAgreement, namesRequest, type Project, runFolder, verify, verifyAll } from "../workflow";
import { acceptAsPerson } from "./accept";
import { type CiFlags, prepareCiFiles, withCiOptions, writeCiFiles } from "./ci-files";
import {
  BASE_OPTION,
  loadProject,
  positiveNumber,
  readPlace,
  readVerifyOptions,
  TASK_ARGUMENT,
  type VerifyFlags,
  withVerifyOptions,
} from "./options";
import { SOURCE_HELP, takeSource } from "./request";
import { interruptSignal, paint, print, printJson, showProgress } from "./terminal";

interface Flags extends VerifyFlags, CiFlags {
  from?: string;
  all?: boolean;
  json?: boolean;
  base?: string;
  committed?: boolean;
  only?: number[];
  force?: boolean;
  acceptContract?: string;
}

export function addVerifyCommand(program: Command): void {
  const command = program
    .command("verify")
    .description("decide each criterion of a task, with evidence")
    .argument(...TASK_ARGUMENT)
    .option("--from <source>", `verify against a request: ${SOURCE_HELP}`)
    .option("--all", "verify every open task, and those that the branch finished")
    .option("--json", "print the report as JSON")
    .option(...BASE_OPTION)
    .option("--committed", "leave out uncommitted and untracked files")
    .option("--only <ids>", "a partial run of these criteria, such as 2,4", (ids) => ids.split(",").map(positiveNumber))
    .option("--force", "ask the model even if it has answered this before")
    .option("--accept-contract <hash>", "for CI: accept the edited contract that a reviewer approved");
  withCiOptions(withVerifyOptions(command)).action(async (name: string | undefined, flags: Flags) => {
    if (flags.all && (name || flags.only || flags.acceptContract))
      throw new UserError(
        "misuse",
        "--all goes with no task, --only or --accept-contract; verify that task by itself.",
      );
    if (flags.from !== undefined && (name || flags.all))
      throw new UserError("misuse", "--from names the task, so it goes with no other; put a sentence in quotes.");
    await prepareCiFiles(flags);
    const batch = flags.all ? await verifyBacklog(command, flags) : await verifyChosen(command, name, flags);
    await writeCiFiles(command, batch);
    process.exitCode = EXIT_CODES[batch.outcome];
  });
}

async function verifyChosen(command: Command, name: string | undefined, flags: Flags): Promise<Batch> {
  const { base, committed, only, force } = flags;
  const opened = await loadProject(command);
  const chosen = flags.from ?? (await chooseTasksOrSource(command, opened, name, base));
  const options = { ...(await readVerifyOptions(flags)), base, committed, only, force };
  const { project, tasks, spent } =
    typeof chosen === "string"
      ? await takeSource(command, opened, chosen, { ...options, expectsWork: true }).then((taken) => ({
          ...taken,
          tasks: [taken.task] as const,
        }))
      : { project: opened, tasks: chosen, spent: undefined };
  const [first, ...others] = tasks;
  if (flags.acceptContract)
    await acceptAsPerson(await findAgreement(project, first, { base, committed }), flags.acceptContract);
  const signal = interruptSignal();
  const reports: Report[] = [];
  for (const task of only ? [first] : [first, ...others]) {
    const report = await verify(project, task, { ...options, spent, signal, emit: showProgress() });
    if (!flags.json)
      print(`${reports.length > 0 ? "\n" : ""}${reportAsText(report, paint, runFolder(project.repository, report))}`);
    reports.push(report);
    if (signal.aborted) break;
  }
  if (flags.json) printJson(worstReport(reports));
  return toBatch(reports);
}

/** `verify '#42'` and `verify PLAN.md` mean what `--from` does, unless a task of the repository has that name. */
async function chooseTasksOrSource(
  command: Command,
  project: Project,
  name: string | undefined,
  base: string | undefined,
): Promise<[Task, ...Task[]] | string> {
  if (name === undefined || !(await namesRequest(name, readPlace(command).directory)))
    return chooseTasks(project, name, base);
  const tasks = await chooseTasks(project, name, base).catch((error: unknown) => {
    if (!(error instanceof UserError) || error.code !== "unknown-task") throw error;
  });
  return tasks && !tasks[0].request ? tasks : name;
}

async function verifyBacklog(command: Command, flags: Flags): Promise<Batch> {
  const { base, committed, force, json } = flags;
  const project = await loadProject(command);
  const batch = await verifyAll(project, {
    ...(await readVerifyOptions(flags)),
    base,
    committed,
    force,
    signal: interruptSignal(),
    emit: showProgress(),
    onReport: json
      ? undefined
      : (report) => print(`${reportAsText(report, paint, runFolder(project.repository, report))}\n`),
  });
  if (json) printJson(batch);
  else print(batchAsText(batch));
  return batch;
}
