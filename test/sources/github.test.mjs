import { describe, expect, test } from "vitest";
import { connectGitHub, findBranchRequest, resolveReference } from "../../src/sources";
import { isGitHubDescribed, startGitHub } from "../support/github.mjs";
import { startTracker } from "../support/tracker.mjs";
import { accessTo, read } from "./access.mjs";

const ISSUE = "GET /repos/{owner}/{repo}/issues/{issue_number}";
const subtract = { title: "Subtract", body: "## Acceptance criteria\r\n\r\n- sub(5, 3) is 2\r\n" };

describe("an issue", () => {
  test.each(["#12", " acme/app#12\n", "https://github.com/acme/app/issues/12#issuecomment-1"])(
    "is read as %j",
    async (reference) => {
      const github = await startGitHub({ token: "secret", issues: { "acme/app#12": subtract } });
      expect(resolveReference(reference, accessTo(github.env)).key).toBe("github.com/acme/app#12");
      expect(await read(reference, github)).toMatchObject({
        id: "#12",
        source: "github",
        url: "https://github.com/acme/app/issues/12",
        markdown: "# Subtract\n\n## Acceptance criteria\n\n- sub(5, 3) is 2\n",
      });
    },
  );

  test("needs no more of a server than a title and a body", async () => {
    const server = await startTracker(() => ({ body: subtract }));
    expect(await read("#12", { env: { GITHUB_API_URL: `${server.url}/`, GH_TOKEN: "secret\n" } })).toMatchObject({
      id: "#12",
    });
    expect(server.requests.map(({ url, headers }) => [url.pathname, headers.authorization])).toEqual([
      ["/repos/acme/app/issues/12", "Bearer secret"],
    ]);
  });

  test("has a section for each wanted sub-issue, on every page and at every depth", async () => {
    const issues = {
      "acme/app#1": { title: "Sums", body: "```\nleft open", parts: ["acme/app#2", "acme/app#3", "acme/lib#4"] },
      "acme/app#2": { title: "Add", body: "Done when\n===\n- it adds\n```sh\n# kept\n```\n<!-- left open" },
      "acme/app#3": { title: "Divide", state: "closed", state_reason: "not_planned" },
      "acme/lib#4": { title: "Round", body: null, parts: ["acme/lib#5", "acme/app#1"] },
      "acme/lib#5": subtract,
    };
    expect((await read("#1", await startGitHub({ issues, pageSize: 2 }))).markdown.split("\n\n")).toEqual([
      "# Sums",
      "```\nleft open\n```",
      "## #2 Add",
      "### Done when\n- it adds\n```sh\n# kept\n```\n<!-- left open\n-->",
      "## acme/lib#4 Round",
      "## acme/lib#5 Subtract",
      "### Acceptance criteria",
      "- sub(5, 3) is 2\n",
    ]);
  });
});

describe("a pull request's task", () => {
  const issues = { "acme/app#1": subtract, "acme/app#2": { title: "Other" }, "acme/lib#3": { title: "Round" } };
  const taskOf = async (pull, options) =>
    read(
      "#9",
      await startGitHub({ issues, pulls: { "acme/app#9": { title: "Mine", ...pull }, "acme/app#8": {} }, ...options }),
    );

  test.each([
    "Like #2. Fixes #1.",
    "**Closes:** acme/app#1, see #2",
    "<!-- Fixes #2 -->\n\nresolved https://github.com/acme/app/issues/1",
    "`fixes #2`\n```\ncloses #2\n```\nFix [the bug](https://github.com/acme/app/issues/1)",
    "Hotfixes #2, prefix #2, fixes #8, closes #1, closes #1",
  ])("is the issue that %j closes", async (body) => {
    expect(await taskOf({ body })).toMatchObject({ id: "#1", parts: [] });
  });

  test("has every issue that it closes, in words or by a link, also on GitHub Enterprise", async () => {
    const task = await taskOf(
      { body: "Fixes #1", linked: ["acme/app#1", "acme/lib#3"] },
      { token: "secret", prefix: "/api/v3" },
    );
    expect([task.id, ...task.parts.map(({ id }) => id)]).toEqual(["#1", "acme/lib#3"]);
  });

  test("is its own description as a last resort, marked as the author's", async () => {
    expect(await taskOf({ body: "See #1" })).toMatchObject({
      id: "#9",
      isAuthorsAccount: true,
      markdown: "# Mine\n\nSee #1\n",
    });
  });

  test("is not its description when the issue cannot be read", async () => {
    await expect(taskOf({ body: "Fixes #404" }, { token: "secret" })).rejects.toThrow("acme/app#404 was not found");
  });
});

