// What people agreed and decided about a task: its contracts, sign-offs, waivers and overrules.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Base } from "../domain/change";
import { Contract, StoredContract } from "../domain/contract";
import { Decision, Overrule, Report } from "../domain/report";
import { Axis } from "../domain/rubric";
import type { Repository } from "../git";
import {
  ifMissing,
  namesIn,
  newRecordId,
  readRecords,
  recordsFolder,
  removeRecords,
  taskFolder,
  writeRecord,
} from "./records";
import { writeWhole } from "./write";

export const StoredDecision = Decision.extend({
  formatVersion: z.literal(1),
  kind: z.enum(["sign-off", "waiver"]),
  /** A finding's id, or the hash of a row's wording and of the work that was looked at. */
  subject: z.string(),
  /** Tells tasks apart that share an id. The first release stored none. */
  task: Report.shape.task.optional(),
});
export type StoredDecision = z.infer<typeof StoredDecision>;

export function readDecisions(repository: Repository, taskId: string): Promise<StoredDecision[]> {
  return readRecords(join(taskFolder(repository, taskId), "decisions"), StoredDecision);
}

/** Each has its own file, so the editor and the CLI cannot overwrite each other's. */
export function addDecision(repository: Repository, taskId: string, decision: StoredDecision): Promise<void> {
  return writeRecord(join(taskFolder(repository, taskId), "decisions", `${newRecordId()}.json`), decision);
}

export function removeDecisions(
  repository: Repository,
  taskId: string,
  isMeant: (decision: StoredDecision) => boolean,
): Promise<void> {
  return removeRecords(join(taskFolder(repository, taskId), "decisions"), StoredDecision, isMeant);
}

/** A wrong verdict, with all that is needed to put the same question again after the run and its branch are gone. */
export const StoredOverrule = Overrule.extend({
  formatVersion: z.literal(1),
  task: Report.shape.task,
  run: z.string(),
  /** One of these two names the row. */
  criterion: z.string().optional(),
  axis: Axis.optional(),
  /** The verifier's own note. */
  note: z.string(),
  /** Identifies the work, apart from the task's own files and our settings. Its patch is stored under this name. */
  work: z.string().regex(/^\w+$/),
  base: Base,
  contract: Contract,
});
export type StoredOverrule = z.infer<typeof StoredOverrule>;

/** Oldest first. */
export function readOverrules(repository: Repository, taskId: string): Promise<StoredOverrule[]> {
  return readRecords(join(taskFolder(repository, taskId), "overrules"), StoredOverrule);
}

export async function readAllOverrules(repository: Repository): Promise<StoredOverrule[]> {
  const tasks = join(recordsFolder(repository), "tasks");
  const lists = (await namesIn(tasks)).map((name) => readRecords(join(tasks, name, "overrules"), StoredOverrule));
  return (await Promise.all(lists)).flat();
}

export async function addOverrule(
  repository: Repository,
  overrule: StoredOverrule,
  patch: Buffer | undefined,
): Promise<void> {
  const folder = join(taskFolder(repository, overrule.task.id), "overrules");
  if (patch) await writeWhole(join(folder, `${overrule.work}.patch`), patch);
  await writeRecord(join(folder, `${newRecordId()}.json`), overrule);
}

export function readOverruledPatch(
  repository: Repository,
  { task, work }: StoredOverrule,
): Promise<Buffer | undefined> {
  return readFile(join(taskFolder(repository, task.id), "overrules", `${work}.patch`)).catch(ifMissing(undefined));
}

/** All that was ever agreed under this id, on any branch, newest first. */
export async function readContracts(repository: Repository, taskId: string): Promise<StoredContract[]> {
  const records = await readRecords(join(taskFolder(repository, taskId), "contracts"), StoredContract);
  return records.sort((a, b) => (b.made?.time ?? 0) - (a.made?.time ?? 0));
}

/** Replaces nothing, since a branch that started earlier is still bound by what was agreed then. */
export function addContract(repository: Repository, record: StoredContract): Promise<void> {
  return writeRecord(join(taskFolder(repository, record.task.id), "contracts", `${newRecordId()}.json`), record);
}

/** The ids under which anything is stored, as their folders spell them. */
export async function recordedIds(repository: Repository): Promise<string[]> {
  return (await namesIn(join(recordsFolder(repository), "tasks"))).map((name) => name.replace(/-\w+$/, ""));
}
