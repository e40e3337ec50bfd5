import { join } from "node:path";
import { StoredContract } from "../domain/contract";
import type { Repository } from "../git";
import { namesIn, newRecordId, readRecords, recordsFolder, taskFolder, writeRecord } from "./records";

/** All that was ever agreed under this id, on any branch, newest first. */
export async function readContracts(repository: Repository, taskId: string): Promise<StoredContract[]> {
  const records = await readRecords(join(taskFolder(repository, taskId), "contracts"), StoredContract);
  return records.map(({ value }) => value).sort((a, b) => (b.made?.time ?? 0) - (a.made?.time ?? 0));
}

/** Replaces nothing, since a branch that started earlier is still bound by what was agreed then. */
export function addContract(repository: Repository, record: StoredContract): Promise<void> {
  return writeRecord(join(taskFolder(repository, record.task.id), "contracts", `${newRecordId()}.json`), record);
}

/** The ids under which anything is stored, as their folders spell them. */
export async function recordedIds(repository: Repository): Promise<string[]> {
  return (await namesIn(join(recordsFolder(repository), "tasks"))).map((name) => name.replace(/-\w+$/, ""));
}
