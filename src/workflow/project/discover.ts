import {
  closeSync,
  type Dirent,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import { errorMessage } from "../../domain/errors";
import { createPacer } from "../../domain/lists";
import type { Problem, TaskList } from "../../domain/task";
import { isInTaskFolder, isSkippedFolder, mayMatter } from "../../tasks/paths";
import { MAX_JSON_BYTES, readTasks } from "../../tasks/read";
import { openTaskCache } from "./task-cache";

export interface DiscoverOptions {
  /** Task folders besides the usual ones: relative to the root, or absolute. They may lie outside the root. */
  folders: string[];
  /** Where to remember parsed files between processes. Within one process they are remembered anyway. */
  cacheFolder?: string;
}

/** The tasks in a working tree, whether tracked, untracked or ignored. Git is not needed. */
export async function discoverTasks(root: string, options: DiscoverOptions): Promise<TaskList> {
  const folders = options.folders.map((folder) => toTaskPath(root, folder));
  const problems: Problem[] = [];
  const cache = await openTaskCache(resolve(root), options.cacheFolder);
  const list = await readTasks(
    { list: () => walkTaskPaths(root, folders, problems), read: (paths) => readFiles(root, paths, problems) },
    { folders, repositoryName: basename(resolve(root)), isComplete: true, cache },
  );
  await cache.save();
  return { tasks: list.tasks, problems: [...list.problems, ...problems] };
}

/** A path as tasks give it: with "/", relative if it is inside the root and absolute if not. */
export function toTaskPath(root: string, path: string): string {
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

/** The paths that may matter to tasks, under the root and the named folders. A named folder that is missing is a problem. */
async function walkTaskPaths(root: string, folders: string[], problems: Problem[]): Promise<string[]> {
  const pace = createPacer();
  const options = { folders };
  const isRepository = existsSync(resolve(root, ".git"));
  const paths = new Set<string>();
  const linked = new Set<string>();
  const queue = ["", ...folders.filter((folder) => isAbsolute(folder))];
  for (const folder of folders.filter((named) => !existsSync(resolve(root, named)))) {
    problems.push({
      file: folder,
      line: 1,
      message: "This task folder does not exist: create it, or correct the setting.",
    });
  }

  function visit(folder: string, entries: Dirent[]): void {
    const holdsTasks = isInTaskFolder(folder, options) || folders.some((named) => named.startsWith(`${folder}/`));
    if (folder && !holdsTasks && entries.some((entry) => marksForeignFolder(entry.name, isRepository))) return;
    for (const entry of entries) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const kind = entry.isSymbolicLink() ? follow(path) : entry;
      if (kind?.isFile() && mayMatter(path)) paths.add(path);
      else if (kind?.isDirectory() && !isSkippedFolder(path, options)) queue.push(path);
    }
  }

  /** People link a shared backlog into place. Each target is entered once, and never one that holds the link. */
  function follow(path: string): Pick<Dirent, "isFile" | "isDirectory"> | undefined {
    if (!isInTaskFolder(path, options)) return undefined;
    const target = unlessUnreadable(() => statSync(resolve(root, path)));
    if (!target?.isDirectory()) return target;
    const real = realpathSync(resolve(root, path));
    if (linked.has(real) || `${realpathSync(resolve(root, path, ".."))}/`.startsWith(`${real}/`)) return undefined;
    linked.add(real);
    return target;
  }

  for (const folder of queue) {
    await pace();
    visit(folder, unlessUnreadable(() => readdirSync(resolve(root, folder), { withFileTypes: true })) ?? []);
  }
  return [...paths];
}

function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A virtual environment, a cache, or a submodule or worktree, whose tasks are another repository's. */
function marksForeignFolder(name: string, isRepository: boolean): boolean {
  return name === "pyvenv.cfg" || name === "CACHEDIR.TAG" || (isRepository && name === ".git");
}
