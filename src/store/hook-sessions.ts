import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { digest } from "../domain/hash";
import type { Repository } from "../git";
import { namesIn, readRecord, recordsFolder, writeRecord } from "./records";

const KEPT_MS = 7 * 24 * 3600_000;

/** What the Stop hook remembers of one agent's session. */
export const HookSession = z.object({
  formatVersion: z.literal(1),
  /** How many times in a row the agent has been sent back. */
  blocks: z.number(),
  /** The work when it last stopped. */
  state: z.string(),
});
export type HookSession = z.infer<typeof HookSession>;

export function readHookSession(repository: Repository, id: string): Promise<HookSession | undefined> {
  return readRecord(sessionFile(repository, id), HookSession);
}

export async function saveHookSession(repository: Repository, id: string, session: HookSession): Promise<void> {
  await writeRecord(sessionFile(repository, id), session);
  for (const name of await namesIn(sessionsFolder(repository))) {
    const path = join(sessionsFolder(repository), name);
    const stats = await stat(path).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > KEPT_MS) await rm(path, { recursive: true, force: true });
  }
}

function sessionFile(repository: Repository, id: string): string {
  return join(sessionsFolder(repository), `${digest([repository.root, id])}.json`);
}

function sessionsFolder(repository: Repository): string {
  return join(recordsFolder(repository), "hook-sessions");
}
