import { execFile } from "node:child_process";
import type { BigIntStats, Dirent } from "node:fs";
import { chmod, lstat, mkdir, readdir, rm, stat, symlink, unlink, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { setTimeout } from "node:timers/promises";

/** Whether `path` is `folder` or lies under it. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The entries of a folder; none if it cannot be read. */
export function listEntries(folder: string): Promise<Dirent[]> {
  return readdir(folder, { withFileTypes: true }).catch(() => []);
}

/** Every entry under a folder, each folder before what it holds. Links are not followed. */
export async function* walk(folder: string): AsyncGenerator<[string, Dirent]> {
  for (const entry of await listEntries(folder)) {
    const path = join(folder, entry.name);
    yield [path, entry];
    if (entry.isDirectory()) yield* walk(path);
  }
}

/** Whether a folder's owner cannot list or change it, which also hides what happened in it. */
export function isLocked({ mode }: { mode: number | bigint }): boolean {
  return process.platform !== "win32" && (Number(mode) & 0o700) !== 0o700;
}

/** Of a folder that changed. Adding or removing an entry sets both times; a move sets one, and none of its files'. */
export function wasMoved({ ctimeNs, mtimeNs }: BigIntStats): boolean {
  return process.platform !== "win32" && ctimeNs !== mtimeNs;
}

/**
 * Removes whatever is at the path, also the folders without permissions that overlays and commands leave.
 * `fs.rm` fails on those, and goes on deleting after it has rejected.
 */
export async function removeFolder(folder: string): Promise<void> {
  const found = await lstat(folder).catch(() => undefined);
  if (!found) return;
  if (!found.isDirectory()) return unlink(folder);
  if (isLocked(found)) await chmod(folder, 0o700);
  const entries = await listEntries(folder);
  await Promise.allSettled(
    entries.map((entry) => (entry.isDirectory() ? removeFolder : unlink)(join(folder, entry.name))),
  );
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

export async function emptyFolder(folder: string): Promise<void> {
  await removeFolder(folder);
  await mkdir(folder, { recursive: true });
}

/** Makes `path` a real folder or file under `root`, replacing any link on the way, which could lead out of `root`. */
export async function makePlace(root: string, path: string, kind: "folder" | "file"): Promise<void> {
  const names = path.split(/[\\/]/).filter(Boolean);
  let place = root;
  for (const [index, name] of names.entries()) {
    place = join(place, name);
    const isFile = kind === "file" && index === names.length - 1;
    const found = await lstat(place).catch(() => undefined);
    if (isFile ? found?.isFile() : found?.isDirectory()) continue;
    await removeFolder(place);
    await (isFile ? writeFile(place, "") : mkdir(place));
  }
}

/** Makes `path` under `root` a link, unless something is there. */
export async function placeLink(root: string, path: string, target: string): Promise<void> {
  await makePlace(root, dirname(path), "folder");
  const link = resolve(root, path);
  if (!(await lstat(link).catch(() => undefined))) await symlink(target, link);
}

/** Records this moment in a file. File times move in ticks, so it returns only once any change would be later. */
export async function markTime(marker: string): Promise<void> {
  const touch = async (file: string): Promise<bigint> => {
    await writeFile(file, ".");
    return (await stat(file, { bigint: true })).mtimeNs;
  };
  const marked = await touch(marker);
  while ((await touch(`${marker}-tick`)) === marked) await setTimeout(1);
}

/** What was written, made or moved under the folders since `markTime`. The change time tells, which no program can set. */
export async function changedSince(marker: string, folders: string[]): Promise<string[]> {
  if (process.platform === "win32") return walkForChanges(marker, folders);
  const options = { maxBuffer: 500_000_000, env: { ...process.env, LC_ALL: "C" } };
  const found = await new Promise<string>((done, fail) =>
    // Files come and go while servers run, which find reports with exit code 1.
    execFile("find", [...folders, "-cnewer", marker, "-print0"], options, (error, output) =>
      error && error.code !== 1 ? fail(error) : done(output),
    ),
  );
  await stat(marker);
  return found.split("\0").slice(0, -1);
}

async function walkForChanges(marker: string, folders: string[]): Promise<string[]> {
  const marked = (await stat(marker)).mtimeMs;
  const paths = [...folders];
  for (const folder of folders) for await (const [path] of walk(folder)) paths.push(path);
  const states = await Promise.all(paths.map((path) => lstat(path).catch(() => undefined)));
  return paths.filter((_, index) => (states[index]?.ctimeMs ?? 0) > marked);
}
