import { existsSync } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cacheFolder, cacheRoot, openStore } from "../git/objects";
import { git, type Repository } from "../git/repository";
import { listEntries, removeFolder } from "./files";
import { SNAPSHOT_FOLDERS, tryLockFolder } from "./locks";

const SNAPSHOT_DAYS = 7;
const OBJECT_DAYS = 14;
const REPOSITORY_DAYS = 30;

/** Once a day, drops what has not been used within the limits above. */
export async function pruneCache(repository: Repository): Promise<void> {
  const stamp = join(cacheFolder(repository), "pruned");
  if (existsSync(stamp) && !(await isOlder(stamp, 1))) return;
  await writeFile(stamp, ".");

  const store = await openStore(repository);
  await git(store, ["prune", `--expire=${OBJECT_DAYS}.days.ago`]);
  for (const { name } of await listEntries(store.directory)) {
    const path = join(store.directory, name);
    if (name.startsWith("temporary-") && (await isOlder(path, 1, "ctimeMs"))) await removeFolder(path);
  }
  for (const { name } of await listEntries(cacheRoot())) await pruneRepository(join(cacheRoot(), name));
}

async function pruneRepository(cache: string): Promise<void> {
  // Each capture makes a file in the store, and each run a lock beside it.
  if ((await isOlder(join(cache, "git"), REPOSITORY_DAYS)) && (await isOlder(cache, SNAPSHOT_DAYS))) {
    return removeFolder(cache);
  }
  for (const name of SNAPSHOT_FOLDERS) {
    if (!(await isOlder(join(cache, name), SNAPSHOT_DAYS))) continue;
    const locked = await tryLockFolder(join(cache, name), () => {});
    if (locked) await removeFolder(locked.folder).finally(locked.release);
  }
}

/** False for what does not exist. */
async function isOlder(path: string, days: number, time: "mtimeMs" | "ctimeMs" = "mtimeMs"): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  return !!found && Date.now() - found[time] > days * 24 * 60 * 60 * 1000;
}
