import { UserError } from "../../domain/errors";
import { DEFAULT_ROUNDS, DEFAULT_ROUNDS_WITH_RUBRIC, GENERATOR_PRESETS, type Loop } from "../../domain/loop";
import { type LoopOptions, listTaskLoops, restoreRound as restore, runLoop } from "../../workflow";
import type { TaskRef } from "../rows/state";
import { runJob } from "./jobs";
import { openTask } from "./projects";
import type { Job } from "./protocol";

export function loopDefaults(hasRubric: boolean): { rounds: number; presets: typeof GENERATOR_PRESETS } {
  return { rounds: hasRubric ? DEFAULT_ROUNDS_WITH_RUBRIC : DEFAULT_ROUNDS, presets: GENERATOR_PRESETS };
}

export function loop(
  job: Job,
  ref: TaskRef,
  request: Pick<LoopOptions, "generator" | "rounds" | "budgetUsd">,
): Promise<Loop> {
  return runJob(job, async (options) => (await runLoop(...(await openTask(ref)), { ...options, ...request })).loop);
}

/** Resolves to a patch file that undoes it, or to undefined if the files were that already. */
export async function restoreRound(ref: TaskRef, loopId: string, round: number): Promise<string | undefined> {
  const [project, task] = await openTask(ref);
  const stored = (await listTaskLoops(project, task)).find(({ id }) => id === loopId);
  if (!stored) throw new UserError("no-run", "That loop is no longer stored.");
  return restore(project, stored, round);
}