describe("the branch's pull request", () => {
  const pulls = {
    "acme/app#6": { head: { ref: "fix/a&b", label: "me:fix/a&b" }, state: "closed" },
    "acme/app#7": { head: { ref: "fix/a&b", label: "stranger:fix/a&b" } },
    "acme/app#8": { head: { ref: "fix/a&b", label: "me:fix/a&b", sha: "abc" } },
  };
  const remotes = { upstream: "https://github.com/acme/app", origin: "git@github.com:me/app.git" };

  test.each([
    [{ branch: "fix/a&b" }, 8],
    [{ branch: "fix/a&b", remote: { host: "github.com", path: "stranger/app" } }, 7],
    [{ branch: "fix/a&b", remote: { host: "github.com", path: "acme/app" } }, undefined],
    [{ branch: "", commit: "abc" }, 8],
    [{ branch: "pr", pullRequest: 7 }, 7],
    [{ branch: "other", commit: "abc" }, undefined],
  ])("of %j in a fork is %s", async (head, number) => {
    const found = await findBranchRequest(head, accessTo((await startGitHub({ pulls })).env, remotes));
    expect(found?.reference).toBe(number && `https://github.com/acme/app/pull/${number}`);
  });

  test("is not said to be missing when the repository is private", async () => {
    const { address } = await startGitHub({ pulls, token: "secret" });
    await expect(findBranchRequest({ branch: "a" }, accessTo({ GITHUB_API_URL: address }))).rejects.toMatchObject({
      code: "no-token",
    });
  });
});

test.each([
  [404, {}, "Not Found", "no-issue", "acme/app#12 was not found in GitHub: it was deleted, is private to others"],
  [410, {}, "This issue was deleted", "no-issue", "acme/app#12 was deleted from GitHub"],
  [401, {}, "Bad credentials", "no-token", "GitHub refused the token"],
  [403, {}, "Resource not accessible", "no-token", "GitHub does not allow this token"],
  [403, { "retry-after": "90" }, "You have exceeded a secondary rate limit", "unreachable", "try again in 2 min."],
  [429, {}, "API rate limit exceeded", "unreachable", "GitHub's rate limit is used up"],
  [503, {}, "Unavailable", "unreachable", "HTTP status 503"],
])("status %i %j with %j is one sentence", async (status, headers, message, code, sentence) => {
  const github = await startGitHub({ token: "secret" });
  github.route(ISSUE, () => ({ status, headers, body: { message } }));
  await expect(read("#12", github)).rejects.toMatchObject({
    code,
    source: "github",
    message: expect.stringContaining(sentence),
  });
});

test("the test server refuses what GitHub's description does not allow", async (context) => {
  if (!isGitHubDescribed) context.skip("GitHub's description is installed by .ci/run");
  const github = await startGitHub({ issues: { "acme/app#1": { title: 5 }, "acme/app#2": { headline: "" } } });
  const { request } = connectGitHub(accessTo(github.env), "github.com", "it");
  for (const path of ["issues/1", "issues/2", "pulls?state=merged", "pulls?branch=a"]) {
    await expect(request(`GET /repos/acme/app/${path}`)).rejects.toMatchObject({ status: 500 });
  }
  expect(github.invalid.splice(0).map((line) => line.split(": ")[1])).toEqual([
    "reply/title must be string",
    'The description has no field "headline"',
    "state must be equal to one of the allowed values",
    'The description has no parameter "branch"',
  ]);
});
