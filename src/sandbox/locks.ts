import { mkdir, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { lock } from "proper-lockfile";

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

export const SNAPSHOT_FOLDERS = ["slot-1", "slot-2", "slot-3"];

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
export async function tryLockFolder(folder: string, onLost: LockOptions["onLost"]): Promise<LockedFolder | undefined> {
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
