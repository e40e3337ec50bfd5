import { existsSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { quote } from "shell-quote";
import { cacheRoot } from "../git/objects";
import { bubblewrapArguments, bubblewrapProgram } from "./bubblewrap";
import type { Launch } from "./connection";
import { environmentFor, furnishHome, shellCommand } from "./environment";
import { isWithin } from "./files";
import type { Plan } from "./plan";
import type { Settings } from "./supervisor/protocol";

/** How to start the supervisor for a plan. Call it only while no sandbox of that plan is running. */
export async function launchFor(plan: Plan, network: boolean): Promise<Launch> {
  const { places } = plan;
  for (const name of ["home", "tmp"]) await mkdir(join(plan.layers, name), { recursive: true });
  await furnishHome(join(plan.layers, "home"), network);

  const contained = plan.isolation === "bubblewrap";
  const settings: Settings = { contained, shell: shellCommand(), temporary: contained ? "/dev/shm" : places.temporary };
  const supervisor = [process.execPath, join(places.dist, "supervisor.js"), JSON.stringify(settings)];
  const environment = environmentFor(plan, network);
  if (plan.isolation === "none") return { argv: supervisor, directory: plan.checkout.tree, environment };
  const argv = contained
    ? [bubblewrapProgram(), ...(await bubblewrapArguments(plan, network)), "--", ...supervisor]
    : await wrapInRuntime(plan, network, supervisor);
  return { argv, directory: plan.layers, environment };
}

/** The library has one configuration per process, so wrapping takes turns. */
let turn: Promise<unknown> = Promise.resolve();

/** Wraps `argv` in sandbox-runtime, which can forbid paths but cannot move them. */
async function wrapInRuntime(plan: Plan, network: boolean, argv: string[]): Promise<string[]> {
  const { places } = plan;
  const { SandboxManager } = await import("@anthropic-ai/sandbox-runtime");
  const { root, commonDirectory } = plan.repository;
  const tools = [...plan.toolchains.programs, ...plan.toolchains.caches, ...plan.readablePaths];
  await linkIntoHome(tools, places.home);

  const writable = [plan.checkout.tree, plan.scratch, places.home, places.temporary];
  const hidden = [
    homedir(),
    root,
    commonDirectory,
    cacheRoot(),
    tmpdir(),
    "/tmp",
    "/Users",
    "/Volumes",
    "/home",
    "/run",
  ];
  const config = {
    // With no list of domains the network is open. With an empty one it is closed, and no proxy needs to run.
    network: {
      ...(network ? {} : { allowedDomains: [], deniedDomains: [] }),
      allowLocalBinding: true,
      allowUnixSockets: writable,
      // Linux cannot filter sockets by path; there the user's are hidden with their folders.
      allowAllUnixSockets: process.platform === "linux",
    },
    filesystem: {
      denyRead: hidden.filter((path) => existsSync(path)),
      allowRead: [
        ...writable,
        ...tools,
        plan.gitDirectory,
        plan.historyFolder,
        plan.probes,
        places.dist,
        process.execPath,
      ],
      allowWrite: writable,
      denyWrite: [],
    },
  } as SandboxRuntimeConfig;

  const command = `cd ${quote([plan.checkout.tree])} && TMPDIR=${quote([places.temporary])} exec ${quote(argv)}`;
  const wrapped = turn.then(async () => {
    SandboxManager.updateConfig(config);
    return (await SandboxManager.wrapWithSandboxArgv(command, "bash")).argv;
  });
  turn = wrapped.catch(() => {});
  return wrapped;
}

/** Tools look for their installations and caches under HOME, which is a throwaway folder here. */
async function linkIntoHome(paths: string[], home: string): Promise<void> {
  const wanted = paths.filter((path) => isWithin(homedir(), path));
  for (const path of wanted) {
    const link = join(home, relative(homedir(), path));
    if (existsSync(link) || wanted.some((outer) => outer !== path && isWithin(outer, path))) continue;
    await mkdir(dirname(link), { recursive: true });
    await symlink(path, link);
  }
}
