import { existsSync } from "node:fs";
import { lstat, rename } from "node:fs/promises";
import { join, posix, sep } from "node:path";
import { isTestPath } from "../domain/paths";
import { ignoredUnder } from "../git/ignored";
import { changedSince, isLocked, listEntries, markTime, wasMoved } from "./files";
import { mountedDependencies, type Plan } from "./plan";

/** What happened to a snapshot between two looks. Paths are relative to its root. */
export interface Touches {
  /** Tracked files that were written, moved or deleted, and unignored source files that were added. */
  work: string[];
  /** Source files of installed dependencies that were written or deleted. */
  dependencies: string[];
  /** Unignored test files that were added. */
  tests: string[];
  /** The host's paths of all else that was written, in the snapshot and in the further folders of this look. */
  others: string[];
}

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py[iwx]?|pth|rb|php|go|rs|java|kts?|scala|groovy|gradle|clj[cs]?|cs|fs|swift|mm?|c|cc|[ch]pp|cxx|h|zig|dart|exs?|erl|hs|ml|lua|p[lm]|r|jl|(ba|z)?sh|ps1)$|(^|\/)(package\.json|\.npmrc|\.babelrc|(GNUm|[Mm])akefile)$/;
const INSTALLED = /(^|\/)(node_modules|site-packages)\//;
/** Tools keep caches and generated clients among the packages, as in node_modules/.vite. */
const TOOL_OUTPUT = /(^|\/)node_modules\/\.(?!pnpm\/|bin\/|store\/|bun\/)[^/]+\//;

/** Starts watching. Each call of the result tells what happened since the call before. */
export async function watchTouches(plan: Plan): Promise<(further?: string[]) => Promise<Touches>> {
  const { checkout, files } = plan;
  const [marker, nextMarker] = [join(checkout.folder, "looked"), join(checkout.folder, "looking")];
  const places = [{ folder: checkout.tree, prefix: "" }];
  for (const { layer, path } of mountedDependencies(plan)) places.push({ folder: layer, prefix: `${path}/` });
  const isDependency = (path: string): boolean =>
    INSTALLED.test(path) || plan.dependencies.some((dependency) => path.startsWith(`${dependency.path}/`));
  const installedHere = new Set<string>();
  let folders: Map<string, Set<string>> | undefined;
  await markTime(marker);

  return async (further = []) => {
    // The next period begins before this one is read, so that a server's write cannot fall between the two.
    await markTime(nextMarker);
    const changed = await changedSince(marker, [...places.map(({ folder }) => folder), ...further]);
    await rename(nextMarker, marker);
    const touches: Touches = { work: [], dependencies: [], tests: [], others: [] };
    const added: string[] = [];
    for (const file of changed) {
      const place = places.find(({ folder }) => file === folder || file.startsWith(folder + sep));
      if (!place) {
        touches.others.push(file);
        continue;
      }
      const path = place.prefix + file.slice(place.folder.length + 1).replaceAll(sep, "/") || ".";
      folders ??= groupByFolder(files);
      const names = folders.get(path);
      if (names) touches.work.push(...(await lostFrom(checkout.tree, path, names)));
      else if (folders.get(posix.dirname(path))?.has(posix.basename(path))) touches.work.push(path);
      else if (!isDependency(path)) added.push(path);
      else if (SOURCE.test(path) && !TOOL_OUTPUT.test(path)) {
        if (installedHere.has(path) || existsSync(join(plan.repository.root, path))) touches.dependencies.push(path);
        installedHere.add(path);
      }
    }
    for (const path of added) touches.others.push(join(checkout.tree, path));
    for (const path of await unignored(plan, added)) {
      const found = await lstat(join(checkout.tree, path)).catch(() => undefined);
      if (!found || found.isDirectory()) continue;
      if (isTestPath(path)) touches.tests.push(path);
      else if (SOURCE.test(path)) touches.work.push(path);
    }
    return touches;
  };
}

/** The tracked names in each tracked folder. */
function groupByFolder(files: string[]): Map<string, Set<string>> {
  const folders = new Map<string, Set<string>>([[".", new Set()]]);
  const enter = (path: string): void => {
    const cut = path.lastIndexOf("/");
    const folder = cut < 0 ? "." : path.slice(0, cut);
    if (!folders.has(folder)) {
      folders.set(folder, new Set());
      enter(folder);
    }
    folders.get(folder)?.add(path.slice(cut + 1));
  };
  files.forEach(enter);
  return folders;
}

/** The tracked names that are gone from a folder, each told once, or the folder itself if it was moved. */
async function lostFrom(tree: string, folder: string, names: Set<string>): Promise<string[]> {
  const found = await lstat(join(tree, folder), { bigint: true }).catch(() => undefined);
  if (!found?.isDirectory() || isLocked(found) || (folder !== "." && wasMoved(found))) return [folder];
  const present = new Set((await listEntries(join(tree, folder))).map(({ name }) => name.normalize()));
  const lost = [...names].filter((name) => !present.has(name.normalize()));
  for (const name of lost) names.delete(name);
  return lost.map((name) => posix.join(folder, name));
}

/** Judges by the ignore files of the snapshot's tree, so that one written by a command hides nothing. */
async function unignored({ checkout, repository, source }: Plan, added: string[]): Promise<string[]> {
  const paths = added.filter(
    (path) => !/(^|\/)(\.git|__pycache__)\//.test(path) && (SOURCE.test(path) || isTestPath(path)),
  );
  if (paths.length === 0) return [];
  const settings = [`core.excludesFile=${join(repository.commonDirectory, "info", "exclude")}`];
  const ignored = new Set(await ignoredUnder({ ...checkout.git, settings }, checkout.folder, source, paths));
  return paths.filter((path) => !ignored.has(path));
}
