import { spawn } from "node:child_process";
import { type SimpleGit, simpleGit } from "simple-git";
import { UserError } from "../domain/errors";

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
export function gitClient(baseDir: string): SimpleGit {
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

/** The input for a command that reads records under `-z`. */
export function asRecords(records: string[]): string {
  return records.map((record) => `${record}\0`).join("");
}

export function withEnvironment(context: GitContext, environment: Record<string, string>): GitContext {
  return { ...context, environment: { ...context.environment, ...environment } };
}

export function gitMissing(): UserError {
  return new UserError("no-git", "Git was not found; install it from https://git-scm.com and put it on your PATH.");
}
