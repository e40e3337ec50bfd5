import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { documentToMarkdown } from "../../src/sources/jira-document";
import { startGitHub } from "../support/github.mjs";
import { describedBy, installedDescription, undescribed } from "../support/openapi.mjs";
import { startTracker } from "../support/tracker.mjs";
import { read } from "./access.mjs";

const { $schema, ...schema } = JSON.parse(
  readFileSync("node_modules/@atlaskit/adf-schema/json-schema/v1/full.json", "utf8"),
);
const validate = new Ajv({ strict: false, code: { optimize: false } }).compile(schema);

const text = (words, ...marks) => ({
  type: "text",
  text: words,
  marks: marks.map((mark) => (mark.type ? mark : { type: mark })),
});
const node = (type, attrs, ...content) => ({
  type,
  ...(attrs && { attrs }),
  ...(content.length > 0 && { content: content.map((each) => (each.type ? each : text(each))) }),
});
const p = (...content) => node("paragraph", null, ...content);
const item = (...content) => node("listItem", null, ...content);
const task = (state, words) => node("taskItem", { localId: "1", state }, words);
const row = (type, ...cells) => node("tableRow", null, ...cells.map((cell) => node(type, null, p(cell))));

function doc(...content) {
  const document = { type: "doc", version: 1, content };
  if (!validate(document)) throw new Error(`Not a valid document: ${JSON.stringify(content)}`);
  return document;
}

test.each([
  ["## Done when", node("heading", { level: 2 }, "Done when")],
  ["a * b\n- typed &lt;!-- shown", p("a * b", node("hardBreak"), "- typed <!-- shown")],
  ["**bold** ~~*gone*~~`` a`$& ``", p(text("bold ", "strong"), text("gone", "em", "strike"), text("a`$&", "code"))],
  ["[spec](https://a.test/)", p(text("spec", { type: "link", attrs: { href: "https://a.test/" } }))],
  [
    "@Ann:tada:2024-01-02DONEhttps://a.test/",
    p(
      node("mention", { id: "1", text: "@Ann" }),
      node("emoji", { shortName: ":tada:" }),
      node("date", { timestamp: "1704153600000" }),
      node("status", { text: "DONE", color: "green" }),
      node("inlineCard", { url: "https://a.test/" }),
      node("placeholder", { text: "Describe the outcome" }),
    ),
  ],
  [
    "9. one\n10. two\n    - inner",
    node("orderedList", { order: 9 }, item(p("one")), item(p("two"), node("bulletList", null, item(p("inner"))))),
  ],
  [
    "- [x] one\n  - [ ] inner",
    node("taskList", { localId: "1" }, task("DONE", "one"), node("taskList", { localId: "2" }, task("TODO", "inner"))),
  ],
  [
    "- Use SI",
    node("decisionList", { localId: "1" }, node("decisionItem", { localId: "2", state: "DECIDED" }, "Use SI")),
  ],
  ["````js\n```\n````", node("codeBlock", { language: "js" }, "```")],
  ["> a\n> \n> b", node("blockquote", null, p("a"), p("b"))],
  [
    "| Given | Then |\n| --- | --- |\n| a\\|b |  |",
    node("table", null, row("tableHeader", "Given", "Then"), row("tableCell", "a|b")),
  ],
  ["|  |\n| --- |\n| a |", node("table", null, row("tableCell", "a"))],
  ["**More**\n\nnote", node("expand", { title: "More" }, node("panel", { panelType: "info" }, p("note")))],
  [
    "(attachment: a.png)",
    node("mediaGroup", null, node("media", { type: "file", id: "1", collection: "", alt: "a.png" })),
  ],
])("a document gives %j", (markdown, block) => {
  expect(documentToMarkdown(doc(p(), block))).toBe(markdown);
});

const names = {
  summary: "Summary",
  description: "Description",
  customfield_7: "Acceptance Criteria",
  customfield_8: "Notes",
};
const issues = {
  "ENG-1": { summary: "Sums", description: null, issuetype: { hierarchyLevel: 1 } },
  "ENG-2": { summary: "Add", parent: { key: "ENG-1" }, subtasks: [{ key: "ENG-5" }] },
  "ENG-3": { summary: "Divide", parent: { key: "ENG-1" }, resolution: { name: "Won't Do" } },
  "ENG-4": { summary: "Round", parent: { key: "ENG-1" }, resolution: { name: "Done" } },
  "ENG-5": {
    summary: "Subtract",
    parent: { key: "ENG-2" },
    description: doc(p("We need it.")),
    customfield_7: doc(node("bulletList", null, item(p("sub(5, 3) is 2")))),
    customfield_8: "I did it all",
  },
};

