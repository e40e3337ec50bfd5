import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { SuiteRun } from "../domain/test-results";
import { cacheFolder, type Repository } from "../git";
import { namesIn, readRecord, writeRecord } from "./records";

const BaseRun = SuiteRun.extend({ at: z.number() });
export type BaseRun = z.infer<typeof BaseRun>;

const MOST_KEPT = 60;

/** A test command's run on the base. It is only a cache, so one that cannot be read counts as absent. */
export function readBaseRun(repository: Repository, key: string): Promise<BaseRun | undefined> {
  return readRecord(join(baseRunsFolder(repository), `${key}.json`), BaseRun).catch(() => undefined);
}

export async function saveBaseRun(repository: Repository, key: string, run: BaseRun): Promise<void> {
  const folder = baseRunsFolder(repository);
  await writeRecord(join(folder, `${key}.json`), run);
  const paths = (await namesIn(folder)).map((name) => join(folder, name));
  const dated = await Promise.all(paths.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
  for (const { path } of dated.sort((first, second) => second.time - first.time).slice(MOST_KEPT)) await rm(path);
}

function baseRunsFolder(repository: Repository): string {
  return join(cacheFolder(repository), "base-runs");
}
