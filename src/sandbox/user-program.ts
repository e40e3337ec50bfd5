import { spawnSync } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { execa } from "execa";

/** A program of the user's own, such as their coding agent. It runs outside the sandbox, with their rights. */
export interface UserProgram {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once it and all that it started have ended: with its exit code, or null if it had none. */
  ended: Promise<number | null>;
  /** Asks it and all that it started to end, and soon insists. */
  end(): void;
  /** Ends them at once. */
  kill(): void;
}

export interface ProgramOptions {
  cwd: string;
  /** Its whole environment. */
  env: NodeJS.ProcessEnv;
  /** Takes `file` as a command line for the system's shell. */
  shell?: boolean;
}

const GRACE_MS = 3000;

export function startProgram(file: string, args: string[], options: ProgramOptions): UserProgram {
  const isWindows = process.platform === "win32";
  const child = execa(file, args, { ...options, extendEnv: false, detached: !isWindows, buffer: false, reject: false });
  const signal = (name: NodeJS.Signals): void => {
    if (child.pid === undefined) return;
    try {
      if (isWindows) spawnSync("taskkill", ["/pid", `${child.pid}`, "/t", "/f"], { windowsHide: true });
      else process.kill(-child.pid, name);
    } catch {
      // Nothing of it is left.
    }
  };
  const kill = (): void => signal("SIGKILL");
  const timers: NodeJS.Timeout[] = [];
  process.once("exit", kill);
  child.once("exit", () => {
    // On Windows the id may already be another program's.
    if (!isWindows) kill();
    // A daemon that left the group may hold the pipes open for ever.
    timers.push(setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), GRACE_MS));
  });
  child.stdin.on("error", () => {});

  let isOver = false;
  const ended = child.then(() => {
    isOver = true;
    process.off("exit", kill);
    timers.forEach(clearTimeout);
    return child.exitCode;
  });
  const end = (): void => {
    if (isOver) return;
    signal("SIGTERM");
    timers.push(setTimeout(kill, GRACE_MS));
  };
  return {
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    ended,
    end,
    kill: () => void (isOver || kill()),
  };
}

/** Claude Code prefers either of these to the login, and would then bill an account that nobody chose. */
const API_KEYS = /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/i;
/** These tie a Claude Code to the session or editor from which we were started. */
const OUTER_SESSION = /^(CLAUDECODE|CLAUDE_PROJECT_DIR|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT))$/i;

export function claudeEnvironment(passApiKey: boolean | undefined): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean => !OUTER_SESSION.test(name) && (passApiKey || !API_KEYS.test(name));
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
}
