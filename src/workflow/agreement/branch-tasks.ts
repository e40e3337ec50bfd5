import { posix } from "node:path";
import { hasGlobScope } from "../../checks/scope";
import { pairCriteria } from "../../contract/edits";
import { findEarlier } from "../../contract/identity";
import { groupBy } from "../../domain/lists";
import { matcherFor } from "../../domain/scope";
import { isOpen, type Task } from "../../domain/task";
import { captureWork, detectBase, listBranchNames, type Repository, type Work } from "../../git";
import { withRecords } from "../../store/records";
import type { RunSummary } from "../../store/runs";
import { type Project, preferHome } from "../project/project";
import { listTaskRuns } from "../review/history";
import { tasksAtBase, wordedFiles } from "./earlier-tasks";
import { findRecord, lazyLine } from "./records";

/** What the branch says about which tasks it is for. */
export interface BranchTasks {
  work: Work;
  /** The one task that the branch's name or its diff points to. */
  likely: Task | undefined;
  /** Tasks that the diff edits, moves or adds, whatever their status or folder. */
  touched: Task[];
  /** Those of them that the diff itself marks as finished, in whole or in part. Agents do that before anyone has looked. */
  claimed: Task[];
  /** Tasks of the base that the work no longer holds. They can still be verified, as agreed. */
  removed: Task[];
  /** `likely`, then the tasks that the branch changed or added beside it. A task of the branch's own making displaces no other. */
  atHand: Task[];
}

/** More new tasks than this are a plan, of which only those that were started are verified. A weak clue to more says nothing. */
const MOST_ALONGSIDE = 2;

export async function tasksOfBranch(project: Project, base?: string): Promise<BranchTasks> {
  return tasksOfWork(project, await workOfBranch(project.repository, base));
}

export async function workOfBranch(repository: Repository, base?: string): Promise<Work> {
  return captureWork(repository, await detectBase(repository, { ref: base }));
}

/** `branchName` stands in for the name that a detached checkout lacks. Work that `closesIssue` is not guessed at by scope. */
export async function tasksOfWork(
  project: Project,
  work: Work,
  branchName?: string,
  closesIssue = false,
): Promise<BranchTasks> {
  const earlier = await tasksAtBase(project, work);
  const changed = new Set(work.changes.map(({ path }) => path));
  const inChangedFiles = project.tasks.filter((task) =>
    [...wordedFiles(task), ...ownFolderFiles(task)].some((file) => changed.has(file)),
  );
  const earlierById = groupBy(earlier, ({ id }) => id);
  const currentById = groupBy(project.tasks, ({ id }) => id);
  const earlierOf = (task: Task): Task | undefined =>
    findEarlier(earlierById.get(task.id) ?? [], (each) => each, task, currentById.get(task.id) ?? []);
  const tasksPerFile = groupBy(inChangedFiles, ({ file }) => file);
  // Where one file holds many tasks, a change to it touches only those that read differently.
  const touched = inChangedFiles.filter(
    (task) => tasksPerFile.get(task.file)?.length === 1 || progressKey(earlierOf(task)) !== progressKey(task),
  );
  const broken = new Set(project.problems.map(({ file }) => file));
  const removed = earlier.filter(
    (task) => !broken.has(task.file) && !currentById.get(task.id)?.some((now) => earlierOf(now) === task),
  );

  const added = touched.filter((task) => !earlierOf(task));
  const open = project.tasks.filter((task) => isOpen(task) && task.criteria.length > 0);
  const requested = project.tasks.filter(({ request, done }) => request && !done);
  const { handed, handedHere, verified, recorded } = await findStarted(
    project,
    work,
    [...new Set([...open, ...touched])],
    added.length > 0,
  );
  const named = namedBy(branchName || work.branch, [...project.tasks, ...removed]);
  const covering = closesIssue ? [] : open.filter((task) => coversWork(task, work));
  const finished = touched.filter(({ done }) => done);
  const pickFrom = (isAdded: boolean, clues: Task[][]): Task | undefined => {
    const among = clues.map((clue) =>
      preferHome(
        project,
        clue.filter((task) => added.includes(task) === isAdded),
      ),
    );
    // Several tasks may have been handed off from one commit, and then the other clues have to tell.
    const strongest = among.find((tasks, index) => tasks.length === 1 || (tasks.length > 1 && clues[index] !== handed));
    return strongest?.length === 1 ? strongest[0] : undefined;
  };
  const own = pickFrom(true, [named, handed, recorded, finished, touched]);
  const pointed = pickFrom(false, [named, handed, finished, touched, removed]);
  const changedTask = pickFrom(false, [named, finished, touched, removed]);
  // An old task's wide scope says little about a branch that was started for a new one.
  const isForOwn = own && [...named, ...handed].includes(own);
  const covered = pickFrom(false, [named, finished, touched, removed, verified, isForOwn ? [] : covering]);
  const likely = pointed ?? covered ?? own ?? handedHere[0];
  // Where the clues name several old tasks, a new one must not win by being the only one of its kind.
  const rivals = [named, handedHere, handed, finished, touched, verified, isForOwn ? [] : covering]
    .map((clue) => preferHome(project, clue).filter((task) => !added.includes(task)))
    .find(({ length }, index) => likely === own && length > 0 && (index < 2 || length <= MOST_ALONGSIDE));
  const started = [own, ...named, ...recorded];
  const beside = added.filter(
    (task) => task.criteria.length > 0 && (added.length <= MOST_ALONGSIDE || started.includes(task) || isMarked(task)),
  );
  const atHand = likely ? [likely, changedTask ?? likely, ...(rivals ?? []), ...beside] : [];
  const claimed = touched.filter((task) => isMarked(task, earlierOf(task)));
  // A request says what the work is for more plainly than any clue but a hand-off, and like a new task it displaces none.
  const all = [...new Set(handedHere.length > 0 ? [...atHand, ...requested] : [...requested, ...atHand])];
  return { work, likely: all[0], touched, claimed, removed, atHand: all };
}

