import { setTimeout as sleep } from "node:timers/promises";
import { type Config, isLoopback } from "../domain/config";
import { type Execution, type Side, sharesPorts } from "../domain/execution";
import type { CommandResult, Sandbox } from "../sandbox/types";
import type { Action, Observation } from "./actions";
import { fileIn, parseAddress } from "./address";
import { type App, isListening, startApp } from "./app";

/** One side of the sandbox, as a place in which pages are opened. */
export interface Stage {
  sandbox: Sandbox;
  on: Side;
  config: Config;
  network: boolean;
}

/** A request that is turned down before the browser does anything. */
export class Refusal extends Error {}

const SERVER_START_MS = 15_000;

/** The action with its address or file as that side knows it. */
export async function withPlaces(action: Action, { sandbox, on, config, network }: Stage): Promise<Action> {
  const places = await sandbox.placesOn(on);
  try {
    if (action.action === "upload" && action.text) return { ...action, text: fileIn(action.text, places) };
    if (action.action !== "open") return action;
    const ready = config.app?.ready_url;
    return {
      ...action,
      url: parseAddress(action.url ?? "", places, { base: ready && new URL(ready).origin, network }).href,
    };
  } catch (error) {
    throw new Refusal((error as Error).message);
  }
}

/** Starts the config's app if the action opens it, and resolves to how that went. */
export async function prepareServer(
  action: Action,
  stage: Stage,
  onLaunch?: (app: App) => void,
): Promise<{ app: App; isReady: boolean; execution: Execution } | undefined> {
  const { sandbox, on, config } = stage;
  const url = action.action === "open" && action.url ? new URL(action.url) : undefined;
  if (!url || !isLoopback(url)) return undefined;
  const app = config.app && new URL(config.app.ready_url).port === url.port ? config.app : undefined;
  if (app && !(await isListening(app, sandbox, on))) {
    onLaunch?.(app);
    return { app, ...(await startApp(app, sandbox, on)) };
  }
  if (sharesPorts(sandbox.isolation, stage.network) && !(await lookAround(stage)).besideServer) {
    throw new Refusal(
      `No server of this run is alive, so whatever answers at ${url.host} is not this work. Start one with run_command and background: true, on a port that is free.`,
    );
  }
  return undefined;
}

/** A server that was started a moment ago may not listen yet, and waiting for it here saves the model a turn. */
export async function perform(
  action: Action,
  act: () => Promise<Observation>,
  stage: Stage,
): Promise<Observation & Pick<CommandResult, "touched" | "reach">> {
  const deadline = Date.now() + SERVER_START_MS;
  while (true) {
    const observation = await act();
    const isEarly = action.action === "open" && observation.problem?.includes("ERR_CONNECTION_REFUSED");
    // Each command on the base renews its $SCRATCH, where the app may keep its data.
    if (stage.on === "base" && !isEarly) return { ...observation, touched: [] };
    const { touched, besideServer, reach } = await lookAround(stage);
    if (!isEarly || !besideServer || touched.length > 0 || Date.now() > deadline)
      return { ...observation, touched, reach };
    await sleep(300);
  }
}

/** An empty command, after which the sandbox tells whether a server is alive, what ran and what touched the work. */
function lookAround({ sandbox, on }: Stage): Promise<CommandResult> {
  return sandbox.run({ command: "exit 0", on, timeoutMs: 10_000, recorded: true });
}
