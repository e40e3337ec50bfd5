import { existsSync } from "node:fs";
import { mkdir, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { cacheFolder, cacheRoot, openStore } from "../git/objects";
import { git, type Repository } from "../git/repository";
import { listEntries, removeFolder } from "./files";

/** A folder of snapshots that one run holds, and that the next run finds warm. */
export interface LockedFolder {
  folder: string;
  release(): Promise<void>;
}

export interface LockOptions {
  signal: AbortSignal;
  onWait?: () => void;
  /** The process stood still for so long that another run may have taken the snapshot folder. */
  onLost: (error: Error) => void;
}

const SNAPSHOT_FOLDERS = ["slot-1", "slot-2", "slot-3"];

/** The lock of a killed run counts as free after this long. Meanwhile the other folders serve. */
const STALE_MS = 10_000;

export async function lockSnapshotFolder(
  cache: string,
  { signal, onWait, onLost }: LockOptions,
): Promise<LockedFolder> {
  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted();
    for (const name of SNAPSHOT_FOLDERS) {
      const locked = await tryLockFolder(join(cache, name), onLost);
      if (!locked) continue;
      await utimes(locked.folder, new Date(), new Date());
      return locked;
    }
    if (attempt === 0) onWait?.();
    await setTimeout(200);
  }
}

/** Undefined while a live process holds it. The lock of one that was killed is waited out. */
export async function lockUnlessInUse(folder: string): Promise<LockedFolder | undefined> {
  const deadline = Date.now() + 2 * STALE_MS;
  const heartbeats = new Set<number>();
  while (heartbeats.size < 2 && Date.now() < deadline) {
    // The lock is lost when the machine sleeps, which is no reason to end its holder.
    const locked = await tryLockFolder(folder, () => {});
    if (locked) return locked;
    const held = await stat(`${folder}.lock`).catch(() => undefined);
    if (held) heartbeats.add(held.mtimeMs);
    await setTimeout(200);
  }
  return undefined;
}

/** Undefined while another run holds it. */
async function tryLockFolder(folder: string, onLost: LockOptions["onLost"]): Promise<LockedFolder | undefined> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    const release = await lock(folder, { stale: STALE_MS, update: 2000, realpath: false, onCompromised: onLost });
    // Releasing fails only for a lock that is already lost.
    return { folder, release: () => release().catch(() => {}) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOCKED") return undefined;
    throw error;
  }
}

const SNAPSHOT_DAYS = 7;
const OBJECT_DAYS = 14;
const REPOSITORY_DAYS = 30;

/** Once a day, drops what has not been used within the limits above. */
export async function pruneCache(repository: Repository): Promise<void> {
  const stamp = join(cacheFolder(repository), "pruned");
  if (existsSync(stamp) && !(await isOlder(stamp, 1))) return;
  await writeFile(stamp, ".");

  const store = await openStore(repository);
  await git(store, ["prune", `--expire=${OBJECT_DAYS}.days.ago`]);
  for (const { name } of await listEntries(store.directory)) {
    const path = join(store.directory, name);
    if (name.startsWith("temporary-") && (await isOlder(path, 1, "ctimeMs"))) await removeFolder(path);
  }
  for (const { name } of await listEntries(cacheRoot())) await pruneRepository(join(cacheRoot(), name));
}

async function pruneRepository(cache: string): Promise<void> {
  // Each capture makes a file in the store, and each run a lock beside it.
  if ((await isOlder(join(cache, "git"), REPOSITORY_DAYS)) && (await isOlder(cache, SNAPSHOT_DAYS))) {
    return removeFolder(cache);
  }
  for (const name of SNAPSHOT_FOLDERS) {
    if (!(await isOlder(join(cache, name), SNAPSHOT_DAYS))) continue;
    const locked = await tryLockFolder(join(cache, name), () => {});
    if (locked) await removeFolder(locked.folder).finally(locked.release);
  }
}

/** False for what does not exist. */
async function isOlder(path: string, days: number, time: "mtimeMs" | "ctimeMs" = "mtimeMs"): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  return !!found && Date.now() - found[time] > days * 24 * 60 * 60 * 1000;
}
