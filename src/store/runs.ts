import { readFile, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { digest } from "../domain/hash";
import { type FileEvidence, Report, Row } from "../domain/report";
import type { Repository } from "../git";
import { ifMissing, namesIn, readFromEach, readRecord, taskFolder, writeRecord } from "./records";
import { writeTogether } from "./write";

export const RUNS_KEPT_PER_TASK = 50;
const ABANDONED_AFTER_MS = 24 * 3600_000;

/** A run without its evidence, small enough to read for the whole history. */
export const RunSummary = Report.pick({
  formatVersion: true,
  id: true,
  startedAt: true,
  outcome: true,
  task: true,
  subject: true,
  verifier: true,
  usage: true,
  partial: true,
  stopped: true,
  question: true,
}).extend({ criteria: z.array(Row.pick({ id: true, text: true, verdict: true, decidedBy: true })) });
export type RunSummary = z.infer<typeof RunSummary>;

type RunName = { id: string; task: { id: string } };

/** Stores a run whole or not at all. `attachments` are screenshots, cited files and the transcript, by relative path. */
export async function saveRun(repository: Repository, report: Report, attachments: Map<string, Buffer>): Promise<void> {
  const folder = runFolder(repository, report);
  const unfinished = join(dirname(folder), `.${report.id}`);
  try {
    await writeRecord(join(unfinished, "report.json"), report);
    await writeRecord(join(unfinished, "summary.json"), RunSummary.parse(report));
    await writeTogether([...attachments].map(([path, content]) => ({ path: join(unfinished, path), content })));
    await rename(unfinished, folder);
  } finally {
    await rm(unfinished, { recursive: true, force: true });
  }
  await prune(dirname(folder), await listRuns(repository, report.task.id));
}

/** Newest first. Tasks that share an id share this list. */
export function listRuns(repository: Repository, taskId: string): Promise<RunSummary[]> {
  return readFromEach(join(taskFolder(repository, taskId), "runs"), "summary.json", RunSummary);
}

export function readRun(repository: Repository, run: RunName): Promise<Report | undefined> {
  return readRecord(join(runFolder(repository, run), "report.json"), Report);
}

export function runFolder(repository: Repository, run: RunName): string {
  return join(taskFolder(repository, run.task.id), "runs", run.id);
}

/** Where a run keeps its copy of a cited file. The name is a hash, so no path from a repository becomes one of ours. */
export function citedCopyName({ path, side }: Pick<FileEvidence, "path" | "side">): string {
  return `files/${digest([path, side ?? "branch"])}`;
}

/** A cited file as it was verified. */
export function readCitedCopy(
  repository: Repository,
  run: RunName,
  file: Pick<FileEvidence, "path" | "side">,
): Promise<Buffer | undefined> {
  return readFile(join(runFolder(repository, run), citedCopyName(file))).catch(ifMissing(undefined));
}

async function prune(folder: string, runs: RunSummary[]): Promise<void> {
  const names = await namesIn(folder);
  const inForce = findInForce(runs);
  const old = names.filter((name) => !name.startsWith(".")).slice(0, -RUNS_KEPT_PER_TASK);
  const doomed = old.filter((name) => !inForce.has(name));
  for (const name of names.filter((each) => each.startsWith("."))) {
    const stats = await stat(join(folder, name)).catch(ifMissing(undefined));
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) doomed.push(name);
  }
  for (const name of doomed) await rm(join(folder, name), { recursive: true, force: true });
}

/** The runs that a branch's result may rest on: those of its latest work that say something which no newer one repeats. */
function findInForce(runs: RunSummary[]): Set<string> {
  const works = runs.map(({ subject, stopped }) => [`${!stopped} ${subject.branch}`, subject.fingerprint] as const);
  const latest = [...new Map(works.reverse()).values()];
  const sayings = runs
    .filter(({ subject }) => latest.includes(subject.fingerprint))
    .flatMap(({ id, question, outcome, stopped, criteria }) =>
      criteria.map((row) => [JSON.stringify([question, outcome, !stopped, row]), id] as const),
    );
  return new Set(new Map(sayings.reverse()).values());
}
