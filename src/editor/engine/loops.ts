import { UserError } from "../../domain/errors";
import {
  DEFAULT_ROUNDS,
  DEFAULT_ROUNDS_WITH_RUBRIC,
  GENERATOR_PRESETS,
  type Loop,
  type RestorePlan,
} from "../../domain/loop";
import {
  type LoopOptions,
  listTaskLoops,
  openRepository,
  type RestoreOptions,
  restoreRound as restore,
  runLoop,
  undoRestore as undo,
} from "../../workflow";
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

export async function restoreRound(
  ref: TaskRef,
  loopId: string,
  round: number,
  options: RestoreOptions,
): Promise<RestorePlan> {
  const [project, task] = await openTask(ref);
  const stored = (await listTaskLoops(project, task)).find(({ id }) => id === loopId);
  if (!stored) throw new UserError("no-run", "That loop is no longer stored.");
  return restore(project.repository, stored, round, options);
}

export async function undoRestore(root: string, options: RestoreOptions): Promise<RestorePlan> {
  return undo(await openRepository(root), options);
}
