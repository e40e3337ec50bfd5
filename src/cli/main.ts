#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { messageOf } from "../domain/errors";
import { EXIT_CODES } from "../domain/report";
import { addAcceptCommands } from "./accept";
import { addDecisionCommands } from "./decide";
import { addDoctorCommand } from "./doctor";
import { addListCommands } from "./list";
import { addLoopCommands } from "./loop";
import { addMcpCommand } from "./mcp";
import { addPlanCommands } from "./plan";
import { addPromptCommand } from "./prompt";
import { addReportCommands } from "./report";
import { tell } from "./terminal";
import { addVerifyCommand } from "./verify";

const program = new Command("taskverify")
  .description("Checks a coding agent's work against its task's acceptance criteria, with proof.")
  .version(version)
  .option("-C, --directory <folder>", "work in this folder")
  .option("--tasks <folder>", "also read tasks from this folder (repeatable)", (folder, all: string[] = []) => [
    ...all,
    folder,
  ])
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("after", "\nExit codes: 0 PASS, 1 NEEDS_WORK, 2 ERROR or misuse, 3 NEEDS_HUMAN.")
  .exitOverride();

addVerifyCommand(program);
addListCommands(program);
addReportCommands(program);
addPlanCommands(program);
addAcceptCommands(program);
addDecisionCommands(program);
addLoopCommands(program);
addMcpCommand(program);
addPromptCommand(program);
addDoctorCommand(program);

// Node would exit 1 for a crash and 0 for a promise that never settles, and both of those are verdicts.
let hasFinished = false;
process.on("exit", () => {
  if (!hasFinished) process.exitCode = EXIT_CODES.ERROR;
});
process.on("uncaughtException", (error) => {
  tell(`taskverify: ${messageOf(error)}`);
  process.exit(EXIT_CODES.ERROR);
});
// A reader that stops early, as `head` does, changes no verdict.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

program
  .parseAsync()
  .catch((error: unknown) => {
    if (!(error instanceof CommanderError)) tell(`taskverify: ${messageOf(error)}`);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_CODES.ERROR;
  })
  .finally(() => {
    hasFinished = true;
  });
