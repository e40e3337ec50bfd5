import type { Command } from "commander";
import type { ReportedCheck } from "../domain/report";
import type { Verdict } from "../domain/submission";
import { count, oneLine } from "../domain/text";
import { resultState } from "../reports/words";
import {
  answerNetwork,
  checkBranch,
  checkOverrule,
  editsForTicks,
  listNetworkUses,
  type NetworkUse,
  NO_TASK,
  overrule,
  previewEdits,
  readStatus,
  revokeNetwork,
  signOff,
  waive,
  waiveWithoutTask,
  writeChanges,
} from "../workflow";
import { HASH_OPTION } from "./accept";
import { BASE_OPTION, loadProject, loadTask, TASK_ARGUMENT } from "./options";
import { requireLastRun } from "./report";
import { requirePerson, tell } from "./terminal";

interface Flags {
  reason: string;
  hash?: string;
  example?: boolean;
  run?: string;
}

export function addDecisionCommands(program: Command): void {
  const signoff = program
    .command("signoff")
    .description("vouch for an unverifiable criterion that you have checked yourself")
    .argument("<task>")
    .argument("<criterion>", "its number, or the name of a rubric's axis")
    .requiredOption("--reason <text>", "what you checked")
    .option(...HASH_OPTION)
    .action(async (name: string, which: string, { reason, hash }: Flags) => {
      const { assessment, report } = await requireLastRun(signoff, name);
      const text = report.criteria.find(({ id }) => id === Number(which))?.text ?? which;
      await requirePerson(`Sign off "${oneLine(text, 200)}"?`, hash, assessment.hashes.proposedHash);
      await signOff(assessment.project.repository, report, numberOrWord(which), reason);
      tell(`Signed off. ${report.task.key} is now ${resultState((await requireLastRun(signoff, name)).report)}.`);
    });

  const waiver = program
    .command("waive")
    .description("set one finding of a check aside, until its file changes")
    .argument("<task>", `or ${NO_TASK}, for work with no task`)
    .argument("<finding>", 'its id, as "check" and "report" show it')
    .requiredOption("--reason <text>", "why it is acceptable")
    .option(...HASH_OPTION)
    .option(BASE_OPTION[0], `with ${NO_TASK}, the base that "check" was given`)
    .action(async (name: string, findingId: string, { reason, hash, base }: Flags & { base?: string }) => {
      const confirm = async (checks: ReportedCheck[], expected: string): Promise<void> => {
        const finding = checks.flatMap(({ findings }) => findings).find(({ id }) => id === findingId);
        if (!finding) return;
        const question = `Waive "${oneLine(`${finding.file}:${finding.line}: ${finding.message}`, 300)}"?`;
        await requirePerson(question, hash, expected);
      };
      if (name === NO_TASK) {
        const checked = await checkBranch(await loadProject(waiver), base);
        await confirm(checked.checks, checked.contract.proposedHash);
        await waiveWithoutTask(checked, findingId, reason);
      } else {
        const { project, task } = await loadTask(waiver, name);
        const { assessment, checks } = await readStatus(project, task);
        await confirm(checks, assessment.hashes.proposedHash);
        await waive({ assessment, checks }, findingId, reason);
      }
      tell("Waived.");
    });

  const overruling = program
    .command("overrule")
    .description("say that a verdict is wrong, and which is right")
    .argument("<task>")
    .argument("<criterion>", "its number, or the name of a rubric's axis")
    .argument("<verdict>", "pass, fail or unverifiable; for an axis, a score from 1 to 5")
    .requiredOption("--reason <text>", "what the verifier missed or misjudged")
    .option("--example", "keep it in .taskverify/examples/, for later runs to learn from")
    .option("--run <id>", "overrule the verdict of this run, and not the one in force")
    .option(...HASH_OPTION)
    .action(async (name: string, which: string, right: string, { reason, example, run, hash }: Flags) => {
      const { assessment, report } = await requireLastRun(overruling, name, run);
      const request = {
        which: numberOrWord(which),
        right: numberOrWord(right) as Verdict | number,
        reason,
        keepExample: example,
      };
      const row = checkOverrule(report, request);
      await requirePerson(
        `Overrule "${oneLine("axis" in row ? row.axis : row.text, 200)}" to ${request.right}?`,
        hash,
        assessment.hashes.proposedHash,
      );
      const result = await overrule(assessment.project, assessment.task, report, request);
      const now = (await requireLastRun(overruling, name, run)).report;
      tell(`Overruled. ${run ? "That run of " : ""}${report.task.key} is now ${resultState(now)}.`);
      if (result.example) tell(`Commit ${result.example}. It steers every later run, so verify again.`);
      if (!result.isRepeatable) tell('Its work is too large or no longer in the cache, so "eval" cannot repeat it.');
    });

  const tick = program
    .command("tick")
    .description("tick the boxes of the criteria that passed, in the task's file")
    .argument(...TASK_ARGUMENT)
    .action(async (name: string | undefined) => {
      const { assessment, report } = await requireLastRun(tick, name);
      const { project, task } = assessment;
      const edits = editsForTicks(task, report);
      await writeChanges(project, await previewEdits(project, task, edits));
      tell(`Ticked ${count(edits.length, "criterion", "criteria")} in ${task.file}.`);
    });

  const grant = program
    .command("grant")
    .description("allow the network for what this repository's config asks today: its setup command, or all commands")
    .option("--revoke", "take the grant back")
    .action(async ({ revoke }: { revoke?: boolean }) => {
      const { repository } = await loadProject(grant);
      if (revoke) {
        await revokeNetwork(repository);
        return tell("The grant is revoked.");
      }
      const uses = await listNetworkUses(repository);
      const question = [...uses.map(describeUse), `Let these commands of ${repository.root} reach the network?`];
      await requirePerson(question.join("\n"));
      await answerNetwork(repository, uses, true);
      tell("Granted.");
    });
}

function describeUse({ by, command }: NetworkUse): string {
  if (by === "all") return "- Every command, also those that the verifier writes. They could send the files anywhere.";
  return command ? `- The setup command: ${oneLine(command)}` : "- Any setup command that the config comes to name.";
}

function numberOrWord(text: string): number | string {
  return /^\d+$/.test(text) ? Number(text) : text.toLowerCase();
}
