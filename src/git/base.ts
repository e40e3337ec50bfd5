import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Base } from "../domain/change";
import { UserError } from "../domain/errors";
import { advise, type Message, say } from "../domain/message";
import type { Phrase } from "../domain/phrase";
import { ask, currentBranch, gitRecords, headCommit, isAncestor, type Repository, resolveCommit } from "./repository";

export interface BaseHints {
  /** What the person asked for. A ref that has moved on means its merge base with HEAD. */
  ref?: string;
  /** The base of a hand-off or loop. It counts while it is an ancestor of HEAD, until the work takes in more of the target. */
  pin?: Pin;
  /** The branch that the contract names, in place of the default branch. */
  target?: string;
}

export interface Pin {
  commit: string;
  /** HEAD when it was pinned. A pin that was put behind the target on purpose is not thereby passed. */
  head?: string;
  /** Where the local target branch then stood. */
  target?: string;
  /** The commits that the work itself has made since. */
  own?: Set<string>;
  /** An agent has had the repository to itself since, as in a loop. */
  isUnattended?: boolean;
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
  const { ref, pin, target } = hints;
  const [head, branch, branches] = await Promise.all([
    headCommit(repository),
    currentBranch(repository),
    listBranches(repository),
  ]);
  if (ref) return explicitBase(repository, head, ref, branches);

