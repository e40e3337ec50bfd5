import { existsSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { quote } from "shell-quote";
import { cacheRoot } from "../git/objects";
import { isWithin } from "./files";
import type { Plan } from "./plan";

/** The library has one configuration per process, so wrapping takes turns. */
let turn: Promise<unknown> = Promise.resolve();

/** Wraps `argv` in sandbox-runtime, which can forbid paths but cannot move them. */
export async function wrapInRuntime(plan: Plan, network: boolean, argv: string[]): Promise<string[]> {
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
