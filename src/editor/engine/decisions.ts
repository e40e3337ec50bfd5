import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { findingsBrief } from "../../reports/brief";
import {
  acceptContract,
  checkOverrule,
  contractHash,
  findAgreement,
  handOff as handOffTask,
  type Overruled,
  type OverruleRequest,
  overrule as overruleRow,
  readStatus,
  requireStatus,
  signOff as signOffRow,
  waive as waiveFinding,
} from "../../workflow";
import type { TaskRef, Wording } from "../rows/state";
import { openTask } from "./projects";
import { wordingIn } from "./standing";

/** What is agreed depends on the base, so a base that the person has just named needs a look of its own. */
export async function wordingAt(ref: TaskRef, base: string | undefined): Promise<Wording> {
  return wordingIn(await findAgreement(...(await openTask(ref)), { base }));
}

/** `shownHash` is that of the wording which the person saw. An agent may have edited the file since. */
export async function accept(ref: TaskRef, base: Base, shownHash: string): Promise<void> {
  const agreement = await findAgreement(...(await openTask(ref)), { base });
  if (contractHash(agreement.proposed) !== shownHash)
    throw new UserError("busy", "The task changed while you were looking, so nothing was accepted; review it again.");
  await acceptContract(agreement);
}

export async function signOff(ref: TaskRef, run: string, which: number | string, reason: string): Promise<void> {
  const { assessment, report } = await requireStatus(...(await openTask(ref)), run);
  await signOffRow(assessment.project.repository, report, which, reason);
}

export async function waive(ref: TaskRef, finding: string, reason: string): Promise<void> {
  const [project, task] = await openTask(ref);
  await waiveFinding(project.repository, task.id, (await readStatus(project, task)).checks, finding, reason);
}

/** Rejects as `overrule` would, so that nobody types a reason for a verdict that cannot be changed. */
export async function checkOverruling(
  ref: TaskRef,
  run: string,
  request: Omit<OverruleRequest, "reason">,
): Promise<void> {
  checkOverrule((await requireStatus(...(await openTask(ref)), run)).report, { ...request, reason: "To come" });
}

export async function overrule(ref: TaskRef, run: string, request: OverruleRequest): Promise<Overruled> {
  const { assessment, report } = await requireStatus(...(await openTask(ref)), run);
  return overruleRow(assessment.project, assessment.task, report, request);
}

/** Resolves to the implementer's brief. */
export async function handOff(ref: TaskRef): Promise<string> {
  return (await handOffTask(...(await openTask(ref)))).brief;
}

/** What to fix, or "" if nothing is. Verdicts on other work are left out, but today's diff checks count without a run. */
export async function findings(ref: TaskRef, subject?: number | string): Promise<string> {
  const { findings: known, checks } = await readStatus(...(await openTask(ref)));
  return findingsBrief(known.stale ? { ...known, criteria: [], rubric: null, checks } : known, subject);
}
