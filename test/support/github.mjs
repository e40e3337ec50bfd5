import { readFileSync } from "node:fs";
import { buildClientSchema, graphql } from "graphql";
import { describedBy, installedDescription } from "./openapi.mjs";
import { linkedPage, startTracker } from "./tracker.mjs";

const description = installedDescription("api.github.com.json");
export const isGitHubDescribed = description !== undefined;
const operation = describedBy(description);
const GRAPH_SCHEMA = new URL("../../node_modules/@octokit/graphql-schema/schema.json", import.meta.url);
const BASIC_ERROR = { $ref: "#/components/schemas/basic-error" };
const NOT_FOUND = { status: 404, body: { message: "Not Found" } };
let graphSchema;

/**
 * GitHub on loopback. Each request and reply is checked against GitHub's published descriptions, and a mismatch fails
 * the test. A reply needs only the fields that the product reads; the other required ones are filled in. Where .ci/run
 * has not installed the REST description, only GraphQL is checked.
 *
 * - `issues` and `pulls` are keyed by "owner/repo#12", with the API's fields. An issue's `parts` and a pull request's
 *   `linked` are lists of such keys. A pull request's `head` is `{ ref, sha, label: "owner:branch" }`.
 * - With `token`, every repository is private. `pageSize` is the most that a page holds.
 * - `route("POST /repos/{owner}/{repo}/issues/{issue_number}/comments", ({ params, body, page }) => ({ status, body }))`
 *   adds or replaces a route. `page(items)` is a reply with one page of them.
 * - `env` is for the CLI, and `requests` has what was asked.
 */
export async function startGitHub({ issues = {}, pulls = {}, token, pageSize = 100, prefix = "" } = {}) {
  const routes = [];
  const github = await startTracker(async (request) => {
    if (!request.headers["user-agent"]) throw new Error("GitHub refuses a request with no User-Agent");
    const sent = request.headers.authorization?.replace(/^(Bearer|token) /, "");
    if (request.url.pathname === `${prefix.replace(/\/v3$/, "")}/graphql`) return answerGraph(request.body, sent);
    const pathname = request.url.pathname.startsWith(prefix) ? request.url.pathname.slice(prefix.length) : "";
    const { described, handler } = routes.find((each) => each.described.matches(request, pathname)) ?? {};
    if (!handler) throw new Error("No such route");
    const params = described.checkRequest(request, pathname);
    const page = (items) => linkedPage(items, request.url, pageSize);
    const refusal = sent ? { status: 401, body: { message: "Bad credentials" } } : NOT_FOUND;
    const reply = token && sent !== token ? refusal : await handler({ ...request, params, page });
    return described.checkReply(reply, reply.status >= 300 ? BASIC_ERROR : undefined);
  });
  const route = (name, handler) => routes.unshift({ described: operation(name), handler });

  const split = (key) => ({ repository: key.split("#")[0], number: Number(key.split("#")[1]) });
  const common = (key, kind) => {
    const { repository, number } = split(key);
    return { number, state: "open", html_url: `https://github.com/${repository}/${kind}/${number}` };
  };
  const asPull = (key) => {
    const { linked, ...fields } = pulls[key];
    return {
      ...common(key, "pull"),
      title: "",
      base: { ref: "main" },
      ...fields,
      head: { ref: "", sha: "", ...fields.head },
    };
  };
  const asIssue = (key) => {
    if (pulls[key])
      return { ...common(key, "pull"), title: asPull(key).title, body: pulls[key].body, pull_request: {} };
    const { parts = [], ...fields } = issues[key];
    return { ...common(key, "issues"), title: "", sub_issues_summary: { total: parts.length }, ...fields };
  };
  const keyOf = ({ owner, repo, issue_number, pull_number }) => `${owner}/${repo}#${issue_number ?? pull_number}`;
  const pullsOf = ({ owner, repo }) =>
    Object.keys(pulls)
      .filter((key) => key.startsWith(`${owner}/${repo}#`))
      .map(asPull);

  route("GET /repos/{owner}/{repo}/issues/{issue_number}", ({ params }) =>
    (issues[keyOf(params)] ?? pulls[keyOf(params)]) ? { body: asIssue(keyOf(params)) } : NOT_FOUND,
  );
  route("GET /repos/{owner}/{repo}/issues/{issue_number}/sub_issues", ({ params, page }) =>
    page(issues[keyOf(params)].parts.map(asIssue)),
  );
  route("GET /repos/{owner}/{repo}/pulls/{pull_number}", ({ params }) =>
    pulls[keyOf(params)] ? { body: asPull(keyOf(params)) } : NOT_FOUND,
  );
  route("GET /repos/{owner}/{repo}/pulls", ({ params, page }) => {
    const label = ({ head }) => head?.label ?? `${params.owner}:${head?.ref}`;
    return page(
      pullsOf(params).filter(
        (pull) => pull.state === (params.state ?? "open") && (!params.head || label(pull) === params.head),
      ),
    );
  });
  route("GET /repos/{owner}/{repo}/commits/{commit_sha}/pulls", ({ params, page }) =>
    page(pullsOf(params).filter(({ head }) => head?.sha === params.commit_sha)),
  );

  async function answerGraph({ query, variables }, sent) {
    if (!sent || (token && sent !== token)) return { status: 401, body: { message: "Bad credentials" } };
    graphSchema ??= buildClientSchema(JSON.parse(readFileSync(GRAPH_SCHEMA, "utf8")), { assumeValid: true });
    const node = (key) => ({ number: split(key).number, repository: { nameWithOwner: split(key).repository } });
    const repository = ({ owner, name }) => ({
      pullRequest: ({ number }) => ({
        closingIssuesReferences: { nodes: (pulls[`${owner}/${name}#${number}`].linked ?? []).map(node) },
      }),
    });
    const body = await graphql({
      schema: graphSchema,
      source: query,
      variableValues: variables,
      rootValue: { repository },
    });
    if (body.errors) throw body.errors[0];
    return { body };
  }

  const address = github.url + prefix;
  return Object.assign(github, {
    route,
    issues,
    pulls,
    address,
    env: { GITHUB_API_URL: address, ...(token && { GITHUB_TOKEN: token }) },
  });
}
