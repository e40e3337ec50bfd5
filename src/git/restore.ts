import { quote } from "shell-quote";
import { openStore, storeFolder } from "./objects";
import { gitBytes } from "./run";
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

function patchArguments(work: Work): string[] {
  return ["diff-tree", "--binary", work.baseline.commit, work.tree];
}
