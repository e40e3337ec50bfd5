import { join } from "node:path";
import { z } from "zod";
import { Decision } from "../domain/report";
import type { Repository } from "../git";
import { newRecordId, readRecords, taskFolder, writeRecord } from "./records";

export const StoredDecision = Decision.extend({
  formatVersion: z.literal(1),
  kind: z.enum(["sign-off", "waiver"]),
  /** A finding's id, or the hash of a row's wording and of the work that was looked at. */
  subject: z.string(),
});
export type StoredDecision = z.infer<typeof StoredDecision>;

export async function readDecisions(repository: Repository, taskId: string): Promise<StoredDecision[]> {
  const records = await readRecords(join(taskFolder(repository, taskId), "decisions"), StoredDecision);
  return records.map(({ value }) => value);
}

/** Each has its own file, so the editor and the CLI cannot overwrite each other's. */
export function addDecision(repository: Repository, taskId: string, decision: StoredDecision): Promise<void> {
  return writeRecord(join(taskFolder(repository, taskId), "decisions", `${newRecordId()}.json`), decision);
}
