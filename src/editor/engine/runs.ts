import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import {
  DEFAULT_ROUNDS,
  DEFAULT_ROUNDS_WITH_RUBRIC,
  GENERATOR_PRESETS,
  type Loop,
  type RestorePlan,
} from "../../domain/loop";
import type { Report } from "../../domain/report";
import type { Spent } from "../../domain/usage";
import * as core from "../../workflow";
import type { TaskRef } from "../rows/state";
import { runJob } from "./host";
import { lastListing, openTask, repositoryAt } from "./projects";
import type { Job } from "./protocol";

export interface RunRequest {
  base?: string | Base;
  only?: number[];
  force?: boolean;
  spent?: Spent;
}

export function verify(
  job: Job,
  ref: TaskRef,
  request: RunRequest,
): Promise<Pick<Report, "outcome" | "reused" | "stopped">> {
  return runJob(job, async (options) => {
    const [project, task] = await openTask(ref);
    const { id, outcome, reused, stopped, notices } = await core.verify(project, task, { ...options, ...request });
    // The editor shows what is stored, and would otherwise pass an earlier run off as this one.
    const isStored = (await core.listTaskRuns(project, task)).some((run) => run.id === id);
    if (!isStored) throw new UserError("bad-file", `${task.key}: ${outcome}. ${notices.at(-1)}`);
    return { outcome, reused, stopped };
  });
}

export function replay(job: Job, ref: TaskRef, run?: string, steps?: number[]): Promise<core.Replayed[]> {
  return runJob(job, async (options) => {
    const { assessment, report } = await core.requireStatus(...(await openTask(ref)), run);
    return core.replay(assessment.project, assessment.task, report, { ...options, steps });
  });
}

export function keepProof(job: Job, ref: TaskRef): Promise<core.Kept[]> {
  return runJob(job, async (options) => core.keepProof(...(await openTask(ref)), options));
}

/** With no key, for a request that is no task yet. */
export async function baseSuggestions(ref: TaskRef): Promise<core.BaseSuggestion[]> {
  if (!ref.key) return (await core.suggestBases(await repositoryAt(ref.root), { id: "", files: [] })).slice(0, 1);
  const [{ repository }, { id, ownFiles }] = await openTask(ref, lastListing);
  return core.suggestBases(repository, { id, files: ownFiles });
}

/** What this task's run would want the network for that the person has not been asked about. */
export async function unansweredNetworkUses(ref: TaskRef, base?: string | Base): Promise<core.NetworkUse[]> {
  const [project, task] = await openTask(ref, lastListing);
  const { contract } = await core.findAgreement(project, task, { base });
  return core.findUnansweredUses(project.repository, core.parseConfig(contract.steering));
}

export async function networkUses(root: string): ReturnType<typeof core.listNetworkUses> {
  return core.listNetworkUses(await repositoryAt(root));
}

export async function answerNetwork(root: string, uses: core.NetworkUse[], isGranted: boolean): Promise<void> {
  await core.answerNetwork(await repositoryAt(root), uses, isGranted);
}

export async function revokeNetwork(root: string): Promise<void> {
  await core.revokeNetwork(await repositoryAt(root));
}

export function loopDefaults(hasRubric: boolean): { rounds: number; presets: typeof GENERATOR_PRESETS } {
  return { rounds: hasRubric ? DEFAULT_ROUNDS_WITH_RUBRIC : DEFAULT_ROUNDS, presets: GENERATOR_PRESETS };
}

export function loop(
  job: Job,
  ref: TaskRef,
  request: Pick<core.LoopOptions, "generator" | "rounds" | "budgetUsd">,
): Promise<Loop> {
  return runJob(job, async (options) => {
    const ended = await core.runLoop(...(await openTask(ref)), { ...options, ...request });
    return ended.loop;
  });
}

export async function restoreRound(
  ref: TaskRef,
  loopId: string,
  round: number,
  options: core.RestoreOptions,
): Promise<RestorePlan> {
  const [project, task] = await openTask(ref);
  const stored = (await core.listTaskLoops(project, task)).find(({ id }) => id === loopId);
  if (!stored) throw new UserError("no-run", "That loop is no longer stored.");
  return core.restoreRound(project.repository, stored, round, options);
}

export async function undoRestore(root: string, options: core.RestoreOptions): Promise<RestorePlan> {
  return core.undoRestore(await core.openRepository(root), options);
}
