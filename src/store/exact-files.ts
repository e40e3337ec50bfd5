// A working tree as it lies on the disk: no filter, line ending or attribute of git's comes between.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { lstat, readdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { ask, listNames, openRepository, type Repository, readableName } from "../git/repository";
import { DRAFTS } from "./write";

/** "file MODE BLOB_ID", "link TARGET", "folder MODE", or one of the two below. */
export type Entry = string;
/** Never read or changed, and neither is anything under it. */
export const IGNORED = "ignored";
/** What cannot be copied: a nested repository's history, a socket, or a file that we may not read. */
export const UNCOPIED = "uncopied";

/** By path from the root. Paths and link targets are Latin-1, which keeps every byte of a name that is not UTF-8. */
export type Files = Map<string, Entry>;

/** A side that is left out means that nothing is there. */
export const FileChange = z.object({ path: z.string(), before: z.string().optional(), after: z.string().optional() });
export type FileChange = z.infer<typeof FileChange>;

export const isFolder = (entry?: Entry): boolean => !!entry?.startsWith("folder ");
export const blobId = (entry?: Entry): string | undefined => /^file \d+ ([0-9a-f]+)$/.exec(entry ?? "")?.[1];

/** Nearest first. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)).reverse();
}

/** A folder sorts before what it holds. */
export function compareFiles(before: Files, after: Files): FileChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .sort()
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}

export function withChanges(files: Files, changes: FileChange[]): Files {
  const changed = new Map(files);
  for (const { path, after } of changes) {
    if (after) changed.set(path, after);
    else changed.delete(path);
  }
  return changed;
}

/** On a file system with coarse times, a file this new can change again and keep its time. */
const SETTLED_AFTER_MS = 2000;
const FILES_AT_ONCE = 32;

export class ExactTree {
  private readonly hashed = new Map<string, { stamp: string; entry: Entry }>();

  private constructor(
    readonly repository: Repository,
    private readonly algorithm: string,
  ) {}

  static async open(repository: Repository): Promise<ExactTree> {
    return new ExactTree(repository, await ask(repository, ["rev-parse", "--show-object-format"]));
  }

  locate(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.repository.root}/`), Buffer.from(path, "latin1")]);
  }

  /** The id that git would give these very bytes, so that what git already holds needs no copy. */
  async hash(file: string | Buffer): Promise<string> {
    const hash = createHash(this.algorithm).update(`blob ${(await lstat(file)).size}\0`);
    for await (const chunk of createReadStream(file)) hash.update(chunk);
    return hash.digest("hex");
  }

  hashBytes(bytes: Buffer): string {
    return createHash(this.algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  }

  async describe(path: string): Promise<Entry | undefined> {
    const file = this.locate(path);
    try {
      const stats = await lstat(file);
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) return `link ${await readlink(file, "latin1")}`;
      if (stats.isDirectory()) return path.endsWith("/.git") ? UNCOPIED : `folder ${mode}`;
      if (!stats.isFile()) return UNCOPIED;
      const stamp = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
      const known = this.hashed.get(path);
      if (known?.stamp === stamp) return known.entry;
      const isSettled = Date.now() - stats.ctimeMs > SETTLED_AFTER_MS;
      const entry = `file ${mode} ${await this.hash(file)}`;
      if (isSettled) this.hashed.set(path, { stamp, entry });
      return entry;
    } catch (error) {
      return /^ENO(ENT|TDIR)$/.test((error as NodeJS.ErrnoException).code ?? "") ? undefined : UNCOPIED;
    }
  }

  /**
   * Everything, in submodules and nested repositories too. An agent may rewrite the ignore rules, so a path in `known`
   * stays ignored or not as it was, and today's rules decide only about the others.
   */
  async scan(known: Files): Promise<Files> {
    const files: Files = new Map();
    const ignored = new Set(await this.listIgnored(""));
    const visit = async (prefix: string): Promise<void> => {
      const names = await readdir(this.locate(prefix), "latin1");
      if (prefix && names.includes(".git")) {
        const nested = await openRepository(join(this.repository.root, readableName(prefix)));
        // Another worktree of this repository is somebody else's work.
        if (nested.commonDirectory === this.repository.commonDirectory && nested.root !== this.repository.root)
          return void files.set(prefix.slice(0, -1), IGNORED);
        for (const path of await this.listIgnored(prefix)) ignored.add(path);
      }
      const paths = names.filter((name) => !name.startsWith(DRAFTS)).map((name) => prefix + name);
      await inBatches(paths, async (path) => {
        if (path === ".git") return;
        const isIgnored = known.has(path) ? known.get(path) === IGNORED : ignored.has(path);
        const entry = isIgnored ? IGNORED : await this.describe(path);
        if (entry) files.set(path, entry);
      });
      for (const path of paths.filter((each) => isFolder(files.get(each))))
        await visit(`${path}/`).catch(() => files.set(path, UNCOPIED));
    };
    await visit("");
    return files;
  }

  private async listIgnored(prefix: string): Promise<string[]> {
    const directory = join(this.repository.root, readableName(prefix));
    const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    const paths = (await listNames({ directory }, args)).map((path) => prefix + path.replace(/\/$/, ""));
    // Git also lists a folder that no rule names, if all that it holds is ignored. It then lists that content too.
    const opened = new Set(paths.flatMap(foldersAbove));
    return paths.filter((path) => !opened.has(path));
  }
}

/** After a failure the rest of its batch still ends, so that nothing is writing while the caller cleans up. */
export async function inBatches<Item>(items: Item[], use: (item: Item) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += FILES_AT_ONCE) {
    const results = await Promise.allSettled(items.slice(start, start + FILES_AT_ONCE).map((item) => use(item)));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}
