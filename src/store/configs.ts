import { join } from "node:path";
import { z } from "zod";
import type { Repository } from "../git";
import { newRecordId, readRecords, recordsFolder, writeRecord } from "./records";

/** An edit of the config that we offered and a person accepted. With no `before`, there was no such file. */
const AcceptedConfig = z.object({
  formatVersion: z.literal(1),
  at: z.string(),
  by: z.string(),
  before: z.string().optional(),
  after: z.string(),
});
type AcceptedConfig = z.infer<typeof AcceptedConfig>;

/** Oldest first. */
export function readAcceptedConfigs(repository: Repository): Promise<AcceptedConfig[]> {
  return readRecords(join(recordsFolder(repository), "configs"), AcceptedConfig);
}

export function addAcceptedConfig(repository: Repository, record: AcceptedConfig): Promise<void> {
  return writeRecord(join(recordsFolder(repository), "configs", `${newRecordId()}.json`), record);
}
