import { randomUUID } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { execa } from "execa";
import { assetPath } from "../domain/assets";
import { endTrees } from "./windows";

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
const LONGEST_LINE = 32_000_000;
const ANSWER_MS = 30_000;

/**
 * No code of ours runs after kill -9, but the system closes this shell's input. It then ends the program's process group
 * and, on Linux, whatever left the group but still has the mark in its environment.
 */
const WATCHDOG = `exec 2>/dev/null; read group; read end; kill -9 "-$group"
for pass in 1 2; do kill -9 $(grep -lF "$0" /proc/[0-9]*/environ | cut -d/ -f3); done`;

export function startProgram(file: string, args: string[], options: ProgramOptions): UserProgram {
  const isWindows = process.platform === "win32";
  const mark = `TASKVERIFY_PROGRAM_${randomUUID().slice(0, 8)}`;
  const common = { extendEnv: false, detached: true, buffer: false, reject: false } as const;
  const watchdog = isWindows
    ? undefined
    : execa("/bin/sh", ["-c", WATCHDOG, mark], { ...common, cwd: "/", env: { PATH: process.env.PATH } });
  const { cwd, shell } = options;
  const child = isWindows
    ? execa(process.execPath, [assetPath("keeper.js"), JSON.stringify({ file, args, shell })], {
        ...common,
        cwd,
        env: { ...options.env, ELECTRON_RUN_AS_NODE: "1" },
        ipc: true,
      })
    : execa(file, args, { ...options, ...common, env: { ...options.env, [mark]: "1" } });
  watchdog?.stdin.on("error", () => {}).write(`${child.pid ?? ""}\n`);
  const signal = (name: NodeJS.Signals): void => {
    if (child.pid === undefined) return;
    try {
      if (!isWindows) process.kill(-child.pid, name);
      // Once it has exited, its id may be another program's.
      else if (child.exitCode === null && child.signalCode === null) endTrees([child.pid]);
    } catch {
      // Nothing of it is left.
    }
  };
  const kill = (): void => {
    signal("SIGKILL");
    watchdog?.stdin.end();
  };
  const timers: NodeJS.Timeout[] = [];
  process.once("exit", kill);
  child.once("exit", () => {
    kill();
    // A daemon that left the group may hold the pipes open for ever.
    timers.push(setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), GRACE_MS));
  });
  child.stdin.on("error", () => {});

  let isOver = false;
  const ended = child.then(async () => {
    isOver = true;
    watchdog?.stdin.end();
    await watchdog;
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

/** Runs a short command, such as one that prints a version. Only the start of a long answer is kept. */
export async function askProgram(
  file: string,
  args: string[],
  options: ProgramOptions,
): Promise<{ exitCode: number | null; stdout: string }> {
  const program = startProgram(file, args, options);
  const timer = setTimeout(program.kill, ANSWER_MS);
  program.stdin.end();
  program.stderr.resume();
  let stdout = "";
  for await (const line of readLines(program.stdout)) if (stdout.length < LONGEST_LINE) stdout += `${line}\n`;
  return { exitCode: await program.ended.finally(() => clearTimeout(timer)), stdout };
}

/** A program's output, line by line, until its pipe closes for any reason. The end of an overlong line is dropped. */
export async function* readLines(output: Readable): AsyncGenerator<string> {
  let line = "";
  try {
    for await (const chunk of output.setEncoding("utf8")) {
      for (const [index, piece] of (chunk as string).split("\n").entries()) {
        if (index > 0) {
          yield line;
          line = "";
        }
        if (line.length < LONGEST_LINE) line += piece;
      }
    }
  } catch {
    // We closed the pipe, since a daemon held it open.
  }
  if (line) yield line;
}

/** Claude Code prefers either of these to the login, and would then bill an account that nobody chose. */
const API_KEYS = /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/i;
/** These tie a Claude Code to the session or editor from which we were started. */
const OUTER_SESSION = /^(CLAUDECODE|CLAUDE_PROJECT_DIR|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT))$/i;

export function claudeEnvironment(passApiKey: boolean | undefined): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean => !OUTER_SESSION.test(name) && (passApiKey || !API_KEYS.test(name));
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
}
