import { basename } from "node:path";
import { areApart, findEarlier, isAlike } from "../../contract/identity";
import type { FileSource } from "../../domain/change";
import type { StoredContract } from "../../domain/contract";
import type { Task } from "../../domain/task";
import type { Work } from "../../git";
import { type Line, readLine, wentElsewhere } from "../../git/line";
import { readContracts } from "../../store/decisions";
import { isTaskPath, readTasks, TASK_SETTINGS_FILE } from "../../tasks";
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

/** Reads git's logs once, and only if a record asks for them. */
export function lazyLine({ repository }: Project): () => Promise<Line> {
  let line: Promise<Line> | undefined;
  return () => {
    line ??= readLine(repository);
    return line;
  };
}

/** What was agreed under this id on the branch, or on one that it started from before it did. Newest first. */
export async function readBinding(project: Project, id: string, line = lazyLine(project)): Promise<StoredContract[]> {
  const binding: StoredContract[] = [];
  for (const record of await readContracts(project.repository, id)) {
    if (await binds(project, record, line)) binding.push(record);
  }
  return binding;
}

/** The record that a task is held to. A copy of a task is held to that of its original. */
export async function findRecord(
  project: Project,
  task: Task,
  line = lazyLine(project),
): Promise<StoredContract | undefined> {
  const records = await readBinding(project, task.id, line);
  const namesakes = project.tasks.filter(({ id }) => id === task.id);
  const isOriginal = ({ task: was, contract }: StoredContract): boolean =>
    isAlike(contract, task) && !(areApart(was, task) && namesakes.some(({ file }) => file === was.file));
  return findEarlier(records, (record) => record.task, task, namesakes) ?? records.find(isOriginal);
}

async function binds(
  { repository }: Project,
  { made, task }: StoredContract,
  line: () => Promise<Line>,
): Promise<boolean> {
  if (!made) return true;
  const { branch, time, draftedAt } = made;
  if (!(await line()).stretches.some(({ name, from, until }) => name === branch && from <= time && time <= until))
    return false;
  // People word a task on main and then commit it on a branch. The agreement goes with the wording.
  return !draftedAt || !(await wentElsewhere(repository, await line(), task.file, { commit: draftedAt, time }));
}
