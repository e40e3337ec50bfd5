import { readFile, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { glob } from "tinyglobby";
import { z } from "zod";
import { digest } from "../domain/hash";
import { Loop, type Round } from "../domain/loop";
import type { Repository } from "../git";
import { FileChange } from "./exact-files";
import { removeCopiesExcept } from "./file-copies";
import { ifMissing, namesIn, readFromEach, readRecord, recordsFolder, taskFolder, writeRecord } from "./records";
import { writeWhole } from "./write";

const LOOPS_KEPT_PER_TASK = 20;
const RESTORES_KEPT_PER_BRANCH = 50;

export const ROUND_FILES = {
  brief: "brief.md",
  log: "generator.log",
  patch: "work.patch",
  report: "report.json",
  files: "files.json",
};

const RoundFiles = z.object({
  /** What had changed before the generator ran. In round 0 that is every file. */
  found: z.array(FileChange),
  /** What changed while it ran. Absent if the loop was killed meanwhile. */
  made: z.array(FileChange).optional(),
});
export type RoundFiles = z.infer<typeof RoundFiles>;

/** Stored before the first file changes, and dropped when it is undone. */
const Restore = Loop.pick({ id: true, task: true, branch: true }).extend({
  round: z.number(),
  changes: z.array(FileChange),
});
export type Restore = z.infer<typeof Restore>;

type LoopName = { id: string; task: { id: string } };

export function loopFolder(repository: Repository, loop: LoopName): string {
  return join(loopsFolder(repository, loop.task.id), loop.id);
}

export function roundFolder(repository: Repository, loop: LoopName, number: number): string {
  return join(loopFolder(repository, loop), `round-${number}`);
}

export async function saveLoop(repository: Repository, loop: Loop): Promise<void> {
  await writeRecord(join(loopFolder(repository, loop), "loop.json"), loop);
  await keepNewest(repository, loopsFolder(repository, loop.task.id), LOOPS_KEPT_PER_TASK);
}

export function saveRoundFile(round: Round, file: keyof typeof ROUND_FILES, data: string | Buffer): Promise<void> {
  return writeWhole(join(round.folder, ROUND_FILES[file]), data);
}

/** Newest first. */
export async function listLoops(repository: Repository, taskId: string): Promise<Loop[]> {
  // The repository may have been moved since.
  return (await readFromEach(loopsFolder(repository, taskId), "loop.json", Loop)).map((loop) => ({
    ...loop,
    rounds: loop.rounds.map((round) => ({ ...round, folder: roundFolder(repository, loop, round.number) })),
  }));
}

/** By the round's number. Empty for a loop of the first release. */
export async function readRoundFiles(repository: Repository, loop: Loop): Promise<RoundFiles[]> {
  const rounds: RoundFiles[] = [];
  while (true) {
    const round = await readRecord(join(roundFolder(repository, loop, rounds.length), ROUND_FILES.files), RoundFiles);
    if (!round) return rounds;
    rounds.push(round);
  }
}

export async function saveRestore(repository: Repository, restore: Restore): Promise<void> {
  const folder = restoresFolder(repository, restore.branch);
  await writeRecord(join(folder, `${restore.id}.json`), restore);
  await keepNewest(repository, folder, RESTORES_KEPT_PER_BRANCH);
}

export async function readLastRestore(repository: Repository, branch: string): Promise<Restore | undefined> {
  const folder = restoresFolder(repository, branch);
  const name = (await namesIn(folder)).findLast((each) => each.endsWith(".json"));
  return name === undefined ? undefined : readRecord(join(folder, name), Restore);
}

export function dropRestore(repository: Repository, { branch, id }: Restore): Promise<void> {
  return rm(join(restoresFolder(repository, branch), `${id}.json`), { force: true });
}

/** With the older records go the copies of files that no other record names. */
async function keepNewest(repository: Repository, folder: string, amount: number): Promise<void> {
  const old = (await namesIn(folder)).slice(0, -amount);
  if (old.length === 0) return;
  for (const name of old) await rm(join(folder, name), { recursive: true, force: true });
  const patterns = [`tasks/*/loops/*/*/${ROUND_FILES.files}`, "restores/*/*.json"];
  const used = new Set<string>();
  for (const path of await glob(patterns, { cwd: recordsFolder(repository), absolute: true })) {
    for (const [id] of (await readFile(path, "utf8").catch(ifMissing(""))).matchAll(/[0-9a-f]{40,}/g)) used.add(id);
  }
  await removeCopiesExcept(repository, used);
}

/** Each worktree has its own, under a name that stays the same when the repository is moved. */
function restoresFolder(repository: Repository, branch: string): string {
  const worktree = relative(repository.commonDirectory, repository.gitDirectory);
  return join(recordsFolder(repository), "restores", digest(`${worktree}\0${branch}`));
}

function loopsFolder(repository: Repository, taskId: string): string {
  return join(taskFolder(repository, taskId), "loops");
}