  const name = target ?? defaultBranch(branches);
  const named = branches.filter((each) => each.name === name);
  if (pin && (pin.isUnattended || pin.commit === emptyTree(head) || (await isAncestor(repository, pin.commit, head)))) {
    return passPin(repository, head, pin, named, name === branch);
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

export async function findLocalTarget(repository: Repository, target?: string): Promise<Branch | undefined> {
  const branches = await listBranches(repository);
  return branches.find(({ name, remote }) => !remote && name === (target ?? defaultBranch(branches)));
}

/** The commits after `since` in which `base` changed one of these files, oldest first. None if `since` is gone. */
export async function commitsChanging(
  repository: Repository,
  since: string,
  base: string,
  paths: string[],
  walk: "--first-parent" | "--full-history" = "--first-parent",
): Promise<string[]> {
  if (since === base || (since !== emptyTree(since) && !(await resolveCommit(repository, since)))) return [];
  const inside = paths.filter((path) => !isAbsolute(path)).map((path) => `:(literal)${path}`);
  const listing = await ask(repository, ["rev-list", walk, "--reverse", base, `^${since}`, "--", ...inside]);
  return listing.split("\n").filter(Boolean);
}

/** Where `base` stood at that time, or "". */
export function commitBefore(repository: Repository, base: string, time: string): Promise<string> {
  return ask(repository, ["rev-list", "--first-parent", "-1", `--before=${time}`, base]);
}

/**
 * What the work has taken in from the target since the pin is other people's. An agent can move the local target, so
 * that counts only as it stood then, or where there is no remote, and only up to the first commit of the work's own.
 */
async function passPin(
  repository: Repository,
  head: string,
  pin: Pin,
  named: Branch[],
  isOnTarget: boolean,
): Promise<Base> {
  const published = named.filter(({ remote }) => remote);
  const local = isOnTarget ? [] : named.filter(({ remote }) => !remote);
  const candidates = [
    ...published,
    ...(published.length > 0 || pin.isUnattended ? [] : local),
    ...local.flatMap((each) => (pin.target ? [{ ...each, commit: pin.target }] : [])),
  ];
  const listCommits = async (...range: string[]): Promise<string[]> => {
    const options = ["--ignore-missing", "--topo-order", "--reverse"];
    return (await ask(repository, ["rev-list", ...options, ...range, `^${pin.head ?? pin.commit}`])).match(/.+/g) ?? [];
  };
  let latest: Base = { commit: pin.commit, label: pin.commit.slice(0, 7), how: "pinned" };
  for (const candidate of candidates) {
    const base = await latestMergeBase(repository, head, [candidate]).catch(() => undefined);
    if (!base) continue;
    // A branch may go on after its first commits were merged at the remote.
    const own = candidate.remote && !isOnTarget && base.commit !== head ? undefined : pin.own;
    const holdingOwn = new Set<string>();
    let passed = "";
    for (const line of await listCommits("--parents", base.commit, `^${pin.commit}`)) {
      const [commit = "", ...parents] = line.split(" ");
      if (own?.has(commit) || parents.some((parent) => holdingOwn.has(parent))) holdingOwn.add(commit);
      else passed = commit;
    }
    if (passed && (await isAncestor(repository, latest.commit, passed)))
      latest = { commit: passed, label: base.label, how: isOnTarget ? "pinned" : "merge-base" };
    if (!candidate.remote || holdingOwn.size === 0) continue;
    const pulled = (await listCommits("--no-merges", base.commit, `^${latest.commit}`)).filter(
      (each) => !own?.has(each),
    );
    if (pulled.length > 0) latest = { ...latest, pulled };
  }
  return latest;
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
  const holders = await listBranches(repository, [`--contains=${commit}`, "--no-contains=HEAD"]);
  return holders.every(({ name, remote }) => remote && name === branch);
}

/** With no diff the work may lie in earlier commits, and a clone of depth 1 has none to offer. */
export async function requireHistory(repository: Repository): Promise<void> {
  if (isShallow(repository) && !(await resolveCommit(repository, "HEAD^")))
    throw tooShallow("an earlier commit to compare with");
}

function isShallow(repository: Repository): boolean {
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
  throw new UserError(
    "unknown-base",
    advise(
      "This work shares no history with {0}; name another base with --base.",
      "This work shares no history with {0}; name another base with “Verify against another base”.",
      label,
    ),
  );
}

export function defaultBranch(branches: Branch[]): string | undefined {
  const pointers = branches.filter((each) => each.remote && each.name === "HEAD");
  const pointer = pointers.find((each) => each.label === "origin/HEAD") ?? pointers[0];
  const declared = branches.find((each) => each.label === pointer?.follows);
  return declared?.name ?? USUAL_DEFAULTS.find((name) => branches.some((each) => each.name === name));
}

export async function listBranches(repository: Repository, filters: string[] = []): Promise<Branch[]> {
  const format = "--format=%(refname) %(objectname) %(symref)%(upstream)";
  const listing = await ask(repository, ["for-each-ref", format, ...filters, "refs/heads", "refs/remotes"]);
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

export interface BaseSuggestion {
  /** To pass as the `ref` of `detectBase`. */
  ref: string;
  label: string;
  phrase?: Phrase;
}

const MOST_PER_KIND = 4;

/** Answers to "which commits?" when there is no diff: the last commit, then those that name the task or touch its files. */
export async function suggestBases(
  repository: Repository,
  task: { id: string; files: string[] },
): Promise<BaseSuggestion[]> {
  const head = await headCommit(repository);
  const log = (...filter: string[]): Promise<string[]> =>
    gitRecords(
      { directory: repository.root },
      ["log", "-z", "--no-show-signature", "--format=%P%n%h %s", `--max-count=${MOST_PER_KIND}`, head, ...filter],
      // A task file may lie outside the repository, which git refuses as a path.
      { answers: [128] },
    );
  const id = task.id.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const [recent, naming, touching] = await Promise.all([
    log("--"),
    log("--extended-regexp", "--regexp-ignore-case", `--grep=(^|[^[:alnum:]])${id}([^[:alnum:]]|$)`, "--"),
    task.files.length > 0 ? log("--", ...task.files) : [],
  ]);

  const suggestions = new Map<string, Message>();
  const offer = (records: string[], describe: (commit: string) => Message): void => {
    for (const record of records) {
      const [parents = "", commit = ""] = record.split("\n");
      // The first commit of a shallow clone only seems to have no parent.
      const ref = parents.split(" ")[0] || (isShallow(repository) ? "" : emptyTree(head));
      if (ref && !suggestions.has(ref)) suggestions.set(ref, describe(commit));
    }
  };
  offer(recent.slice(0, 1), (commit) => say("The last commit: {0}", commit));
  offer(naming, (commit) => say("From the commit that names {0}: {1}", task.id, commit));
  offer(touching, (commit) => say("From the commit that touches the task's files: {0}", commit));
  return [...suggestions].map(([ref, { message, phrase }]) => ({ ref, label: message, phrase }));
}
