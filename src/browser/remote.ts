import { EventEmitter } from "node:events";
import type { BirpcReturn } from "birpc";
import { errorMessage } from "../domain/errors";
import type { Side } from "../domain/execution";
import { connect } from "../domain/rpc";
import { oneLine } from "../domain/text";
import type { Sandbox } from "../sandbox/types";
import type { DriverSettings, Operations } from "./actions";

/** The host's end of the driver. Calls must not overlap. */
export type Remote = <Name extends keyof Operations>(
  operation: Name,
  request: Parameters<Operations[Name]>[0],
) => ReturnType<Operations[Name]>;

/** The browser itself failed, which says nothing about the work. */
export class BrowserBroke extends Error {
  constructor(
    message: string,
    /** It was ended from outside, and the next call starts it again. */
    readonly wasEnded: boolean,
  ) {
    super(message);
  }
}

/** Longer than the driver's own limits on a launch and an action together, so only a frozen driver reaches it. */
const PATIENCE_MS = 180_000;

/** Starts the driver in the sandbox on the first call, and again after a rebuild has ended it. */
export function remoteBrowser(sandbox: Sandbox, settings: DriverSettings, on: Side = "branch"): Remote {
  let driver: BirpcReturn<Operations, object> | undefined;

  async function start(): Promise<NonNullable<typeof driver>> {
    const incoming = new EventEmitter();
    const { send, ended } = await sandbox.startHelper({
      on,
      script: "browser.js",
      args: [JSON.stringify(settings)],
      onMessage: (message) => incoming.emit("message", message),
    });
    const channel = { send, on: incoming.on.bind(incoming) };
    const started: NonNullable<typeof driver> = connect({}, channel, () => started.$close(stopped("it is garbled")));
    void ended.then((output) => started.$close(stopped(oneLine(output, 400) || "it gave no reason")));
    return started;
  }

  return (async (operation: keyof Operations, request: unknown) => {
    if (!driver || driver.$closed) driver = await start();
    const timer = setTimeout(driver.$close, PATIENCE_MS, stopped("it did not answer"));
    try {
      return await driver.$callRaw({ method: operation, args: [request] });
    } catch (error) {
      if (error instanceof BrowserBroke) throw error;
      throw new BrowserBroke(`The browser failed: ${findComplaint(errorMessage(error))}`, driver.$closed);
    } finally {
      clearTimeout(timer);
    }
  }) as Remote;
}

function stopped(cause: string): BrowserBroke {
  return new BrowserBroke(`The browser stopped (${cause}).`, true);
}

/** A failed launch quotes the whole command line, and then what the browser printed. */
function findComplaint(message: string): string {
  const printed = [...new Set(message.match(/(?<=\[err\] ).*/g))];
  const fatal = printed.filter((line) => line.includes("FATAL"));
  return oneLine([message.split("\n")[0], ...(fatal.length > 0 ? fatal : printed.slice(-3))].join(" "), 600);
}
