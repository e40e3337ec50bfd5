import { readFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { errorMessage, UserError } from "../../domain/errors";
import type { Task, TaskList } from "../../domain/task";
import {
  chooseTask,
  discoverTasks,
  ifMissing,
  openProject,
  type Project,
  type Repository,
  readTasks,
  TASK_SETTINGS_FILE,
  wordedFiles,
} from "../../workflow";
import { pathWithin } from "../paths";
import type { Obstacle, TaskRef } from "../rows/state";
import { host } from "./host";

/** A folder's tasks, which can be read even where there is no repository or no trust. */
export interface Listing extends TaskList {
  folders: string[];
  project?: Project;
  obstacle?: Obstacle;
}

const UNTRUSTED = "Trust this workspace to verify its tasks.";
const listings = new Map<string, Promise<Listing>>();

/** Reads the folder afresh. Git obeys a repository's own filters, so it is not run before the workspace is trusted. */
export function readListing(root: string): Promise<Listing> {
  const listing = (async (): Promise<Listing> => {
    const { taskFolders, opened, isTrusted } = await host.settingsFor(root);
    const without = async (obstacle: Obstacle): Promise<Listing> => ({
      ...(await discoverTasks(root, { folders: taskFolders })),
      folders: taskFolders,
      obstacle,
    });
    if (!isTrusted) return without({ code: "untrusted", message: UNTRUSTED });
    const [directory = root, ...others] = opened.filter((folder) => pathWithin(root, folder) !== undefined);
    return openProject(root, { taskFolders, directory: others.length > 0 ? root : directory }).then(
      (project) => ({ ...project, project }),
      (error: unknown) => without(toObstacle(error)),
    );
  })();
  listings.set(root, listing);
  return listing;
}

/** The folder as it was last read, which is enough for showing it. */
export function lastListing(root: string): Promise<Listing> {
  return listings.get(root) ?? readListing(root);
}

export function requireProject({ project, obstacle }: Listing): Project {
  if (project) return project;
  const code = obstacle?.code === "untrusted" || obstacle?.code === "internal" ? undefined : obstacle?.code;
  throw new UserError(code ?? "misuse", obstacle ?? UNTRUSTED);
}

export async function taskIn(listing: Listing, key: string): Promise<Task> {
  return listing.tasks.find((task) => task.key === key) ?? chooseTask(requireProject(listing), key);
}

export async function repositoryAt(root: string): Promise<Repository> {
  return requireProject(await lastListing(root)).repository;
}

/** The task as the disk has it at this moment, for anything that acts on it. What only shows it passes `lastListing`. */
export async function openTask({ root, key }: TaskRef, list = readListing): Promise<[Project, Task]> {
  const listing = await list(root);
  return [requireProject(listing), await taskIn(listing, key)];
}

export function toObstacle(error: unknown): Obstacle {
  const { code = "internal" as const, phrase } = error instanceof UserError ? error : {};
  return { code, message: errorMessage(error), phrase };
}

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
