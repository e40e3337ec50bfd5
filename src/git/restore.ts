import { quote } from "shell-quote";
import { errorMessage, UserError } from "../domain/errors";
import { oneLine } from "../domain/text";
import { openStore, storeFolder, withIndex } from "./objects";
import type { Repository } from "./repository";
import { git, gitBytes } from "./run";
import type { Work } from "./work";

/** One binary-safe patch that `git apply` turns the base into the work with. */
export async function patchFromBase(work: Work): Promise<Buffer> {
  return gitBytes(await openStore(work.repository), patchArguments(work));
}

/** A shell command that writes the same patch to a file. It works until the cache drops the tree, after two weeks. */
export function restoreHint(work: Work): string {
  const output = `--output=work-${work.tree.slice(0, 7)}.patch`;
  return `git --git-dir ${quote([storeFolder(work.repository)])} ${[...patchArguments(work), output].join(" ")}`;
}

/** The patches between `work` and the tree that `fromBase`, an earlier `patchFromBase` on the same base, describes. */
export async function patchTo(work: Work, fromBase: Buffer): Promise<{ forward: Buffer; back: Buffer }> {
  const store = await openStore(work.repository);
  const tree = await withIndex(store, async (indexed) => {
    await git(indexed, ["read-tree", work.baseline.commit]);
    if (fromBase.length > 0) await git(indexed, ["apply", "--cached", "--whitespace=nowarn"], { input: fromBase });
    return git(indexed, ["write-tree", "--missing-ok"]);
  });
  const between = (from: string, to: string): Promise<Buffer> => gitBytes(store, ["diff-tree", "--binary", from, to]);
  return { forward: await between(work.tree, tree), back: await between(tree, work.tree) };
}

/** Writes to the user's files, all or none, so it is only for when they ask. */
export async function applyPatch({ root }: Repository, patch: Buffer): Promise<void> {
  await git({ directory: root }, ["apply", "--whitespace=nowarn"], { input: patch }).catch((error: unknown) => {
    throw new UserError(
      "misuse",
      `No file was changed (${oneLine(errorMessage(error), 300)}); move what is in the way.`,
    );
  });
}

function patchArguments(work: Work): string[] {
  return ["diff-tree", "--binary", work.baseline.commit, work.tree];
}
