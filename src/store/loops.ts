import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Loop, type Round } from "../domain/loop";
import { Report } from "../domain/report";
import type { Repository } from "../git";
import { namesIn, readRecord, taskFolder, writeRecord } from "./records";
import { writeWhole } from "./write";

const LOOPS_KEPT_PER_TASK = 20;

export const ROUND_FILES = { brief: "brief.md", log: "generator.log", patch: "work.patch", report: "report.json" };

type LoopName = { id: string; task: { id: string } };

export function loopFolder(repository: Repository, loop: LoopName): string {
  return join(loopsFolder(repository, loop.task.id), loop.id);
}

export function roundFolder(repository: Repository, loop: LoopName, number: number): string {
  return join(loopFolder(repository, loop), `round-${number}`);
}

export async function saveLoop(repository: Repository, loop: Loop): Promise<void> {
  await writeRecord(join(loopFolder(repository, loop), "loop.json"), loop);
  const folder = loopsFolder(repository, loop.task.id);
  for (const name of (await namesIn(folder)).slice(0, -LOOPS_KEPT_PER_TASK)) {
    await rm(join(folder, name), { recursive: true, force: true });
  }
}

export async function saveRoundFile(
  round: Round,
  file: keyof typeof ROUND_FILES,
  data: string | Buffer,
): Promise<void> {
  await writeWhole(join(round.folder, ROUND_FILES[file]), data);
}

/** Newest first. A damaged loop is left out, and hides no other. */
export async function listLoops(repository: Repository, taskId: string): Promise<Loop[]> {
  const folder = loopsFolder(repository, taskId);
  const names = (await namesIn(folder)).reverse();
  const loops = await Promise.all(
    names.map((name) => readRecord(join(folder, name, "loop.json"), Loop).catch(() => undefined)),
  );
  // The repository may have been moved since.
  const located = (loop: Loop): Round[] =>
    loop.rounds.map((round) => ({ ...round, folder: roundFolder(repository, loop, round.number) }));
  return loops.flatMap((loop) => (loop ? [{ ...loop, rounds: located(loop) }] : []));
}

export function readRoundReport(round: Round): Promise<Report | undefined> {
  return readRecord(join(round.folder, ROUND_FILES.report), Report);
}

function loopsFolder(repository: Repository, taskId: string): string {
  return join(taskFolder(repository, taskId), "loops");
}
