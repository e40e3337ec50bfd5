import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import type { Report } from "../../domain/report";
import {
  type BaseSuggestion,
  findAgreement,
  findUnansweredUses,
  listNetworkUses,
  listTaskRuns,
  type NetworkUse,
  parseConfig,
  type Replayed,
  replay as replayRun,
  requireStatus,
  revokeNetwork as revokeGrants,
  answerNetwork as storeNetworkAnswer,
  suggestBases,
  verify as verifyTask,
} from "../../workflow";
import type { TaskRef } from "../rows/state";
import { runJob } from "./jobs";
import { lastListing, openTask, requireProject, taskIn } from "./projects";
import type { Job } from "./protocol";

export interface RunRequest {
  base?: string | Base;
  only?: number[];
  force?: boolean;
}

export function verify(
  job: Job,
  ref: TaskRef,
  request: RunRequest,
): Promise<Pick<Report, "outcome" | "reused" | "stopped">> {
  return runJob(job, async (options) => {
    const [project, task] = await openTask(ref);
    const { id, outcome, reused, stopped, notices } = await verifyTask(project, task, { ...options, ...request });
    // The editor shows what is stored, and would otherwise pass an earlier run off as this one.
    const isStored = (await listTaskRuns(project, task)).some((run) => run.id === id);
    if (!isStored) throw new UserError("bad-file", `${task.key}: ${outcome}. ${notices.at(-1)}`);
    return { outcome, reused, stopped };
  });
}

export function replay(job: Job, ref: TaskRef, run?: string, steps?: number[]): Promise<Replayed[]> {
  return runJob(job, async (options) => {
    const { assessment, report } = await requireStatus(...(await openTask(ref)), run);
    return replayRun(assessment.project, assessment.task, report, { ...options, steps });
  });
}

export async function baseSuggestions({ root, key }: TaskRef): Promise<BaseSuggestion[]> {
  const listing = await lastListing(root);
  const { id, ownFiles } = await taskIn(listing, key);
  return suggestBases(requireProject(listing).repository, { id, files: ownFiles });
}

/** What this task's run would want the network for that the person has not been asked about. */
export async function unansweredNetworkUses({ root, key }: TaskRef, base?: string | Base): Promise<NetworkUse[]> {
  const listing = await lastListing(root);
  const project = requireProject(listing);
  const { contract } = await findAgreement(project, await taskIn(listing, key), { base });
  return findUnansweredUses(project.repository, parseConfig(contract.steering));
}

export async function networkUses(root: string): Promise<NetworkUse[]> {
  return listNetworkUses(requireProject(await lastListing(root)).repository);
}

export async function answerNetwork(root: string, uses: NetworkUse[], isGranted: boolean): Promise<void> {
  await storeNetworkAnswer(requireProject(await lastListing(root)).repository, uses, isGranted);
}

export async function revokeNetwork(root: string): Promise<void> {
  await revokeGrants(requireProject(await lastListing(root)).repository);
}
