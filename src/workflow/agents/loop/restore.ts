import { UserError } from "../../../domain/errors";
import { groupBy } from "../../../domain/lists";
import type { Loop, RestorePlan } from "../../../domain/loop";
import { advise, say } from "../../../domain/message";
import { listSome } from "../../../domain/text";
import { listBranchNames } from "../../../git/line";
import { type Repository, readableName } from "../../../git/repository";
import {
  compareFiles,
  ExactTree,
  type FileChange,
  type Files,
  foldersAbove,
  IGNORED,
  isFolder,
  UNCOPIED,
  withChanges,
} from "../../../store/exact-files";
import { changeFiles } from "../../../store/file-copies";
import { dropRestore, listLoops, type Restore, readLastRestore, saveRestore } from "../../../store/loops";
import { newRecordId } from "../../../store/records";
import { holdingWorkingTree, readRounds, type Way } from "./rounds";

export interface RestoreOptions {
  /** Also puts back the files that no loop changed. */
  all?: boolean;
  /** Which of the files that were changed since may be replaced: all, those that the person was shown, or ask. */
  agreed?: true | string[] | ((edited: string[]) => Promise<boolean>);
  /** Only says what would change. */
  dryRun?: boolean;
}

/** Takes back what the loop did after a round, or does again what it did before. Commits and the index stay. */
export async function restoreRound(
  repository: Repository,
  loop: Loop,
  round: number,
  options: RestoreOptions = {},
): Promise<RestorePlan> {
  if (!loop.rounds[round]?.tree) {
    const kept = loop.rounds.filter(({ tree }) => tree).map(({ number }) => number);
    throw new UserError("misuse", `That loop kept no round ${round}; choose from ${kept.join(", ")}.`);
  }
  return holdingWorkingTree(repository, async () => {
    const { branch, task } = loop;
    const names = await listBranchNames(repository);
    if (!names.includes(branch))
      throw new UserError("misuse", `That loop ran on ${branch || "a detached checkout"}; switch to it first.`);
    const tree = await ExactTree.open(repository);
    const later = (await listLoops(repository, task.id)).filter(
      (each) => each.id > loop.id && names.includes(each.branch),
    );
    const { plan, changes } = await planChanges(await readRounds(tree, loop, round, later), options);
    if (!options.dryRun && changes.length > 0)
      await changeUndoably(tree, { branch: names[0] ?? branch, task, round, changes });
    return plan;
  });
}

/** The restore that `undoRestore` would take back: the last one on this branch in this working tree. */
export async function findUndo(repository: Repository): Promise<Restore | undefined> {
  const lasts = await Promise.all((await listBranchNames(repository)).map((name) => readLastRestore(repository, name)));
  return lasts.filter((last) => last !== undefined).sort((a, b) => (a.id < b.id ? 1 : -1))[0];
}

/** Each call goes one restore further back. One that was killed midway is taken back as far as it got. */
export function undoRestore(repository: Repository, options: RestoreOptions = {}): Promise<RestorePlan> {
  return holdingWorkingTree(repository, async () => {
    const last = await findUndo(repository);
    if (!last) throw new UserError("no-run", say("There is no restore to undo on this branch."));
    const tree = await ExactTree.open(repository);
    const above = last.changes.flatMap(({ path }) => foldersAbove(path));
    const known = new Map([...above, ...last.changes.map(({ path }) => path)].map((path) => [path, ""]));
    const now = await tree.scan(known);
    const back = last.changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
    const gone = above.filter((path) => !isFolder(now.get(path))).map((path) => ({ path, after: "folder 755" }));
    // A file that swaps with a folder is absent for a moment, and a kill may have left it so.
    const halfway = back.filter(({ before, after }) => isFolder(before) !== isFolder(after));
    const steps = [...back, ...halfway.map(({ path, before }) => ({ path, before }))];
    const { plan, changes } = await planChanges({ now, target: withChanges(now, [...gone, ...back]), steps }, options);
    if (options.dryRun) return plan;
    // The next undo has to bring back the edits that this one replaces.
    if (plan.changes.some(({ isEdited }) => isEdited)) await changeUndoably(tree, { ...last, changes });
    else {
      await changeFiles(tree, changes, async () => {});
      await dropRestore(repository, last);
    }
    return { ...plan, left: [] };
  });
}

