import { readFileSync } from "node:fs";
import { buildSchema } from "graphql";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { answerQuery, connectionPage, startTracker } from "../support/tracker.mjs";
import { read } from "./access.mjs";

/** Linear's package has its schema as TypeScript declarations, which are generated from it. This turns them back. */
function linearSchema(names) {
  const declarations = readFileSync(globSync("node_modules/@linear/sdk/dist/index-*.d.mts")[0], "utf8");
  const bodies = new Map(
    [...declarations.matchAll(/^type (\w+) = .*\{\n([\s\S]*?)^\}/gm)].map(([, name, body]) => [name, body]),
  );
  const scalars = new Set();
  const convert = (type) => {
    const [, wrapper, inner] = /^(\w+)<(.+)>$/.exec(type) ?? [];
    if (wrapper) return wrapper === "Array" ? `[${convert(inner)}]!` : convert(inner).replace(/!$/, "");
    const name = /^Scalars\["(\w+)"\]$/.exec(type)?.[1] ?? type;
    if (!names.includes(name) && !/^(ID|String|Int|Float|Boolean)$/.test(name)) scalars.add(name);
    return `${name}!`;
  };
  const fieldsOf = (name) => [...(bodies.get(name) ?? "").matchAll(/^ {2}([a-z]\w*)\??: (.+);$/gm)];
  const types = names.map((name) => {
    const fields = fieldsOf(name).map(([, field, type]) => {
      const args = fieldsOf(`${name}${field[0].toUpperCase()}${field.slice(1)}Args`).map(
        ([, arg, of]) => `${arg}: ${convert(of)}`,
      );
      return `${field}${args.length > 0 ? `(${args})` : ""}: ${convert(type)}`;
    });
    return `type ${name} { ${fields} }`;
  });
  return buildSchema([...types, ...[...scalars].map((name) => `scalar ${name}`)].join("\n"));
}

const schema = linearSchema(["Query", "Issue", "IssueConnection", "PageInfo", "WorkflowState"]);

const issues = {
  "ENG-1": { title: "Sums", children: ["ENG-2", "ENG-3", "ENG-4", "ENG-6"] },
  "ENG-2": { title: "Add", subIssueSortOrder: 2, children: ["ENG-5"] },
  "ENG-3": { title: "Divide", state: { type: "canceled" } },
  "ENG-4": { title: "Round", subIssueSortOrder: 1 },
  "ENG-5": { title: "Subtract", description: "- sub(5, 3) is 2" },
  "ENG-6": { title: "Gone", trashed: true },
};

const issue = (identifier) => ({
  identifier,
  url: `https://linear.app/acme/issue/${identifier}/slug`,
  state: { type: "started" },
  ...issues[identifier],
  children: (page) => connectionPage((issues[identifier].children ?? []).map(issue), page, 2),
});
const refusal = (status, message, type) => ({ status, body: { errors: [{ message, extensions: { type } }] } });

async function startLinear() {
  const server = await startTracker(({ method, url, headers, body }) => {
    expect([method, url.pathname, headers["content-type"]]).toEqual(["POST", "/graphql", "application/json"]);
    if (headers.authorization !== "lin_api_secret") return refusal(400, "Not authenticated", "authentication error");
    if (!issues[body.variables.id]) return refusal(200, "Entity not found: Issue", "invalid input");
    return answerQuery(schema, body, { issue: ({ id }) => issue(id) });
  });
  return Object.assign(server, { env: { LINEAR_API_URL: server.url, LINEAR_API_KEY: "lin_api_secret" } });
}

test.each(["ENG-5", "https://linear.app/acme/issue/ENG-5/subtract"])("%s is read from Linear", async (reference) => {
  expect(await read(reference, await startLinear())).toMatchObject({
    source: "linear",
    markdown: "# Subtract\n\n- sub(5, 3) is 2\n",
  });
});

test("an issue has its wanted sub-issues in their order, from every page", async () => {
  const { markdown } = await read("ENG-1", await startLinear());
  expect(markdown.match(/^#.*/gm)).toEqual(["# Sums", "## ENG-4 Round", "## ENG-2 Add", "## ENG-5 Subtract"]);
});

test("an id is looked for in each tracker that has credentials, and one that is down is not taken for a no", async () => {
  const jira = await startTracker(({ url }) => ({ status: url.pathname.endsWith("myself") ? 200 : 404, body: {} }));
  const env = {
    ...(await startLinear()).env,
    JIRA_URL: jira.url,
    JIRA_EMAIL: "ann@example.com",
    JIRA_API_TOKEN: "secret",
  };
  expect((await read("ENG-5", { env })).source).toBe("linear");
  jira.interrupt = () => ({ status: 503 });
  await expect(read("ENG-404", { env })).rejects.toMatchObject({ code: "unreachable", source: "jira" });
});

test.each([
  ["ENG-404", "lin_api_secret", undefined, "no-issue", "ENG-404 was not found in Linear"],
  ["https://linear.app/other/issue/ENG-5", "lin_api_secret", undefined, "no-issue", "ENG-5 was not found in Linear"],
  ["ENG-6", "lin_api_secret", undefined, "no-issue", "ENG-6 was deleted from Linear"],
  ["ENG-5", "lin_api_old", undefined, "no-token", "Linear refused the token"],
  [
    "ENG-5",
    "",
    undefined,
    "no-token",
    "Jira (JIRA_BASE_URL, JIRA_USER_EMAIL, JIRA_API_TOKEN), Linear (LINEAR_API_KEY).",
  ],
  ["ENG-5", "lin_api_secret", refusal(400, "Too many", "ratelimited"), "unreachable", "Linear's rate limit is used up"],
])("%s with the key %j and the reply %j is one sentence", async (reference, key, reply, code, sentence) => {
  const linear = Object.assign(await startLinear(), { interrupt: () => reply });
  await expect(read(reference, { env: { ...linear.env, LINEAR_API_KEY: key } })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(sentence),
  });
});

test.each([
  ['{ issue(id: "ENG-5") { body } }', 'Cannot query field "body"'],
  ["{ issue { title } }", 'argument "id" of type "String!" is required'],
  ['{ issue(id: "ENG-5") { branchName } }', "non-nullable field Issue.branchName"],
])("Linear's schema refuses %s", async (query, message) => {
  await expect(answerQuery(schema, { query }, { issue: ({ id }) => issue(id) })).rejects.toThrow(message);
});
