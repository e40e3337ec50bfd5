import { existsSync } from "node:fs";
import { copyFile, lstat, mkdir, readFile, rm, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { digest } from "../domain/hash";
import { asRecords, type GitContext, git, withEnvironment } from "../git/run";
import { changedSince, emptyFolder, isLocked, makePlace, markTime } from "./files";

/** The files of one side of a snapshot folder. Commands reach `tree`, and never the rest. */
export interface Checkout {
  folder: string;
  tree: string;
  index: string;
  git: GitContext;
}

export function checkoutIn(folder: string, store: GitContext): Checkout {
  const [tree, index] = [join(folder, "tree"), join(folder, "index")];
  const context = withEnvironment(store, { GIT_WORK_TREE: tree, GIT_INDEX_FILE: index });
  return { folder, tree, index, git: { ...context, directory: tree } };
}

/**
 * Makes the checkout hold exactly `tree` and some empty folders to mount on, whatever an earlier run did to it or
 * wherever that was killed. No sandbox may be running on it.
 */
export async function resetCheckout(checkout: Checkout, tree: string, mountPoints: string[]): Promise<void> {
  const marker = join(checkout.folder, "clean");
  const record = join(checkout.folder, "holds");
  const wanted = digest([tree, mountPoints]);
  const isKnown = existsSync(record) && existsSync(checkout.tree);
  const changed = isKnown ? await changedSince(marker, [checkout.tree]) : [];
  if (isKnown && changed.length === 0 && (await readFile(record, "utf8")) === wanted) return;

  await rm(record, { force: true });
  const isUpdated = isKnown && (await update(checkout, tree, changed));
  if (!isUpdated) {
    await mkdir(checkout.folder, { recursive: true });
    await Promise.all([checkout.index, `${checkout.index}.lock`].map((file) => rm(file, { force: true })));
    await emptyFolder(checkout.tree);
    await git(checkout.git, ["read-tree", "--reset", "-u", tree]);
  }
  for (const path of mountPoints) await makePlace(checkout.tree, path, "folder");
  await markTime(marker);
  await writeFile(record, wanted);
}

/**
 * Replaces each LFS pointer with its content, where one of the `stores` has it. `shownIndex`, the copy that commands
 * see, is told that this is no edit.
 */
export async function fillLargeFiles(checkout: Checkout, stores: string[], shownIndex: string): Promise<void> {
  if (!stores.some((store) => existsSync(store))) return;
  const args = ["grep", "-z", "-I", "-E", "^oid sha256:[0-9a-f]{64}$", "--", ":(attr:filter=lfs)"];
  const pointers = await git(checkout.git, args, { answers: [1] });
  const paths: string[] = [];
  for (const [, path = "", id = ""] of pointers.matchAll(/([^\0]+)\0oid sha256:(\w+)\n?/g)) {
    const places = stores.map((store) => join(store, id.slice(0, 2), id.slice(2, 4), id));
    const content = places.find((place) => existsSync(place));
    if (content) await copyFile(content, join(checkout.tree, path));
    paths.push(path);
  }
  const shown = withEnvironment(checkout.git, { GIT_INDEX_FILE: shownIndex });
  await git(shown, ["update-index", "--assume-unchanged", "-z", "--stdin"], { input: asRecords(paths) });
}

async function removeFile(path: string): Promise<void> {
  const found = await lstat(path);
  if (!found.isDirectory()) await unlink(path);
  else if (isLocked(found)) throw new Error(`${path} has lost its permissions.`);
}

/** False if commands left the checkout in a state that git cannot mend, such as a folder without permissions. */
async function update(checkout: Checkout, tree: string, changed: string[]): Promise<boolean> {
  try {
    // Git misses an edit made within the second of the checkout, so whatever changed is written anew. Folders stay.
    for (let start = 0; start < changed.length; start += 500) {
      await Promise.all(changed.slice(start, start + 500).map(removeFile));
    }
    await git(checkout.git, ["clean", "-ffdxq"]);
    await git(checkout.git, ["read-tree", "--reset", "-u", tree]);
    return true;
  } catch {
    checkout.git.signal?.throwIfAborted();
    return false;
  }
}
