import type { Command } from "commander";
import { chooseTask, credentialsFromEnvironment, preparePublication } from "../workflow";
import { loadProject, positiveNumber } from "./options";
import { print } from "./terminal";

export function addPublishCommand(program: Command): void {
  const command = program
    .command("publish")
    .description("keep one comment on the branch's GitHub pull request up to date with the result")
    .argument("[task]", "refuse unless this task has a result for the pushed commit")
    .option("--pull <number>", "the pull request, if it is not the branch's", positiveNumber)
    .option("--dry-run", "print the comment, and post nothing")
    .action(async (name: string | undefined, { pull, dryRun }: { pull?: number; dryRun?: boolean }) => {
      const project = await loadProject(command);
      const task = name === undefined ? undefined : await chooseTask(project, name);
      const tracker = { credentials: credentialsFromEnvironment(process.env), fetch };
      const { text, post } = await preparePublication(project, task, { tracker, pull });
      print(dryRun ? text : await post());
    });
}
