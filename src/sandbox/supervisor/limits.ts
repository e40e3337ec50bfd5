// The system's own limits do not suit: those on memory count address space, of which V8, Java and Go reserve far more than
// they use, control groups need rights, and neither tells us that it struck. So we measure what is really used.

import { readFileSync, statfsSync } from "node:fs";
import { lstat, rm } from "node:fs/promises";
import { glob } from "tinyglobby";
import { endEverything, isServing, listProcesses, type Tracked } from "./processes";
import type { Excess, RunReply, Settings } from "./protocol";

type Run = (onStart: (family: Tracked, besideServer: boolean) => void) => Promise<RunReply>;

const POLL_MS = 250;
const SHARE_OF_FREE_SPACE = 0.9;
const LARGE_FILE = 2 ** 20;
const CLOCK_TICK_MS = 20;
const KILLED = 137;

/** Watches from now on. Commands run through the function that it returns, which adds to a reply that it was stopped. */
export function watchLimits({ limits, contained }: Settings): (run: Run) => Promise<RunReply> {
  let running: Tracked | undefined;
  let isAlone = true;
  let excess: Excess | undefined;
  let wasFree = measureSpace(".").free;
  let since = Date.now();

  /** `endsAll` if the running command is not the main cause, so that ending it alone would not help. */
  function findExcess(): Excess | undefined {
    const [room, { free }] = [Math.min(limits.disk, wasFree * SHARE_OF_FREE_SPACE), measureSpace(".")];
    // With nothing of ours running, it was another program that wrote.
    if (wasFree - free > room && (running || isServing()))
      return { resource: "disk", limit: room, endsAll: !(running && isAlone) };
    if (process.platform !== "linux") return undefined;
    const all = listProcesses(contained);
    const listOwn = (): number[] => running?.list() ?? [];
    if (all.length > limits.processes)
      return { resource: "processes", limit: limits.processes, endsAll: listOwn().length * 2 < all.length };
    // The sandbox's own /dev/shm, where services keep their data, lies in memory.
    const inFiles = contained ? measureSpace("/dev/shm").used || 0 : 0;
    if (inFiles + sum(all, measureResident) <= limits.memory) return undefined;
    const used = inFiles + sum(all, measureShare);
    if (used <= limits.memory) return undefined;
    return { resource: "memory", limit: limits.memory, endsAll: sum(listOwn(), measureShare) * 2 < used };
  }

  function enforce(): void {
    if (excess) return;
    excess = findExcess();
    if (excess?.endsAll) endEverything();
    else if (excess) running?.end();
  }

  setInterval(enforce, POLL_MS).unref();
  return async (run) => {
    // If a server passed a limit since the last command, this one would fail for want of it. So it is told instead.
    let reply: RunReply = { exitCode: KILLED, output: "", durationMs: 0, timedOut: false, besideServer: true };
    if (!excess) {
      reply = await run((family, besideServer) => {
        running = family;
        isAlone = !besideServer;
        if (isAlone) [wasFree, since] = [measureSpace(".").free, Date.now() - CLOCK_TICK_MS];
      });
      // A small disk can fill between two looks.
      if (reply.exitCode) enforce();
    }
    const found = excess;
    [running, excess] = [undefined, undefined];
    if (!found) return reply;
    if (found.resource === "disk") await removeLargeFiles(since);
    wasFree = measureSpace(".").free;
    return { ...reply, exitCode: KILLED, timedOut: false, excess: found };
  };
}

/** Gives the space back, without which the run could not even record what happened. */
async function removeLargeFiles(since: number): Promise<void> {
  const options = { dot: true, absolute: true, followSymbolicLinks: false, ignore: [".taskverify-*"] };
  for (const cwd of [".", process.env.SCRATCH, process.env.TMPDIR]) {
    for (const file of cwd ? await glob("**", { ...options, cwd }) : []) {
      const found = await lstat(file).catch(() => undefined);
      if (found && found.size >= LARGE_FILE && found.mtimeMs >= since) await rm(file).catch(() => {});
    }
  }
}

/** Not numbers if the file system does not tell, with which every comparison is false. */
function measureSpace(path: string): { free: number; used: number } {
  try {
    const { bavail, bfree, blocks, bsize } = statfsSync(path);
    return { free: bavail * bsize, used: (blocks - bfree) * bsize };
  } catch {
    return { free: Number.NaN, used: Number.NaN };
  }
}

/** Quick, but counts a page once for each process that shares it. Mapped files are left out, as they can be dropped. */
function measureResident(pid: number): number {
  return readSizes(`/proc/${pid}/status`, /^Rss(?:Anon|Shmem):\s*(\d+)/gm);
}

/** Slower, and counts each page once in all. */
function measureShare(pid: number): number {
  return readSizes(`/proc/${pid}/smaps_rollup`, /^Pss_(?:Anon|Shmem):\s*(\d+)/gm) || measureResident(pid);
}

function readSizes(file: string, pattern: RegExp): number {
  try {
    return sum([...readFileSync(file, "latin1").matchAll(pattern)], ([, kilobytes]) => Number(kilobytes) * 1024);
  } catch {
    return 0;
  }
}

function sum<Item>(items: Item[], measure: (item: Item) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}
