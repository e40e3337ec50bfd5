import { describe, expect, test } from "vitest";
import { errorMessage } from "../../src/domain/errors";
import { parseRemote } from "../../src/git/remotes";
import { resolveReference } from "../../src/sources";
import { startTracker } from "../support/tracker.mjs";
import { accessTo, read } from "./access.mjs";

const issue = { title: "Subtract", sub_issues_summary: { total: 0 } };
const named = (server) => ({ env: { GITHUB_API_URL: server.url, GITHUB_TOKEN: "secret" } });

describe("a token", () => {
  const ENTERPRISE = { GITHUB_API_URL: "https://code.corp.test/api/v3" };

  test.each([
    ["#12", {}, "https://me:pw@github.com/acme/app.git", ["api.github.com with a token"]],
    ["#12", {}, "ssh://git@ssh.github.com:443/acme/app", ["api.github.com with a token"]],
    ["#12", {}, "git@github.com.evil.test:acme/app.git", []],
    ["#12", {}, "git@github.corp.test:acme/app.git", []],
    ...["gitlab", "gitlab-prod", "github", "github_ent", "github.com-work"].map((host) => [
      "#12",
      {},
      `git@${host}:acme/app.git`,
      [],
    ]),
    ["https://gitlab/acme/app/-/issues/12", {}, "git@gitlab:acme/app.git", []],
    ["https://github/acme/app/issues/12", {}, "git@github:acme/app.git", []],
    ["#12", { GITLAB_HOST: "gitlab-prod" }, "git@gitlab-prod:acme/app.git", ["gitlab-prod with a token"]],
    ["#12", { GITHUB_API_URL: "https://api.github.com" }, "git@other.test:acme/app.git", []],
    ["#12", ENTERPRISE, "git@code.corp.test:acme/app.git", ["code.corp.test with a token"]],
    ["#12", ENTERPRISE, "git@github.com:acme/app.git", ["api.github.com"]],
    ["#12", { GITLAB_HOST: "git.corp.test" }, "git@gitlab.com:acme/app.git", ["gitlab.com"]],
    ["#12", { GITLAB_HOST: "git.corp.test" }, "git@git.corp.test:acme/app.git", ["git.corp.test with a token"]],
    ["https://evil.test/acme/app/issues/12", {}, "git@evil.test:acme/app.git", []],
    ["https://evil.test/acme/app/-/issues/12", {}, "git@evil.test:acme/app.git", []],
    ["https://github.com@evil.test/acme/app/issues/12", {}, "git@github.com:acme/app.git", []],
    ["http://github.com:8080/acme/app/issues/12", {}, "git@other.test:a/b", ["api.github.com with a token"]],
    ["../..#12", {}, "git@github.com:acme/app.git", []],
  ])("for %s with %j and the remote %s goes to %j", async (reference, env, origin, expected) => {
    const asked = [];
    // Nothing is sent: these hosts are only written down.
    const fetch = async (url, { headers }) => {
      asked.push(url.replace(/^https:\/\/([^/]+).*/, "$1") + (headers.has("authorization") ? " with a token" : ""));
      return new Response(null, { status: 404 });
    };
    const access = { ...accessTo({ GITHUB_TOKEN: "a", GITLAB_TOKEN: "b", ...env }, { origin }), fetch };
    await expect(async () => resolveReference(reference, access).read()).rejects.toHaveProperty("code");
    expect(asked).toEqual(expected);
  });

  test("follows a redirect only within its origin", async () => {
    const other = await startTracker(() => ({ body: issue }));
    const own = await startTracker(({ url }) => ({
      status: 301,
      headers: { location: url.pathname === "/moved" ? other.url : "/moved" },
    }));
    await read("#12", named(own));
    expect([...own.requests, ...other.requests].map(({ headers }) => headers.authorization)).toEqual([
      "Bearer secret",
      "Bearer secret",
      undefined,
    ]);
  });

  test("does not follow a paging link or a sub-issue's link to another host", async () => {
    const other = await startTracker(() => ({ body: [] }));
    const own = await startTracker(({ url }) => {
      if (!url.pathname.endsWith("sub_issues")) return { body: { ...issue, sub_issues_summary: { total: 1 } } };
      if (url.pathname.includes("/lib/")) return { body: [] };
      const part = { title: "Round", html_url: `${other.url}/acme/lib/issues/4`, sub_issues_summary: { total: 1 } };
      return url.searchParams.has("page")
        ? { body: [part] }
        : { body: [], headers: { link: `<${other.url}/a?page=2>; rel="next"` } };
    });
    expect((await read("#12", named(own))).parts.map(({ id }) => id)).toEqual(["acme/lib#4"]);
    expect(other.requests).toEqual([]);
  });

  test("that cannot be a header is not quoted", async () => {
    const server = await startTracker(() => ({ body: issue }));
    await expect(read("#12", { env: { ...named(server).env, GITHUB_TOKEN: "top\nsecret" } })).rejects.toThrow(
      /^GitHub refused the token,/,
    );
  });
});

describe("a tracker is unreachable", () => {
  const failure = (access) =>
    resolveReference("#12", access)
      .read()
      .catch((error) => error);

  test.each([
    ["if it never answers", () => new Promise(() => {}), 50, "GitHub could not be reached at 127.0.0.1:"],
    [
      "behind a login page",
      () => ({ headers: { "content-type": "text/html" }, body: "<h1>Log in" }),
      undefined,
      "did not answer as GitHub does",
    ],
    [
      "if its pages never end",
      ({ url }) =>
        url.search
          ? { body: [], headers: { link: '<?page=2>; rel="next"' } }
          : { body: { ...issue, sub_issues_summary: { total: 1 } } },
      undefined,
      "did not answer as GitHub does",
    ],
  ])("%s", async (_, answer, timeoutMs, sentence) => {
    const error = await failure({ ...accessTo(named(await startTracker(answer)).env), timeoutMs });
    expect([error.code, error.message]).toEqual(["unreachable", expect.stringContaining(sentence)]);
  });

  test("with no network, but not when the person cancels", async () => {
    const fetch = () => Promise.reject(new TypeError("fetch failed"));
    expect(await failure({ ...accessTo({}), fetch })).toMatchObject({ code: "unreachable" });
    expect(await failure({ ...accessTo({}), fetch, signal: AbortSignal.abort() })).toMatchObject({
      name: "AbortError",
    });
  });
});

test("a cancel during a fetch is told in our own words", async () => {
  const controller = new AbortController();
  const server = await startTracker(() => {
    controller.abort();
    return { body: issue };
  });
  const access = { ...accessTo(named(server).env), signal: controller.signal };
  expect(await resolveReference("#12", access).read().catch(errorMessage)).toBe("The run was cancelled.");
});

test("an issue with too many sub-issues is refused before they are read", async () => {
  const parts = Array.from({ length: 201 }, (_, index) => ({ title: "Part", number: 100 + index }));
  const server = await startTracker(({ url }) => ({
    body: url.search ? parts : { ...issue, sub_issues_summary: { total: 201 } },
  }));
  await expect(read("#12", named(server))).rejects.toThrow("#12 has more than 200 sub-issues");
});

test.each(["/srv/app.git", "../app", "C:\\code\\app", "file:///srv/app.git"])("the remote %s is on no host", (url) => {
  expect(parseRemote("origin", url)).toBeUndefined();
});
