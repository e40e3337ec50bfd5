import { request } from "@octokit/request";
import { z } from "zod";
import { say } from "../domain/message";
import type { Head } from "../git/remotes";
import { Connection, isKnownHost, isVendorsHost, namedHost } from "./connection";
import { findClosed, joinIssues, readTree } from "./issues";
import { type Access, type Issue, type Source, SourceError } from "./source";

const NAME = String.raw`(?!\.+[/#])[\w.-]+`;
const SHORT = new RegExp(String.raw`^(?:(${NAME}/${NAME})#|#)(\d+)$`, "i");
const LINK = new RegExp(
  String.raw`^https?://([\w.-]+)(?::\d+)?/(${NAME}/${NAME})/(?:issues|pull)/(\d+)(?:[/?#]\S*)?$`,
  "i",
);
const HEADERS = { accept: "application/vnd.github+json", "user-agent": "task-verifier" };

export const github: Source = {
  name: "github",
  label: "GitHub",
  home: { host: "github.com", address: "https://api.github.com" },
  hostsCode: true,
  credentials: [
    {
      name: "address",
      prompt: say("The address of your server, such as {0}", "https://github.example.com/api/v3"),
      variables: ["GITHUB_API_URL"],
    },
    {
      name: "token",
      prompt: say("A {0} token that can read issues", "GitHub"),
      variables: ["GITHUB_TOKEN", "GH_TOKEN"],
    },
  ],
  signIn: { provider: "github", scopes: ["repo"] },
  locate(reference, access) {
    const place = locate(reference, access, listRepositories(access)[0]);
    return place && { key: keyOf(place), read: () => readIssue(place, access) };
  },
};

export interface GitHubRepository {
  host: string;
  owner: string;
  repo: string;
}
type Place = GitHubRepository & { number: number };

export interface PullRequest extends Place {
  url: string;
  title: string;
  body: string;
  /** The commit that is pushed. */
  headCommit: string;
  headBranch: string;
  baseBranch: string;
}

/** The GitHub repositories among the remotes. */
export function listRepositories(access: Access): GitHubRepository[] {
  const remotes = access.remotes.filter(({ host }) => isKnownHost(github, access, host));
  return remotes.map(({ host, path }) => inRepository(host, path));
}

export interface GitHubClient {
  /** Octokit's. It throws a `SourceError`, which has the `status`. */
  request: typeof request;
  connection: Connection;
  /** Every page of a list. `path` begins with a slash. */
  list<Item>(path: string, shape: z.ZodType<Item>): Promise<Item[]>;
}

/** `subject` is what the messages call the thing that is asked for. */
export function connectGitHub(access: Access, host: string, subject: string): GitHubClient {
  const connection = Connection.open(github, access, subject, host);
  const hook = (send: (options: unknown) => Promise<unknown>, options: unknown): Promise<unknown> =>
    // Octokit wraps whatever its `fetch` throws.
    send(options).catch((error: Error) => Promise.reject(error.cause ?? error));
  const fetch = async (url: string, init: RequestInit): Promise<Response> =>
    connection.check(await connection.send(url, init));
  return {
    connection,
    request: request.defaults({
      baseUrl: connection.address,
      headers: HEADERS,
      request: { fetch, hook, log: { warn() {} } },
    }),
    list: (path, shape) => connection.list(`${path}${path.includes("?") ? "&" : "?"}per_page=100`, shape, HEADERS),
  };
}

const PullReply = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  head: z.object({ ref: z.string(), sha: z.string() }),
  base: z.object({ ref: z.string() }),
});

