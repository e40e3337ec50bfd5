import type { Change, FileSource } from "../domain/change";
import { openNested, openStore, withIndex } from "./objects";
import { asRecords, type GitContext, git, gitBytes, gitRecords, type Repository } from "./repository";
import type { Work } from "./work";

/** A tree in which each submodule that the user has checked out is a folder of plain files. */
export async function withSubmodules(store: GitContext, repository: Repository, treeish: string): Promise<string> {
  const listing = `\0${await git(store, ["ls-tree", "-r", "-d", "-z", treeish])}`;
  const grafts = new Map<string, string>();
  for (const [, commit = "", path = ""] of listing.matchAll(/(?<=\0)160000 commit (\w+)\t([^\0]+)/g)) {
    const submodule = await openNested(repository, path, store);
    const isHeld =
      submodule && (await git(store, ["rev-parse", "-q", "--verify", `${commit}^{tree}`], { answers: [1] }));
    if (isHeld) grafts.set(path, await withSubmodules(store, submodule, commit));
  }
  if (grafts.size === 0) return git(store, ["rev-parse", `${treeish}^{tree}`]);
  const removals = [...grafts.keys()].map((path) => ({ path, mode: "0", blob: "0".repeat(treeish.length) }));
  return editTree(store, treeish, removals, grafts);
}

/** `tree` with some files put in, or taken out by the mode "0", and with other trees grafted on as folders. */
export function editTree(
  store: GitContext,
  tree: string,
  files: Pick<Change, "path" | "mode" | "blob">[],
  grafts = new Map<string, string>(),
): Promise<string> {
  return withIndex(store, async (indexed) => {
    await git(indexed, ["read-tree", tree]);
    const input = asRecords(files.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}`));
    await git(indexed, ["update-index", "-z", "--index-info"], { input });
    for (const [path, graft] of grafts) await git(indexed, ["read-tree", "-i", `--prefix=${path}/`, graft]);
    return git(indexed, ["write-tree", "--missing-ok"]);
  });
}

/** The files of a commit, or of a captured tree, given by its id. A submodule's can be read once it has been opened. */
export function commitSource(repository: Repository, commit: string): FileSource {
  let listing: Promise<Listing> | undefined;
  const entries = (): Promise<Listing> => (listing ??= listTree(repository, commit));
  return {
    list: async () => [...(await entries()).paths],
    async read(paths) {
      if (paths.length === 0) return new Map();
      const blobs = findBlobs(await entries(), new Set(paths));
      const wanted = [...new Set(paths)].filter((path) => blobs.has(path));
      if (wanted.length === 0) return new Map();
      const input = wanted.map((path) => `${blobs.get(path)}\n`).join("");
      return splitBatch(wanted, await gitBytes(await openStore(repository), ["cat-file", "--batch"], { input }));
    },
  };
}

/** Git's record of each path, in the same order. Few files are ever read, so the rest of a record is parsed only then. */
interface Listing {
  paths: string[];
  records: string[];
}

async function listTree(repository: Repository, commit: string): Promise<Listing> {
  const records = await gitRecords(await openStore(repository), ["ls-tree", "-r", "-z", "--end-of-options", commit]);
  return { records, paths: records.map((record) => record.slice(record.indexOf("\t") + 1)) };
}

/** Links and submodules are left out. */
function findBlobs({ paths, records }: Listing, wanted: Set<string>): Map<string, string> {
  const blobs = new Map<string, string>();
  paths.forEach((path, index) => {
    const blob = wanted.has(path) && /^100\d+ blob (\w+)/.exec(records[index] ?? "")?.[1];
    if (blob) blobs.set(path, blob);
  });
  return blobs;
}

function splitBatch(paths: string[], batch: Buffer): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  let position = 0;
  for (const path of paths) {
    const start = batch.indexOf("\n", position) + 1;
    const size = Number(batch.toString("latin1", position, start).split(" ")[2]);
    if (Number.isNaN(size)) throw new Error(`Git does not hold the content of ${path}; fetch the repository in full.`);
    files.set(path, batch.subarray(start, start + size));
    position = start + size + 1;
  }
  return files;
}

/** The work with other texts in some of its changed files, to take a snapshot of. Only its `tree` differs. */
export async function replaceFiles(work: Work, texts: Map<string, string>, signal: AbortSignal): Promise<Work> {
  const store = await openStore(work.repository, signal);
  const files = [];
  for (const { path, mode } of work.changes.filter((change) => texts.has(change.path)))
    files.push({ path, mode, blob: await git(store, ["hash-object", "-w", "--stdin"], { input: texts.get(path) }) });
  return { ...work, tree: await editTree(store, work.tree, files) };
}

/** `tree` with new text for some paths. A path with null becomes as `base` has it, which may be not at all. */
export async function rewriteTree(
  store: GitContext,
  tree: string,
  base: string,
  edits: Map<string, string | null>,
): Promise<string> {
  const files = [...edits.keys()].map((path) => ({ path, mode: "0", blob: "0".repeat(tree.length) }));
  for (const record of await gitRecords(store, ["ls-tree", "-r", "-z", base])) {
    const [, mode = "", blob = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)/s.exec(record) ?? [];
    if (edits.get(path) === null) files.push({ path, mode, blob });
  }
  for (const [path, input] of edits) {
    if (input)
      files.push({ path, mode: "100644", blob: await git(store, ["hash-object", "-w", "--stdin"], { input }) });
  }
  return editTree(store, tree, files);
}
