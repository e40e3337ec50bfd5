import { join } from "node:path";
import { type Connection, connect } from "./connection";
import { emptyFolder } from "./files";
import { launchFor } from "./launch";
import { locatePlaces, type Plan } from "./plan";
import { startServices } from "./services/start";
import type { RunReply, RunRequest } from "./supervisor/protocol";
import type { SandboxOptions } from "./types";

/** A sandbox like the branch's, but with an empty folder in the place of the project, and a scratch folder of its own. */
export interface EmptySandbox {
  /** The running sandbox, which is started if there is none. */
  ready(): Promise<Connection>;
  /** Undefined if the command brought the sandbox down. */
  run(request: RunRequest): Promise<RunReply | undefined>;
  stop(): Promise<void>;
}

export function createEmptySandbox(branch: Plan, folder: string, options: SandboxOptions): EmptySandbox {
  const folders = {
    gitDirectory: join(folder, "git"),
    historyFolder: join(folder, "history"),
    layers: join(folder, "layers"),
    scratch: join(folder, "scratch"),
    probes: join(folder, "probes"),
  };
  const checkout = { ...branch.checkout, tree: join(folder, "tree") };
  const [here, there] = [locatePlaces({ ...branch, ...folders, checkout }), branch.places];
  const plan: Plan = { ...branch, ...folders, checkout, places: here, dependencies: [], keepsCaches: false };
  let connection: Connection | undefined;

  async function ready(): Promise<Connection> {
    if (connection?.isAlive()) return connection;
    for (const each of [checkout.tree, ...Object.values(folders)]) await emptyFolder(each);
    const network = options.sideEffects === "network";
    connection = await connect(await launchFor(plan, network), options.signal);
    await (await startServices(connection, plan, network)).startOwn();
    return connection;
  }

  return {
    ready,
    async run(request) {
      const running = await ready();
      // Only bubblewrap gives both the same paths.
      const command = request.command
        .replaceAll(there.scratch, () => here.scratch)
        .replaceAll(there.directory, () => here.directory);
      const watchdog = setTimeout(running.stop, request.timeoutMs * 2);
      const reply = await running.call("run", { ...request, command }).catch(() => undefined);
      clearTimeout(watchdog);
      const output = reply?.output
        .replaceAll(here.scratch, () => there.scratch)
        .replaceAll(here.directory, () => there.directory);
      return reply && { ...reply, output: output ?? "" };
    },
    stop: async () => connection?.stop(),
  };
}
