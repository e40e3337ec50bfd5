import { UserError } from "../domain/errors";
import { advise, say } from "../domain/message";
import type { Head } from "../git/remotes";
import { findMissing, isKnownHost, isVendorsHost, namedHost } from "./connection";
import { findPullRequest, type PullRequest } from "./github";
import { findClosed, joinIssues, toMarkdown } from "./issues";
import { type Access, type Issue, type Located, type Source, SourceError } from "./source";
import * as trackers from "./trackers";

export { connectGitHub, findPullRequest, listRepositories, type PullRequest, readPullRequest } from "./github";
export { type Access, type Credential, type Credentials, type Source, SourceError } from "./source";

export const SOURCES: Source[] = Object.values(trackers);

export interface Fetched extends Issue {
  /** The name of the source that had it. */
  source: string;
  /** The title as a heading, the body, and a section for each sub-issue. */
  markdown: string;
}

export interface Reference {
  /** Known with no network, and the same for every way of writing the reference. */
  key: string;
  /** The trackers that may have it. `ENG-123` could be in more than one. */
  sources: Source[];
  read(): Promise<Fetched>;
}

/** Whether a text names an issue, rather than being a path or a sentence. */
export function isReference(text: string): boolean {
  return /^(https?:\/\/\S+|([\w.-]+(\/[\w.-]+)+)?#\d+|[A-Z][A-Z\d_]*-\d+)$/i.test(text.trim());
}

/** Makes no request. Throws if no tracker knows the reference. */
export function resolveReference(text: string, access: Access): Reference {
  const reference = text.trim();
  const all = locateAll(reference, access);
  const ready = all.filter(({ source }) => !findMissing(source, access));
  const candidates = ready.length > 0 ? ready : all;
  if (!candidates[0]) throw unknownReference(reference);
  return {
    key: candidates[0].located.key,
    sources: candidates.map(({ source }) => source),
    async read() {
      if (ready.length === 0 && all.length > 1) throw noneReady(reference, all, access);
      const errors: SourceError[] = [];
      for (const { source, located } of candidates) {
        try {
          const issue = await located.read();
          const elsewhere = issue.isAuthorsAccount && (await readClosedElsewhere(issue, source, access));
          if (elsewhere) return elsewhere;
          return { ...issue, source: source.name, markdown: toMarkdown(issue) };
        } catch (error) {
          if (!(error instanceof SourceError)) throw error;
          errors.push(error);
        }
      }
      // That one tracker lacks it says little while another could not be asked.
      throw errors.find(({ code }) => code !== "no-issue") ?? errors[0];
    },
  };
}

function locateAll(reference: string, access: Access): { source: Source; located: Located }[] {
  const atHome = { ...access, remotes: findHome(access) };
  return SOURCES.flatMap((source) => {
    const located = source.locate(reference, atHome);
    return located ? { source, located } : [];
  });
}

/** Tells whether a remote's host is that of a tracker: a vendor's, or one that the user named. */
export function knownHosts(access: Pick<Access, "credentials">): (host: string) => boolean {
  return (host) => SOURCES.some((source) => source.hostsCode && isKnownHost(source, access, host));
}

/** `#12` is an issue of one remote, though a mirror on another tracker may have that number too. */
function findHome(access: Access): Access["remotes"] {
  const hosting = SOURCES.filter(({ hostsCode }) => hostsCode);
  const known = access.remotes.find(({ host }) => knownHosts(access)(host));
  if (known) return [known];
  // A server may go by another name in SSH. It is still only the named address that is asked.
  const named = hosting.map((source) => namedHost(source, access)).find(Boolean);
  const isVendors = hosting.some((source) => named && isVendorsHost(source, named.replace(/^api\./, "")));
  return access.remotes.slice(0, 1).map((remote) => (named && !isVendors ? { ...remote, host: named } : remote));
}

/** A pull request may close an issue in another of the user's trackers, as in "Fixes ENG-123". */
async function readClosedElsewhere({ body }: Issue, own: Source, access: Access): Promise<Fetched | undefined> {
  const issues: Fetched[] = [];
  for (const reference of new Set(findClosed(body))) {
    const sources = locateAll(reference, access).map(({ source }) => source);
    if (sources.includes(own) || sources.every((source) => findMissing(source, access))) continue;
    try {
      issues.push(await resolveReference(reference, access).read());
    } catch (error) {
      // "Fixes UTF-8" has the form of an id.
      if (!(error instanceof SourceError) || error.code !== "no-issue" || reference.includes("://")) throw error;
    }
  }
  const joined = joinIssues(issues);
  return joined && { ...joined, markdown: toMarkdown(joined) };
}

/** The branch's open pull request, and the reference that gives its task: the issue that it closes, or else itself. */
export async function findBranchRequest(
  head: Head,
  access: Access,
): Promise<{ pullRequest: PullRequest; reference: string } | undefined> {
  const pullRequest = await findPullRequest(head, access);
  if (!pullRequest) return undefined;
  return { pullRequest, reference: referenceTo(pullRequest) };
}

export function referenceTo({ host, owner, repo, number }: PullRequest): string {
  return `https://${host}/${owner}/${repo}/pull/${number}`;
}

export function credentialsFromEnvironment(environment: Record<string, string | undefined>): Access["credentials"] {
  const read = (variables: string[]): string | undefined =>
    variables.map((name) => environment[name]?.trim()).find(Boolean);
  return Object.fromEntries(
    SOURCES.map(({ name, credentials }) => [
      name,
      Object.fromEntries(credentials.map((each) => [each.name, read(each.variables)])),
    ]),
  );
}

function unknownReference(reference: string): UserError {
  const labels = SOURCES.map(({ label }) => label).join(", ");
  if (reference.includes("://")) {
    return new UserError(
      "no-issue",
      say("That link is not to an issue in a known tracker ({0}); give the text instead.", labels),
    );
  }
  const text = say(
    "No remote of this repository is on a tracker that you named, so {0} could be anywhere; give the issue's link.",
    reference,
  );
  return new UserError("no-issue", text);
}

function noneReady(reference: string, all: { source: Source; located: Located }[], access: Access): SourceError {
  const text = advise(
    "Reading {0} needs the credentials of its tracker; set those of one: {1}.",
    "Reading {0} needs the credentials of its tracker; enter them and try again.",
    reference,
    all.map(({ source }) => `${source.label} (${findMissing(source, access)})`).join(", "),
  );
  return new SourceError("no-token", text, all[0]?.source.name ?? "");
}