/** What is stored about the tasks of this line of work. */
interface Started {
  recorded: Task[];
  /** Handed off for the work at hand: on this branch, or on the commit that it started from. */
  handed: Task[];
  /** The latest first. */
  handedHere: Task[];
  /** Verified against this branch's work. */
  verified: Task[];
}

async function findStarted(project: Project, work: Work, tasks: Task[], withRuns: boolean): Promise<Started> {
  const { repository } = project;
  const line = lazyLine(project);
  const started: Omit<Started, "handedHere"> = { recorded: [], handed: [], verified: [] };
  const times = new Map<Task, number>();
  const stored = await withRecords(repository, tasks);
  // What was done on the target branch is inherited by every later branch, long after its work was merged.
  const names = stored.length > 0 && work.baseline.how === "merge-base" ? await listBranchNames(repository) : [];
  for (const task of stored) {
    const isOfWork = ({ subject: { branch, base } }: RunSummary): boolean =>
      names.includes(branch) || (branch === work.branch && base === work.baseline.commit);
    if (withRuns && (await listTaskRuns(project, task)).some(isOfWork)) started.verified.push(task);
    const record = await findRecord(project, task, line).catch(() => undefined);
    if (record) started.recorded.push(task);
    if (!record?.made || !record.pinnedBase) continue;
    const isHere = names.includes(record.made.branch);
    if (isHere) times.set(task, record.made.time);
    if (isHere || record.pinnedBase === work.baseline.commit) started.handed.push(task);
  }
  return { ...started, handedHere: [...times].sort(([, a], [, b]) => b - a).map(([task]) => task) };
}

/** The tasks that a pull request has to answer for: those at hand, and any that it finishes or removes. */
export function tasksToVerify({ likely, atHand, touched, removed }: BranchTasks): Task[] {
  return [...new Set([...(likely ? [...atHand, ...touched.filter((task) => isMarked(task))] : touched), ...removed])];
}

/** Whether a task bears a mark of being finished that its `earlier` version, if there is one, does not. */
function isMarked(task: Task, earlier?: Task): boolean {
  if (task.done && !earlier?.done) return true;
  if (!task.criteria.some(({ ticked }) => ticked)) return false;
  const before = earlier?.criteria ?? [];
  const pairs = pairCriteria(task.criteria, before);
  return task.criteria.some(({ ticked }, index) => ticked && !before[pairs[index] ?? -1]?.ticked);
}

/** Of the tasks whose id stands in the branch's name, those with the longest id. */
function namedBy(branch: string, tasks: Task[]): Task[] {
  const words = (text: string): string => `-${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}-`;
  const name = words(branch);
  // A bare number is an id only where a branch name puts one, not in "node-20-upgrade".
  const isNamed = ({ id }: Task): boolean =>
    name.includes(words(id)) &&
    (!/^\d+$/.test(id) || new RegExp(`(^|/|(task|story|issue|feature)[-_]?)${id}(\\D|$)`, "i").test(branch));
  const named = branch ? tasks.filter(isNamed) : [];
  const longest = Math.max(...named.map(({ id }) => id.length));
  return named.filter(({ id }) => id.length === longest);
}

function coversWork(task: Task, { changes }: Work): boolean {
  if (changes.length === 0 || !hasGlobScope(task)) return false;
  const isInScope = matcherFor(task.scope);
  return changes.some(({ path }) => isInScope(path));
}

/** Such as the tasks.md of a spec folder. A progress log that many tasks share points to none of them. */
function ownFolderFiles(task: Task): string[] {
  const isFolder = ["kiro", "speckit", "openspec"].includes(task.format);
  return isFolder ? task.ownFiles.filter((file) => file.startsWith(`${posix.dirname(task.file)}/`)) : [];
}

function progressKey(task: Task | undefined): string {
  return JSON.stringify(task && [task.status, task.done, task.criteria.map(({ text, ticked }) => [text, ticked])]);
}
