import { oneLine } from "../domain/text";
import type { Helper, Sandbox } from "../sandbox/types";
import type { Answer, DriverSettings, Operations } from "./protocol";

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

/** Starts the driver in the sandbox on the first call, and again after a rebuild has ended it. */
export function remoteBrowser(sandbox: Sandbox, settings: DriverSettings): Remote {
  let helper: Helper | undefined;
  let deliver: (answer: Answer) => void = () => {};

  async function start(): Promise<Helper> {
    const started = await sandbox.startHelper({
      script: "browser.js",
      args: [JSON.stringify(settings)],
      onMessage: (message) => deliver(message as Answer),
    });
    void started.ended.then((output) => {
      helper = undefined;
      deliver({ error: `The browser stopped (${oneLine(output, 400) || "it gave no reason"}).` });
    });
    return started;
  }

  return (async (operation: keyof Operations, request: unknown) => {
    helper ??= await start();
    const { result, error } = await new Promise<Answer>((resolve) => {
      deliver = resolve;
      helper?.send({ operation, request });
    });
    if (error !== undefined) throw new BrowserBroke(error, helper === undefined);
    return result;
  }) as Remote;
}