// The copy of Atlassian's description that npm has is older than the search. The variable names a newer one.
const given = process.env.TASKVERIFY_TEST_JIRA_OPENAPI;
const description = given ? JSON.parse(readFileSync(given, "utf8")) : installedDescription("jira.json");
const operation = describedBy(description);
const myself = operation("GET /rest/api/3/myself");
const getIssue = operation("GET /rest/api/3/issue/{issueIdOrKey}");
const search = (given ? operation : undescribed)("GET /rest/api/3/search/jql");
const ERRORS = { $ref: "#/components/schemas/ErrorCollection" };

function answer(described, { issueIdOrKey: key, jql, nextPageToken = 0, ...rest }, isKnown) {
  if (described === myself) return { status: isKnown ? 200 : 401, body: {} };
  expect(`${new URLSearchParams(rest)}`).toBe("fields=*navigable&expand=names");
  if (described === search) {
    const keys = Object.keys(issues).filter((key) => jql === `parent = "${issues[key].parent?.key}" ORDER BY key`);
    const end = Number(nextPageToken) + 2;
    const page = keys.slice(end - 2, end).map((key) => ({ key, fields: issues[key] }));
    return { body: { issues: page, names, ...(end < keys.length && { nextPageToken: `${end}` }) } };
  }
  if (isKnown && issues[key]) return { body: { key, names, fields: issues[key] } };
  return { status: 404, body: { errorMessages: ["Issue does not exist."], errors: {} } };
}

async function startJira() {
  const server = await startTracker((request) => {
    const { pathname } = request.url;
    const described = [myself, getIssue, search].find((each) => each.matches(request, pathname));
    const isKnown = request.headers.authorization === `Basic ${btoa("ann@example.com:secret")}`;
    const reply = answer(described, described.checkRequest(request, pathname), isKnown);
    return described.checkReply(reply, ERRORS);
  });
  return Object.assign(server, {
    env: { JIRA_BASE_URL: server.url, JIRA_USER_EMAIL: "ann@example.com", JIRA_API_TOKEN: "secret" },
  });
}

test("Jira's description refuses a misspelt parameter, field or error", async (context) => {
  if (!description) context.skip("Jira's description is installed by .ci/run");
  const jira = await startJira();
  for (const path of given ? ["issue/ENG-5", "search/jql"] : ["issue/ENG-5"]) {
    await fetch(`${jira.url}/rest/api/3/${path}?feilds=summary`);
    expect(jira.invalid.splice(0)).toEqual([expect.stringContaining('no parameter "feilds"')]);
  }
  for (const described of given ? [getIssue, search] : [getIssue])
    expect(() => described.checkReply({ body: { naems: {} } })).toThrow('no field "naems"');
  expect(() => getIssue.checkReply({ status: 404, body: { errorMessage: [] } }, ERRORS)).toThrow("no field");
});

test.each([
  "eng-5",
  "SITE/browse/ENG-5?focusedCommentId=1",
  "SITE/jira/software/projects/ENG/boards/1?a=b&selectedIssue=ENG-5",
])("%s is read with its field of criteria, and no other", async (reference) => {
  const jira = await startJira();
  expect(await read(reference.replace("SITE", jira.url), jira)).toMatchObject({
    id: "ENG-5",
    url: `${jira.url}/browse/ENG-5`,
    markdown: "# Subtract\n\nWe need it.\n\n## Acceptance Criteria\n\n- sub(5, 3) is 2\n",
  });
});

test("an epic has its wanted issues and their sub-tasks, from every page", async () => {
  expect((await read("ENG-1", await startJira())).markdown.match(/^#.*/gm)).toEqual([
    "# Sums",
    "## ENG-2 Add",
    "## ENG-5 Subtract",
    "### Acceptance Criteria",
    "## ENG-4 Round",
  ]);
});

test("a pull request may close an issue in Jira", async () => {
  const github = await startGitHub({
    pulls: { "acme/app#9": { title: "Mine", body: "Fixes UTF-8, as ENG-2 did. Closes ENG-5." } },
  });
  const task = await read("#9", { env: { ...github.env, ...(await startJira()).env } });
  expect([task.source, task.id, task.isAuthorsAccount]).toEqual(["jira", "ENG-5", undefined]);
  expect((await read("#9", github)).isAuthorsAccount).toBe(true);
});

test.each([
  ["ENG-404", {}, undefined, "no-issue", "ENG-404 was not found in Jira"],
  ["ENG-5", { JIRA_API_TOKEN: "old" }, undefined, "no-token", "Jira refused the token"],
  ["ENG-5", { JIRA_API_TOKEN: "" }, undefined, "no-token", "JIRA_API_TOKEN"],
  ["https://other.atlassian.test/browse/ENG-5", {}, undefined, "no-token", "is not the Jira server that you named"],
  ["ENG-5", {}, { status: 429, headers: { "retry-after": "5" } }, "unreachable", "Jira's rate limit is used up"],
])("%s with %j and the reply %j is one sentence", async (reference, env, reply, code, sentence) => {
  const jira = Object.assign(await startJira(), { interrupt: () => reply });
  await expect(read(reference, { env: { ...jira.env, ...env } })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(sentence),
  });
});
