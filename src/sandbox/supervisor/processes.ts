import type { ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { endTrees } from "../windows";

/** A variable that a process hands down to all it starts, so that a daemon is found after it has left its session. */
export interface Mark {
  id: string;
  environment: Record<string, string>;
}

/** A command or helper with everything that it started. */
interface Family {
  kind: "command" | "helper";
  leader: ChildProcess;
  mark: Mark;
  /** See `ShellCall`. */
  listMembers?(): number[];
}

export interface Tracked {
  end(): void;
  list(): number[];
}

const families = new Set<Family>();

export function newMark(): Mark {
  const id = randomUUID();
  return { id, environment: { TASKVERIFY_PROCESS: id } };
}

/** `leader` must have been started detached, which gives it a session and process group of its own. */
export function track(
  leader: ChildProcess,
  mark: Mark,
  kind: Family["kind"],
  listMembers?: Family["listMembers"],
): Tracked {
  const family = { kind, leader, mark, listMembers };
  if (leader.pid) families.add(family);
  // Git Bash soon gives a group's number to another, which may be the user's own terminal.
  if (listMembers) leader.once("exit", () => members(family).length === 0 && families.delete(family));
  return { end: () => end(family), list: () => members(family) };
}

export function isServing(): boolean {
  for (const family of families) {
    // A family that has died out is forgotten, as the system may give its number to a stranger.
    if (members(family).length === 0) families.delete(family);
    else if (family.kind === "command") return true;
  }
  return false;
}

/** On Linux, all that commands and helpers have running. In a namespace of our own that is all but us and its first. */
export function listProcesses(contained: boolean): number[] {
  return contained ? listAll().filter((pid) => pid !== process.pid) : [...families].flatMap(members);
}

function listAll(): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 1);
}

export function endEverything(spared: ChildProcess[] = []): void {
  for (const family of families) if (!spared.includes(family.leader)) end(family);
}

function end(family: Family): void {
  // A leader's exit cannot be seen on Windows while this function runs, so one round has to do there.
  if (process.platform === "win32" && families.delete(family)) endTrees(members(family));
  // A member may start another between the listing and the signal.
  for (let round = 0; round < 100 && families.has(family); round++) {
    const alive = members(family);
    if (alive.length === 0) break;
    for (const pid of alive) signal(pid, "SIGKILL");
  }
  families.delete(family);
}

/** Linux tells every member, macOS the process group as a negative id, and Windows the leader and what Git Bash started. */
function members({ leader, mark, listMembers }: Family): number[] {
  const pid = leader.pid ?? Number.NaN;
  if (process.platform === "win32") {
    const isAlive = leader.exitCode === null && leader.signalCode === null;
    return [...new Set([...(isAlive ? [pid] : []), ...(listMembers?.() ?? [])])];
  }
  if (process.platform !== "linux") return signal(-pid, 0) ? [-pid] : [];
  return listAll().filter((candidate) => belongs(candidate, pid, mark));
}

function belongs(pid: number, session: number, mark: Mark): boolean {
  try {
    const status = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, , , itsSession] = status.slice(status.lastIndexOf(")") + 2).split(" ");
    if (state === "Z") return false;
    return Number(itsSession) === session || readFileSync(`/proc/${pid}/environ`).includes(mark.id);
  } catch {
    return false;
  }
}

function signal(pid: number, name: "SIGKILL" | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
