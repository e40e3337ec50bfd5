// Loaded through NODE_OPTIONS into each Node process and thread of a recorded command, from the recording folder.
// NODE_V8_COVERAGE alone would not do: it gives neither the code that Jest and Vitest really ran, nor anything of a
// process that is still running or gets killed.

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Profiler, Session } from "node:inspector";
import { dirname, isAbsolute, join, relative } from "node:path";
import { setTimeout } from "node:timers";
import { fileURLToPath } from "node:url";
import threads from "node:worker_threads";
import { ASK, type ScriptRecord, type Wanted, writeRecords } from "./records";

const FOLDER = dirname(__dirname);
const SHORTEST_PAUSE_MS = 200;
const NOTICEABLE_COUNTS = 1_000_000;
const FOREIGN = /^$|^node:|^internal\/|^\[(eval|stdin)|[\\/]node_modules[\\/]/;

// Tests replace clocks and timers, so these are taken now.
const { now } = Date;
const writer = `${process.pid}-${threads.threadId}-${now()}`;
const described = new Set<string>();
let session: Session;
let post: Session["post"];
let wanted: { root: string; unchanged: Set<string> } | undefined;
/** Reading the counts resets them, so once the project's own coverage tool has started, we only listen to it. */
let isListening = false;

quietly(start);

function start(): void {
  // Required here, since the import would throw in a build of Node that has no inspector.
  const inspector: typeof import("node:inspector") = require("node:inspector");
  post = inspector.Session.prototype.post;
  session = new inspector.Session();
  session.connect();
  if (!process.env.NODE_V8_COVERAGE) {
    ask("Profiler.enable");
    ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }
  listenToOtherSessions(inspector.Session.prototype);
  process.on("exit", save);
  saveNowAndThen(SHORTEST_PAUSE_MS);
  saveBeforeTermination();
  if (threads.isMainThread && process.platform !== "win32") saveOnSignals();
}

function save(): void {
  quietly(() => {
    if (isListening) return;
    const theirFolder = process.env.NODE_V8_COVERAGE;
    record(theirFolder ? takeThrough(theirFolder) : ask<Taken>("Profiler.takePreciseCoverage"));
  });
}

type Taken = Profiler.TakePreciseCoverageReturnType;

/** Tools such as c8 add up the files in their folder, so counts that are taken this way are not lost to them. */
function takeThrough(folder: string): Taken {
  require("node:v8").takeCoverage();
  const own = new RegExp(`^coverage-${process.pid}-\\d+-${threads.threadId}\\.json$`);
  const names = readdirSync(folder).filter((name) => own.test(name));
  return JSON.parse(readFileSync(join(folder, names.sort().pop() ?? ""), "utf8"));
}

function record({ result }: Taken): void {
  let counts = 0;
  const scripts: ScriptRecord[] = [];
  let isDebugging = false;
  for (const { scriptId, url, functions } of result) {
    for (const { ranges } of functions) for (const { count } of ranges) counts += count;
    if (FOREIGN.test(url)) continue;
    const location = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (isUnchanged(location)) continue;
    const script: ScriptRecord = { id: `${writer}-${scriptId}`, functions };
    scripts.push(script);
    if (described.has(scriptId)) continue;
    described.add(scriptId);
    script.location = location;
    const lengthOnDisk = quietly(() => readFileSync(location, "utf8").length);
    if (lengthOnDisk === functions[0]?.ranges[0]?.endOffset) continue;
    // The debugger reads every loaded script as it starts, so it is only used for code that was transformed.
    if (!isDebugging) ask("Debugger.enable");
    isDebugging = true;
    script.source = ask<{ scriptSource: string } | undefined>("Debugger.getScriptSource", { scriptId })?.scriptSource;
    script.source ??= "";
  }
  if (isDebugging) ask("Debugger.disable");
  const wasSlowed = counts > NOTICEABLE_COUNTS;
  if (scripts.length > 0 || wasSlowed) writeRecords(FOLDER, writer, { scripts, wasSlowed });
}

function isUnchanged(location: string): boolean {
  if (!wanted) {
    const { root, unchanged }: Wanted = JSON.parse(readFileSync(join(FOLDER, "wanted.json"), "utf8"));
    wanted = { root, unchanged: new Set(unchanged) };
  }
  return isAbsolute(location) && wanted.unchanged.has(relative(wanted.root, location).replace(/\\/g, "/"));
}

function listenToOtherSessions(prototype: Session): void {
  prototype.post = function (this: Session, method: string, ...rest: unknown[]) {
    if (method === "Profiler.startPreciseCoverage") {
      save();
      isListening = true;
    }
    const callback = rest[rest.length - 1];
    if (method === "Profiler.takePreciseCoverage" && typeof callback === "function") {
      rest[rest.length - 1] = (error: unknown, taken: Taken) => {
        quietly(() => record(taken));
        callback(error, taken);
      };
    }
    Reflect.apply(post, this, [method, ...rest]);
  };
}

/** For a process that is killed outright. The pauses keep this to a thirtieth of its time. */
function saveNowAndThen(pauseMs: number): void {
  setTimeout(() => {
    const started = now();
    if (!process.env.NODE_V8_COVERAGE) save();
    saveNowAndThen(Math.max(SHORTEST_PAUSE_MS, (now() - started) * 30));
  }, pauseMs).unref();
}

function saveOnSignals(): void {
  const running = join(FOLDER, `${process.pid}.running`);
  const answer = (): void => quietly(() => writeFileSync(running, ""));
  process.on(ASK, () => {
    save();
    answer();
  });
  answer();
  process.on("exit", () => quietly(() => rmSync(running)));

  // A listener would keep a signal from ending an endless loop, so only servers and a runner's workers get one.
  let isArmed = false;
  const arm = (): void => {
    if (isArmed) return;
    isArmed = true;
    for (const signal of ["SIGTERM", "SIGINT"] as const) {
      process.prependOnceListener(signal, () => {
        save();
        if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
      });
    }
  };
  if (process.channel) arm();
  else require("node:diagnostics_channel").subscribe("net.server.socket", arm);
}

/** A thread that is terminated has no exit event, so its parent first gives it a moment. */
function saveBeforeTermination(): void {
  const [ASKED, SAVING, SAVED] = [0, 1, 2];
  const openChannel = (threadId: number) => new threads.BroadcastChannel(`taskverify-${threadId}`).unref();
  const { terminate } = threads.Worker.prototype;
  threads.Worker.prototype.terminate = function (this: threads.Worker) {
    quietly(() => {
      if (this.threadId < 0) return;
      const [channel, state] = [openChannel(this.threadId), new Int32Array(new SharedArrayBuffer(4))];
      channel.postMessage(state);
      Atomics.wait(state, 0, ASKED, 150);
      Atomics.wait(state, 0, SAVING, 5000);
      channel.close();
    });
    return terminate.call(this);
  };
  if (threads.isMainThread) return;
  const channel = openChannel(threads.threadId);
  channel.onmessage = (event) => {
    const state = (event as { data: Int32Array }).data;
    Atomics.store(state, 0, SAVING);
    save();
    Atomics.store(state, 0, SAVED);
    Atomics.notify(state, 0);
  };
  channel.unref();
}

/** A session on its own thread answers before `post` returns. */
function ask<Answer>(method: string, parameters: object = {}): Answer {
  let answer: unknown;
  Reflect.apply(post, session, [method, parameters, (_: unknown, result: unknown) => (answer = result)]);
  return answer as Answer;
}

/** Nothing that goes wrong here may change what the program does. */
function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
