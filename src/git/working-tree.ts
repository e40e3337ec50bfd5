import { existsSync } from "node:fs";
import { lstat, open, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserError } from "../domain/errors";
import { borrowObjects, commitTree, withIndex } from "./objects";
import { openRepository, type Repository, resolveCommit } from "./repository";
import { asRecords, type GitContext, git, gitBytes } from "./run";

const MOST_UNTRACKED_FILES = 100_000;
const MOST_UNTRACKED_BYTES = 1_000_000_000;

/** Whatever the user has set, git looks at every file, and writes nothing beside the index that we give it. */
const SETTINGS = [
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.safecrlf=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
];

/** Writes the files of a working tree, untracked ones included, into the store. Returns the id of their tree. */
export function writeWorkingTree(repository: Repository, store: GitContext): Promise<string> {
  return withIndex(store, async (indexed, indexFile) => {
    const context: GitContext = {
      directory: repository.root,
      environment: { GIT_INDEX_FILE: indexFile, GIT_OBJECT_DIRECTORY: join(store.directory, "objects") },
      settings: [...SETTINGS, `lfs.storage=${join(store.directory, "lfs")}`],
      signal: store.signal,
    };
    await copyIndex(join(repository.gitDirectory, "index"), indexFile);
    const [untracked, submodules] = await Promise.all([
      gitBytes(context, ["ls-files", "-z", "--others", "--exclude-standard"]),
      updateTracked(context),
    ]);

    // Latin-1 keeps every byte of a name that is not valid UTF-8. Git lists a nested repository with a final slash.
    const added = untracked.toString("latin1").split("\0").slice(0, -1);
    const files = added.filter((path) => !path.endsWith("/"));
    await refuseTooMuch(repository.root, files);
    if (files.length > 0) {
      const input = Buffer.from(asRecords(files), "latin1");
      await git(context, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
    }
    for (const name of added.filter((path) => path.endsWith("/"))) {
      const path = Buffer.from(name, "latin1").toString();
      const nested = await openNested(repository, path, store);
      if (nested) await git(indexed, ["read-tree", "-i", `--prefix=${path}`, await writeWorkingTree(nested, store)]);
    }
    for (const path of submodules) {
      const submodule = await openNested(repository, path, store);
      const commit = submodule && (await submoduleCommit(submodule, store));
      if (commit) await git(context, ["update-index", "--cacheinfo", "160000", commit, path]);
    }
    return git(context, ["write-tree", "--missing-ok"]);
  });
}

/** The repository checked out at `path`, with its objects made readable. Another worktree of `parent` is no part of its work. */
export async function openNested(parent: Repository, path: string, store: GitContext): Promise<Repository | undefined> {
  if (!existsSync(join(parent.root, path, ".git"))) return undefined;
  const nested = await openRepository(join(parent.root, path));
  if (nested.commonDirectory === parent.commonDirectory) return undefined;
  await borrowObjects(store.directory, nested);
  return nested;
}

async function refuseTooMuch(root: string, untracked: string[]): Promise<void> {
  const refuse = (what: string, example = ""): never => {
    const name = Buffer.from(example, "latin1").toString();
    throw new UserError(
      "too-large",
      `The untracked files ${what} (among them ${name}); add what is not work to .gitignore, or verify with --committed.`,
    );
  };
  if (untracked.length > MOST_UNTRACKED_FILES) refuse("number more than 100,000", untracked[untracked.length >> 1]);
  const prefix = Buffer.from(`${root}/`);
  const sizeOf = (name: string): Promise<number> =>
    lstat(Buffer.concat([prefix, Buffer.from(name, "latin1")])).then(
      ({ size }) => size,
      () => 0,
    );
  let total = 0;
  for (let start = 0; start < untracked.length; start += 500) {
    const sizes = await Promise.all(untracked.slice(start, start + 500).map(sizeOf));
    total = sizes.reduce((sum, size) => sum + size, total);
    if (total > MOST_UNTRACKED_BYTES)
      refuse("hold more than 1 GB", untracked[start + sizes.indexOf(Math.max(...sizes))]);
  }
}

/** Git compares the content of files that are as new as the index, so the copy must not seem newer than it is. */
async function copyIndex(source: string, copy: string): Promise<void> {
  if (!existsSync(source)) return;
  const file = await open(source);
  try {
    const seconds = Math.floor((await file.stat()).mtimeMs / 1000);
    await writeFile(copy, await file.readFile());
    await utimes(copy, seconds, seconds);
  } finally {
    await file.close();
  }
}

/** Stages every edit, also of files that git was told not to look at. Returns the paths of the submodules. */
async function updateTracked(context: GitContext): Promise<string[]> {
  const listing = `\0${await git(context, ["ls-files", "-z", "-v", "--stage"])}`;
  const pathsOf = (entry: RegExp): string[] => [...listing.matchAll(entry)].map((match) => match[1] ?? "");
  const unflag = async (flag: string, paths: string[]): Promise<void> => {
    if (paths.length > 0) await git(context, ["update-index", flag, "-z", "--stdin"], { input: asRecords(paths) });
  };
  await unflag("--no-assume-unchanged", pathsOf(/\0[a-z] [^\t]+\t([^\0]+)/g));
  // A file that a sparse checkout leaves out is absent but not deleted.
  await unflag("--no-skip-worktree", pathsOf(/\0[Ss] [^\t]+\t([^\0]+)/g).filter(presentIn(context.directory)));
  await git(context, ["add", "--update"]);
  return pathsOf(/\0. 160000 [^\t]+\t([^\0]+)/g);
}

function presentIn(root: string): (path: string) => boolean {
  const folders = new Map<string, boolean>();
  return (path) => {
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, existsSync(join(root, folder)));
    return folders.get(folder) === true && existsSync(join(root, path));
  };
}

/** A submodule with uncommitted work gets a commit of ours, so that the work's tree changes with it. */
async function submoduleCommit(submodule: Repository, store: GitContext): Promise<string> {
  const [head, tree] = await Promise.all([resolveCommit(submodule, "HEAD"), writeWorkingTree(submodule, store)]);
  if (head && tree === (await git(store, ["rev-parse", `${head}^{tree}`]))) return head;
  return commitTree(store, tree, "Uncommitted work", head);
}
