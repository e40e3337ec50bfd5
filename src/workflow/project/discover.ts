import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import { errorMessage } from "../../domain/errors";
import { createPacer } from "../../domain/lists";
import type { Problem, TaskList } from "../../domain/task";
import { MAX_JSON_BYTES, readTasks } from "../../tasks/read";
import { openTaskCache } from "./task-cache";
import { walkTaskPaths } from "./task-walk";

export interface DiscoverOptions {
  /** Task folders besides the usual ones: relative to the root, or absolute. They may lie outside the root. */
  folders: string[];
  /** Where to remember parsed files between processes. Within one process they are remembered anyway. */
  cacheFolder?: string;
  /** Defaults to the name of the root folder. */
  repositoryName?: string;
}

/** The tasks in a working tree, whether tracked, untracked or ignored. Git is not needed. */
export async function discoverTasks(root: string, options: DiscoverOptions): Promise<TaskList> {
  const folders = options.folders.map((folder) => toTaskPath(root, folder));
  const problems: Problem[] = [];
  const cache = await openTaskCache(resolve(root), options.cacheFolder);
  const list = await readTasks(
    { list: () => walkTaskPaths(root, folders, problems), read: (paths) => readFiles(root, paths, problems) },
    { folders, repositoryName: options.repositoryName ?? basename(resolve(root)), isComplete: true, cache },
  );
  await cache.save();
  return { tasks: list.tasks, problems: [...list.problems, ...problems] };
}

/** A path as tasks give it: with "/", relative if it is inside the root and absolute if not. */
function toTaskPath(root: string, path: string): string {
  const absolute = resolve(root, path.replaceAll("\\", "/"));
  const inner = relative(root, absolute);
  const isOutside = isAbsolute(inner) || inner.split(sep)[0] === "..";
  return (isOutside ? absolute : inner || ".").replaceAll(sep, "/");
}

/** Small files are read several times faster without the thread pool, so this reads in slices and pauses between them. */
async function readFiles(root: string, paths: string[], problems: Problem[]): Promise<Map<string, Buffer>> {
  const pace = createPacer();
  const contents = new Map<string, Buffer>();
  for (const path of paths) {
    await pace();
    try {
      contents.set(path, readUpToLimit(resolve(root, path)));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") continue;
      problems.push({ file: path, line: 1, message: `This file could not be opened: ${errorMessage(error)}` });
    }
  }
  return contents;
}

/** One byte past the limit is enough for the file to be refused. */
function readUpToLimit(path: string): Buffer {
  const descriptor = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(Math.min(fstatSync(descriptor).size, MAX_JSON_BYTES + 1));
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}