/** The open pull request of the checked-out branch, or of the commit on a detached checkout. */
export async function findPullRequest(head: Head, access: Access): Promise<PullRequest | undefined> {
  const repositories = listRepositories(access);
  const pushedTo = head.remote && listRepositories({ ...access, remotes: [head.remote] })[0];
  const owners = new Set((pushedTo ? [pushedTo] : repositories).map(({ owner }) => owner));
  const refusals: unknown[] = [];
  for (const repository of repositories) {
    if (head.pullRequest) return readPullRequest(pushedTo ?? repository, head.pullRequest, access);
    const name = `${repository.owner}/${repository.repo}`;
    const paths = head.branch
      ? [...owners].map((owner) => `pulls?state=open&head=${encodeURIComponent(`${owner}:${head.branch}`)}`)
      : [`commits/${head.commit}/pulls`];
    try {
      const { list } = connectGitHub(access, repository.host, name);
      for (const path of paths) {
        const found = (await list(`/repos/${name}/${path}`, PullReply)).find(
          ({ state, head: { ref, sha } }) =>
            state === "open" && (head.branch ? ref === head.branch : sha === head.commit),
        );
        if (found) return toPullRequest(repository, found);
      }
    } catch (error) {
      // A remote that is gone or private must not hide the others, and a commit that is not pushed has no pull request.
      if (!(error instanceof SourceError) || ![404, 422].includes(error.status ?? 0)) throw error;
      if (error.status === 404) refusals.push(error);
    }
  }
  if (refusals.length > 0 && refusals.length === repositories.length) throw refusals[0];
  return undefined;
}

export async function readPullRequest(
  repository: GitHubRepository,
  number: number,
  access: Access,
): Promise<PullRequest> {
  const { host, owner, repo } = repository;
  const { request, connection } = connectGitHub(access, host, `${owner}/${repo}#${number}`);
  const { data } = await request("GET /repos/{owner}/{repo}/pulls/{pull_number}", { owner, repo, pull_number: number });
  return toPullRequest(repository, connection.parse(data, PullReply));
}

function toPullRequest({ host, owner, repo }: GitHubRepository, reply: z.infer<typeof PullReply>): PullRequest {
  const { number, html_url: url, title, body, head, base } = reply;
  return {
    host,
    owner,
    repo,
    number,
    url,
    title,
    body: body ?? "",
    headCommit: head.sha,
    headBranch: head.ref,
    baseBranch: base.ref,
  };
}

const IssueReply = z.object({
  number: z.number().optional(),
  title: z.string(),
  body: z.string().nullish(),
  html_url: z.string().optional(),
  state_reason: z.string().nullish(),
  pull_request: z.unknown().optional(),
  sub_issues_summary: z.object({ total: z.number() }).nullish(),
});
type Fetched = z.infer<typeof IssueReply> & { place: Place };

/** A pull request gives the issues that it closes. */
async function readIssue(place: Place, access: Access): Promise<Issue> {
  const fetched = await fetchIssue(place, access);
  if (!fetched.pull_request) return withSubIssues(fetched, access);
  const issues: Issue[] = [];
  for (const closed of await listClosed(fetched, access)) {
    const issue = await fetchIssue(closed, access);
    if (!issue.pull_request) issues.push(await withSubIssues(issue, access));
  }
  return joinIssues(issues) ?? { ...describe(fetched, access), parts: [], isAuthorsAccount: true };
}

async function fetchIssue(place: Place, access: Access): Promise<Fetched> {
  const { host, owner, repo, number } = place;
  const { request, connection } = connectGitHub(access, host, `${owner}/${repo}#${number}`);
  const { data } = await request("GET /repos/{owner}/{repo}/issues/{issue_number}", {
    owner,
    repo,
    issue_number: number,
  });
  return placed(connection.parse(data, IssueReply), place);
}

/** A sub-issue or a moved issue may be in another repository. Its link gives the names, and never the host. */
function placed(reply: z.infer<typeof IssueReply>, near: Place): Fetched {
  const [, , path, number] = LINK.exec(reply.html_url ?? "") ?? [];
  const repository = path ? inRepository(near.host, path) : near;
  return { ...reply, place: { ...repository, number: Number(number ?? reply.number ?? near.number) } };
}

