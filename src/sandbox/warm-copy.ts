import { existsSync } from "node:fs";
import { cp, lstat, mkdir, readdir, rename, rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { execa } from "execa";
import { changedSince, isLocked, markTime, removeFolder, wasMoved } from "./files";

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
