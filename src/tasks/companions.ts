import { posix } from "node:path";
import type { Task } from "../domain/task";
import { isProgressLog, openSpecFolder } from "./paths";

/** Returns a function that names the files beside a task in which its implementer plans the work or logs progress. */
export function createCompanionFinder(paths: string[]): (task: Task) => string[] {
  const logs = paths.filter(isProgressLog).map((path) => ({ path, folder: posix.dirname(path) }));
  return (task) => {
    const home = posix.dirname(task.file);
    const nearLogs = logs.filter(({ folder }) => folder === "." || `${home}/`.startsWith(`${folder}/`));
    const folder = specFolderOf(task);
    return [...(folder ? pathsUnder(paths, folder) : []), ...nearLogs.map((log) => log.path)];
  };
}

function specFolderOf(task: Task): string | undefined {
  if (task.format === "openspec") return openSpecFolder(task.file)?.change;
  return task.format === "kiro" || task.format === "speckit" ? `${posix.dirname(task.file)}/` : undefined;
}

/** `paths` is sorted, so those under one folder stand together. */
function pathsUnder(paths: string[], folder: string): string[] {
  let start = 0;
  let end = paths.length;
  while (start < end) {
    const middle = (start + end) >> 1;
    if ((paths[middle] ?? "") < folder) start = middle + 1;
    else end = middle;
  }
  while (paths[end]?.startsWith(folder)) end++;
  return paths.slice(start, end);
}
