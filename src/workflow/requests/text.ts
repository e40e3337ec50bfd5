import { readFile, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, isAbsolute, resolve } from "node:path";
import { decodeText } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { digest } from "../../domain/hash";
import { say } from "../../domain/message";
import type { RequestOrigin } from "../../domain/request";
import type { Repository } from "../../git";
import { listRemotes, readHead } from "../../git/remotes";
import { type Access, type Fetched, findBranchRequest, isReference, knownHosts, resolveReference } from "../../sources";
import { flatten } from "../../sources/issues";
import { checkLength, type ReadRequest, readRequest } from "../../tasks";
import { toTaskPath } from "../project/discover";

/** A text that is the request itself, or what the person typed: a sentence, a file, an issue or "pr". */
export type RequestInput = { text: string } | { typed: string; directory: string };

/** What a face hands in, so that a tracker can be asked. */
export type TrackerAccess = Omit<Access, "remotes">;

export interface RequestText {
  /** The name that its task should have. */
  id: string;
  /** The same whenever this source is read. */
  key: string;
  origin: Omit<RequestOrigin, "criteria">;
  text: string;
  read: ReadRequest;
  /** The repository's file that holds it. */
  file?: string;
}

/** `key` is known with no network, so that an earlier copy can be found when `read` fails. */
export interface Reading {
  key?: string;
  /** An issue as it was typed. */
  issue?: string;
  /** A file's path as tasks give it. */
  path?: string;
  read(): Promise<RequestText>;
}

/** Stands for the branch's pull request. */
export const OWN_PULL_REQUEST = "pr";
const DOCUMENT = /\.(md|markdown|txt)$/i;

export async function locateRequest(
  repository: Repository,
  input: RequestInput,
  tracker: TrackerAccess,
): Promise<Reading> {
  if ("text" in input) return { read: async () => fromText(input.text) };
  const typed = input.typed.trim();
  const path = await findFile(typed, input.directory);
  if (path) {
    const name = toTaskPath(repository.root, path);
    return { key: `file:${name}`, path: name, read: () => fromFile(path, name) };
  }
  const access = { ...tracker, remotes: await listRemotes(repository, knownHosts(tracker)) };
  if (typed.toLowerCase() === OWN_PULL_REQUEST) {
    const head = await readHead(repository, knownHosts(tracker));
    const read = async (): Promise<RequestText> => {
      const found = await findBranchRequest(head, access);
      if (found) return fromIssue(await resolveReference(found.reference, access).read());
      throw new UserError("no-task", say("No open pull request on GitHub was found for this branch; name the issue."));
    };
    return { key: `pull request of ${head.branch || head.commit}`, read };
  }
  if (isReference(typed) || /^\d+$/.test(typed)) {
    const { key, read } = resolveReference(typed.replace(/^(?=\d+$)/, "#"), access);
    return { key, issue: typed, read: async () => fromIssue(await read()) };
  }
  // A mistyped path must not be taken for a sentence, and paid for.
  if (/^[!-~]+$|^[.~]{0,2}[\\/][^\n]*\.\w+$/.test(typed))
    throw new UserError("misuse", say('"{0}" is no file and no issue; correct it, or write a whole sentence.', typed));
  return { read: async () => fromText(typed) };
}

/** Whether a name that was given in place of a task's can only mean an issue or a document. `ENG-12` may be a typo. */
export async function namesRequest(name: string, directory: string): Promise<boolean> {
  if (isReference(name)) return /[#/]/.test(name);
  return DOCUMENT.test(name) && (await findFile(name, directory)) !== undefined;
}

/** The branch's open pull request, and the issue that gives its task. */
export async function describeBranchRequest(
  repository: Repository,
  tracker: TrackerAccess,
): Promise<{ pullRequest: number; id: string; title: string; isAuthorsAccount?: boolean } | undefined> {
  const access = { ...tracker, remotes: await listRemotes(repository, knownHosts(tracker)) };
  const found = await findBranchRequest(await readHead(repository, knownHosts(tracker)), access);
  if (!found) return undefined;
  const { id, title, isAuthorsAccount } = await resolveReference(found.reference, access).read();
  return { pullRequest: found.pullRequest.number, id, title, isAuthorsAccount };
}

async function findFile(typed: string, directory: string): Promise<string | undefined> {
  const path = resolve(directory, typed.replace(/^~(?=[\\/])/, homedir()));
  const stats = await stat(path).catch(() => undefined);
  // A pipe, as a shell's <(…) makes one, has no real path.
  return stats && !stats.isDirectory() ? realpath(path).catch(() => path) : undefined;
}

/** Other words under the same title are an edit of the same request. A text that lists no criteria is all title. */
export function fromText(text: string): RequestText {
  const read = readRequest(text);
  if (!read.title && !read.description)
    throw new UserError("misuse", say("The request is empty; say what was wanted."));
  const key = digest(read.criteria.length > 0 ? read.title : [read.title, read.description]);
  return { id: `R-${key.slice(0, 4)}`, key, origin: { source: "" }, text, read };
}

async function fromFile(path: string, name: string): Promise<RequestText> {
  // A character takes at most four bytes.
  checkLength((await stat(path)).size / 4);
  const text = decodeText(await readFile(path));
  if (/[\0\ufffd]/.test(text)) throw new UserError("bad-file", say("{0} is not UTF-8 text; save it as UTF-8.", name));
  const { read } = fromText(text);
  const key = digest([name, read.title]);
  const isOutside = isAbsolute(name);
  const file = !isOutside && DOCUMENT.test(name) ? name : undefined;
  return { id: `R-${key.slice(0, 4)}`, key, origin: { source: isOutside ? basename(name) : name }, text, read, file };
}

/** Each issue has a form of its own, so each is read by itself. Beside others, one that lists nothing counts by its title. */
function fromIssue(issue: Fetched): RequestText {
  const { id, url, isAuthorsAccount, markdown: text } = issue;
  checkLength(text.length);
  const all = flatten(issue).map((each) => ({ ...each, read: readRequest(each.body, each.title) }));
  const [{ read }, ...parts] = all as [(typeof all)[number], ...typeof all];
  const listsAny = all.some((each) => each.read.criteria.length > 0);
  const criteria = (listsAny ? all : []).flatMap((each, index) => {
    const own = each.read.criteria.length > 0 ? each.read.criteria : [{ text: each.title, context: undefined }];
    const under = index > 0 && `${each.id} ${each.title}`;
    return own.map((one) => ({ ...one, context: [under, one.context].filter(Boolean).join(" > ") || undefined }));
  });
  const sections = parts.map((part) => `## Context: ${part.id} ${part.read.title}\n\n${part.read.description}`);
  // The verifier never reads the implementer's account of the work.
  const prose = isAuthorsAccount
    ? { why: "", description: "" }
    : { description: [read.description, ...sections].join("\n\n") };
  const name = id.replace(/^#/, isAuthorsAccount ? "pr-" : "issue-").replace(/.*\//, "");
  return {
    id: name.replace(/[^\w.-]+/g, "-").replace(/^\W+/, ""),
    key: url ?? `${issue.source} ${id}`,
    origin: { source: id, url, isAuthorsAccount },
    text,
    read: { ...read, ...prose, criteria },
  };
}
