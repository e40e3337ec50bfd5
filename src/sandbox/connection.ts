import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Answer, Operations } from "./supervisor/protocol";
import type { Helper, HelperRequest } from "./types";

/** How to start a supervisor, with whatever sandbox wraps it. */
export interface Launch {
  argv: string[];
  directory: string;
  environment: Record<string, string>;
}

/** The host's end of one running supervisor. */
export interface Connection {
  /** Rejects with `SandboxEnded` if the supervisor is gone before it answers. */
  call<Name extends keyof Operations>(
    operation: Name,
    request: Parameters<Operations[Name]>[0],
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

/** Resolves once the supervisor is ready. The signal stops it. */
export async function connect(launch: Launch, signal: AbortSignal): Promise<Connection> {
  signal.throwIfAborted();
  const [program = "", ...args] = launch.argv;
  // Detached, it outlives a Ctrl+C or kill that hits us for long enough to see its input close and end its commands.
  const child = spawn(program, args, {
    cwd: launch.directory,
    env: launch.environment,
    detached: true,
    windowsHide: true,
  });
  const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  const listeners = new Map<number, HelperRequest["onMessage"]>();
  let lastId = 0;
  let complaint = "";
  let failure: SandboxEnded | undefined;

  const ended = new Promise<void>((resolve) => {
    const finish = (cause: unknown): void => {
      failure ??= new SandboxEnded(`The sandbox stopped: ${complaint.trim() || cause}`);
      for (const { reject } of waiting.values()) reject(failure);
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
  createInterface({ input: child.stdout }).on("line", (line) => {
    const answer = parseAnswer(line);
    if (!answer) return;
    if ("helper" in answer) return listeners.get(answer.helper)?.(answer.message);
    if (answer.error === undefined) waiting.get(answer.id)?.resolve(answer.result);
    else waiting.get(answer.id)?.reject(new Error(answer.error));
    waiting.delete(answer.id);
  });
  signal.addEventListener("abort", cancel);

  function answerTo(id: number): Promise<unknown> {
    return failure ? Promise.reject(failure) : new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  }

  function call(operation: keyof Operations, request: unknown): Promise<unknown> {
    child.stdin.write(`${JSON.stringify({ id: ++lastId, operation, request })}\n`);
    return answerTo(lastId);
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

  await answerTo(0);
  return { call: call as Connection["call"], startHelper, isAlive: () => !failure, stop };
}

/** Electron may print lines of its own. */
function parseAnswer(line: string): Answer | undefined {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
