import { lstat, readFile, realpath } from "node:fs/promises";
import { isAbsolute, resolve, sep } from "node:path";
import { glob } from "tinyglobby";
import type { Steering } from "../../contract/contract";
import { isAmong, readSkillName, steeringPlaces } from "../../contract/steering";
import { decodeText, type FileSource } from "../../domain/change";
import { CONFIG_FILE } from "../../domain/config";
import { UserError } from "../../domain/errors";
import type { Task } from "../../domain/task";
import type { Work } from "../../git";
import { hiddenByBranch } from "../../git/ignored";
import { ifMissing } from "../../store/records";

export const MOST_STEERING_BYTES = 256 * 1024;

export interface SteeringFiles {
  atBase: Steering;
  /** As the work has them, with `unversioned` among them. */
  now: Steering;
  /** Ignored by git, or outside the repository, so that the base has no version of them. */
  unversioned: Steering;
}

type Steered = Pick<Task, "steeringFiles">;

export async function readSteering(task: Steered, work: Work): Promise<SteeringFiles> {
  const { root } = work.repository;
  const ignoredConfig = (await readSteeringFiles(root, [CONFIG_FILE])).get(CONFIG_FILE);
  const places = await placesIn(task, work.files, ignoredConfig);
  const [atBase, versioned] = await Promise.all([
    steeringIn(task, work.baseFiles),
    steeringIn(task, work.files, places),
  ]);
  const onDisk = asSteering(await readSteeringFiles(root, places, (path) => path in versioned || path in atBase));
  // A file that the branch both wrote and ignored is the branch's edit, like any other.
  const hidden = await hiddenByBranch(
    work,
    Object.keys(onDisk).filter((path) => !isAbsolute(path)),
  );
  const unversioned = Object.fromEntries(Object.entries(onDisk).filter(([path]) => !hidden.includes(path)));
  return { atBase, now: { ...versioned, ...onDisk }, unversioned };
}

/** The steering files that a git tree holds. */
export async function steeringIn(task: Steered, source: FileSource, known?: string[]): Promise<Steering> {
  const places = known ?? (await placesIn(task, source));
  return asSteering(await source.read((await source.list()).filter((path) => isAmong(path, places))));
}

async function placesIn(task: Steered, source: FileSource, ignoredConfig?: Buffer): Promise<string[]> {
  const config = (await source.read([CONFIG_FILE])).get(CONFIG_FILE) ?? ignoredConfig;
  return steeringPlaces(task, readSkillName(config && decodeText(config)));
}

export function asSteering(files: Map<string, Buffer>): Steering {
  // Finder and the like leave files in folders, and an empty folder is kept with one.
  const texts = [...files].filter(([path]) => !/(^|\/)(\.[^/]+|Thumbs\.db)$/.test(path));
  const size = texts.reduce((sum, [, bytes]) => sum + bytes.length, 0);
  if (size > MOST_STEERING_BYTES) {
    const [largest] = texts.toSorted(([, a], [, b]) => b.length - a.length)[0] ?? [];
    throw new UserError(
      "too-large",
      `The files that steer the verifier are over the limit of 256 KB together; shorten ${largest}.`,
    );
  }
  return Object.fromEntries(texts.map(([path, bytes]) => [path, decodeText(bytes).replaceAll("\r\n", "\n")]));
}

/**
 * Reads steering files from the disk, for those that git does not hold. A place that ends in "/" is a folder. A link
 * that leaves the repository is passed over, since what it points at would be sent to a model.
 */
export async function readSteeringFiles(
  root: string,
  places: string[],
  skip?: (path: string) => boolean,
): Promise<Map<string, Buffer>> {
  const folders = places.filter((place) => place.endsWith("/")).map((folder) => `${folder}**`);
  const inFolders = folders.length > 0 ? await glob(folders, { cwd: root, followSymbolicLinks: false }) : [];
  const files = new Map<string, Buffer>();
  for (const path of [...places.filter((place) => !place.endsWith("/")), ...inFolders]) {
    if (skip?.(path)) continue;
    const stats = await lstat(resolve(root, path)).catch(ifMissing(undefined));
    if (!stats?.isFile()) continue;
    const real = await realpath(resolve(root, path));
    if (isAbsolute(path) || real.startsWith(resolve(root) + sep)) files.set(path, await readFile(real));
  }
  return files;
}
