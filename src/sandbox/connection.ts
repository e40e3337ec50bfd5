import { spawn } from "node:child_process";
import { connect as connectTo } from "../domain/rpc";
import { lineChannel, type Operations, type Reports } from "./supervisor/protocol";
import type { Helper, HelperRequest } from "./types";

/** How to start a supervisor, with whatever sandbox wraps it. */
export interface Launch {
  argv: string[];
  directory: string;
  environment: Record<string, string>;
}

/** The host's end of one running supervisor. */
export interface Connection {
  /** Rejects with `SandboxEnded` if the supervisor is gone, garbled or silent before it answers. */
  call<Name extends keyof Operations>(
    operation: Name,
    ...request: Parameters<Operations[Name]>
  ): ReturnType<Operations[Name]>;
  startHelper(request: HelperRequest): Helper;
  isAlive(): boolean;
  /**
   * Resolves when every command has ended. The kernel then flushes the whole disk to unmount an overlay, which can
   * take seconds and is waited for only with `unmounted`, before the same layers are mounted again.
   */
  stop(options?: { unmounted: boolean }): Promise<void>;
}

export class SandboxEnded extends Error {}

const STOP_WAIT_MS = 2000;
/** For all but commands and helpers, which have time limits of their own. */
const PATIENCE_MS = 180_000;

/** Resolves once the supervisor is ready. The signal stops it. */
export async function connect(launch: Launch, signal: AbortSignal, patienceMs = PATIENCE_MS): Promise<Connection> {
  signal.throwIfAborted();
  const [program = "", ...args] = launch.argv;
  // Detached, it outlives a Ctrl+C or kill that hits us for long enough to see its input close and end its commands.
  const child = spawn(program, args, {
    cwd: launch.directory,
    env: launch.environment,
    detached: true,
    windowsHide: true,
  });
  const listeners = new Map<number, HelperRequest["onMessage"]>();
  const reports: Reports = { helperSaid: (helper, message) => listeners.get(helper)?.(message) };
  const supervisor = connectTo<Operations>(reports, lineChannel(child.stdout, child.stdin), () =>
    giveUp("its answer was garbled"),
  );
  let complaint = "";
  let failure: SandboxEnded | undefined;

  const ended = new Promise<void>((resolve) => {
    const finish = (cause: unknown): void => {
      failure ??= new SandboxEnded(`The sandbox stopped: ${complaint.trim() || cause}`);
      supervisor.$close(failure);
      signal.removeEventListener("abort", cancel);
      resolve();
    };
    child.on("error", finish).on("close", (code, name) => finish(name ?? `exit code ${code}`));
  });
  const exited = new Promise((resolve) => child.on("exit", resolve));
  const cancel = (): void => void stop();
  child.stdin.on("error", () => {});
  child.stderr.on("data", (chunk) => {
    complaint = `${complaint}${chunk}`.slice(-2000);
  });
  signal.addEventListener("abort", cancel);

  /** Calls are rejected only once the supervisor has gone, so that nobody lays out a snapshot under its commands. */
  function giveUp(cause: string): void {
    failure ??= new SandboxEnded(`The sandbox stopped: ${cause}`);
    void stop();
  }

  async function call(operation: keyof Operations, request?: unknown): Promise<unknown> {
    if (supervisor.$closed) throw failure;
    const hasOwnLimit = operation === "run" || operation === "runHelper";
    const timer = hasOwnLimit ? undefined : setTimeout(giveUp, patienceMs, "it did not answer");
    return supervisor.$callRaw({ method: operation, args: [request] }).finally(() => clearTimeout(timer));
  }

  function startHelper({ script, args = [], onMessage }: HelperRequest): Helper {
    const helper = listeners.size;
    listeners.set(helper, onMessage);
    return {
      ended: call("runHelper", { helper, script, args }).then(String, (error) => error.message),
      send: (message) => void call("tellHelper", { helper, message }).catch(() => {}),
    };
  }

  async function stop({ unmounted } = { unmounted: false }): Promise<void> {
    child.stdin.end();
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_WAIT_MS);
    await Promise.race([exited, ended]);
    clearTimeout(timer);
    if (!unmounted) for (const stream of [child.stdout, child.stderr]) stream.destroy();
    await ended;
  }

  await call("ready");
  return { call: call as Connection["call"], startHelper, isAlive: () => !supervisor.$closed, stop };
}
