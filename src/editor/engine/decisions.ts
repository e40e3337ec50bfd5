import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { digest } from "../../domain/hash";
import { findingsBrief } from "../../reports/brief";
import * as core from "../../workflow";
import type { TaskRef } from "../rows/state";
import { openTask } from "./projects";

/** The edits as a person is shown them, with a hash of all that accepting would take. */
export type ShownEdits = core.Review & { base: Base; hash: string; isRemoved: boolean };

/** What is agreed depends on the base, so a base that the person has just named needs a look of its own. */
export async function editsAt(ref: TaskRef, base: string | Base | undefined): Promise<ShownEdits> {
  const agreement = await core.findAgreement(...(await openTask(ref)), { base });
  const isRemoved = agreement.edits.some(({ kind }) => kind === "task-removed");
  return { ...core.reviewEdits(agreement), base: agreement.work.baseline, hash: digest(agreement.proposed), isRemoved };
}

/** An agent may have edited the file since the person saw it. */
export async function accept(ref: TaskRef, { base, hash }: ShownEdits): Promise<void> {
  const agreement = await core.findAgreement(...(await openTask(ref)), { base });
  if (digest(agreement.proposed) !== hash)
    throw new UserError("busy", "The task changed while you were looking, so nothing was accepted; review it again.");
  await core.acceptContract(agreement);
}

export async function signOff(ref: TaskRef, run: string, which: number | string, reason: string): Promise<void> {
  const { assessment, report } = await core.requireStatus(...(await openTask(ref)), run);
  await core.signOff(assessment.project.repository, report, which, reason);
}

export async function waive(ref: TaskRef, finding: string, reason: string): Promise<void> {
  await core.waive(await core.readStatus(...(await openTask(ref))), finding, reason);
}

export async function undoSignOff(ref: TaskRef, run: string, which: number | string): Promise<void> {
  const { assessment, report } = await core.requireStatus(...(await openTask(ref)), run);
  await core.undoSignOff(assessment, report, which);
}

export async function undoWaiver(ref: TaskRef, finding: string): Promise<void> {
  await core.undoWaiver(await core.assess(...(await openTask(ref))), finding);
}

/** Rejects as `overrule` would, so that nobody types a reason for a verdict that cannot be changed. */
export async function checkOverruling(
  ref: TaskRef,
  run: string,
  request: Omit<core.OverruleRequest, "reason">,
): Promise<void> {
  const { report } = await core.requireStatus(...(await openTask(ref)), run);
  core.checkOverrule(report, { ...request, reason: "To come" });
}

export async function overrule(ref: TaskRef, run: string, request: core.OverruleRequest): Promise<core.Overruled> {
  const { assessment, report } = await core.requireStatus(...(await openTask(ref)), run);
  return core.overrule(assessment.project, assessment.task, report, request);
}

/** Resolves to the implementer's brief. */
export async function handOff(ref: TaskRef): Promise<string> {
  return (await core.handOff(...(await openTask(ref)))).brief;
}

/** What to fix, or "" if nothing is. Verdicts on other work are left out, but today's diff checks count without a run. */
export async function findings(ref: TaskRef, subject?: number | string): Promise<string> {
  const { findings: known, checks } = await core.readStatus(...(await openTask(ref)));
  return findingsBrief(known.stale ? { ...known, criteria: [], rubric: null, checks } : known, subject);
}
