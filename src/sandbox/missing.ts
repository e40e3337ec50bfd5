import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { glob } from "tinyglobby";
import { z } from "zod";
import { decodeText } from "../domain/change";
import { foldersAbove, isTestPath } from "../domain/paths";
import { listSome } from "../domain/text";
import type { Work } from "../git/work";
import { type Dependency, isPythonEnvironment } from "./dependencies";
import type { MissingDependencies } from "./types";

const Versions = z.record(z.string(), z.string()).default({});
const Manifest = z.object({ dependencies: Versions, devDependencies: Versions, optionalDependencies: Versions });
const INSTALLERS = { "pnpm-lock.yaml": "pnpm install", "yarn.lock": "yarn install", "bun.lock": "bun install" };
const MOST_FILES_READ = 200;

/** Looks at the root's manifests and at those nearest to the changed files. */
export async function findMissing(
  work: Work,
  files: string[],
  installed: Dependency[],
): Promise<MissingDependencies[]> {
  const manifests = new Set(files.filter((file) => file.endsWith("package.json")));
  const sources = new Map<string, string[]>(manifests.has("package.json") ? [[".", []]] : []);
  for (const { path, status } of work.changes) {
    if (status === "deleted" || isTestPath(path) || !/\.[cm]?[jt]sx?$/.test(path)) continue;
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
  const code = isAbove("node_modules") ? "" : await readText(work, changed.slice(0, MOST_FILES_READ));
  const imports = code.matchAll(/(?:^import (?!type )[^"';]*|\brequire\()["']((?:@[^/"']+\/)?[^/"']+)/gm);
  const blocking = [...imports].some(([, name = ""]) => Object.hasOwn(manifest.dependencies, name));
  const install = Object.entries(INSTALLERS).find(([lockfile]) => isAbove(lockfile))?.[1] ?? "npm install";
  return { message: describe(file, missing, `run "${install}"${folder === "." ? "" : ` in ${folder}`}`), blocking };
}

/** Without an environment in the project, packages may be anywhere, so nothing can be told. */
async function missingInPython(work: Work, installed: Dependency[]): Promise<MissingDependencies | undefined> {
  const environment = installed.find(({ path, source }) => !path.includes("/") && isPythonEnvironment(source));
  if (!environment) return undefined;
  const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "_");
  const patterns = ["{lib/*,Lib}/site-packages/*.{dist,egg}-info"];
  const records = await glob(patterns, { cwd: environment.source, onlyFiles: false, expandDirectories: false });
  const present = new Set(records.map((record) => normal(posix.basename(record).replace(/(\.egg)?-.*/, ""))));

  const project = await readText(work, ["pyproject.toml"]);
  const list = /^\[project\]\s*$(?:(?!^\[)[\s\S])*?^dependencies\s*=\s*\[([\s\S]*?)\]\s*(#.*)?$/m.exec(project)?.[1];
  const declared = {
    "requirements.txt": (await readText(work, ["requirements.txt"])).split(/\r?\n/),
    "pyproject.toml": [...(list ?? "").replace(/#.*/g, "").matchAll(/(["'])(.*?)\1/g)].map((match) => match[2] ?? ""),
  };
  for (const [file, lines] of Object.entries(declared)) {
    // A requirement with a marker may be meant for another system.
    const names = lines.flatMap((line) => /^(\w[\w.-]*)\s*([[<>=!~#][^;]*)?$/.exec(line)?.[1] ?? []);
    const missing = names.filter((name) => !present.has(normal(name)));
    if (missing.length > 0)
      return { message: describe(file, missing, `install them into ${environment.path}`), blocking: false };
  }
  return undefined;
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
