import { realpath } from "node:fs/promises";
import { basename, dirname, relative, resolve } from "node:path";
import type { Task } from "../../domain/task";
import {
  findUndo,
  listBranchNames,
  listTaskLoops,
  openRepository,
  readStatus,
  tasksOfBranch,
  withoutOtherPackages,
  withRecords,
} from "../../workflow";
import { pathWithin } from "../paths";
import type { Backlog, TaskRef, TaskState, TaskSummary } from "../rows/state";
import { lastListing, readListing, taskIn, toObstacle } from "./projects";
import { describeStanding } from "./standing";

const MOST_PROBLEMS = 500;

/** The root of the repository that holds a folder, or else the folder. It is spelt as the editor does, links and all. */
export async function findRoot(folder: string): Promise<string> {
  try {
    const { root } = await openRepository(folder);
    const asSeen = resolve(folder, relative(await realpath(folder), root));
    return (await realpath(asSeen)) === root ? asSeen : root;
  } catch {
    return folder;
  }
}

export async function backlog(root: string): Promise<Backlog> {
  const { tasks, problems, folders, project, obstacle } = await readListing(root);
  // With no base the tasks are still listed, and each says what is wrong when it is opened.
  const branch = project && (await tasksOfBranch(project).catch(() => undefined));
  const ofBranch = new Set([branch?.atHand ?? [], branch?.touched ?? [], branch?.removed ?? []].flat());
  const claimed = new Set(branch?.claimed);
  const all = [...ofBranch, ...tasks.filter((task) => !ofBranch.has(task))];
  const listed = project ? withoutOtherPackages(project, all) : all;
  const recorded = new Set(project && (await withRecords(project.repository, listed)));
  const summaryOf = (task: Task): TaskSummary => ({
    key: task.key,
    title: task.title,
    file: task.file,
    line: task.line,
    status: task.status,
    criteria: task.criteria.length,
    section: ofBranch.has(task) ? "branch" : task.done ? "finished" : task.isReference ? "reference" : "open",
    ...(task.request && { isRequest: true }),
    ...(claimed.has(task) && { claimed: true }),
    ...(recorded.has(task) && { hasRecords: true }),
  });
  return {
    root,
    name: basename(root),
    // A removed task may share its key with one that is still there.
    tasks: [...new Map(listed.toReversed().map((task) => [task.key, summaryOf(task)])).values()].reverse(),
    problems: problems.slice(0, MOST_PROBLEMS),
    branch: branch?.work.branch,
    likely: listed.find((task) => task === branch?.likely)?.key,
    obstacle,
    gitFolders: project ? [...new Set([project.repository.gitDirectory, project.repository.commonDirectory])] : [],
    // A linked worktree has its requests in the main one's git folder.
    outsideFolders: [...folders, ...tasks.flatMap(({ request, file }) => (request ? dirname(file) : []))]
      .map((folder) => resolve(root, folder))
      .filter((folder) => pathWithin(root, folder) === undefined),
  };
}

/** Where a task stands. With `afresh` the task files are read again first, as they must be before acting on it. */
export async function state({ root, key }: TaskRef, afresh = false): Promise<TaskState> {
  const listing = await (afresh ? readListing(root) : lastListing(root));
  const task = await taskIn(listing, key);
  if (!listing.project) return { root, task, obstacle: listing.obstacle };
  try {
    const [status, stored, last, names] = await Promise.all([
      readStatus(listing.project, task),
      listTaskLoops(listing.project, task),
      findUndo(listing.project.repository).catch(() => undefined),
      listBranchNames(listing.project.repository),
    ]);
    const standing = describeStanding(status);
    const loops = stored.filter(({ branch }) => names.includes(branch));
    return { root, task, standing, loops, undo: last?.task.key === task.key ? { round: last.round } : undefined };
  } catch (error) {
    return { root, task, obstacle: toObstacle(error) };
  }
}
