import { configOf } from "../../contract/steering";
import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import type { Report } from "../../domain/report";
import { type BaseSuggestion, suggestBases } from "../../git";
import type { TaskRef } from "../../present/rows/state";
import { readNetworkGrant, writeNetworkGrant } from "../../store/grants";
import { findAgreement } from "../../workflow/agreement";
import { runsOf } from "../../workflow/history";
import { type Replayed, replay as replayRun } from "../../workflow/replay";
import { verify as verifyTask } from "../../workflow/verify";
import { runJob } from "./jobs";
import { lastListing, openTask, projectOf, taskIn } from "./projects";
import type { Job } from "./protocol";
import { reportedRun } from "./reported-run";

export interface RunRequest {
  base?: string | Base;
  only?: number[];
  force?: boolean;
}

export function verify(job: Job, ref: TaskRef, request: RunRequest): Promise<Pick<Report, "outcome" | "reused">> {
  return runJob(job, async (options) => {
    const [project, task] = await openTask(ref);
    const { id, outcome, reused, notices } = await verifyTask(project, task, { ...options, ...request });
    // The editor shows what is stored, and would otherwise pass an earlier run off as this one.
    const isStored = (await runsOf(project, task)).some((run) => run.id === id);
    if (!isStored) throw new UserError("bad-file", `${task.key}: ${outcome}. ${notices.at(-1)}`);
    return { outcome, reused };
  });
}

export function replay(job: Job, ref: TaskRef, run?: string, steps?: number[]): Promise<Replayed[]> {
  return runJob(job, async (options) => {
    const { assessment, report } = await reportedRun(ref, run);
    return replayRun(assessment.project, assessment.task, report, { ...options, steps });
  });
}

export async function baseSuggestions({ root, key }: TaskRef): Promise<BaseSuggestion[]> {
  const listing = await lastListing(root);
  const { id, ownFiles } = await taskIn(listing, key);
  return suggestBases(projectOf(listing).repository, { id, files: ownFiles });
}

/** What the repository wants the network for, unless it wants none or the user has answered already. */
export async function networkRequest(
  { root, key }: TaskRef,
  base?: string | Base,
): Promise<{ forVerifier: boolean; setup?: string } | undefined> {
  const listing = await lastListing(root);
  const project = projectOf(listing);
  if ((await readNetworkGrant(project.repository)) !== undefined) return undefined;
  const { contract } = await findAgreement(project, await taskIn(listing, key), { base });
  const { side_effects, setup } = configOf(contract.steering);
  return side_effects === "network" || setup ? { forVerifier: side_effects === "network", setup } : undefined;
}

export async function grantNetwork(root: string, isGranted: boolean): Promise<void> {
  await writeNetworkGrant(projectOf(await lastListing(root)).repository, isGranted);
}
