import { join } from "node:path";
import { StoredContract } from "../domain/contract";
import { digest } from "../domain/hash";
import type { Repository } from "../git";
import { readRecords, taskFolder, writeRecord } from "./records";

export interface ContractRecord {
  /** Absent where a copy of a task borrows the record of its original, which it must not overwrite. */
  path?: string;
  value: StoredContract;
}

/** There are several only where tasks share an id. */
export function readContracts(repository: Repository, taskId: string): Promise<ContractRecord[]> {
  return readRecords(join(taskFolder(repository, taskId), "contracts"), StoredContract);
}

export async function writeContract(
  repository: Repository,
  value: StoredContract,
  replaces?: ContractRecord,
): Promise<void> {
  const name = `${digest([value.task.file, value.task.group])}.json`;
  await writeRecord(replaces?.path ?? join(taskFolder(repository, value.task.id), "contracts", name), value);
}
