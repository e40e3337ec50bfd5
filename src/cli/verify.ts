import type { Command } from "commander";
import { EXIT_CODES } from "../domain/report";
import { reportAsText } from "../present/terminal";
import { runFolder } from "../store/runs";
import { findAgreement } from "../workflow/agreement";
import { verify } from "../workflow/verify";
import { acceptAsPerson } from "./accept";
import {
  agentOf,
  BASE_OPTION,
  limitsOf,
  type ModelFlags,
  permissionsOf,
  positiveNumber,
  type SandboxFlags,
  TASK_ARGUMENT,
  taskOf,
  withModelOptions,
  withSandboxOptions,
} from "./options";
import { interruptSignal, paint, print, printJson, showProgress } from "./terminal";

interface Flags extends ModelFlags, SandboxFlags {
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
    .option("--json", "print the report as JSON")
    .option(...BASE_OPTION)
    .option("--committed", "leave out uncommitted and untracked files")
    .option("--only <ids>", "a partial run of these criteria, such as 2,4", (ids) => ids.split(",").map(positiveNumber))
    .option("--force", "ask the model even if it has answered this before")
    .option("--accept-contract <hash>", "for CI: accept the edited contract that a reviewer approved");
  withSandboxOptions(withModelOptions(command)).action(async (name: string | undefined, flags: Flags) => {
    const { project, task } = await taskOf(command, name);
    const { base, committed, only, force } = flags;
    const agent = await agentOf(flags);
    if (flags.acceptContract)
      await acceptAsPerson(await findAgreement(project, task, { base, committed }), flags.acceptContract);
    const options = { agent, base, committed, only, force, limits: limitsOf(flags), ...permissionsOf(flags) };
    const report = await verify(project, task, { ...options, signal: interruptSignal(), emit: showProgress() });
    if (flags.json) printJson(report);
    else print(reportAsText(report, paint, runFolder(project.repository, report)));
    process.exitCode = EXIT_CODES[report.outcome];
  });
}
