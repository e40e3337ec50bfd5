import { readFileSync } from "node:fs";
import { buildClientSchema, buildSchema, NoDeprecatedCustomRule, parse, validate } from "graphql";
import { expect, test } from "vitest";
import { answerQuery, connectionPage, startTracker } from "../support/tracker.mjs";
import { read } from "./access.mjs";

// The part of GitLab's schema that we use, without the optional arguments and enum values that we do not. Each field is as in
// public/-/graphql/introspection_result.json of gitlabhq/gitlabhq at 00726ccc3c, which we found in no package.
const OUR_ACCOUNT = `
  type Query { namespace(fullPath: ID!): Namespace }
  type Namespace { fullPath: ID!, workItem(iid: String!): WorkItem @deprecated }
  type WorkItem {
    iid: String!, title: String!, description: String, webUrl: String, namespace: Namespace @deprecated, widgets: [WorkItemWidget!]
  }
  enum WorkItemWidgetType { HIERARCHY, LABELS }
  interface WorkItemWidget { type: WorkItemWidgetType }
  type WorkItemWidgetLabels implements WorkItemWidget { type: WorkItemWidgetType }
  type WorkItemWidgetHierarchy implements WorkItemWidget { type: WorkItemWidgetType, children(first: Int, after: String): WorkItemConnection }
  type WorkItemConnection { nodes: [WorkItem], pageInfo: PageInfo! }
  type PageInfo { hasNextPage: Boolean!, endCursor: String }
`;

// The variable names the real one: SDL, or the JSON that an introspection query returns.
const given = process.env.TASKVERIFY_TEST_GITLAB_SCHEMA;
const source = given ? readFileSync(given, "utf8") : OUR_ACCOUNT;
const schema = given?.endsWith(".json") ? buildClientSchema(JSON.parse(source).data) : buildSchema(source);

const items = {
  "acme/web/app#12": { title: "Subtract", description: "- sub(5, 3) is 2" },
  "acme#1": { title: "Sums", children: ["acme/web/app#2", "acme/web/app#3", "acme/lib#2"] },
  "acme/web/app#2": { title: "Add", description: "# Done when\n- it adds" },
  "acme/web/app#3": { title: "Divide", children: ["acme/web/app#12"] },
  "acme/lib#2": { title: "Round" },
};

function workItem(key) {
  const [fullPath, iid] = key.split("#");
  const children = (page) => connectionPage((items[key].children ?? []).map(workItem), page, 2);
  const widgets = [{ __typename: "WorkItemWidgetLabels" }, { __typename: "WorkItemWidgetHierarchy", children }];
  return items[key] && { ...items[key], iid, namespace: { fullPath }, widgets };
}

async function startGitLab(folder = "") {
  const server = await startTracker(({ method, url, headers, body }) => {
    expect([method, url.pathname, headers["content-type"]]).toEqual([
      "POST",
      `${folder}/api/graphql`,
      "application/json",
    ]);
    if (!headers.authorization) return answerQuery(schema, body, { namespace: null });
    if (headers.authorization !== "Bearer secret")
      return { status: 401, body: { errors: [{ message: "Invalid token" }] } };
    return answerQuery(schema, body, {
      namespace: ({ fullPath }) => ({ workItem: ({ iid }) => workItem(`${fullPath}#${iid}`) }),
    });
  });
  return Object.assign(server, { env: { GITLAB_HOST: server.url + folder, GITLAB_TOKEN: "secret" } });
}

const remotes = { origin: "git@gitlab.com:acme/web/app.git", mirror: "https://github.com/acme/app" };

test.each([
  "#12",
  "acme/web/app#12",
  "https://gitlab.com/acme/web/app/-/issues/12",
  "https://gitlab.com/acme/web/app/-/work_items/12#note_1",
])("%s is read from GitLab, though there is a mirror on GitHub", async (reference) => {
  expect(await read(reference, await startGitLab(), remotes)).toMatchObject({
    id: "#12",
    source: "gitlab",
    markdown: "# Subtract\n\n- sub(5, 3) is 2\n",
  });
});

