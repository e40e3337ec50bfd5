import { type Dirent, existsSync, realpathSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import { createPacer } from "../../domain/lists";
import type { Problem } from "../../domain/task";
import { isInTaskFolder, isSkippedFolder, mayMatter } from "../../tasks/paths";

const FOLDERS_AT_ONCE = 32;

/** The paths that may matter to tasks, under the root and the named folders. A named folder that is missing is a problem. */
export async function walkTaskPaths(root: string, folders: string[], problems: Problem[]): Promise<string[]> {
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

  async function visit(folder: string, entries: Dirent[]): Promise<void> {
    const holdsTasks = isInTaskFolder(folder, options) || folders.some((named) => named.startsWith(`${folder}/`));
    if (folder && !holdsTasks && entries.some((entry) => marksForeignFolder(entry.name, isRepository))) return;
    for (const entry of entries) {
      await pace();
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const kind = entry.isSymbolicLink() ? await follow(path) : entry;
      if (kind?.isFile() && mayMatter(path)) paths.add(path);
      else if (kind?.isDirectory() && !isSkippedFolder(path, options)) queue.push(path);
    }
  }

  /** People link a shared backlog into place. Each target is entered once, and never one that holds the link. */
  async function follow(path: string): Promise<Pick<Dirent, "isFile" | "isDirectory"> | undefined> {
    if (!isInTaskFolder(path, options)) return undefined;
    const target = await stat(resolve(root, path)).catch(() => undefined);
    if (!target?.isDirectory()) return target;
    const real = realpathSync(resolve(root, path));
    if (linked.has(real) || `${realpathSync(resolve(root, path, ".."))}/`.startsWith(`${real}/`)) return undefined;
    linked.add(real);
    return target;
  }

  while (queue.length > 0) {
    const batch = queue.splice(-FOLDERS_AT_ONCE);
    const listings = await Promise.all(
      batch.map((folder) => readdir(resolve(root, folder), { withFileTypes: true }).catch(() => [])),
    );
    for (const [index, folder] of batch.entries()) await visit(folder, listings[index] ?? []);
  }
  return [...paths];
}

/** A virtual environment, a cache, or a submodule or worktree, whose tasks are another repository's. */
function marksForeignFolder(name: string, isRepository: boolean): boolean {
  return name === "pyvenv.cfg" || name === "CACHEDIR.TAG" || (isRepository && name === ".git");
}
