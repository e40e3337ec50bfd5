import { rm, writeFile } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import picomatch from "picomatch";
import { fillLargeFiles, resetCheckout, writeGitDirectory } from "./checkout";
import { type Connection, connect, SandboxEnded } from "./connection";
import { copyAnew, refreshCopy, relocateDependency } from "./dependencies";
import { emptyFolder, listEntries, makePlace, removeFolder } from "./files";
import { launchFor } from "./launch";
import { watchLeftovers } from "./leftovers";
import { describeExcess } from "./limits";
import { mountedDependencies, type Plan } from "./plan";
import { startRecording } from "./recording";
import { withLack } from "./services/lack";
import { type Services, startServices } from "./services/start";
import type { RunReply, RunRequest } from "./supervisor/protocol";
import { type Touches, watchTouches } from "./touches";
import type { CommandRequest, CommandResult, SandboxOptions } from "./types";

/** One side's snapshot and the sandbox around it. */
export interface Snapshot {
  plan: Plan;
  /** The test files that commands have added since the last rebuild. */
  addedTests: Set<string>;
  /** Those of the running sandbox. */
  readonly services: Services | undefined;
  /** The running sandbox. If there is none, one is built on a clean snapshot and set up. */
  ready(): Promise<Connection>;
  run(request: CommandRequest): Promise<CommandResult>;
  /** Runs a command with no look at what it touched. */
  ask(request: RunRequest): Promise<RunReply>;
  stop(): Promise<void>;
}

const MOST_LISTED = 200;
/** How long past a command's time limit the supervisor may stay silent, as when a command has stopped it. */
const SILENCE_MS = 10_000;

export function createSnapshot(plan: Plan, options: SandboxOptions): Snapshot {
  const { setup, signal } = options;
  const isGenerated = picomatch(
    options.generated.filter(Boolean).flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]),
    { dot: true },
  );
  const addedTests = new Set<string>();
  let connection: Connection | undefined;
  let services: Services | undefined;
  let look: (further?: string[]) => Promise<Touches>;
  const leftovers = watchLeftovers(plan, () => connection);
  let mayLinger = false;

  async function ready(): Promise<Connection> {
    signal.throwIfAborted();
    if (connection?.isAlive()) return connection;
    addedTests.clear();
    leftovers.forget();
    await layOut(plan, signal);
    const network = options.sideEffects === "network";
    const setupNetwork = network || !!setup?.network;
    const launch = await launchFor(plan, setupNetwork);
    look = await watchTouches(plan);
    try {
      connection = await connect(launch, signal);
    } catch (error) {
      // Overlays need bubblewrap 0.11, a kernel that allows them and suitable file systems. Only a try tells.
      if (!plan.overlays) throw error;
      plan.overlays = false;
      return ready();
    }
    services = await startServices(connection, plan, setupNetwork);
    if (!setup) {
      await services.startOwn();
      return watch(connection);
    }

    const reply = await execute(connection, setup);
    if (setupNetwork !== network || !connection.isAlive()) {
      if (connection.isAlive()) await services.handOver();
      await connection.stop({ unmounted: true });
      connection = await connect(await launchFor(plan, network), signal);
      services = await startServices(connection, plan, network);
    }
    await services.startOwn();
    const { work, others } = await look();
    const left = await leftovers.collect(others, setup.command, reply.output, false);
    options.onSetup?.(plan.side, { ...reply, touched: listed(work), ...(left.length > 0 && { left }) });
    return watch(connection);
  }

  async function watch(running: Connection): Promise<Connection> {
    const { watched: files = [] } = options;
    if (plan.side !== "branch" || files.length === 0) return running;
    await running.call("watch", { files, tracked: plan.files.filter((path) => /\.[cm]?[jt]sx?$/.test(path)) });
    return running;
  }

  async function execute(
    running: Connection,
    { command, timeoutMs, background, recorded }: RunRequest,
  ): Promise<RunReply> {
    const started = Date.now();
    const watchdog = setTimeout(() => running.stop(), Math.min(timeoutMs + SILENCE_MS, 2 ** 31 - 1));
    try {
      const { excess, ...reply } = await running.call("run", { command, timeoutMs, background, recorded });
      if (!excess) return services ? withLack(reply, services, plan.services) : reply;
      if (excess.endsAll) await running.stop();
      const { endedServer: _, ...stopped } = reply;
      const exceeded = describeExcess(excess);
      return { ...stopped, exceeded, output: `${reply.output}\n[${exceeded.message}]`.trimStart() };
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof SandboxEnded)) throw error;
      const durationMs = Date.now() - started;
      const output = "The sandbox ended while this command ran, so its output is lost.";
      return { exitCode: null, output, durationMs, timedOut: durationMs >= timeoutMs, besideServer: false };
    } finally {
      clearTimeout(watchdog);
    }
  }

  async function judge(exempt: boolean, command = ""): Promise<Record<"touched" | "regenerated" | "others", string[]>> {
    const touches = await look(leftovers.listFolders(command));
    for (const path of touches.tests) addedTests.add(path);
    const paths = exempt ? touches.work : [...touches.work, ...touches.dependencies];
    return {
      others: touches.others,
      touched: listed(paths.filter((path) => !isGenerated(path))),
      regenerated: listed(paths.filter((path) => isGenerated(path))),
    };
  }

  async function run(request: CommandRequest): Promise<CommandResult> {
    const exempt = !!request.exempt;
    // What a process of the verifier's did in the meantime must not pass as the doing of a person's command.
    const wasSpoiled = exempt && mayLinger && !!connection?.isAlive() && (await judge(false)).touched.length > 0;
    if (wasSpoiled) await stop();
    const running = await ready();
    const { command, collect } = await startRecording(running, plan, request.command, request.recorder);
    const reply = await execute(running, { ...request, command });
    const results = await collect();
    const { touched, regenerated, others } = await judge(exempt, request.command);
    const mustRebuild = !running.isAlive() || (!exempt && touched.length > 0);
    const left = await leftovers.collect(others, request.command, reply.output, mustRebuild || reply.timedOut);
    if (mustRebuild) await stop();
    mayLinger = !mustRebuild && (mayLinger || !exempt);
    return {
      ...reply,
      results,
      touched,
      regenerated,
      ...(left.length > 0 && { left }),
      rebuilt: mustRebuild || wasSpoiled,
    };
  }

  async function stop(): Promise<void> {
    await connection?.stop();
    addedTests.clear();
  }

  return {
    plan,
    addedTests,
    get services() {
      return services;
    },
    ready,
    run,
    ask: async (request) => execute(await ready(), request),
    stop,
  };
}

