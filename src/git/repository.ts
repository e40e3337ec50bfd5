import { spawn } from "node:child_process";
import { realpath } from "node:fs/promises";
import { userInfo } from "node:os";
import { resolve } from "node:path";
import { type SimpleGit, simpleGit } from "simple-git";
import { errorMessage, UserError } from "../domain/errors";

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

/** Where and how git runs. */
export interface GitContext {
  directory: string;
  environment?: Record<string, string>;
  /** Each is "name=value" and wins over every configuration file. */
  settings?: string[];
  signal?: AbortSignal;
}

export interface GitOptions {
  input?: string | Buffer;
  /** Exit codes besides 0 that are an answer rather than a failure. */
  answers?: number[];
  /** Ends git once it has printed this much, and returns what there is. */
  maxBytes?: number;
}

export class GitError extends Error {}

/** A git hook that starts us sets variables that name its own index and repository. Only these say nothing of that. */
const INHERITED = /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|EXEC_PATH|SSH.*|SSL.*)$/;
/** Before 2.36, git would take "false" for the name of a file system monitor, and run it. */
const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=", "core.longpaths=true", "gc.auto=0"];

/** For questions about a repository. By itself simple-git drops the variables with which CI sets `safe.directory`. */
function gitClient(baseDir: string): SimpleGit {
  return simpleGit({ baseDir, allowEnvironment: Object.keys(process.env).filter((name) => INHERITED.test(name)) });
}

/** Runs git directly, for plumbing that needs bytes, input or a silent exit code. Rejects with git's own message. */
export function gitBytes(context: GitContext, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_") || INHERITED.test(name));
  const settings = [...SETTINGS, ...(context.settings ?? [])].flatMap((setting) => ["-c", setting]);
  return new Promise((resolve, reject) => {
    context.signal?.throwIfAborted();
    const child = spawn("git", ["--no-replace-objects", "-C", context.directory, ...settings, ...args], {
      env: {
        ...Object.fromEntries(inherited),
        GIT_OPTIONAL_LOCKS: "0",
        GIT_TERMINAL_PROMPT: "0",
        ...context.environment,
      },
      signal: context.signal,
      windowsHide: true,
    });
    const output: Buffer[] = [];
    const errors: Buffer[] = [];
    let room = options.maxBytes ?? Number.POSITIVE_INFINITY;
    child.stdout.on("data", (chunk: Buffer) => {
      output.push(chunk);
      room -= chunk.length;
      if (room < 0) child.kill();
    });
    child.stderr.on("data", (chunk: Buffer) => errors.push(chunk));
    child.on("error", (error: NodeJS.ErrnoException) => {
      if (!context.signal?.aborted) reject(error.code === "ENOENT" ? gitMissing() : error);
    });
    child.on("close", (code) => {
      if (context.signal?.aborted) return reject(context.signal.reason);
      if (code === 0 || room < 0 || options.answers?.includes(code ?? -1)) return resolve(Buffer.concat(output));
      reject(new GitError(`git ${args[0]}: ${Buffer.concat(errors).toString().trim() || `exit code ${code}`}`));
    });
    // Git may exit before it has read its input; its exit code tells why.
    child.stdin.on("error", () => {}).end(options.input);
  });
}

/** Git's output without its last line break. */
export async function git(context: GitContext, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(context, args, options)).toString().replace(/\n$/, "");
}

/** The records that a command prints under `-z`. */
export async function gitRecords(context: GitContext, args: string[], options?: GitOptions): Promise<string[]> {
  return (await gitBytes(context, args, options)).toString().split("\0").slice(0, -1);
}

/** The names that a command prints under `-z`. Latin-1 keeps every byte of a name that is not valid UTF-8. */
export async function listNames(context: GitContext, args: string[]): Promise<string[]> {
  return (await gitBytes(context, args)).toString("latin1").split("\0").slice(0, -1);
}

export const readableName = (name: string): string => Buffer.from(name, "latin1").toString();

/** The input for a command that reads records under `-z`. */
export function asRecords(records: string[]): string {
  return records.map((record) => `${record}\0`).join("");
}

export function withEnvironment(context: GitContext, environment: Record<string, string>): GitContext {
  return { ...context, environment: { ...context.environment, ...environment } };
}

function gitMissing(): UserError {
  return new UserError("no-git", "Git was not found; install it from https://git-scm.com and put it on your PATH.");
}
