import { realpath } from "node:fs/promises";
import { userInfo } from "node:os";
import { resolve } from "node:path";
import { errorMessage, UserError } from "../domain/errors";
import { git, gitClient, gitMissing } from "./run";

export interface Repository {
  /** The real path of the working tree's root. */
  root: string;
  gitDirectory: string;
  commonDirectory: string;
}

/** The repository whose working tree holds `directory`. */
export async function openRepository(directory: string): Promise<Repository> {
  try {
    const start = await realpath(directory);
    const answer = await gitClient(start).revparse(["--show-toplevel", "--git-dir", "--git-common-dir"]);
    const [root, gitDirectory, commonDirectory] = await Promise.all(
      answer.split("\n").map((path) => realpath(resolve(start, path))),
    );
    if (!root || !gitDirectory || !commonDirectory) throw new Error(answer);
    return { root, gitDirectory, commonDirectory };
  } catch (error) {
    throw explain(directory, errorMessage(error));
  }
}

/** "" on a detached checkout. */
export async function currentBranch(repository: Repository): Promise<string> {
  return (await ask(repository, ["symbolic-ref", "--quiet", "HEAD"])).replace(/^refs\/heads\//, "");
}

export async function resolveCommit(repository: Repository, ref: string): Promise<string | undefined> {
  if (/^[-^]|\0/.test(ref)) return undefined;
  const args = ["rev-parse", "--quiet", "--verify", `${ref}^{commit}`];
  const commit = await git({ directory: repository.root }, args, { answers: [1, 128] });
  return /^[0-9a-f]+$/.test(commit) ? commit : undefined;
}

/** The commit that is checked out. */
export async function headCommit(repository: Repository): Promise<string> {
  const head = await resolveCommit(repository, "HEAD");
  if (head) return head;
  throw new UserError("no-commit", "This branch has no commit to compare the work with; make a first commit.");
}

/** Whether `ancestor` is `descendant` or comes before it. False if either is unknown. */
export async function isAncestor(repository: Repository, ancestor: string, descendant: string): Promise<boolean> {
  const [first, second] = await Promise.all([ancestor, descendant].map((ref) => resolveCommit(repository, ref)));
  return !!first && !!second && (await ask(repository, ["merge-base", first, second])) === first;
}

/** Who signs an acceptance or a waiver: git's user, else the account's name. */
export async function userName(repository: Repository): Promise<string> {
  return (await ask(repository, ["config", "user.name"])) || userInfo().username;
}

/** A question that git may answer with silence and exit code 1, which gives "". simple-git waits 50 ms on those. */
export function ask(repository: Repository, args: string[]): Promise<string> {
  return git({ directory: repository.root }, args, { answers: [1] });
}

function explain(directory: string, message: string): UserError {
  if (/spawn git ENOENT/.test(message)) return gitMissing();
  const trust = /git config --global --add safe\.directory .*/.exec(message);
  return new UserError(
    "no-repository",
    trust
      ? `Git refuses this repository because another user owns it; if you trust it, run: ${trust[0]}`
      : `${directory} is not inside a git working tree; open a folder that is, or run "git init" there.`,
  );
}
