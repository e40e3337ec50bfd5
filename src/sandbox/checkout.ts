import { existsSync } from "node:fs";
import { copyFile, lstat, mkdir, readFile, rename, rm, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Side } from "../domain/execution";
import { digest } from "../domain/hash";
import { commitTree, storeFolder } from "../git/objects";
import { asRecords, type GitContext, git, type Repository, withEnvironment } from "../git/repository";
import { changedSince, emptyFolder, isLocked, listEntries, makePlace, markTime, removeFolder } from "./files";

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
  const mounts = digest(mountPoints);
  const wanted = `${mounts} ${tree}`;
  const isKnown = existsSync(record) && existsSync(checkout.tree);
  const changed = isKnown ? await changedSince(marker, [checkout.tree]) : [];
  const held = isKnown && changed.length === 0 ? await readFile(record, "utf8") : "";
  if (held === wanted) return;
  // An untouched checkout holds nothing that git does not know of, apart from its mount points.
  const mayHoldStrays = !held.startsWith(mounts);

  await rm(record, { force: true });
  const isUpdated = isKnown && (await update(checkout, tree, changed, mayHoldStrays));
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
 * Replaces each LFS pointer with its content, where the repository or our store has it. `shownIndex`, the copy that commands
 * see, is told that this is no edit.
 */
export async function fillLargeFiles(checkout: Checkout, repository: Repository, shownIndex: string): Promise<void> {
  const stores = [repository.commonDirectory, storeFolder(repository)].map((folder) => join(folder, "lfs", "objects"));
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
async function update(checkout: Checkout, tree: string, changed: string[], mayHoldStrays: boolean): Promise<boolean> {
  try {
    // Git misses an edit made within the second of the checkout, so whatever changed is written anew. Folders stay.
    for (let start = 0; start < changed.length; start += 500) {
      await Promise.all(changed.slice(start, start + 500).map(removeFile));
    }
    if (mayHoldStrays) await git(checkout.git, ["clean", "-ffdxq"]);
    await git(checkout.git, ["read-tree", "--reset", "-u", tree]);
    return true;
  } catch {
    checkout.git.signal?.throwIfAborted();
    return false;
  }
}

/** Two commits of our own making, with copies of their objects and of no others. */
export interface History {
  folder: string;
  commits: Record<Side, string>;
}

/** Each commit has its own pack, so the large one of the base is reused for as long as the base stays the same. */
export async function writeHistory(store: GitContext, folder: string, trees: Record<Side, string>): Promise<History> {
  const base = await commitTree(store, trees.base, "base");
  const branch = await commitTree(store, trees.branch, "work", base);
  for (const { name } of await listEntries(folder)) {
    if (name !== base && name !== branch) await removeFolder(join(folder, name));
  }
  await writePack(store, join(folder, base), `${base}\n`);
  await writePack(store, join(folder, branch), `${branch}\n^${base}\n`);
  return { folder, commits: { base, branch } };
}

/** The git directory that commands see. We never run git in it. */
export async function writeGitDirectory(folder: string, history: History, side: Side, index: string): Promise<void> {
  const { commits } = history;
  const sha256 = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
  // Installing git-lfs turns its filter on for the whole system, and the filter fails where it cannot write to .git.
  const noLfs = '[filter "lfs"]\nprocess =\nclean =\nsmudge =\nrequired = false\n';
  const files = {
    HEAD: side === "base" ? "ref: refs/heads/base\n" : "ref: refs/heads/work\n",
    config: `[core]\nbare = false\n${noLfs}${commits.base.length === 64 ? sha256 : ""}`,
    "refs/heads/base": `${commits.base}\n`,
    "refs/heads/work": `${commits.branch}\n`,
    "objects/info/alternates": `${join(history.folder, commits.base)}\n${join(history.folder, commits.branch)}\n`,
  };
  await emptyFolder(folder);
  for (const name of ["refs/heads", "objects/info"]) await mkdir(join(folder, name), { recursive: true });
  await Promise.all(Object.entries(files).map(([name, content]) => writeFile(join(folder, name), content)));
  await copyFile(index, join(folder, "index"));
}

async function writePack(store: GitContext, objects: string, revisions: string): Promise<void> {
  if (existsSync(objects)) return;
  const draft = `${objects}-draft`;
  await mkdir(join(draft, "pack"), { recursive: true });
  const quickly = { ...store, settings: [...(store.settings ?? []), "core.fsync=none", "pack.compression=1"] };
  await git(quickly, ["pack-objects", "-q", "--revs", "--window=0", join(draft, "pack", "pack")], { input: revisions });
  await rename(draft, objects);
}
