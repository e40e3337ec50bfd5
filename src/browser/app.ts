import { quote } from "shell-quote";
import type { Config } from "../domain/config";
import type { Execution } from "../domain/execution";
import type { Bench, CommandResult } from "../sandbox/bench-types";

export type App = NonNullable<Config["app"]>;

export const APP_LOG = "$SCRATCH/app.log";
const APP_EXIT = "$SCRATCH/.app-exit";
const LONGEST_LOG = 100_000;

/** Polls until the URL answers, the time is up or the start command has failed. A 5xx is a server still warming up. */
const WAIT = `
const [url, ms, exitFile] = process.argv.slice(1);
setTimeout(() => process.exit(1), Math.max(ms, 5000));
const again = () => {
  const fs = require("fs");
  const hasFailed = fs.existsSync(exitFile) && Number(fs.readFileSync(exitFile, "utf8")) > 0;
  if (hasFailed || performance.now() > ms) process.exit(1);
  setTimeout(ask, 100);
};
const ask = () => require(new URL(url).protocol.slice(0, -1))
  .get(url, { rejectUnauthorized: false }, (reply) => (reply.resume().statusCode < 500 ? process.exit(0) : again()))
  .on("error", again);
ask();`;

/** Whether anything answers at the app's URL now. */
export async function isAnswering(app: App, bench: Bench): Promise<boolean> {
  return (await waitFor(app, bench, 0, false)).exitCode === 0;
}

/** Starts the app and waits for it. A person wrote the command, so what it rewrites on the way is no repair. */
export async function startApp(app: App, bench: Bench): Promise<{ isReady: boolean; execution: Execution }> {
  const command = `rm -f "${APP_EXIT}"; (\n${app.start}\n) > "${APP_LOG}" 2>&1; echo $? > "${APP_EXIT}"`;
  const started = await bench.run({ command, on: "branch", timeoutMs: 10_000, background: true, exempt: true });
  const waited = await waitFor(app, bench, app.ready_timeout_s * 1000, true);
  const exit = (await bench.readFile(APP_EXIT, 10))?.toString().trim();
  const execution = {
    exitCode: exit ? Number(exit) : started.exitCode || null,
    output: started.output + ((await bench.readFile(APP_LOG, LONGEST_LOG)) ?? ""),
    durationMs: started.durationMs + waited.durationMs,
    timedOut: false,
    touched: [...new Set([...started.touched, ...waited.touched])],
    besideServer: started.besideServer,
  };
  return { isReady: waited.exitCode === 0, execution };
}

function waitFor({ ready_url }: App, bench: Bench, ms: number, exempt: boolean): Promise<CommandResult> {
  const node = quote([process.execPath, "-e", WAIT, ready_url, String(ms)]);
  const command = `ELECTRON_RUN_AS_NODE=1 ${node} "${APP_EXIT}"`;
  return bench.run({ command, on: "branch", timeoutMs: ms + 15_000, exempt });
}
