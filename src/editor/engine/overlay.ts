import { readFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import type { Task, TaskList } from "../../domain/task";
import { ifMissing, readTasks, TASK_SETTINGS_FILE, wordedFiles } from "../../workflow";
import type { Listing } from "./projects";

/** Reads some task files as they would be with these texts, together with the files that belong with them. */
export async function readWith(
  root: string,
  listing: Listing,
  texts: Map<string, string>,
  owners: Task[],
): Promise<TaskList> {
  const companions = owners.flatMap((task) => [...wordedFiles(task), ...task.ownFiles]);
  const files = new Map<string, Buffer>();
  for (const path of new Set([...texts.keys(), ...companions, TASK_SETTINGS_FILE])) {
    const text = texts.get(path);
    const bytes =
      text === undefined ? await readFile(resolve(root, path)).catch(ifMissing(undefined)) : Buffer.from(text);
    if (bytes) files.set(path, bytes);
  }
  const source = { list: async () => [...files.keys()], read: async () => files };
  return readTasks(source, { folders: listing.folders, repositoryName: basename(root) });
}

export function fileIdentity({ id, file, group }: Task): string {
  return JSON.stringify([id, file, group]);
}
