import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import type { Report } from "../../domain/report";
import {
  type BaseSuggestion,
  findAgreement,
  listTaskRuns,
  parseConfig,
  type Replayed,
  readNetworkGrant,
  replay as replayRun,
  suggestBases,
  verify as verifyTask,
  writeNetworkGrant,
} from "../../workflow";
import type { TaskRef } from "../rows/state";
import { runJob } from "./jobs";
import { lastListing, openTask, requireProject, taskIn } from "./projects";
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
    const isStored = (await listTaskRuns(project, task)).some((run) => run.id === id);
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
  return suggestBases(requireProject(listing).repository, { id, files: ownFiles });
}

/** What the repository wants the network for, unless it wants none or the user has answered already. */
export async function networkRequest(
  { root, key }: TaskRef,
  base?: string | Base,
): Promise<{ forVerifier: boolean; setup?: string } | undefined> {
  const listing = await lastListing(root);
  const project = requireProject(listing);
  if ((await readNetworkGrant(project.repository)) !== undefined) return undefined;
  const { contract } = await findAgreement(project, await taskIn(listing, key), { base });
  const { side_effects, setup } = parseConfig(contract.steering);
  return side_effects === "network" || setup ? { forVerifier: side_effects === "network", setup } : undefined;
}

export async function grantNetwork(root: string, isGranted: boolean): Promise<void> {
  await writeNetworkGrant(requireProject(await lastListing(root)).repository, isGranted);
}
