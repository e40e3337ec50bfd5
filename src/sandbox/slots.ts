import { mkdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { lock } from "proper-lockfile";

/** A folder of snapshots that one run holds, and that the next run finds warm. */
export interface Slot {
  folder: string;
  release(): Promise<void>;
}

export interface SlotOptions {
  signal: AbortSignal;
  onWait?: () => void;
  /** The process stood still for so long that another run may have taken the slot. */
  onLost: (error: Error) => void;
}

export const SLOT_NAMES = ["slot-1", "slot-2", "slot-3"];

/** The lock of a killed run counts as free after this long. Meanwhile the other slots serve. */
const STALE_MS = 10_000;

export async function takeSlot(cache: string, { signal, onWait, onLost }: SlotOptions): Promise<Slot> {
  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted();
    for (const name of SLOT_NAMES) {
      const slot = await trySlot(join(cache, name), onLost);
      if (!slot) continue;
      await utimes(slot.folder, new Date(), new Date());
      return slot;
    }
    if (attempt === 0) onWait?.();
    await setTimeout(200);
  }
}

/** Undefined while another run holds it. */
export async function trySlot(folder: string, onLost: SlotOptions["onLost"]): Promise<Slot | undefined> {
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
