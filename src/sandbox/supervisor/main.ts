// The one long-lived process of a sandbox. It runs commands for the host, and ends them all when the host goes away.

import { type ChildProcess, fork } from "node:child_process";
import { createReadStream } from "node:fs";
import { cp, mkdir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { connect } from "../../domain/rpc";
import { withoutRecorder } from "../reach/probes";
import { createRecorder, type Recorder } from "../reach/recorder";
import { FOLDER_VARIABLE } from "../reach/records";
import { boundedOutput, runCommand } from "./command";
import { watchLimits } from "./limits";
import { endEverything, newMark, track } from "./processes";
import { lineChannel, type Operations, type Reports, type Settings } from "./protocol";
import {
  prepareServer,
  quitServers,
  removeServiceData,
  saveServers,
  startOwnService,
  startServer,
  watchServices,
} from "./services";

const settings: Settings = JSON.parse(process.argv[2] ?? "");
/** Our own helpers get none of the project's variables. */
const ownEnvironment = { ...process.env };
const helpers = new Map<number, ChildProcess>();
const recordings = join(settings.temporary, `recordings-${process.pid}`);
const withinLimits = watchLimits(settings);
let recorder: Recorder | undefined;

const operations: Operations = {
  async ready() {},
  async watch(watched) {
    recorder = createRecorder(recordings, watched);
    await recorder.prepare();
  },
  async furnish({ variables, programs }) {
    Object.assign(process.env, variables, { PATH: [ownEnvironment.PATH, ...programs].join(delimiter) });
  },
  prepareServer,
  startServer,
  saveServers,
  startOwnService: (request) => startOwnService(request, settings),
  run: (request) =>
    watchServices(async () => {
      const recording = request.recorded ? recorder : undefined;
      const variables = (await recording?.prepare()) ?? {};
      const reply = await withinLimits((onStart) => runCommand(request, settings, variables, onStart));
      return recording ? { ...reply, output: withoutRecorder(reply.output), ...(await recording.collect()) } : reply;
    }),
  async read({ path, maxBytes }) {
    try {
      if (!(await stat(path)).isFile()) return null;
      return maxBytes > 0 ? (await buffer(createReadStream(path, { end: maxBytes - 1 }))).toString("base64") : "";
    } catch {
      return null;
    }
  },
  async write({ path, content }) {
    await rm(path, { force: true, recursive: true });
    if (content === null) return;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content, { encoding: "base64", mode: 0o755 });
  },
  async mirror({ from, to }) {
    for (const name of await readdir(to)) await rm(join(to, name), { recursive: true, force: true }).catch(() => {});
    for (const name of await readdir(from)) {
      // A socket or pipe cannot be copied, and must not keep the probes beside it from arriving.
      await cp(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true }).catch(() => {});
    }
  },
  runHelper({ helper, script, args }) {
    const mark = newMark();
    const env = { ...ownEnvironment, ...mark.environment, [FOLDER_VARIABLE]: recorder && recordings };
    const child = fork(join(__dirname, script), args, {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    const family = track(child, mark, "helper");
    const output = boundedOutput();
    for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", output.add);
    child.on("message", (message) => host.helperSaid.asEvent(helper, message));
    child.on("exit", () => family.end());
    helpers.set(helper, child);
    return new Promise((resolve, reject) => child.on("error", reject).on("close", () => resolve(output.text())));
  },
  async tellHelper({ helper, message }) {
    helpers.get(helper)?.send(message as object, () => {});
  },
};

// Commands often stop their servers by the name "node". SIGUSR1 would open Node's debugger to them.
process.title = "taskverify-box";
process.on("SIGUSR1", () => {});
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, settings.contained ? () => {} : shutDown);
process.stdout.on("error", shutDown);
process.stdin.on("end", shutDown).on("error", shutDown);
const host = connect<Reports>(operations, lineChannel(process.stdin, process.stdout), shutDown);

async function shutDown(): Promise<void> {
  if (!settings.contained) await quitServers();
  // The kernel would end a namespace's processes too, but only after the host has seen us exit.
  endEverything();
  if (!settings.contained) removeServiceData();
  process.exit(0);
}
