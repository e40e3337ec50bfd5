import type { Report } from "../../domain/report";
import { requireStatus, type TaskStatus } from "../../workflow";
import type { TaskRef } from "../rows/state";
import { openTask } from "./projects";

/** A run, by default the latest, with today's sign-offs and staleness. */
export async function reportedRun(ref: TaskRef, run?: string): Promise<TaskStatus & { report: Report }> {
  return requireStatus(...(await openTask(ref)), run);
}
