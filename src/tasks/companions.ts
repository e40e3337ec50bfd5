import { posix } from "node:path";
import type { Task } from "../domain/task";
import { isProgressLog, openSpecFolder } from "./paths";

/** The logs that a format's own tool keeps away from its tasks. */
const TOOL_LOGS: Partial<Record<Task["format"], RegExp>> = { ralph: /ralph\//, bmad: /sprint-status/ };

/** Returns a function that names the files beside a task in which its implementer plans the work or logs progress. */
export function createCompanionFinder(paths: string[]): (task: Task) => string[] {
  const logs = paths.filter(isProgressLog).map((path) => ({ path, folder: posix.dirname(path) }));
  return (task) => {
    const home = posix.dirname(task.file);
    const toolLog = TOOL_LOGS[task.format];
    const nearLogs = logs.filter(
      ({ path, folder }) => folder === "." || `${home}/`.startsWith(`${folder}/`) || toolLog?.test(path),
    );
    const prefix = companionPrefix(task, home);
    return [...(prefix ? pathsUnder(paths, prefix) : []), ...nearLogs.map((log) => log.path)];
  };
}

/** How the paths of a task's companions begin. */
function companionPrefix(task: Task, home: string): string | undefined {
  switch (task.format) {
    case "openspec":
      return openSpecFolder(task.file)?.change;
    case "kiro":
    case "speckit":
      return `${home}/`;
    case "taskmaster":
      return posix.join(home, `task_${task.id.padStart(3, "0")}`);
    case "feature-list":
      return posix.join(home, "progress/");
    default:
      return undefined;
  }
}

/** `paths` is sorted, so those that begin alike stand together. */
function pathsUnder(paths: string[], prefix: string): string[] {
  let start = 0;
  let end = paths.length;
  while (start < end) {
    const middle = (start + end) >> 1;
    if ((paths[middle] ?? "") < prefix) start = middle + 1;
    else end = middle;
  }
  while (paths[end]?.startsWith(prefix)) end++;
  return paths.slice(start, end);
}
