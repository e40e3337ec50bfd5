import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, mkdirSync, openSync, unlinkSync } from "node:fs";
import { Socket } from "node:net";
import { constants as system } from "node:os";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate, setTimeout } from "node:timers/promises";
import { errorMessage } from "../../domain/errors";
import { isServing, newMark, type Tracked, track } from "./processes";
import type { RunReply, RunRequest, Settings } from "./protocol";
import { callShell, type ShellCall } from "./shell";

const BACKGROUND_WAIT_MS = 1000;
const LAST_OUTPUT_WAIT_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const CANNOT_START = 126;

/** Runs one command in a fresh shell. What it leaves running lives on, unless the command times out. */
export async function runCommand(
  request: RunRequest,
  settings: Settings,
  variables: Record<string, string>,
  onStart: (family: Tracked, besideServer: boolean) => void,
): Promise<RunReply> {
  const besideServer = isServing();
  const started = performance.now();
  const output = boundedOutput();
  const reply = (exitCode: number | null, timedOut = false): RunReply => {
    return {
      exitCode,
      output: output.text(),
      durationMs: Math.round(performance.now() - started),
      timedOut,
      besideServer,
    };
  };

  const timers = new AbortController();
  const pause = (ms: number): Promise<undefined> => setTimeout(ms, undefined, { signal: timers.signal });
  try {
    const mark = newMark();
    const call = callShell(request.command, mark, settings);
    const pipe = join(settings.temporary, mark.id);
    const { shell, streams } = startShell(call, { ...variables, ...mark.environment }, pipe);
    const family = track(shell, mark, "command", call.listMembers);
    onStart(family, besideServer);
    const drained = Promise.allSettled(
      streams.map((stream) => finished(stream.setEncoding("utf8").on("data", output.add))),
    );
    const limit = Math.min(request.timeoutMs, request.background ? BACKGROUND_WAIT_MS : LONGEST_TIMER_MS);
    const exit = await Promise.race([once(shell, "exit"), pause(limit)]);
    if (!exit && request.background) return reply(null);
    if (!exit) family.end();

    // A server started with `&` holds the pipe open, so its end cannot be waited for.
    await Promise.race([drained, pause(request.background ? BACKGROUND_WAIT_MS : LAST_OUTPUT_WAIT_MS)]);
    await setImmediate();
    if (!exit) return reply(null, true);
    const [code, signal] = exit as [number | null, NodeJS.Signals];
    return reply(code ?? 128 + system.signals[signal]);
  } catch (error) {
    output.add(`The command could not be started: ${errorMessage(error)}`);
    return reply(CANNOT_START);
  } finally {
    timers.abort();
  }
}

function startShell(
  { argv: [program = "", ...args], variables, windowsVerbatimArguments }: ShellCall,
  further: Record<string, string>,
  pipe: string,
): { shell: ChildProcess; streams: Readable[] } {
  const env = { ...process.env, ...further, ...variables, ELECTRON_RUN_AS_NODE: undefined };
  const options = { env, detached: process.platform !== "win32", windowsHide: true, windowsVerbatimArguments };
  if (process.platform !== "linux") {
    const shell = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    return { shell, streams: [shell.stdout, shell.stderr] };
  }
  const { reader, writer } = openPipe(pipe);
  try {
    return { shell: spawn(program, args, { ...options, stdio: ["ignore", writer, writer] }), streams: [reader] };
  } finally {
    closeSync(writer);
  }
}

/**
 * Node's own pipes are sockets, on which `> /dev/stderr` fails on Linux. On macOS that works, and it is a named pipe that
 * fails: the system does not report its end, nor a large write until that is complete.
 */
function openPipe(path: string): { reader: Readable; writer: number } {
  mkdirSync(dirname(path), { recursive: true });
  execFileSync("mkfifo", [path], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, stdio: "ignore" });
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, constants.O_WRONLY);
  unlinkSync(path);
  return { reader: new Socket({ fd, readable: true, writable: false }), writer };
}

const HEAD = 10_000;
const TAIL = 20_000;

export interface BoundedOutput {
  add(text: string): void;
  text(): string;
}

/** Keeps the start and the end of any amount of text. Test runners sum up last, so the end gets more room. */
export function boundedOutput(): BoundedOutput {
  let head = "";
  let tail = "";
  let total = 0;
  return {
    add(text) {
      const room = HEAD - head.length;
      total += text.length;
      head += text.slice(0, room);
      tail = (tail + text.slice(room)).slice(-TAIL);
    },
    text() {
      if (total <= HEAD + TAIL) return head + tail;
      // A cut may fall inside a character that takes two units.
      const [start, end] = [head.replace(/[\uD800-\uDBFF]$/, ""), tail.replace(/^[\uDC00-\uDFFF]/, "")];
      return `${start}\n[... ${total - start.length - end.length} characters left out ...]\n${end}`;
    },
  };
}
