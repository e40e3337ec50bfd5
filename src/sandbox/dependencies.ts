import { existsSync } from "node:fs";
import {
  cp,
  lstat,
  mkdir,
  readdir,
  readFile,
  readlink,
  realpath,
  rename,
  rm,
  stat,
  symlink,
  unlink,
  writeFile,
} from "node:fs/promises";
import { dirname, join, posix, relative } from "node:path";
import { execa } from "execa";
import { changedSince, isLocked, isWithin, listEntries, markTime, removeFolder, walk, wasMoved } from "./files";

/** Something installed in the user's tree that git does not hold, and that commands need. */
export interface Dependency {
  /** Relative to the root, with "/". */
  path: string;
  /** Its real path on the host. */
  source: string;
  isFolder: boolean;
}

/** What package managers install beside each kind of manifest. Build output is absent on purpose: it may be stale. */
const INSTALLED: Record<string, string[]> = {
  "package.json": [
    "node_modules",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    ".yarn/cache",
    ".yarn/unplugged",
    ".yarn/install-state.gz",
  ],
  "composer.json": ["vendor"],
  Gemfile: ["vendor/bundle"],
  "go.mod": ["vendor"],
  "mix.exs": ["deps"],
  Podfile: ["Pods"],
  "pubspec.yaml": [".dart_tool/package_config.json"],
  "pixi.toml": [".pixi"],
  "pyproject.toml": [".pixi"],
  "requirements.txt": [],
  "setup.py": [],
  Pipfile: [],
};

/** `files` are those of the snapshot, and `granted` further paths of the user's tree. */
export async function findDependencies(root: string, files: string[], granted: string[]): Promise<Dependency[]> {
  const candidates = new Set(["node_modules", ...granted]);
  const projects = new Set(["."]);
  for (const file of files) {
    const name = file.slice(file.lastIndexOf("/") + 1);
    if (!Object.hasOwn(INSTALLED, name)) continue;
    const folder = posix.dirname(file);
    if (name !== "package.json") projects.add(folder);
    for (const installed of INSTALLED[name] ?? []) candidates.add(posix.join(folder, installed));
  }
  for (const folder of projects) {
    for (const entry of await listEntries(join(root, folder))) {
      const path = posix.join(folder, entry.name);
      if (!entry.isFile() && isPythonEnvironment(join(root, path))) candidates.add(path);
    }
  }

  const dependencies: Dependency[] = [];
  for (const path of [...candidates].sort()) {
    if (!existsSync(join(root, path))) continue;
    const source = await realpath(join(root, path));
    const isFolder = (await stat(source)).isDirectory();
    const prefix = `${path}/`;
    const isTracked = isFolder ? files.some((file) => file.startsWith(prefix)) : files.includes(path);
    const isCovered = dependencies.some((outer) => path.startsWith(`${outer.path}/`));
    if (!isTracked && !isCovered && !isWithin(source, root)) dependencies.push({ path, source, isFolder });
  }
  return dependencies;
}

export function isPythonEnvironment(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg")) || existsSync(join(folder, "conda-meta"));
}

const NAMES_ITS_PLACE = /\.(pth|egg-link)$|__editable__[^\\/]*\.py$|[\\/](\.?bin|Scripts)[\\/][^\\/]+$/;

/** Where the snapshot cannot stand at the user's path, links, launchers and editable installs are pointed at it. */
export async function relocateDependency({ path }: Dependency, root: string, tree: string): Promise<void> {
  for await (const [file, entry] of walk(join(tree, path))) {
    if (entry.isSymbolicLink()) {
      const target = await readlink(file);
      if (!target.startsWith(root) || !isWithin(root, target)) continue;
      await unlink(file);
      await symlink(tree + target.slice(root.length), file, "junction");
    } else if (entry.isFile() && NAMES_ITS_PLACE.test(file) && (await stat(file)).size < 1_000_000) {
      const text = await readFile(file, "utf8");
      if (text.includes(root) && !text.includes("\0")) await writeFile(file, text.split(root).join(tree));
    }
  }
}

/** Past this many changes, one copy of everything is quicker than mending each. */
const MOST_MENDED = 2000;

/** Makes `copy` the same as `source`, redoing only what changed in either since the last call. */
export async function refreshCopy(source: string, copy: string, signal: AbortSignal): Promise<void> {
  const [read, reading, written] = [`${copy}-read`, `${copy}-reading`, `${copy}-written`];
  const changesIn = async (folder: string, marker: string): Promise<string[]> =>
    (await changedSince(marker, [folder])).map((path) => relative(folder, path) || ".");
  await mkdir(dirname(copy), { recursive: true });
  await markTime(reading);
  const changes = existsSync(written) && (await Promise.all([changesIn(source, read), changesIn(copy, written)]));
  await rm(written, { force: true });
  if (changes && changes.flat().length <= MOST_MENDED) await mend(source, copy, changes, signal);
  else await copyAnew(source, copy, signal);
  await rename(reading, read);
  await markTime(written);
}

/** Puts a copy of `source` in the place of `copy`, or nothing if there is no `source`. Links are copied as links. */
export async function copyAnew(source: string, copy: string, signal: AbortSignal): Promise<void> {
  await removeFolder(copy);
  if (!(await lstat(source).catch(() => undefined))) return;
  if (process.platform === "win32") return cp(source, copy, { recursive: true, verbatimSymlinks: true });
  // Both forms share blocks with the original where the file system can.
  const options = process.platform === "darwin" ? ["-cpR"] : ["-a", "--reflink=auto"];
  await execa("cp", [...options, source, copy], { cancelSignal: signal });
}

/** Goes from the top down and skips what lies under a replaced path, so it never passes through a link. */
async function mend(source: string, copy: string, changes: string[][], signal: AbortSignal): Promise<void> {
  const replaced = new Set<string>();
  const isReplaced = (path: string): boolean => replaced.has(path) || (path !== "." && isReplaced(dirname(path)));
  const replace = (path: string): Promise<void> => {
    replaced.add(path);
    return copyAnew(join(source, path), join(copy, path), signal);
  };
  const depth = (path: string): number => (path === "." ? 0 : path.split("/").length);
  const changed = new Set(changes.flat());
  for (const path of [...changed].sort((first, second) => depth(first) - depth(second))) {
    if (isReplaced(path)) continue;
    const places = [join(source, path), join(copy, path)];
    const states = await Promise.all(places.map((place) => lstat(place, { bigint: true }).catch(() => undefined)));
    const isIntact = states.every(
      (state, side) => state?.isDirectory() && !isLocked(state) && !(wasMoved(state) && changes[side]?.includes(path)),
    );
    if (!isIntact) {
      await replace(path);
      continue;
    }
    const [theirs, ours] = await Promise.all(places.map(async (place) => new Set(await readdir(place))));
    for (const name of new Set([...(theirs ?? []), ...(ours ?? [])])) {
      if (theirs?.has(name) !== ours?.has(name)) await replace(join(path, name));
    }
  }
}
