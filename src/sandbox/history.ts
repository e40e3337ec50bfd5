import { existsSync } from "node:fs";
import { copyFile, mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Side } from "../domain/execution";
import { commitTree } from "../git/objects";
import { type GitContext, git } from "../git/run";
import { emptyFolder, listEntries, removeFolder } from "./files";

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
