import type { Command } from "commander";
import type { Task } from "../domain/task";
import { count, oneLine } from "../domain/text";
import {
  type Agreement,
  acceptAdditions,
  acceptContract,
  findAgreement,
  handOff,
  type Project,
  pinBase,
  reviewEdits,
} from "../workflow";
import { BASE_OPTION, loadTask, TASK_ARGUMENT } from "./options";
import { confirm, isInteractive, print, requirePerson, tell } from "./terminal";

export const HASH_OPTION = [
  "--hash <hash>",
  "in CI, in place of a person's yes: the contract's hash as a reviewer approved it",
] as const;

export function addAcceptCommands(program: Command): void {
  const handoff = program
    .command("handoff")
    .description("freeze the contract, pin the base and print the implementer's brief")
    .argument(...TASK_ARGUMENT)
    .option(...BASE_OPTION)
    .action(async (name: string | undefined, { base }: { base?: string }) => {
      const { project, task } = await loadTask(handoff, name);
      await offerPendingEdits(project, task, base);
      const result = await handOff(project, task, { base });
      print(result.brief);
      tell(
        `Handed off ${task.key}: ${count(result.contract.criteria.length, "criterion", "criteria")} frozen, base pinned at ${result.base.commit.slice(0, 7)}.`,
      );
      if (reviewEdits(result.agreement).needsPerson)
        tell('The brief has the agreed wording. The edits since then wait for "taskverify accept".');
    });

  const accept = program
    .command("accept")
    .description("make the task's present wording, scope and steering files the agreed contract")
    .argument(...TASK_ARGUMENT)
    .option(...HASH_OPTION)
    .option("--base <ref>", "also pin the base here")
    .action(async (name: string | undefined, { hash, base }: { hash?: string; base?: string }) => {
      const { project, task } = await loadTask(accept, name);
      const agreement = await findAgreement(project, task, { base });
      await acceptAsPerson(agreement, hash, base !== undefined);
      if (base) await pinBase(await findAgreement(project, task, { base }));
      tell(
        `Accepted the contract of ${task.key}${base ? `, with the base pinned at ${agreement.work.baseline.commit.slice(0, 7)}` : ""}.`,
      );
    });
}

/** Edits that are pending at a hand-off are most likely the person's own, so one at a terminal is asked. */
export async function offerPendingEdits(project: Project, task: Task, base: string | undefined): Promise<void> {
  if (!isInteractive()) return;
  const agreement = await findAgreement(project, task, { base });
  if (!reviewEdits(agreement).isWorthAsking) return;
  showEdits(agreement);
  if (await confirm("Accept these edits before handing off?")) await acceptContract(agreement);
}

/** Moving the base can hide work from the checks, so it takes a person just as loosening the contract does. */
export async function acceptAsPerson(agreement: Agreement, hash: string | undefined, movesBase = false): Promise<void> {
  showEdits(agreement);
  const { needsPerson, isWorthAsking, isOpenRequest } = reviewEdits(agreement);
  if (needsPerson || isOpenRequest || movesBase || hash !== undefined || (isWorthAsking && isInteractive())) {
    await requirePerson("Accept this?", hash, agreement.hashes.proposedHash);
    // No hash covers the prose, in which agents keep notes, so a reviewer has not approved what it says now.
    const { title, why, description } = hash === undefined ? agreement.proposed : agreement.agreed;
    return acceptContract({ ...agreement, proposed: { ...agreement.proposed, title, why, description } });
  }
  await acceptAdditions(agreement);
  if (isWorthAsking) tell("The verifier keeps the agreed ones until a person accepts at a terminal.");
}

function showEdits(agreement: Agreement): void {
  for (const { file, line, message } of reviewEdits(agreement).lines) tell(oneLine(`${file}:${line}: ${message}`));
}