function listed(paths: string[]): string[] {
  return [...new Set(paths)].sort().slice(0, MOST_LISTED);
}

/** Puts a clean snapshot on disk, with its history and dependencies. No sandbox may be running on it. */
async function layOut(plan: Plan, signal: AbortSignal): Promise<void> {
  const { checkout } = plan;
  const isMounted = plan.isolation === "bubblewrap";
  const mounted = mountedDependencies(plan);
  const mountPoints = mounted.map(({ path }) => path);
  await emptyFolder(plan.layers);
  await resetCheckout(checkout, plan.treeId, isMounted ? [".git", ...mountPoints] : []);
  await writeGitDirectory(plan.gitDirectory, await plan.history, plan.side, checkout.index);
  await fillLargeFiles(checkout, plan.repository, join(plan.gitDirectory, "index"));
  if (!isMounted) {
    await rm(join(checkout.tree, ".git"), { recursive: true, force: true });
    await writeFile(join(checkout.tree, ".git"), `gitdir: ${plan.gitDirectory}\n`);
  }
  for (const { name } of await listEntries(plan.copies)) {
    const path = join(plan.copies, name);
    if (!mounted.some(({ layer }) => name.startsWith(basename(layer)))) await removeFolder(path);
  }
  if (!plan.overlays) for (const { source, layer } of mounted) await refreshCopy(source, layer, signal);
  for (const dependency of plan.dependencies.filter(({ path }) => !mountPoints.includes(path))) {
    await makePlace(checkout.tree, posix.dirname(dependency.path), "folder");
    await copyAnew(dependency.source, join(checkout.tree, dependency.path), signal);
    if (!isMounted) await relocateDependency(dependency, plan.repository.root, checkout.tree);
  }
}
