import { openStore, withIndex } from "./objects";
import type { Repository } from "./repository";
import { git, gitBytes } from "./run";
import type { Work } from "./work";

/** One binary-safe patch that `git apply` turns the base into the work with. */
export async function patchFromBase(work: Work): Promise<Buffer> {
  return gitBytes(await openStore(work.repository), ["diff-tree", "--binary", work.baseline.commit, work.tree]);
}

/** The patch from a commit to a captured tree, without one folder. Undefined if the tree is gone or the patch too long. */
export async function patchOfTree(
  repository: Repository,
  { base, tree }: { base: string; tree: string },
  { except, maxBytes }: { except: string; maxBytes: number },
): Promise<Buffer | undefined> {
  const args = ["diff-tree", "--binary", "--full-index", base, tree, "--", ":/", `:(top,exclude)${except}`];
  const patch = await gitBytes(await openStore(repository), args, { maxBytes }).catch(() => undefined);
  return patch && patch.length <= maxBytes ? patch : undefined;
}

/** Makes the tree again, in our own store. Rejects if the repository no longer has the commit. */
export async function treeFromPatch(repository: Repository, base: string, patch: Buffer): Promise<string> {
  return withIndex(await openStore(repository), async (store) => {
    await git(store, ["read-tree", base]);
    if (patch.length > 0) await git(store, ["apply", "--cached", "--whitespace=nowarn"], { input: patch });
    return git(store, ["write-tree"]);
  });
}
