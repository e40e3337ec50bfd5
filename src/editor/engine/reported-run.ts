import { UserError } from "../../domain/errors";
import type { Report } from "../../domain/report";
import { readStatus, type TaskStatus } from "../../workflow";
import type { TaskRef } from "../rows/state";
import { openTask } from "./projects";

/** A run, by default the latest, with today's sign-offs and staleness. */
export async function reportedRun(ref: TaskRef, run?: string): Promise<TaskStatus & { report: Report }> {
  const status = await readStatus(...(await openTask(ref)), run);
  if (!status.report) throw new UserError("no-run", `${ref.key} has not been verified yet; verify it first.`);
  return { ...status, report: status.report };
}
