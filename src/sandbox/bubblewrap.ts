import { existsSync, realpathSync, statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { assetPath } from "../domain/assets";
import { cacheRoot } from "../git/objects";
import { listShownCaches } from "./caches";
import { isWithin, makePlace } from "./files";
import { mountedDependencies, type Plan } from "./plan";
import { SYSTEM_FOLDERS, words } from "./toolchains";

interface Mount {
  at: string;
  /** The arguments that come before `at`. */
  how: string[];
  source?: string;
  /** Commands can write `source`, so they could have put a link where a later mount goes. */
  isWritable?: boolean;
}

export const CONFINEMENT = words(
  "--unshare-all --die-with-parent --new-session --cap-drop ALL --proc /proc --dev /dev",
);

/** These matter when we run as root, who could read them. */
const SYSTEM_SECRETS =
  words(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/sudoers.d
  /etc/krb5.keytab /etc/kubernetes /etc/docker /etc/wireguard /etc/NetworkManager /etc/letsencrypt /etc/environment
  /etc/apt/auth.conf /etc/apt/auth.conf.d`);

/** The arguments of bwrap. The sandbox starts empty, so whatever is not named here does not exist in it. */
export async function bubblewrapArguments(plan: Plan, network: boolean): Promise<string[]> {
  const { places } = plan;
  const { root } = plan.repository;
  const mounts = [
    ...hostMounts(plan, network),
    writable(join(plan.layers, "tmp"), places.temporary),
    writable(join(plan.layers, "home"), places.home),
    ...(await Promise.all(listShownCaches(plan, network).map((cache, index) => cacheMount(plan, cache, index)))),
    writable(plan.scratch, places.scratch),
    writable(plan.checkout.tree, root),
    readOnly(plan.gitDirectory, join(root, ".git")),
    ...(await Promise.all(
      mountedDependencies(plan).map(({ source, layer, path }) =>
        plan.overlays ? overlay(source, layer, join(root, path)) : writable(layer, join(root, path)),
      ),
    )),
    readOnly(plan.historyFolder),
    readOnly(plan.probes, places.probes),
    readOnly(assetPath(), places.dist),
    ...plan.readablePaths.map((path) => readOnly(path)),
  ].sort((first, second) => first.at.split("/").length - second.at.split("/").length);

  // Before 0.12, bubblewrap follows links when it makes a mount point (GHSA-pxhw-h44j-8pfx), so we make them all.
  for (const [index, mount] of mounts.entries()) {
    const outer = mounts.slice(0, index).findLast(({ at }) => isWithin(at, mount.at));
    if (!outer?.isWritable || !outer.source) continue;
    const kind = mount.source && !statSync(mount.source).isDirectory() ? "file" : "folder";
    await makePlace(outer.source, relative(outer.at, mount.at), kind);
  }
  const mounting = mounts.flatMap(({ how, at }) => [...how, at]);
  return [...CONFINEMENT, ...(network ? ["--share-net"] : []), ...mounting, "--remount-ro", "/", "--chdir", root];
}

/** Found on our own PATH, as the PATH of commands begins with a folder of the project. */
export function bubblewrapProgram(): string {
  const candidates = (process.env.PATH ?? "").split(":").map((folder) => join(folder, "bwrap"));
  return candidates.find((path) => path.startsWith("/") && existsSync(path)) ?? "/usr/bin/bwrap";
}

/** The system and the toolchains, with a cover over anything private that lies among them. */
function hostMounts(plan: Plan, network: boolean): Mount[] {
  const shown = [...SYSTEM_FOLDERS.filter((folder) => existsSync(folder)), ...plan.toolchains.programs];
  const isShown = (path: string): boolean => shown.some((folder) => isWithin(folder, path));
  const resolver = network && existsSync("/etc/resolv.conf") ? realpathSync("/etc/resolv.conf") : undefined;
  if (resolver && !isShown(resolver)) shown.push(resolver);

  const { root, commonDirectory } = plan.repository;
  const mainWorktree = commonDirectory.endsWith("/.git") ? dirname(commonDirectory) : commonDirectory;
  const cargoLogins = ["credentials", "credentials.toml"].map((name) => join(process.env.CARGO_HOME ?? "/", name));
  const covered = [...SYSTEM_SECRETS, ...cargoLogins, cacheRoot(), ...(mainWorktree === root ? [] : [mainWorktree])]
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path))
    .filter(isShown);
  const cover = (at: string): Mount =>
    statSync(at).isDirectory() ? { at, how: ["--tmpfs"] } : readOnly("/dev/null", at);
  return [...shown.map((path) => readOnly(path)), ...covered.map(cover)];
}

async function cacheMount(plan: Plan, cache: string, index: number): Promise<Mount> {
  if (!plan.overlays) return readOnly(cache);
  if (plan.keepsCaches) return overlay(cache, join(plan.layers, `cache-${index}`), cache);
  return { at: cache, how: ["--overlay-src", cache, "--tmp-overlay"] };
}

async function overlay(source: string, upper: string, at: string): Promise<Mount> {
  for (const folder of [upper, `${upper}-work`]) await mkdir(folder, { recursive: true });
  return { at, how: ["--overlay-src", source, "--overlay", upper, `${upper}-work`] };
}

function readOnly(source: string, at = source): Mount {
  return { at, how: ["--ro-bind", source], source };
}

function writable(source: string, at: string): Mount {
  return { at, how: ["--bind", source], source, isWritable: true };
}
