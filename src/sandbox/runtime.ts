import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { cacheRoot } from "../git/objects";
import { findUsersTemporary } from "./temporary";
import { words } from "./toolchains";

/** What a command may do besides reading the system's folders. */
interface Access {
  network: boolean;
  writable: string[];
  readable: string[];
  hidden: string[];
  /** System V shared memory, without which PostgreSQL does not start. */
  sharedMemory?: boolean;
  /** Ports of this machine that commands cannot connect to. Only macOS shares them when there is no network. */
  closedPorts?: number[];
}

/** File watchers need the first. uv and other programs in Rust panic without the second. */
const MACH_SERVICES = ["com.apple.FSEvents", "com.apple.SystemConfiguration.configd"];

const BROWSERS = String.raw`^(org\.chromium|com\.google\.[Cc]hrome|com\.microsoft\.edgemac)\.`;
const RULES_GO_AFTER = "(allow process-fork)";
/**
 * What the library has no option for. A browser's processes meet at a service that they register; the services by which
 * the user's own browser takes orders stay closed. And `/dev/stderr` and `<(…)` are a process's own descriptors.
 */
const FURTHER_RULES = String.raw`
(allow mach-register (global-name-regex #"${BROWSERS}"))
(allow mach-lookup (global-name-regex #"${BROWSERS}.*(MachPortRendezvousServer|child_port_handshake)\."))
(allow file-read-data file-write-data (subpath "/dev/fd"))`;

/** The library's rule that opens this machine's ports, with the network and without. Of two rules the later one decides. */
const OPENS_PORTS = /\(allow network(\*|-outbound \(remote ip "localhost:\*"\))\)/;

/** The library has one configuration per process, so wrapping takes turns. */
let turn: Promise<unknown> = Promise.resolve();

/** Wraps a shell command in sandbox-runtime, which can forbid paths but cannot move them. */
export async function wrapInRuntime(command: string, access: Access): Promise<string[]> {
  const { SandboxManager } = await import("@anthropic-ai/sandbox-runtime");
  const { network, writable, closedPorts = [] } = access;
  const users = [homedir(), cacheRoot(), tmpdir(), findUsersTemporary(), ...words("/tmp /Users /Volumes /home /run")];
  // In an editor our Node is Electron, which loads its framework from the application's bundle, wherever that is.
  const ownProgram = /^.*?\.app(?=\/)/.exec(process.execPath)?.[0] ?? process.execPath;
  const config = {
    // With no list of domains the network is open. With an empty one it is closed, and no proxy needs to run.
    network: {
      ...(network ? {} : { allowedDomains: [], deniedDomains: [] }),
      allowLocalBinding: true,
      allowUnixSockets: writable,
      // Linux cannot filter sockets by path; there the user's are hidden with their folders.
      allowAllUnixSockets: process.platform === "linux",
      allowMachLookup: MACH_SERVICES,
    },
    // This opens trustd, which checks certificates for Go and others. It fetches addresses, so it is a way out.
    enableWeakerNetworkIsolation: network,
    filesystem: {
      denyRead: [...new Set([...users, ...access.hidden])].filter((path) => existsSync(path)),
      allowRead: [...writable, ...access.readable, ownProgram],
      allowWrite: writable,
      denyWrite: [],
    },
  } as SandboxRuntimeConfig;

  const rules = FURTHER_RULES + (access.sharedMemory ? "\n(allow ipc-sysv-shm)" : "");
  const closing = closedPorts.map((port) => `\n(deny network-outbound (remote ip "localhost:${port}"))`).join("");
  const wrapped = turn.then(async () => {
    SandboxManager.updateConfig(config);
    const { argv } = await SandboxManager.wrapWithSandboxArgv(command, "bash");
    return argv.map((word) =>
      word.replace(RULES_GO_AFTER, () => RULES_GO_AFTER + rules).replace(OPENS_PORTS, `$&${closing}`),
    );
  });
  turn = wrapped.catch(() => {});
  return wrapped;
}
