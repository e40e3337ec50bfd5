import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../../../domain/errors";
import { digest } from "../../../domain/hash";
import type { Loop } from "../../../domain/loop";
import type { Task } from "../../../domain/task";
import { cacheFolder, captureWork, type Repository } from "../../../git";
import { applyPatch, patchTo } from "../../../git/restore";
import { tryLockFolder } from "../../../sandbox/locks";
import { listLoops, loopFolder, ROUND_FILES } from "../../../store/loops";
import { newRecordId } from "../../../store/records";
import { writeWhole } from "../../../store/write";
import type { Project } from "../../project/project";

/** The stored loops of a task, newest first. */
export async function listTaskLoops({ repository, tasks }: Project, task: Task): Promise<Loop[]> {
  const hasNamesake = tasks.filter(({ id }) => id === task.id).length > 1;
  return (await listLoops(repository, task.id)).filter((loop) => !hasNamesake || loop.task.key === task.key);
}

/**
 * Makes the working tree's files what they were at the end of a round, or changes nothing. Commits, the index and
 * ignored files stay as they are. Returns a patch file that undoes it, or undefined if the files were that already.
 */
export async function restoreRound({ repository }: Project, loop: Loop, number: number): Promise<string | undefined> {
  const round = loop.rounds[number];
  if (!round?.tree) {
    const kept = loop.rounds.filter(({ tree }) => tree).map((each) => each.number);
    throw new UserError("misuse", `That loop kept no round ${number}; choose from ${kept.join(", ")}.`);
  }
  return holdingWorkingTree(repository, async () => {
    const now = await captureWork(repository, { commit: loop.base, label: loop.base.slice(0, 7), how: "pinned" });
    if (now.branch !== loop.branch)
      throw new UserError("misuse", `That loop ran on ${loop.branch || "a detached checkout"}; switch to it first.`);
    if (now.tree === round.tree) return undefined;
    const { forward, back } = await patchTo(now, await readFile(join(round.folder, ROUND_FILES.patch)));
    const undo = join(loopFolder(repository, loop), `undo-${newRecordId()}.patch`);
    await writeWhole(undo, back);
    await applyPatch(repository, forward);
    return undo;
  });
}

/** Two agents in one working tree would undo each other's work. */
export async function holdingWorkingTree<Result>(repository: Repository, use: () => Promise<Result>): Promise<Result> {
  // The lock is lost when the machine sleeps, which is no reason to end the loop.
  const held = await tryLockFolder(join(cacheFolder(repository), "loops", digest(repository.root)), () => {});
  if (!held) throw new UserError("busy", "A loop is running in this working tree; wait for it, or stop it.");
  try {
    return await use();
  } finally {
    await held.release();
  }
}
