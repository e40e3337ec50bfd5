import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Base } from "../domain/change";
import { UserError } from "../domain/errors";
import { ask, currentBranch, headCommit, isAncestor, type Repository, resolveCommit } from "./repository";
import { gitClient } from "./run";

export interface BaseHints {
  /** What the person asked for. A ref that has moved on means its merge base with HEAD. */
  ref?: string;
  /** The commit of a hand-off or loop. It counts while it is an ancestor of HEAD, and the remote target has not passed it. */
  pinned?: string;
  /** HEAD when it was pinned. A pin that was put behind the target on purpose is not thereby passed. */
  pinnedAt?: string;
  /** The branch that the contract names, in place of the default branch. */
  target?: string;
}

interface Branch {
  /** As a person writes it: "main" or "origin/main". */
  label: string;
  /** Without its remote. */
  name: string;
  remote: boolean;
  commit: string;
  /** Where a remote's HEAD points, or what a local branch tracks, as a label. */
  follows: string;
}

const USUAL_DEFAULTS = ["main", "master", "trunk", "develop", "development", "dev", "production"];

/** What the work is compared with. For the work of a root commit, `commit` is the id of the empty tree. */
export async function detectBase(repository: Repository, hints: BaseHints = {}): Promise<Base> {
  const { ref, pinned, pinnedAt, target } = hints;
  const [head, branch, branches] = await Promise.all([
    headCommit(repository),
    currentBranch(repository),
    listBranches(repository),
  ]);
  if (ref) return explicitBase(repository, head, ref, branches);

  const name = target ?? defaultBranch(branches);
  const named = branches.filter((each) => each.name === name);
  if (pinned && (pinned === emptyTree(head) || (await isAncestor(repository, pinned, head)))) {
    // What a branch has since taken in from the remote's target is other people's work.
    const published = name === branch ? [] : named.filter((each) => each.remote);
    const later = published.length > 0 && (await latestMergeBase(repository, head, published).catch(() => undefined));
    const isNew = later && later.commit !== head && !(await isAncestor(repository, later.commit, pinnedAt ?? pinned));
    if (isNew && (await isAncestor(repository, pinned, later.commit))) return { ...later, how: "merge-base" };
    return { commit: pinned, label: pinned.slice(0, 7), how: "pinned" };
  }
  if (target && named.length === 0) return explicitBase(repository, head, target, branches);
  if (named.length > 0 && name !== branch) {
    return { ...(await latestMergeBase(repository, head, named)), how: "merge-base" };
  }
  if (named.length === 0 && isShallow(repository)) throw tooShallow("the default branch");

  const upstream = branches.find((each) => !each.remote && each.name === branch)?.follows;
  const tracked = branches.filter((each) => each.label === upstream);
  const pushed = tracked.length > 0 ? tracked : named.filter((each) => each.remote);
  const base = pushed.length > 0 ? await latestMergeBase(repository, head, pushed) : undefined;
  return base && base.commit !== head ? { ...base, how: "unpushed" } : { commit: head, label: "HEAD", how: "head" };
}

/** The id of the tree with no files, in the hash function that `sample` is written in. */
export function emptyTree(sample: string): string {
  return createHash(sample.length === 64 ? "sha256" : "sha1")
    .update("tree 0\0")
    .digest("hex");
}

/** Whether there are other branches, and nothing says which of them is the default. */
export async function lacksDefaultBranch(repository: Repository): Promise<boolean> {
  const branches = await listBranches(repository);
  return !defaultBranch(branches) && new Set(branches.map(({ name }) => name)).size > 1;
}

