import { existsSync } from "node:fs";
import { readFile, readlink, realpath, stat, symlink, unlink, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { isWithin, listEntries, walk } from "./files";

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
