import { basename } from "node:path";
import type { FileSource } from "../../domain/change";
import type { Task } from "../../domain/task";
import type { Work } from "../../git";
import { isTaskPath, readTasks, TASK_SETTINGS_FILE } from "../../tasks";
import { isSprintStatus } from "../../tasks/formats/bmad";
import type { Project } from "../project/project";

/** The base's version of `tasks`, and of every task whose files the work changed. No other task file is read. */
export function tasksAtBase(project: Project, work: Work, tasks: Task[] = []): Promise<Task[]> {
  const changed = work.changes.flatMap(({ path, oldPath }) => [path, oldPath ?? path]);
  return tasksIn(work.baseFiles, project, [...changed, ...tasks.flatMap(wordedFiles)]);
}

/** The tasks that a git tree holds at the given paths. */
export async function tasksIn(source: FileSource, { folders, repository }: Project, paths: string[]): Promise<Task[]> {
  const wanted = new Set(paths.filter((path) => isTaskPath(path, { folders })));
  if (wanted.size === 0) return [];
  // An OpenSpec task is a whole folder, and has to be read as one.
  const taskFolders = [
    ...new Set([...wanted].flatMap((path) => /^(.*\/)?openspec\/changes\/(archive\/)?[^/]+\//.exec(path)?.[0] ?? [])),
  ];
  const isWanted = (path: string): boolean =>
    wanted.has(path) ||
    path === TASK_SETTINGS_FILE ||
    isSprintStatus(path) ||
    taskFolders.some((folder) => path.startsWith(folder) || isMainSpec(path, folder));
  const narrowed = { list: async () => (await source.list()).filter(isWanted), read: source.read };
  return (await readTasks(narrowed, { folders, repositoryName: basename(repository.root) })).tasks;
}

/** The files in which a task is worded. */
export function wordedFiles(task: Task): string[] {
  return [...new Set([task.file, ...task.criteria.map(({ file }) => file)])];
}

/** A change's scenarios are compared with the specs that it modifies. */
function isMainSpec(path: string, changeFolder: string): boolean {
  return path.startsWith(changeFolder.replace(/openspec\/changes\/.*/, "openspec/specs/"));
}
