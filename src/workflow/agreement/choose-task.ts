import { posix } from "node:path";
import type { StoredContract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { isOpen, type Task, type TaskFormat } from "../../domain/task";
import { listSome } from "../../domain/text";
import { findTask } from "../../tasks";
import { type Project, preferHome, withoutOtherPackages } from "../project/project";
import { tasksOfBranch } from "./branch-tasks";
import { tasksAtBase } from "./earlier-tasks";
import { readBinding } from "./records";

/** The task of that name or, with no name, those at hand on the branch, or the only open one. */
export async function chooseTasks(
  project: Project,
  name: string | undefined,
  base?: string,
): Promise<[Task, ...Task[]]> {
  if (name !== undefined) return [await findNamed(project, name, base)];
  const { atHand, touched } = await tasksOfBranch(project, base);
  const open = withoutOtherPackages(project, project.tasks).filter(isOpen);
  const candidates = preferHome(project, touched.length > 0 ? touched : open);
  const [first, ...others] = atHand.length === 0 && candidates.length === 1 ? candidates : atHand;
  if (first) return [first, ...others];
  throw noTaskChosen(project, candidates);
}

export async function chooseTask(project: Project, name: string | undefined, base?: string): Promise<Task> {
  return (await chooseTasks(project, name, base))[0];
}

/** Finds a task even if the branch removed it. */
async function findNamed(project: Project, name: string, base?: string): Promise<Task> {
  try {
    const [atHome, ...rivals] = preferHome(
      project,
      project.tasks.filter(({ id }) => id === name),
    );
    const found = atHome && rivals.length === 0 ? atHome : findTask(project.tasks, name);
    // Ids are found in any case but stored by their exact one, so respelling an id would otherwise shed its record.
    const isRespelled = found.id !== name && found.id.toLowerCase() === name.toLowerCase();
    const [record] = isRespelled ? await readBinding(project, name) : [];
    return record ? taskFromRecord(record) : found;
  } catch (error) {
    if (project.tasks.some(({ id }) => id.toLowerCase() === name.toLowerCase())) throw error;
    const branch = await tasksOfBranch(project, base);
    const isNamed = ({ id, file }: { id: string; file: string }): boolean =>
      [id, file].some((each) => each.toLowerCase() === name.toLowerCase());
    const [stored] = await readBinding(project, name);
    const formerFiles = [
      ...(await tasksAtBase(project, branch.work)).filter(isNamed),
      ...(stored ? [stored.task] : []),
    ].map(({ file }) => file);
    const problem = project.problems.find(
      ({ file }) => formerFiles.includes(file) || isNamed({ id: posix.parse(file).name, file }),
    );
    if (problem) throw new UserError("bad-file", `${problem.file}:${problem.line}: ${problem.message}`);
    const gone =
      branch.removed.find((task) => task.key === name || isNamed(task)) ?? (stored && taskFromRecord(stored));
    if (gone) return gone;
    const unread = project.problems[0];
    if (!unread || !(error instanceof UserError)) throw error;
    throw new UserError(
      "unknown-task",
      `No task that could be read is named "${name}"; see ${unread.file}:${unread.line}: ${unread.message}`,
    );
  }
}

function noTaskChosen({ tasks, problems }: Project, candidates: Task[]): UserError {
  if (candidates.length > 0) {
    const keys = candidates.map(({ key }) => key);
    return new UserError(
      "no-task",
      `Neither the branch's name nor its diff points to one task; name one of ${listSome(keys, 10)}.`,
    );
  }
  if (problems[0]) return new UserError("bad-file", `${problems[0].file}:${problems[0].line}: ${problems[0].message}`);
  if (tasks.length > 0)
    return new UserError("no-task", 'Every task is finished; name one from "taskverify list --all".');
  return new UserError(
    "no-task",
    'No task was found; give an issue, a file or a sentence to "taskverify verify --from", write one with "taskverify new", or point to your backlog with --tasks.',
  );
}

function taskFromRecord({ task, contract: { steering: _, ...contract } }: StoredContract): Task {
  const place = { file: task.file, line: 1 };
  return {
    ...contract,
    ...task,
    ...place,
    key: task.id,
    format: task.format as TaskFormat,
    status: "",
    done: false,
    archived: false,
    criteria: contract.criteria.map((criterion, index) => ({ ...criterion, ...place, id: index + 1, endLine: 1 })),
    ownFiles: [task.file],
    steeringFiles: { rules: [], context: [] },
  };
}
