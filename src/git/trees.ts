import type { Change } from "../domain/change";
import { withIndex } from "./objects";
import type { Repository } from "./repository";
import { asRecords, type GitContext, git, gitRecords } from "./run";
import { openNested } from "./working-tree";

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

export function listTree(store: GitContext, tree: string): Promise<string[]> {
  return gitRecords(store, ["ls-tree", "-r", "-z", "--name-only", tree]);
}