test("the schema refuses our query with a misspelt field, and a reply with no title", async () => {
  const gitlab = await startGitLab();
  await read("#12", gitlab, remotes);
  const [{ body }] = gitlab.requests;
  const misspelt = { ...body, query: body.query.replace("webUrl", "webURL") };
  await expect(answerQuery(schema, misspelt, {})).rejects.toThrow('Cannot query field "webURL"');
  await expect(answerQuery(schema, body, { namespace: { workItem: { iid: "12" } } })).rejects.toThrow("WorkItem.title");
});

// GitLab marks an experiment as deprecated.
test("our query has no deprecated field but two experiments", async () => {
  const gitlab = await startGitLab();
  await read("#12", gitlab, remotes);
  const found = validate(schema, parse(gitlab.requests[0].body.query), [NoDeprecatedCustomRule]);
  expect(found.map(({ message }) => /\w+\.\w+/.exec(message)[0])).toEqual(["Namespace.workItem", "WorkItem.namespace"]);
});

test.each(
  [
    null,
    [{ __typename: "WorkItemWidgetHierarchy", children: null }],
    [{ __typename: "WorkItemWidgetHierarchy", children: { nodes: null, pageInfo: { hasNextPage: false } } }],
    [{ __typename: "WorkItemWidgetHierarchy", children: { nodes: [null], pageInfo: { hasNextPage: false } } }],
  ].map((widgets) => ({ widgets })),
)("an item is read with null where the schema allows it (%#)", async ({ widgets }) => {
  const rootValue = { namespace: { workItem: { iid: "12", title: "Subtract", widgets } } };
  const gitlab = Object.assign(await startGitLab(), { interrupt: ({ body }) => answerQuery(schema, body, rootValue) });
  expect(await read("#12", gitlab, remotes)).toMatchObject({ id: "#12", markdown: "# Subtract\n" });
});

test("a server may live in a folder, and go by another name in SSH", async () => {
  const gitlab = await startGitLab("/git");
  expect((await read(`${gitlab.url}/git/acme/lib/-/issues/2`, gitlab, {})).id).toBe("acme/lib#2");
  expect((await read("#12", gitlab, { origin: "work:acme/web/app" })).id).toBe("#12");
});

test("an epic has its children and theirs, from every page", async () => {
  const { markdown } = await read("https://gitlab.com/groups/acme/-/epics/1", await startGitLab(), remotes);
  expect(markdown.match(/^#.*/gm)).toEqual([
    "# Sums",
    "## #2 Add",
    "### Done when",
    "## #3 Divide",
    "## #12 Subtract",
    "## acme/lib#2 Round",
  ]);
});

test.each([
  ["#404", "secret", undefined, "no-issue", "acme/web/app#404 was not found in GitLab"],
  ["#12", "", undefined, "no-token", "so it is private or does not exist; set GITLAB_TOKEN."],
  ["#12", "old", undefined, "no-token", "GitLab refused the token"],
  ["#12", "secret", { status: 429, headers: { "retry-after": "60" }, body: "Retry later" }, "unreachable", "in 1 min."],
  [
    "#12",
    "secret",
    { body: { data: {}, errors: [{ message: "Timeout\n\u001b[2J" }] } },
    "unreachable",
    "later: Timeout",
  ],
])("%s with the token %j and the reply %j is one sentence", async (reference, token, reply, code, sentence) => {
  const gitlab = Object.assign(await startGitLab(), { interrupt: () => reply });
  const error = await read(reference, { env: { ...gitlab.env, GITLAB_TOKEN: token } }, remotes).catch(
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ code, source: "gitlab", message: expect.stringContaining(sentence) });
  expect(error.message).not.toMatch(/\p{Cc}/u);
});
