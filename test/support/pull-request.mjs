import { startGitHub } from "./github.mjs";

const REPOSITORY = "/repos/{owner}/{repo}";
export const ACTIONS_BOT = { login: "github-actions[bot]", type: "Bot" };

/**
 * Pull request acme/app#7 for a repository's branch, on the loopback GitHub. The token "ann-token" is ann's, who wrote
 * it; "actions-token" is a workflow's; "read-only-token" cannot write. `push()` pushes HEAD, and `say()` comments.
 */
export async function openPullRequest(repository, { body = "", issues, label } = {}) {
  repository.git("remote", "add", "origin", "https://github.com/acme/app.git");
  const head = { ref: repository.git("branch", "--show-current"), sha: repository.git("rev-parse", "HEAD"), label };
  const github = await startGitHub({ issues, pulls: { "acme/app#7": { title: "Greet", body, head } }, pageSize: 2 });
  const [comments, reruns] = [[], []];
  const access = { ann: "admin", rita: "write", olaf: "read" };
  let count = 0;

  function say(who, text, more) {
    const [id, at] = [++count, "2026-01-02T03:04:05Z"];
    const user = typeof who === "string" ? { login: who, type: "User" } : who;
    const html_url = `https://github.com/acme/app/pull/7#issuecomment-${id}`;
    comments.push({ id, html_url, user, body: text, created_at: at, updated_at: at, ...more });
    return comments.at(-1);
  }
  const forbidden = { status: 403, body: { message: "Resource not accessible by integration" } };
  const tokenOf = ({ headers }) => headers.authorization?.replace("Bearer ", "");
  const writing = (handler) => (request) => (tokenOf(request) === "read-only-token" ? forbidden : handler(request));
  const byId = ({ params }) => comments.find(({ id }) => id === params.comment_id);
  const routes = {
    "GET /user": (request) => (tokenOf(request) === "ann-token" ? { body: ANN } : forbidden),
    [`GET ${REPOSITORY}/issues/{issue_number}/comments`]: ({ page }) => page(comments),
    [`POST ${REPOSITORY}/issues/{issue_number}/comments`]: writing((request) => {
      const apps = { "actions-token": ACTIONS_BOT, "app-token": { login: "jenkins[bot]", type: "Bot" } };
      return { status: 201, body: say(apps[tokenOf(request)] ?? "ann", request.body.body) };
    }),
    [`PATCH ${REPOSITORY}/issues/comments/{comment_id}`]: writing((request) => ({
      body: Object.assign(byId(request), request.body, { updated_at: "2026-01-03T00:00:00Z" }),
    })),
    [`DELETE ${REPOSITORY}/issues/comments/{comment_id}`]: writing((request) => {
      comments.splice(comments.indexOf(byId(request)), 1);
      return { status: 204 };
    }),
    [`GET ${REPOSITORY}/collaborators/{username}/permission`]: ({ params }) =>
      access[params.username] ? { body: { permission: access[params.username] } } : { status: 404 },
    [`GET ${REPOSITORY}/actions/workflows/{workflow_id}/runs`]: ({ params }) => {
      const isOurs = params.workflow_id === "taskverify.yml" && params.head_sha === head.sha;
      return { body: { workflow_runs: isOurs ? [{ id: 90, status: "completed", conclusion: "failure" }] : [] } };
    },
    [`POST ${REPOSITORY}/actions/runs/{run_id}/rerun-failed-jobs`]: writing(({ params }) => {
      reruns.push(params.run_id);
      return { status: 201, body: {} };
    }),
  };
  for (const [name, handler] of Object.entries(routes)) github.route(name, handler);
  return Object.assign(github, {
    comments,
    reruns,
    say,
    head,
    push: () => Object.assign(head, { sha: repository.git("rev-parse", "HEAD") }).sha,
  });
}

const ANN = {
  ...Object.fromEntries(
    `avatar_url events_url followers_url following_url gists_url gravatar_id html_url node_id organizations_url
    received_events_url repos_url starred_url subscriptions_url type url bio blog company email location name created_at
    updated_at`
      .split(/\s+/)
      .map((name) => [name, ""]),
  ),
  ...{ login: "ann", id: 1, site_admin: false, hireable: null, followers: 0, following: 0 },
  ...{ public_gists: 0, public_repos: 0 },
};
