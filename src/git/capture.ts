import { join } from "node:path";
import type { Base } from "../domain/change";
import { detectBase, emptyTree } from "./base";
import { listChanges, readPatches } from "./diff";
import type { RuleCommit } from "./ignored";
import { openStore } from "./objects";
import { ask, currentBranch, headCommit, type Repository, resolveCommit } from "./repository";
import { type GitContext, git } from "./run";
import { searchTree } from "./search";
import { commitSource } from "./source";
import type { Work } from "./work";
import { writeWorkingTree } from "./working-tree";

export interface CaptureOptions {
  /** Leaves out uncommitted and untracked files. */
  committed?: boolean;
  /** A tree that was captured earlier, in place of the working tree. */
  tree?: string;
  signal?: AbortSignal;
}

/** Freezes the work as it stands. It takes no lock and writes nothing into the user's repository. */
export async function captureWork(repository: Repository, base: Base, options: CaptureOptions = {}): Promise<Work> {
  const [head, branch, store] = await Promise.all([
    headCommit(repository),
    currentBranch(repository),
    openStore(repository),
  ]);
  const cancellable = { ...store, signal: options.signal };
  const completed = completePartialClone(repository, cancellable, [base.commit, head]);
  const exposed: string[] = [];
  const guard = {
    rules: () => completed.then(() => findBaseRules(repository, base)),
    onExposed: (path: string) => exposed.push(path),
  };
  const [tree] = await Promise.all([
    options.tree ??
      (options.committed
        ? git(cancellable, ["rev-parse", `${head}^{tree}`])
        : writeWorkingTree(repository, cancellable, guard)),
    completed,
  ]);
  const changes = await listChanges(cancellable, base.commit, tree);
  let allPatches: Promise<Map<string, string>> | undefined;
  return {
    repository,
    branch,
    head,
    tree,
    baseline: base,
    exposed: exposed.sort((a, b) => a.split("/").length - b.split("/").length),
    changes,
    baseFiles: commitSource(repository, base.commit),
    files: commitSource(repository, tree),
    async patches(paths) {
      allPatches ??= readPatches(store, base.commit, tree, changes);
      const wanted = paths && new Set(paths);
      return new Map([...(await allPatches)].filter(([path]) => wanted?.has(path) ?? true));
    },
    search: (query) => searchTree(store, tree, query),
  };
}

/**
 * The commits whose ignore rules keep a file private. The branch may have dropped a rule before the commit that it is
 * compared with, so its usual base counts too, and so does the tip of its target, which may have gained a rule since.
 */
async function findBaseRules(repository: Repository, base: Base): Promise<RuleCommit[]> {
  const isUsual = base.how !== "explicit" && base.how !== "pinned";
  const bases = isUsual ? [base] : [base, await detectBase(repository).catch(() => base)];
  const tips = await Promise.all(bases.map(({ label }) => resolveCommit(repository, label)));
  const commits = new Set([...bases.map(({ commit }) => commit), ...tips.filter((tip) => tip !== undefined)]);
  return [...commits].map((commit) => ({ repository, commit, prefix: "" }));
}

/** A clone made with `--filter` lacks old content. Git fetches it when it is read, here into our store. */
async function completePartialClone(repository: Repository, store: GitContext, commits: string[]): Promise<void> {
  if (!(await ask(repository, ["config", "--get-regexp", "^(remote\\..*\\.promisor|extensions\\.partialclone)$"]))) {
    return;
  }
  const context = {
    directory: repository.root,
    environment: { GIT_OBJECT_DIRECTORY: join(store.directory, "objects") },
    settings: ["maintenance.auto=false"],
    signal: store.signal,
  };
  for (const commit of commits) await git(context, ["diff-tree", "-r", "--shortstat", emptyTree(commit), commit]);
}
