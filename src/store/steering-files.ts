import { lstat, readFile, realpath } from "node:fs/promises";
import { isAbsolute, resolve, sep } from "node:path";
import { glob } from "tinyglobby";
import { ifMissing } from "./records";

/**
 * Reads steering files from the disk, for those that git does not hold. A place that ends in "/" is a folder. A link
 * that leaves the repository is passed over, since what it points at would be sent to a model.
 */
export async function readSteeringFiles(
  root: string,
  places: string[],
  skip: (path: string) => boolean,
): Promise<Map<string, Buffer>> {
  const folders = places.filter((place) => place.endsWith("/")).map((folder) => `${folder}**`);
  const inFolders = folders.length > 0 ? await glob(folders, { cwd: root, followSymbolicLinks: false }) : [];
  const files = new Map<string, Buffer>();
  for (const path of [...places.filter((place) => !place.endsWith("/")), ...inFolders]) {
    if (skip(path)) continue;
    const stats = await lstat(resolve(root, path)).catch(ifMissing(undefined));
    if (!stats?.isFile()) continue;
    const real = await realpath(resolve(root, path));
    if (isAbsolute(path) || real.startsWith(resolve(root) + sep)) files.set(path, await readFile(real));
  }
  return files;
}
