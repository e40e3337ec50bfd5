import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { appendFile, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import envPaths from "env-paths";
import { UserError } from "../domain/errors";
import { digest } from "../domain/hash";
import { ask, type GitContext, git, openRepository, type Repository, withEnvironment } from "./repository";

/** The folder that holds the cache of every repository. */
export function cacheRoot(): string {
  return envPaths("taskverify", { suffix: "" }).cache;
}

/** One repository's part of the user's cache folder, shared by its linked worktrees. Deleting it loses no stored run. */
export function cacheFolder(repository: Repository): string {
  const name = basename(repository.commonDirectory.replace(/[\\/]\.git$/, "")).replace(/[^\w-]/g, "_");
  return join(cacheRoot(), `${name.slice(0, 24)}-${digest(repository.commonDirectory).slice(0, 12)}`);
}

export function storeFolder(repository: Repository): string {
  return join(cacheFolder(repository), "git");
}

/**
 * Our own bare git directory, which borrows the user's objects and receives the new ones. It reads no setting,
 * attribute or replace ref of the user's or the branch's, so none of those can change what a diff shows.
 */
export async function openStore(repository: Repository, signal?: AbortSignal): Promise<GitContext> {
  const directory = storeFolder(repository);
  if (!existsSync(directory)) await createStore(repository, directory);
  return {
    directory,
    environment: {
      GIT_DIR: directory,
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_COUNT: "0",
      GIT_ATTR_NOSYSTEM: "1",
    },
    settings: ["core.attributesFile=/dev/null", "core.quotePath=false", "core.bigFileThreshold=16m"],
    signal,
  };
}

/** The repository checked out at `path`, with its objects made readable. Another worktree of `parent` is no part of its work. */
export async function openNested(parent: Repository, path: string, store: GitContext): Promise<Repository | undefined> {
  if (!existsSync(join(parent.root, path, ".git"))) return undefined;
  const nested = await openRepository(join(parent.root, path));
  if (nested.commonDirectory === parent.commonDirectory) return undefined;
  await borrowObjects(store.directory, nested);
  return nested;
}

/** Lets the store read the objects of a repository, such as a submodule. */
async function borrowObjects(store: string, lender: Repository): Promise<void> {
  const list = join(store, "objects", "info", "alternates");
  const line = `${join(lender.commonDirectory, "objects")}\n`;
  if (!(await readFile(list, "utf8").catch(() => "")).includes(line)) await appendFile(list, line);
}

/** Lends an index file that no other call shares, so that no lock is needed. */
export async function withIndex<T>(
  store: GitContext,
  use: (indexed: GitContext, file: string) => Promise<T>,
): Promise<T> {
  const file = join(store.directory, `temporary-${randomUUID()}`);
  try {
    return await use(withEnvironment(store, { GIT_INDEX_FILE: file }), file);
  } finally {
    await rm(file, { force: true });
  }
}

/** A commit whose id depends on its arguments alone. */
export function commitTree(store: GitContext, tree: string, message: string, parent?: string): Promise<string> {
  const person = `Task Verifier <taskverify@localhost> ${parent ? 946684801 : 946684800} +0000`;
  const input = `tree ${tree}\n${parent ? `parent ${parent}\n` : ""}author ${person}\ncommitter ${person}\n\n${message}\n`;
  return git(store, ["hash-object", "-t", "commit", "-w", "--stdin"], { input });
}

async function createStore(repository: Repository, directory: string): Promise<void> {
  const draft = `${directory}-${randomUUID()}`;
  await mkdir(draft, { recursive: true, mode: 0o700 }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOSPC") throw error;
    const fix = process.platform === "linux" ? ", or set XDG_CACHE_HOME to a folder that is" : "";
    throw new UserError("misuse", `Snapshots go in ${cacheRoot()} (${error.code}); make it writable${fix}.`);
  });
  try {
    // CI often keeps its caches inside the checkout, and some people's home folder is a repository.
    await writeFile(join(cacheRoot(), ".gitignore"), "*\n");
    const format = await ask(repository, ["rev-parse", "--show-object-format"]);
    await git({ directory: draft }, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
    await borrowObjects(draft, repository);
    await rename(draft, directory);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    // Another process may have been quicker, which is as good.
    if (!existsSync(directory)) throw error;
  }
}
