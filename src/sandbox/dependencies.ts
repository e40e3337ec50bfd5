import { existsSync } from "node:fs";
import {
  copyFile,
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
import { dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { execa } from "execa";
import { glob } from "tinyglobby";
import { z } from "zod";
import { decodeText } from "../domain/change";
import { foldersAbove, isTestPath } from "../domain/paths";
import { listSome } from "../domain/text";
import type { Work } from "../git/work";
import { changedSince, isLocked, isWithin, listEntries, markTime, removeFolder, walk, wasMoved } from "./files";
import type { MissingDependencies } from "./types";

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
const MANIFEST = new RegExp(`(^|/)(${Object.keys(INSTALLED).join("|").replaceAll(".", "\\.")})$`);

/** `files` are those of the snapshot, and `granted` further paths of the user's tree. */
export async function findDependencies(root: string, files: string[], granted: string[]): Promise<Dependency[]> {
  const candidates = new Set(["node_modules", ...granted]);
  const projects = new Set(["."]);
  for (const file of files.filter((each) => MANIFEST.test(each))) {
    const name = posix.basename(file);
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
      if (!isAbsolute(target) || !isWithin(root, target)) continue;
      await unlink(file);
      await symlink(join(tree, relative(root, target)), file, "junction");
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
  if (process.platform === "win32") return cp(source, copy, { recursive: true, filter: takeOverLinks });
  // Both forms share blocks with the original where the file system can.
  const options = process.platform === "darwin" ? ["-cpR"] : ["-a", "--reflink=auto"];
  await execa("cp", [...options, source, copy], { cancelSignal: signal });
}

/**
 * `fs.cp` turns a junction, as npm workspaces and pnpm make, into a symbolic link, which most Windows users may not create.
 * So links are copied here, and the rest is left to it.
 */
async function takeOverLinks(source: string, copy: string): Promise<boolean> {
  if (!(await lstat(source)).isSymbolicLink()) return true;
  if ((await stat(source).catch(() => undefined))?.isFile()) await copyFile(source, copy);
  else await symlink(resolve(dirname(copy), await readlink(source)), copy, "junction");
  return false;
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

const Versions = z.record(z.string(), z.string()).default({});
const Manifest = z.object({ dependencies: Versions, devDependencies: Versions, optionalDependencies: Versions });
const INSTALLERS = { "pnpm-lock.yaml": "pnpm install", "yarn.lock": "yarn install", "bun.lock": "bun install" };
const MOST_FILES_READ = 200;
/** Code that runs without the Node package in whose folder it lies. */
const OTHER_LANGUAGE = /\.(py|go|rs|java|kt|rb|php|cs|swift|exs?|c|cc|cpp|sh)$/;

/** Looks at the root's manifests and at those nearest to `paths`. */
export async function findMissing(
  work: Work,
  files: string[],
  installed: Dependency[],
  paths = work.changes.map(({ path }) => path),
): Promise<MissingDependencies[]> {
  const manifests = new Set(files.filter((file) => file.endsWith("package.json")));
  const sources = new Map<string, string[]>(manifests.has("package.json") ? [[".", []]] : []);
  for (const path of paths) {
    if (OTHER_LANGUAGE.test(path)) continue;
    const folder = foldersAbove(path).find((each) => manifests.has(posix.join(each, "package.json")));
    if (folder) (sources.get(folder) ?? sources.set(folder, []).get(folder))?.push(path);
  }
  const found = [await missingInPython(work, installed)];
  for (const [folder, changed] of sources) found.push(await missingInNode(work, folder, changed));
  return found.filter((each) => each !== undefined);
}

async function missingInNode(work: Work, folder: string, changed: string[]): Promise<MissingDependencies | undefined> {
  const file = posix.join(folder, "package.json");
  const isAbove = (name: string): boolean =>
    foldersAbove(file).some((each) => existsSync(join(work.repository.root, each, name)));
  const manifest = parseManifest(await readText(work, [file]));
  if (!manifest || isAbove(".pnp.cjs")) return undefined;
  const missing = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).filter(
    (name) => !(name in manifest.optionalDependencies) && !isAbove(`node_modules/${name}`),
  );
  if (missing.length === 0) return undefined;

  // Only when nothing at all is installed and the changed code imports such a package is it certain that it cannot run.
  const scripts = changed.filter((path) => /\.[cm]?[jt]sx?$/.test(path) && !isTestPath(path));
  const code = isAbove("node_modules") ? "" : await readText(work, scripts.slice(0, MOST_FILES_READ));
  const imports = code.matchAll(/(?:^import (?!type )[^"';]*|\brequire\()["']((?:@[^/"']+\/)?[^/"']+)/gm);
  const cannotStart = [...imports].some(([, name = ""]) => Object.hasOwn(manifest.dependencies, name));
  const install = Object.entries(INSTALLERS).find(([lockfile]) => isAbove(lockfile))?.[1] ?? "npm install";
  const message = describe(file, missing, `run "${install}"${folder === "." ? "" : ` in ${folder}`}`);
  return { message, blocks: cannotStart ? changed : [] };
}

/** Without an environment in the project, or with one that sees the system's, packages may be anywhere. */
async function missingInPython(work: Work, installed: Dependency[]): Promise<MissingDependencies | undefined> {
  const environment = installed.find(({ path, source }) => !path.includes("/") && isPythonEnvironment(source));
  if (!environment) return undefined;
  const settings = await readFile(join(environment.source, "pyvenv.cfg"), "utf8").catch(() => "");
  if (/^include-system-site-packages\s*=\s*true/im.test(settings)) return undefined;
  const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "_");
  const patterns = ["{lib/*,Lib}/site-packages/*.{dist,egg}-info"];
  const records = await glob(patterns, { cwd: environment.source, onlyFiles: false, expandDirectories: false });
  const present = new Set(records.map((record) => normal(posix.basename(record).replace(/(\.egg)?-.*/, ""))));

  for (const [file, names] of await listRequirements(work)) {
    const missing = names.filter((name) => !present.has(normal(name)));
    if (missing.length > 0)
      return { message: describe(file, missing, `install them into ${environment.path}`), blocks: [] };
  }
  return undefined;
}

/** The Python packages that the root's manifests name, by file. */
export async function listRequirements(work: Work): Promise<Map<string, string[]>> {
  const project = await readText(work, ["pyproject.toml"]);
  const list = /^\[project\]\s*$(?:(?!^\[)[\s\S])*?^dependencies\s*=\s*\[([\s\S]*?)\]\s*(#.*)?$/m.exec(project)?.[1];
  const declared = {
    "requirements.txt": (await readText(work, ["requirements.txt"])).split(/\r?\n/),
    "pyproject.toml": [...(list ?? "").replace(/#.*/g, "").matchAll(/(["'])(.*?)\1/g)].map((match) => match[2] ?? ""),
  };
  // A requirement with a marker may be meant for another system.
  const readName = (line: string): string | [] => /^(\w[\w.-]*)\s*([[<>=!~#][^;]*)?$/.exec(line)?.[1] ?? [];
  return new Map(Object.entries(declared).map(([file, lines]) => [file, lines.flatMap(readName)]));
}

function describe(file: string, missing: string[], fix: string): string {
  return `${file} declares packages that are not installed (${listSome(missing)}); ${fix}, or set a "setup" command.`;
}

function parseManifest(text: string): z.infer<typeof Manifest> | undefined {
  try {
    return Manifest.parse(JSON.parse(text));
  } catch {
    // A broken manifest is a fault of the work, for the verifier to find.
    return undefined;
  }
}

async function readText(work: Work, paths: string[]): Promise<string> {
  return [...(await work.files.read(paths)).values()].map(decodeText).join("\n");
}
