import { join } from "node:path";
import type { Base, Change, Diff } from "../domain/change";
import { detectBase, emptyTree } from "./base";
import { listChanges, readPatches } from "./diff";
import type { RuleCommit } from "./ignored";
import { openStore } from "./objects";
import { readPulledFiles } from "./pulled";
import { ask, currentBranch, type GitContext, git, headCommit, type Repository, resolveCommit } from "./repository";
import { commitSource } from "./trees";
import { writeWorkingTree } from "./working-tree";

/** The work as it stood at one moment. It is read from git objects, so later edits and branch switches cannot change it. */
export interface Work extends Diff {
  repository: Repository;
  /** "" on a detached checkout. */
  branch: string;
  head: string;
  tree: string;
  baseline: Base;
  /** Uncommitted files that are left out because the base ignores them, though the branch does not. Shallowest first. */
  exposed: string[];
  /** The unified diff of each changed path, keyed by `Change.path`, from one git call. */
  patches(paths?: string[]): Promise<Map<string, string>>;
  /** Searches the text files of the work with an extended regular expression. Rejects with git's message on a bad one. */
  search(query: SearchQuery): Promise<SearchMatch[]>;
}

export interface SearchQuery {
  pattern: string;
  /** A folder, file or glob. */
  path?: string;
  ignoreCase?: boolean;
  limit: number;
}

export interface SearchMatch {
  path: string;
  line: number;
  text: string;
}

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
    repository,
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
    changes: await withoutPulled(repository, base, changes),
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

/** A file that is as a colleague's commits left it is no part of the work. */
async function withoutPulled(repository: Repository, { commit, pulled }: Base, changes: Change[]): Promise<Change[]> {
  if (!pulled) return changes;
  const files = await readPulledFiles(repository, commit, (each) => pulled.includes(each));
  const left = (path: string): string | undefined => files.get(Buffer.from(path).toString("latin1"));
  return changes.filter(({ path, oldPath, blob }) => left(path) !== blob || (oldPath && left(oldPath) !== ""));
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

const MOST_BYTES = 16_000_000;

async function searchTree(store: GitContext, tree: string, query: SearchQuery): Promise<SearchMatch[]> {
  const options = ["-z", "-I", "--line-number", "--extended-regexp", ...(query.ignoreCase ? ["--ignore-case"] : [])];
  const args = ["grep", ...options, "-e", query.pattern, tree, "--", ...pathspecs(query.path)];
  const output = await git(store, args, { answers: [1], maxBytes: MOST_BYTES });
  const matches: SearchMatch[] = [];
  for (const [, path = "", line, text = ""] of output.matchAll(/\w+:([^\0]+)\0(\d+)\0([^\n]*)/g)) {
    if (matches.length >= query.limit) break;
    matches.push({ path, line: Number(line), text: text.replace(/^\uFEFF|\r$/g, "") });
  }
  return matches;
}

/** A name such as `app/[id]` is both a path and a glob, and a glob with no folder is meant for every folder. */
function pathspecs(given = ""): string[] {
  const path = given.replace(/^\.(\/|$)/, "");
  if (!path) return [];
  return [`:(literal)${path}`, `:(glob)${path.includes("*") && !path.includes("/") ? "**/" : ""}${path}`];
}