function withSubIssues(root: Fetched, access: Access): Promise<Issue> {
  return readTree(
    root,
    (issue) => describe(issue, access),
    async ({ place, sub_issues_summary }) => {
      if (!sub_issues_summary?.total) return [];
      const { host, owner, repo, number } = place;
      const { list } = connectGitHub(access, host, `${owner}/${repo}#${number}`);
      const replies = await list(`/repos/${owner}/${repo}/issues/${number}/sub_issues`, IssueReply);
      const wanted = replies.filter(
        ({ state_reason }) => state_reason !== "not_planned" && state_reason !== "duplicate",
      );
      return wanted.map((reply) => placed(reply, place));
    },
  );
}

function describe({ place, title, body, html_url }: Fetched, access: Access): Omit<Issue, "parts"> {
  const own = listRepositories(access)[0];
  const isOwn = own && keyOf({ ...own, number: place.number }) === keyOf(place);
  return {
    id: `${isOwn ? "" : `${place.owner}/${place.repo}`}#${place.number}`,
    title,
    body: body ?? "",
    url: html_url,
  };
}

const CLOSING = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) { closingIssuesReferences(first: 100) { nodes { number repository { nameWithOwner } } } }
  }
}`;
const Linked = z.object({ number: z.number(), repository: z.object({ nameWithOwner: z.string() }) });
const ClosingReply = z.object({
  data: z.object({
    repository: z.object({
      pullRequest: z.object({ closingIssuesReferences: z.object({ nodes: Linked.nullable().array() }) }),
    }),
  }),
});

/** The words count by themselves, since GitHub links them only on a pull request into the default branch. */
async function listClosed({ place, body }: Fetched, access: Access): Promise<Place[]> {
  const references = [...findClosed(body ?? ""), ...(await listLinked(place, access))];
  const places = references.flatMap((reference) => locate(reference.replace(/^GH-/i, "#"), access, place) ?? []);
  const onHost = places.filter(({ host }) => host === place.host);
  return [...new Map(onHost.map((each) => [keyOf(each), each])).values()];
}

/** Issues that were linked by hand. Only GraphQL tells of them, and only to someone with a token. */
async function listLinked({ host, owner, repo, number }: Place, access: Access): Promise<string[]> {
  const { request, connection } = connectGitHub(access, host, `${owner}/${repo}#${number}`);
  if (!connection.hasToken) return [];
  const url = `${connection.address.replace(/\/v3$/, "")}/graphql`;
  const reply = await request({ method: "POST", url, query: CLOSING, variables: { owner, repo, number } }).catch(
    (error) => {
      if (error instanceof SourceError && error.status === 404) return undefined;
      throw error;
    },
  );
  if (!reply) return [];
  if (/"RATE_LIMIT/.test(JSON.stringify(reply.data?.errors) ?? "")) throw connection.refuse(429);
  const nodes =
    ClosingReply.safeParse(reply.data).data?.data.repository.pullRequest.closingIssuesReferences.nodes ?? [];
  return nodes.flatMap((node) => (node ? `${node.repository.nameWithOwner}#${node.number}` : []));
}

function locate(reference: string, access: Access, near: GitHubRepository | undefined): Place | undefined {
  const [, host, linkedPath, linkedNumber] = LINK.exec(reference) ?? [];
  if (host && linkedPath) return { ...inRepository(host.toLowerCase(), linkedPath), number: Number(linkedNumber) };
  const [, path, number] = SHORT.exec(reference) ?? [];
  if (!number) return undefined;
  if (near) return { ...(path ? inRepository(near.host, path) : near), number: Number(number) };
  if (!path || access.remotes.length > 0) return undefined;
  return { ...inRepository(namedHost(github, access) ?? "github.com", path), number: Number(number) };
}

function inRepository(host: string, path: string): GitHubRepository {
  const [owner = "", repo = ""] = path.split("/").slice(-2);
  return { host: isVendorsHost(github, host) ? "github.com" : host, owner, repo };
}

function keyOf({ host, owner, repo, number }: Place): string {
  return `${host}/${owner}/${repo}#${number}`.toLowerCase();
}
