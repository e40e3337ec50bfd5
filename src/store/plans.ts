import { join } from "node:path";
import { z } from "zod";
import { Usage } from "../domain/usage";
import type { Repository } from "../git";
import { newRecordId, readRecords, recordsFolder, writeRecord } from "./records";

/** What one use of the planner cost, whether or not anybody took its proposal. */
export const StoredPlan = z.object({
  formatVersion: z.literal(1),
  at: z.string(),
  kind: z.enum(["new", "draft", "sharpen"]),
  /** The request, or the id of the task that was worked on. */
  subject: z.string(),
  model: z.string(),
  /** Of the tasks that it proposed. */
  titles: z.array(z.string()),
  usage: Usage,
});
export type StoredPlan = z.infer<typeof StoredPlan>;

export function savePlan(repository: Repository, plan: Omit<StoredPlan, "formatVersion" | "at">): Promise<void> {
  const path = join(recordsFolder(repository), "plans", `${newRecordId()}.json`);
  return writeRecord(path, { formatVersion: 1, at: new Date().toISOString(), ...plan });
}

export function readPlans(repository: Repository): Promise<StoredPlan[]> {
  return readRecords(join(recordsFolder(repository), "plans"), StoredPlan);
}
