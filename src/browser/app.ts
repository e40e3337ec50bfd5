import { quote } from "shell-quote";
import type { Config } from "../domain/config";
import type { Execution, Side } from "../domain/execution";
import { joinRecordings } from "../domain/recordings";
import type { Sandbox } from "../sandbox/types";

export type App = NonNullable<Config["app"]>;

export const APP_LOG = "$SCRATCH/app.log";
const APP_EXIT = "$SCRATCH/.app-exit";
const LONGEST_LOG = 100_000;

/** Polls until the URL answers, the time is up or the start command has failed. A 5xx is a server still warming up. */
const WAIT = `
const [url, ms, exitFile] = process.argv.slice(1);
setTimeout(() => process.exit(1), Number(ms));
const again = () => {
  const fs = require("fs");
  const hasFailed = fs.existsSync(exitFile) && Number(fs.readFileSync(exitFile, "utf8")) > 0;
  if (hasFailed) process.exit(1);
  setTimeout(ask, 100);
};
const ask = () => require(new URL(url).protocol.slice(0, -1))
  .get(url, { rejectUnauthorized: false }, (reply) => (reply.resume().statusCode < 500 ? process.exit(0) : again()))
  .on("error", again);
ask();`;

const KNOCK = `
const { hostname, port, protocol } = new URL(process.argv[1]);
require("net")
  .connect(port || (protocol === "https:" ? 443 : 80), hostname.replace(/[[\\]]/g, ""), () => process.exit(0))
  .on("error", () => process.exit(1));`;

/** Whether the app's port is taken. One that is slow or answers with errors must not be started a second time. */
export async function isListening({ ready_url }: App, sandbox: Sandbox, on: Side): Promise<boolean> {
  const knocked = await sandbox.run({ command: node(KNOCK, ready_url), on, timeoutMs: 15_000 });
  return knocked.exitCode === 0;
}

/** Starts the app and waits for it. A person wrote the command, so what it rewrites on the way is no repair. */
export async function startApp(
  app: App,
  sandbox: Sandbox,
  on: Side,
): Promise<{ isReady: boolean; execution: Execution }> {
  // Each command on the base renews its $SCRATCH, and a start that failed there would be waited for to the end.
  const exitFile = on === "base" ? "$TMPDIR/.app-exit" : APP_EXIT;
  const command = `rm -f "${exitFile}"; (\n${app.start}\n) > "${APP_LOG}" 2>&1; echo $? > "${exitFile}"`;
  const started = await sandbox.run({
    command,
    on,
    timeoutMs: 10_000,
    background: true,
    exempt: true,
    recorded: true,
  });
  const ms = app.ready_timeout_s * 1000;
  const wait = `${node(WAIT, app.ready_url, String(ms))} "${exitFile}"`;
  const waited = await sandbox.run({
    command: wait,
    on,
    timeoutMs: ms + 15_000,
    exempt: true,
    recorded: true,
  });
  const read = async (path: string, most: number): Promise<string> =>
    on === "branch" ? String((await sandbox.readFile(path, most)) ?? "") : "";
  const exit = (await read(APP_EXIT, 10)).trim();
  const execution = {
    exitCode: exit ? Number(exit) : started.exitCode || null,
    output: started.output + (await read(APP_LOG, LONGEST_LOG)),
    durationMs: started.durationMs + waited.durationMs,
    timedOut: false,
    touched: [...new Set([...started.touched, ...waited.touched])],
    besideServer: started.besideServer,
    reach: waited.reach && joinRecordings([started.reach, waited.reach]),
  };
  return { isReady: waited.exitCode === 0, execution };
}

/** The Node that we run on is the one program that every sandbox has. In the editor it is Electron. */
function node(script: string, ...args: string[]): string {
  return `ELECTRON_RUN_AS_NODE=1 ${quote([process.execPath, "-e", script, ...args])}`;
}
