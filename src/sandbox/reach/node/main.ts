// Loaded through NODE_OPTIONS into each Node process and thread of a recorded command, from the recording folder.
// It counts with probes, since V8's own coverage makes all code, libraries too, up to seven times slower.

import { join } from "node:path";
import { setInterval } from "node:timers";
import threads from "node:worker_threads";
import { ASK } from "../records";
import { interceptCompilers } from "./compilers";
import { saveCounts, startCounting } from "./counting";
import { listenToCoverage, saveCoverage } from "./own-coverage";
import { quietly, rmSync, writeFileSync } from "./quiet";
import { FOLDER } from "./thread";

export { load } from "./compilers";

const PAUSE_MS = 200;

quietly(listenToCoverage);
quietly(() => {
  startCounting();
  interceptCompilers();
  process.on("exit", save);
  // For a process that is killed outright.
  setInterval(() => quietly(saveCounts), PAUSE_MS).unref();
  saveBeforeTermination();
  if (threads.isMainThread && process.platform !== "win32") saveOnSignals();
});

function save(): void {
  quietly(saveCounts);
  quietly(saveCoverage);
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
