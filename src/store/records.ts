import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { UserError } from "../domain/errors";
import { digest } from "../domain/hash";
import type { Repository } from "../git";
import { writeWhole } from "./write";

/** Our folder in git's common directory, which every worktree, the editor and the CLI share. */
export function recordsFolder(repository: Repository): string {
  return join(repository.commonDirectory, "taskverify");
}

export function taskFolder(repository: Repository, taskId: string): string {
  return join(recordsFolder(repository), "tasks", taskFolderName(taskId));
}

/** The tasks for which anything is stored, found with one look at the disk however long the backlog is. */
export async function withRecords<Task extends { id: string }>(repository: Repository, tasks: Task[]): Promise<Task[]> {
  const names = new Set(await namesIn(join(recordsFolder(repository), "tasks")));
  const stems = new Set([...names].map((name) => name.slice(0, name.lastIndexOf("-"))));
  return tasks.filter(({ id }) => stems.has(safeStem(id)) && names.has(taskFolderName(id)));
}

/** Ids are any text, and file systems differ on case, so the hash carries the identity and the stem is for people. */
function taskFolderName(taskId: string): string {
  return `${safeStem(taskId)}-${digest(taskId).slice(0, 8)}`;
}

function safeStem(taskId: string): string {
  return taskId.replace(/[^\w-]+/g, "_").slice(0, 40);
}

export function writeRecord(path: string, value: unknown): Promise<void> {
  return writeWhole(path, `${JSON.stringify(value, null, 1)}\n`);
}

/** Undefined if there is no such file. One that cannot be read is an error, never an absence. */
export async function readRecord<Value>(path: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
  const text = await readFile(path, "utf8").catch(ifMissing(undefined));
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new UserError(
      "bad-file",
      `${path} is damaged or was written by a newer version: update taskverify, or delete the file.`,
    );
  }
}

/** The records of one folder, in the order of their names. */
export async function readRecords<Value>(folder: string, schema: z.ZodType<Value>): Promise<Value[]> {
  const names = (await namesIn(folder)).filter((name) => name.endsWith(".json"));
  const values = await Promise.all(names.map((name) => readRecord(join(folder, name), schema)));
  return values.filter((value) => value !== undefined);
}

export async function removeRecords<Value>(
  folder: string,
  schema: z.ZodType<Value>,
  isMeant: (value: Value) => boolean,
): Promise<void> {
  for (const name of (await namesIn(folder)).filter((each) => each.endsWith(".json"))) {
    const value = await readRecord(join(folder, name), schema);
    if (value !== undefined && isMeant(value)) await rm(join(folder, name), { force: true });
  }
}

/** One record from each run's or loop's folder, newest first. A damaged one is left out, and hides no other. */
export async function readFromEach<Value>(folder: string, file: string, schema: z.ZodType<Value>): Promise<Value[]> {
  const names = (await namesIn(folder)).filter((name) => !name.startsWith(".")).reverse();
  const values = names.map((name) => readRecord(join(folder, name, file), schema).catch(() => undefined));
  return (await Promise.all(values)).filter((value) => value !== undefined);
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(ifMissing([]))).sort();
}

export function ifMissing<Fallback>(fallback: Fallback): (error: NodeJS.ErrnoException) => Fallback {
  return (error) => {
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return fallback;
    throw error;
  };
}

/** A name that sorts by time and that two processes will not both choose. */
export function newRecordId(now = new Date()): string {
  return `${now.toISOString().replace(/[-:.]/g, "")}-${crypto.randomUUID().slice(0, 4)}`;
}