async function changeUndoably(tree: ExactTree, what: Omit<Restore, "id">): Promise<void> {
  const restore = { ...what, id: newRecordId() };
  await changeFiles(tree, restore.changes, () => saveRestore(tree.repository, restore)).catch(async (error) => {
    // Any other error means that some files stay changed.
    if (error instanceof UserError) await dropRestore(tree.repository, restore);
    throw error;
  });
}

async function planChanges(way: Way, options: RestoreOptions): Promise<{ plan: RestorePlan; changes: FileChange[] }> {
  const stepsAt = groupBy(way.steps, ({ path }) => path);
  const has = (change: FileChange, entry: string): boolean => change.before === entry || change.after === entry;
  const differing = compareFiles(way.now, way.target).filter((change) => !has(change, IGNORED));
  const possible = differing.filter((change) => !has(change, UNCOPIED));
  const changes = withFolders(possible, way.now, (path) => options.all || way.isIncomplete || stepsAt.has(path));

  const isFile = ({ before, after }: FileChange): boolean => [before, after].some((side) => side && !isFolder(side));
  const names = (some: FileChange[]): string[] => some.map(({ path }) => readableName(path));
  const chosen = new Set(changes);
  const plan: RestorePlan = {
    changes: changes.filter(isFile).map((change) => ({
      path: readableName(change.path),
      action: !change.after ? "remove" : change.before ? "replace" : "create",
      isEdited: !isExplained(change, stepsAt.get(change.path) ?? []),
    })),
    left: names(possible.filter((change) => isFile(change) && !chosen.has(change))),
    impossible: names(differing.filter((change) => has(change, UNCOPIED))),
  };
  const { agreed = [], dryRun } = options;
  const shown = new Set(Array.isArray(agreed) ? agreed : []);
  const edited = plan.changes.filter(({ path, isEdited }) => isEdited && !shown.has(path)).map(({ path }) => path);
  if (dryRun || agreed === true || edited.length === 0 || (!Array.isArray(agreed) && (await agreed(edited))))
    return { plan, changes };
  throw new UserError(
    "needs-person",
    advise(
      "No file was changed, since later edits to {0} would be replaced; add --force to agree.",
      "No file was changed, since {0} changed meanwhile; try again.",
      listSome(edited),
    ),
  );
}

/** Whether recorded steps alone lead from one side to the other, so that no edit of anyone else's is lost. */
function isExplained({ before, after }: FileChange, steps: FileChange[]): boolean {
  const reached = new Set([after]);
  for (const entry of reached) {
    for (const step of steps)
      if (step.before === entry || step.after === entry) reached.add(step.before).add(step.after);
  }
  return reached.has(before);
}

/** The wanted changes, and those without which they cannot be made. A folder stays while it holds anything. */
function withFolders(possible: FileChange[], now: Files, isWanted: (path: string) => unknown): FileChange[] {
  const wanted = possible.filter(({ path }) => isWanted(path));
  const needed = new Set(wanted.flatMap(({ path, after }) => (after ? foldersAbove(path) : [])));
  const swapped = new Set(wanted.filter(({ after }) => after && !isFolder(after)).map(({ path }) => path));
  const chosen = possible.filter(
    ({ path, before }) =>
      isWanted(path) ||
      (needed.has(path) && !isFolder(before)) ||
      foldersAbove(path).some((folder) => swapped.has(folder)),
  );
  const result = withChanges(now, chosen);
  const occupied = new Set([...result.keys()].flatMap(foldersAbove));
  const obstacle = [...result.keys()].find((path) =>
    foldersAbove(path).some((folder) => result.has(folder) && !isFolder(result.get(folder))),
  );
  if (obstacle)
    throw new UserError(
      "misuse",
      say("No file was changed, since {0} is in the way; move it.", readableName(obstacle)),
    );
  return chosen.filter(({ path, before, after }) => after || !isFolder(before) || !occupied.has(path));
}
