import { realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { cacheFolder } from "../git/objects";
import { isUndeclared } from "./declared";
import { findMissing } from "./dependencies";
import { createEmptySandbox, type EmptySandbox } from "./empty";
import { isWithin, removeFolder } from "./files";
import { fingerprintMachine } from "./fingerprint";
import { lockSnapshotFolder } from "./locks";
import { planSides, runFolder } from "./plan";
import { pruneCache } from "./prune";
import { createSnapshot, type Snapshot } from "./snapshot";
import { removeOwnFolders } from "./temporary";
import type { CommandRequest, CommandResult, Sandbox, SandboxOptions } from "./types";

const MOST_ADDED_TESTS = 200;
const LARGEST_ADDED_TEST = 4_000_000;

/** Locks a folder, lays the work out in it, starts the branch's sandbox and runs the setup command. */
export async function openSandbox(given: SandboxOptions): Promise<Sandbox> {
  const { repository } = given.work;
  const ending = new AbortController();
  const signal = AbortSignal.any([given.signal, ending.signal]);
  const options = { ...given, signal };
  const locked = await lockSnapshotFolder(cacheFolder(repository), {
    signal,
    onWait: given.onWait,
    onLost: () => ending.abort(new Error("The run stood still for so long that it lost its snapshot; verify again.")),
  });
  // A cache that cannot be tidied is no reason to fail a run.
  const pruned = pruneCache(repository).catch(() => {});
  let packed: Promise<unknown> | undefined;
  let branch: Snapshot | undefined;
  let base: Snapshot | undefined;
  let empty: EmptySandbox | undefined;
  let copy: Snapshot | undefined;
  const queues: Record<"sides" | "copy", Promise<unknown>> = { sides: Promise.resolve(), copy: Promise.resolve() };
  /** The sandboxes that are being started ahead. One that fails is started again when it is used, and says why then. */
  const ahead: Partial<Record<"base" | "empty", Promise<unknown>>> = {};
  let closed: Promise<void> | undefined;

  function inTurn<T>(action: () => Promise<T>, queue: keyof typeof queues = "sides"): Promise<T> {
    const result = queues[queue].then(async () => {
      signal.throwIfAborted();
      return action().finally(() => signal.throwIfAborted());
    });
    queues[queue] = result.catch(() => {});
    return result;
  }

  async function clearRun(): Promise<void> {
    const run = runFolder(await realpath(locked.folder));
    if (given.isolation !== "bubblewrap") await removeOwnFolders(run);
    await removeFolder(run);
  }

  function close(): Promise<void> {
    closed ??= Promise.resolve().then(async () => {
      const isOurs = !ending.signal.aborted;
      given.signal.removeEventListener("abort", close);
      ending.abort(new Error("The sandbox is closed."));
      await Promise.all(Object.values(queues));
      await Promise.all(Object.values(ahead));
      await Promise.all([branch?.stop(), base?.stop(), empty?.stop(), copy?.stop(), packed, pruned]);
      if (isOurs) await clearRun().catch(() => {});
      await locked.release();
    });
    return closed;
  }

  async function open(): Promise<Sandbox> {
    const folder = await realpath(locked.folder);
    await clearRun();
    const { planSide, planCopy, baseTree, settled } = await planSides(folder, options);
    packed = settled;
    const plan = await planSide("branch");
    const snapshot = createSnapshot(plan, options);
    branch = snapshot;
    const missing = given.setup ? [] : findMissing(given.work, plan.files, plan.dependencies);
    const started = snapshot.ready();
    const planBase = async (): Promise<Snapshot> => (base ??= createSnapshot(await planSide("base"), options));
    const openBase = async (): Promise<Snapshot> => {
      await ahead.base;
      return planBase();
    };
    const openEmpty = (): EmptySandbox =>
      (empty ??= createEmptySandbox(plan, join(runFolder(folder), "empty"), options));
    if (startsAhead(given)) ahead.base = Promise.allSettled([planBase().then(({ ready }) => ready())]);
    await Promise.allSettled([missing, started]);
    await started;
    // Only now is it known whether overlays work.
    if (startsAhead(given)) ahead.empty = Promise.allSettled([openEmpty().ready()]);
    const { directory, scratch, temporary } = plan.places;
    const copiedTests = new Set<string>();
    const failures = snapshot.services?.failures ?? [];
    for (const { name } of plan.services.own.filter((own) => failures.some(({ name }) => name === own.name))) {
      await (await openBase()).ready();
      if (!base?.services?.failures.some((failure) => failure.name === name)) plan.services.brokenByWork.push(name);
    }

    return {
      isolation: given.isolation,
      directory,
      scratch,
      temporary,
      missingDependencies: await missing,
      variables: Object.keys(snapshot.services?.variables ?? {}),
      missingServices: failures.map((failure) => ({
        ...failure,
        isSlip: plan.services.brokenByWork.includes(failure.name),
      })),
      isUndeclared: (failed) => isUndeclared(failed, given.work, directory),
      run: (request) =>
        inTurn(async () => {
          if (request.on === "branch") return snapshot.run(request);
          return runOnBase(request, await openBase(), snapshot, copiedTests);
        }),
      ask: (command, timeoutMs) => inTurn(async () => (await snapshot.ask({ command, timeoutMs })).output),
      runWithoutProject: (request) =>
        inTurn(async () => {
          await ahead.empty;
          return openEmpty().run(request);
        }),
      readFile: (path, maxBytes) => inTurn(() => readFrom(snapshot, path, maxBytes)),
      openCopy: (side, edits) =>
        inTurn(async () => {
          await copy?.stop();
          const opened = createSnapshot(await planCopy(side, edits), { ...options, onSetup: undefined, watched: [] });
          copy = opened;
          return {
            directory: opened.plan.places.directory,
            run: (request) => inTurn(() => opened.run({ ...request, on: side, exempt: true }), "copy"),
          };
        }, "copy"),
      fingerprintBase: async () => baseTree + (await fingerprintMachine(plan, given.sideEffects === "network")),
      placesOn: (side) => inTurn(async () => (side === "base" ? await openBase() : snapshot).plan.places),
      restart: () =>
        inTurn(async () => {
          await ahead.base;
          await Promise.all([snapshot.stop(), base?.stop()]);
        }),
      startHelper: ({ on, ...request }) =>
        inTurn(async () => (await (on === "base" ? await openBase() : snapshot).ready()).startHelper(request)),
      close,
    };
  }

  given.signal.addEventListener("abort", close);
  try {
    return await inTurn(open);
  } catch (error) {
    await close();
    throw error;
  }
}

/** Only where that runs nothing of the project's, and no command on the branch can reach the other sandboxes. */
function startsAhead({ expectsTrials, isolation, setup, services = [] }: SandboxOptions): boolean {
  return !!expectsTrials && isolation === "bubblewrap" && !setup && services.length === 0;
}

/** Files cross from one side to the other through the two supervisors, so no link can make us read the host. */
async function runOnBase(
  request: CommandRequest,
  base: Snapshot,
  branch: Snapshot,
  copied: Set<string>,
): Promise<CommandResult> {
  const [here, there] = [base.plan.places, branch.plan.places];
  const connection = await base.ready();
  await connection.call("mirror", { from: here.probes, to: here.scratch });
  for (const path of [...branch.addedTests].slice(-MOST_ADDED_TESTS)) copied.add(path);
  for (const path of copied) {
    const content = await readFrom(branch, path, LARGEST_ADDED_TEST);
    await connection.call("write", { path, content: content?.toString("base64") ?? null });
  }
  // Only bubblewrap gives both sides the same paths.
  const command = request.command.split(there.scratch).join(here.scratch).split(there.directory).join(here.directory);
  return base.run({ ...request, command });
}

async function readFrom(snapshot: Snapshot, path: string, maxBytes: number): Promise<Buffer | undefined> {
  const { directory, scratch, temporary } = snapshot.plan.places;
  const connection = await snapshot.ready();
  const file = resolve(
    directory,
    path.replace(/^\$\{?SCRATCH\b\}?/, () => scratch),
  );
  if (snapshot.plan.isolation === "none") {
    // Nothing confines the supervisor here.
    const real = await realpath(file).catch(() => file);
    if (![directory, scratch, temporary].some((folder) => isWithin(folder, real))) return undefined;
  }
  const content = await connection.call("read", { path: file, maxBytes });
  return content === null ? undefined : Buffer.from(content, "base64");
}
