import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { errorMessage } from "../../domain/errors";
import type { Step } from "../../domain/services/kind";
import { boundedOutput } from "./command";
import { endEverything, newMark, track } from "./processes";
import type { OwnServiceRequest, RunReply, ServerRequest, ServicePlace, Settings } from "./protocol";
import { callShell, type ShellCall } from "./shell";

interface Started {
  child: ChildProcess;
  /** Resolves to the exit code, which is null if it was killed or never started. */
  ended: Promise<number | null>;
  output(): string;
  end(): void;
}

const NOBODY = 65534;
const START_LIMIT_MS = 60_000;
/** The host kills a supervisor that has not ended two seconds after it was told to. */
const QUIT_LIMIT_MS = 1000;
const POLL_MS = 100;

const servers: (Started & ServerRequest)[] = [];
const folders = new Set<string>();
let hasOwnService = false;

/** Fills a data folder and copies it to `to`. Resolves to what went wrong, or null. */
export async function prepareServer(request: ServicePlace & { steps: Step[]; to: string }): Promise<string | null> {
  makeDataFolder(request);
  for (const step of request.steps) {
    const started = launchAsUser(step, request);
    if ((await within(START_LIMIT_MS, started.ended)) !== 0) return giveUp(started);
  }
  copyFolder(request.data, request.to);
  rmSync(request.data, { recursive: true });
  return null;
}

/** Starts a server on a copy of `from`. Resolves to what went wrong, or null. */
export async function startServer(request: ServerRequest): Promise<string | null> {
  makeDataFolder(request);
  copyFolder(request.from, request.data, request.disguise === "user" ? NOBODY : undefined);
  for (const [name, text] of Object.entries(request.files ?? {})) writeFileSync(join(request.data, name), text);
  const started = launchAsUser(request, request);
  const isReady = new Promise<true>((resolve) => {
    for (const stream of [started.child.stdout, started.child.stderr])
      stream?.on("data", () => started.output().includes(request.ready) && resolve(true));
  });
  if ((await within(START_LIMIT_MS, Promise.race([isReady, started.ended]))) !== true) return giveUp(started);
  servers.push({ ...started, ...request });
  return null;
}

/** Stops the servers, and copies each one's data to a folder of its name in `to`. */
export async function saveServers({ to }: { to: string }): Promise<void> {
  for (const { child, ended, stop, name, data } of servers.splice(0)) {
    child.kill(stop);
    await within(START_LIMIT_MS, ended);
    copyFolder(data, join(to, name));
  }
}

/** Starts a service of the user's own, which may stay in the foreground or not. Resolves to what went wrong, or null. */
export async function startOwnService(request: OwnServiceRequest, settings: Settings): Promise<string | null> {
  makeDataFolder(request);
  const environment = { ...process.env, ...request.environment };
  const inShell = (command: string): Started => {
    const { argv, variables, listMembers, ...options } = callShell(command, newMark(), settings);
    return launch({ argv }, { ...environment, ...variables }, options, listMembers);
  };
  const isReady = async (): Promise<boolean> => {
    if (/^https?:\/\//.test(request.ready)) {
      const response = await fetch(request.ready, { signal: AbortSignal.timeout(5000) }).catch(() => undefined);
      return !!response && response.status < 500;
    }
    const check = inShell(request.ready);
    return (await within(5000, check.ended).finally(check.end)) === 0;
  };
  if (request.sharesPorts && (await isReady()))
    return "It was ready before it was started, so another server has its port. Let it listen on $SERVICE_PORT.";
  hasOwnService = true;
  const started = inShell(request.start);
  const hasFailed = (): boolean => !started.child.pid || !!(started.child.exitCode ?? started.child.signalCode);
  for (const deadline = Date.now() + request.timeoutMs; Date.now() < deadline && !hasFailed(); ) {
    if (await isReady()) return null;
    await setTimeout(POLL_MS);
  }
  return giveUp(started);
}

/** Runs a command, and adds what became of the services meanwhile. */
export async function watchServices(run: () => Promise<RunReply>): Promise<RunReply> {
  const readJournals = (): string[] => servers.flatMap(({ data, journal }) => describeFiles(data, journal));
  const before = readJournals();
  const reply = await run();
  const ended = servers.find(({ child }) => child.exitCode !== null || child.signalCode !== null);
  return {
    ...reply,
    // Where a service of the user's own keeps its state is not known.
    ...((hasOwnService || `${readJournals()}` !== `${before}`) && { changedData: true }),
    ...(ended && { endedServer: { name: ended.name, output: ended.output() } }),
  };
}

/** The size and time of each file under a folder. A running server may remove one at any moment. */
function describeFiles(folder: string, start = ""): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => name.startsWith(start))
      .flatMap((name) => {
        const found = statSync(join(folder, name));
        return found.isFile() ? [`${name} ${found.size} ${found.mtimeMs}`] : describeFiles(join(folder, name));
      });
  } catch {
    return [];
  }
}

/** A server that is killed leaves its shared memory behind, so each is told to quit while all else is ended. */
export async function quitServers(): Promise<void> {
  for (const { child, quit } of servers) child.kill(quit);
  endEverything(servers.map(({ child }) => child));
  await within(QUIT_LIMIT_MS, Promise.all(servers.map(({ ended }) => ended)));
}

export function removeServiceData(): void {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

function makeDataFolder({ data, disguise }: Pick<ServicePlace, "data" | "disguise">): void {
  mkdirSync(data, { mode: 0o700 });
  folders.add(data);
  if (disguise === "user") chownSync(data, NOBODY, NOBODY);
}

/** `fs.cp` takes several times as long for the thousand small files of an empty database. */
function copyFolder(from: string, to: string, owner?: number): void {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) copyFolder(source, target, owner);
    else if (entry.isFile()) copyFileSync(source, target);
    if (owner && existsSync(target)) chownSync(target, owner, owner);
  }
}

/** Databases refuse to run as root. In a user namespace of its own a process is nobody, and needs no right to become so. */
function launchAsUser({ argv, input }: Step, { data, disguise, environment }: ServicePlace): Started {
  const step = { argv: disguise === "namespace" ? ["unshare", "--user", ...argv] : argv, input };
  return launch(step, environment, { cwd: data, ...(disguise === "user" && { uid: NOBODY, gid: NOBODY }) });
}

function launch(
  { argv: [program = "", ...args], input }: Step,
  variables: NodeJS.ProcessEnv,
  options = {},
  listMembers?: ShellCall["listMembers"],
): Started {
  const mark = newMark();
  const env = { ...variables, ...mark.environment, ELECTRON_RUN_AS_NODE: undefined };
  const child = spawn(program, args, { ...options, env, detached: process.platform !== "win32", windowsHide: true });
  const output = boundedOutput();
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", output.add);
  child.stdin.on("error", () => {}).end(input);
  const ended = once(child, "exit").then(
    ([code]) => code,
    (error) => {
      output.add(errorMessage(error));
      return null;
    },
  );
  return { child, ended, output: output.text, end: track(child, mark, "helper", listMembers).end };
}

async function giveUp({ child, output, end }: Started): Promise<string> {
  const isLate = child.pid && !child.exitCode && !child.signalCode;
  end();
  await setTimeout(POLL_MS);
  return `${output().trim()}\n${isLate ? "It was not ready in time." : ""}`.trim() || `It exited ${child.exitCode}.`;
}

async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  const timer = new AbortController();
  return Promise.race([promise, setTimeout(ms, undefined, timer)]).finally(() => timer.abort());
}