/** Whether a commit before HEAD is this branch's alone, as opposed to the target's or that of a branch it is stacked on. */
export async function isOwnCommit(repository: Repository, commit: string, branch: string): Promise<boolean> {
  if (commit === emptyTree(commit)) return false;
  const filters = [`--contains=${commit}`, "--no-contains=HEAD", "refs/heads", "refs/remotes"];
  const holders = await ask(repository, ["for-each-ref", "--format=%(refname)", ...filters]);
  return holders.split("\n").every((ref) => !ref || ref.replace(/^refs\/remotes\/[^/]+\//, "") === branch);
}

/** With no diff the work may lie in earlier commits, and a clone of depth 1 has none to offer. */
export async function requireHistory(repository: Repository): Promise<void> {
  if (isShallow(repository) && !(await resolveCommit(repository, "HEAD^")))
    throw tooShallow("an earlier commit to compare with");
}

export function isShallow(repository: Repository): boolean {
  return existsSync(join(repository.commonDirectory, "shallow"));
}

async function explicitBase(repository: Repository, head: string, ref: string, branches: Branch[]): Promise<Base> {
  const commit = await resolveCommit(repository, ref);
  // A pull-request checkout has origin/main but no main.
  const candidates = commit ? [{ label: ref, commit }] : branches.filter((each) => each.name === ref);
  if (candidates.length > 0) return { ...(await latestMergeBase(repository, head, candidates)), how: "explicit" };
  if (ref === emptyTree(head) || (await isBeforeRoot(repository, ref))) {
    return { commit: emptyTree(head), label: "the empty repository", how: "explicit" };
  }
  if (isShallow(repository)) throw tooShallow(`"${ref}"`);
  throw new UserError(
    "unknown-base",
    `The base "${ref}" is no branch, tag or commit here; check the name or fetch it.`,
  );
}

/** Whether the ref names the parent of a root commit, as HEAD~1 does in a repository of one commit. */
async function isBeforeRoot(repository: Repository, ref: string): Promise<boolean> {
  const [, child, steps] = /^(.+)(?:\^|~(\d*))$/.exec(ref) ?? [];
  if (!child || isShallow(repository)) return false;
  return (await resolveCommit(repository, `${child}~${Number(steps || 1) - 1}`)) !== undefined;
}

async function latestMergeBase(
  repository: Repository,
  head: string,
  candidates: Omit<Base, "how">[],
): Promise<Omit<Base, "how">> {
  // During a merge the files already hold the other side's commits, which are not this branch's work.
  const heads = existsSync(join(repository.gitDirectory, "MERGE_HEAD")) ? [head, "MERGE_HEAD"] : [head];
  let latest: Omit<Base, "how"> | undefined;
  for (const candidate of candidates) {
    const commit = await ask(repository, ["merge-base", candidate.commit, ...heads]);
    if (!commit || commit === latest?.commit) continue;
    if (!latest || (await isAncestor(repository, latest.commit, commit))) latest = { commit, label: candidate.label };
  }
  if (latest) return latest;
  const label = `"${candidates[0]?.label}"`;
  if (isShallow(repository)) throw tooShallow(`the commit where this work left ${label}`);
  throw new UserError("unknown-base", `This work shares no history with ${label}; name another base with --base.`);
}

function defaultBranch(branches: Branch[]): string | undefined {
  const pointers = branches.filter((each) => each.remote && each.name === "HEAD");
  const pointer = pointers.find((each) => each.label === "origin/HEAD") ?? pointers[0];
  const declared = branches.find((each) => each.label === pointer?.follows);
  return declared?.name ?? USUAL_DEFAULTS.find((name) => branches.some((each) => each.name === name));
}

async function listBranches(repository: Repository): Promise<Branch[]> {
  const format = "--format=%(refname) %(objectname) %(symref)%(upstream)";
  const listing = await gitClient(repository.root).raw(["for-each-ref", format, "refs/heads", "refs/remotes"]);
  const shorten = (ref: string): string => ref.replace(/^refs\/(heads|remotes)\//, "");
  return listing
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [ref = "", commit = "", follows = ""] = line.split(" ");
      const name = ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
      return { label: shorten(ref), name, remote: ref.startsWith("refs/remotes/"), commit, follows: shorten(follows) };
    });
}

function tooShallow(missing: string): UserError {
  return new UserError(
    "shallow-clone",
    `This shallow clone does not hold ${missing}; run "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'" (in GitHub Actions, check out with fetch-depth: 0).`,
  );
}
