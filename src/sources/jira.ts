import { z } from "zod";
import { say } from "../domain/message";
import { paragraphs } from "../domain/text";
import { Connection } from "./connection";
import { ISSUE_KEY, readTree } from "./issues";
import { DocumentNode, documentToMarkdown } from "./jira-document";
import { type Access, type Issue, type Source, SourceError } from "./source";

const REFERENCE = new RegExp(
  String.raw`^(?:https?://([\w.-]+)\S*(?:/browse/|/issues/|[?&]selectedIssue=))?(${ISSUE_KEY})(?:[/?&#]\S*)?$`,
  "i",
);

export const jira: Source = {
  name: "jira",
  label: "Jira",
  credentials: [
    {
      name: "address",
      prompt: say("The address of your server, such as {0}", "https://example.atlassian.net"),
      variables: ["JIRA_BASE_URL", "JIRA_URL"],
      required: true,
    },
    {
      name: "user",
      prompt: say("The email address of your {0} account", "Atlassian"),
      variables: ["JIRA_USER_EMAIL", "JIRA_EMAIL", "JIRA_USERNAME"],
      required: true,
    },
    {
      name: "token",
      prompt: say("A {0} token that can read issues", "Jira"),
      variables: ["JIRA_API_TOKEN"],
      required: true,
    },
  ],
  authorization: ({ user, token }) => `Basic ${Buffer.from(`${user}:${token}`).toString("base64")}`,
  locate(reference, access) {
    const [, host, given] = REFERENCE.exec(reference) ?? [];
    const key = given?.toUpperCase();
    return key ? { key, read: () => readIssue(access, key, host?.toLowerCase()) } : undefined;
  },
};

const Names = z.record(z.string(), z.string()).nullish();
const Found = z.object({
  key: z.string(),
  names: Names,
  fields: z.looseObject({
    summary: z.string(),
    description: z.unknown().optional(),
    issuetype: z.object({ hierarchyLevel: z.number().optional() }).nullish(),
    subtasks: z.unknown().array().nullish(),
    resolution: z.object({ name: z.string() }).nullish(),
  }),
});
type Found = z.infer<typeof Found>;
const Page = z.object({ issues: Found.array(), names: Names, nextPageToken: z.string().nullish() });

const FIELDS = { fields: "*navigable", expand: "names" };
/** Many teams keep the criteria in a field of their own. */
const CRITERIA_FIELD = /acceptance|success criteria|definition of done|受け?入れ?(条件|基準)/i;
const UNWANTED = /^(won['’]t (do|fix)|duplicate|declined|cancell?ed)$/i;

async function readIssue(access: Access, key: string, host?: string): Promise<Issue> {
  const connection = Connection.open(jira, access, key, host);
  const root = await connection
    .get(`/rest/api/3/issue/${key}?${new URLSearchParams(FIELDS)}`, Found)
    .catch(async (error) => {
      // Jira takes a wrong token for none, and then says that the issue does not exist.
      if (error instanceof SourceError && error.status === 404) await connection.get("/rest/api/3/myself", z.unknown());
      throw error;
    });
  return readTree(
    root,
    (issue) => ({
      id: issue.key,
      title: issue.fields.summary,
      body: readBody(issue),
      url: `${connection.address}/browse/${encodeURIComponent(issue.key)}`,
    }),
    (issue) => listChildren(connection, issue),
  );
}

/** The sub-tasks of an issue, or the issues of an epic. */
async function listChildren(connection: Connection, { key, fields }: Found): Promise<Found[]> {
  if (!fields.subtasks?.length && (fields.issuetype?.hierarchyLevel ?? 0) < 1) return [];
  const children = await connection.collect(async (nextPageToken) => {
    const query = {
      jql: `parent = ${JSON.stringify(key)} ORDER BY key`,
      ...FIELDS,
      ...(nextPageToken && { nextPageToken }),
    };
    const page = await connection.get(`/rest/api/3/search/jql?${new URLSearchParams(query)}`, Page);
    return { items: page.issues.map((issue) => ({ ...issue, names: page.names })), next: page.nextPageToken };
  });
  return children.filter((child) => !UNWANTED.test(child.fields.resolution?.name ?? ""));
}

function readBody({ fields, names }: Found): string {
  const sections = Object.entries(names ?? {}).flatMap(([id, name]) => {
    const text = CRITERIA_FIELD.test(name) && readField(fields[id]);
    return text ? `## ${name}\n\n${text}` : [];
  });
  return paragraphs([readField(fields.description), ...sections]);
}

/** A field of several lines is a document, and one of a single line is a string. */
function readField(value: unknown): string {
  const document = DocumentNode.safeParse(value).data;
  return document ? documentToMarkdown(document) : typeof value === "string" ? value : "";
}
