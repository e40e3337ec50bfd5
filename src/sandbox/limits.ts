import { totalmem } from "node:os";
import { UserError } from "../domain/errors";
import { type Message, say } from "../domain/message";
import type { Excess, Limits } from "./supervisor/protocol";

const MEGABYTE = 2 ** 20;
const SHARE_OF_MEMORY = 0.75;
const MOST_PROCESSES = 2048;
const MOST_DISK_MB = 32 * 1024;
/** The kernel's own limit counts threads too, and is only for what multiplies faster than the supervisor looks. */
const THREADS_PER_PROCESS = 8;

/** The limits of one sandbox. They come from the user's environment, never from the repository. */
export function readLimits(): Limits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return {
    memory: readNumber("TASKVERIFY_MAX_MEMORY_MB", Math.floor((memory * SHARE_OF_MEMORY) / MEGABYTE)) * MEGABYTE,
    processes: readNumber("TASKVERIFY_MAX_PROCESSES", MOST_PROCESSES),
    disk: readNumber("TASKVERIFY_MAX_DISK_MB", MOST_DISK_MB) * MEGABYTE,
  };
}

function readNumber(name: string, usual: number): number {
  const text = process.env[name]?.trim();
  if (!text) return usual;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new UserError("misuse", `${name} must be a whole number above 0, such as ${usual}; correct or unset it.`);
}

/** Starts `argv` with the kernel's limit on processes. That fails only where the user's own limit is lower. */
export function capProcesses(argv: string[], { processes }: Limits): string[] {
  const most = Math.max(processes, MOST_PROCESSES) * THREADS_PER_PROCESS;
  return ["/bin/sh", "-c", `{ ulimit -u ${most} || ulimit -p ${most}; } 2>/dev/null; exec "$@"`, "sh", ...argv];
}

/** Which limits hold on this system. */
export function describeLimits(): string {
  const { memory, processes, disk } = readLimits();
  const writing = `${disk / MEGABYTE} MB written, or nine tenths of the free space`;
  return process.platform === "linux"
    ? `They are stopped at ${memory / MEGABYTE} MB of memory, ${processes} processes, or ${writing}.`
    : `They are stopped at ${writing}. Memory and processes have no limit on this system.`;
}

export function describeExcess({ resource, limit }: Excess): Message {
  const megabytes = Math.round(limit / MEGABYTE);
  if (resource === "memory")
    return say("It was stopped at the limit of {0} MB of memory; TASKVERIFY_MAX_MEMORY_MB raises that.", megabytes);
  if (resource === "processes")
    return say("It was stopped at the limit of {0} processes; TASKVERIFY_MAX_PROCESSES raises that.", limit);
  return say(
    "It was stopped once {0} MB of disk space had been taken; free some space, or raise TASKVERIFY_MAX_DISK_MB.",
    megabytes,
  );
}
