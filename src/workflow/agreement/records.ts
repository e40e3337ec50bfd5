import { areApart, findEarlier, isAlike } from "../../contract/identity";
import type { StoredContract } from "../../domain/contract";
import type { Task } from "../../domain/task";
import { type Line, readLine, wentElsewhere } from "../../git/line";
import { readContracts } from "../../store/decisions";
import type { Project } from "../project/project";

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
  // A request that was forgotten and taken again starts afresh.
  const since = task.request?.since ?? 0;
  const records = (await readBinding(project, task.id, line)).filter(({ made }) => (made?.time ?? 0) >= since);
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
