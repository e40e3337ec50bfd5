import { errorMessage, UserError } from "../../domain/errors";
import type { Task, TaskList } from "../../domain/task";
import { chooseTask, discoverTasks, openProject, type Project } from "../../workflow";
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

/** The task as the disk has it at this moment, for anything that acts on it. */
export async function openTask({ root, key }: TaskRef): Promise<[Project, Task]> {
  const listing = await readListing(root);
  return [requireProject(listing), await taskIn(listing, key)];
}

export function toObstacle(error: unknown): Obstacle {
  const { code = "internal" as const, phrase } = error instanceof UserError ? error : {};
  return { code, message: errorMessage(error), phrase };
}
