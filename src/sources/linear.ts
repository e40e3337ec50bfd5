import { z } from "zod";
import { say } from "../domain/message";
import { Connection } from "./connection";
import { ISSUE_KEY, readTree } from "./issues";
import type { Access, Issue, Source } from "./source";

const REFERENCE = new RegExp(String.raw`^(?:https://linear\.app/([\w-]+)/issue/)?(${ISSUE_KEY})(?:[/?#]\S*)?$`, "i");

export const linear: Source = {
  name: "linear",
  label: "Linear",
  home: { host: "linear.app", address: "https://api.linear.app" },
  credentials: [
    {
      name: "address",
      prompt: say("The address of your server, such as {0}", "https://api.linear.app"),
      variables: ["LINEAR_API_URL"],
    },
    {
      name: "token",
      prompt: say("A {0} token that can read issues", "Linear"),
      variables: ["LINEAR_API_KEY"],
      required: true,
    },
  ],
  authorization: ({ token = "" }) => (token.startsWith("lin_oauth_") ? `Bearer ${token}` : token),
  locate(reference, access) {
    const [, workspace, given] = REFERENCE.exec(reference) ?? [];
    const key = given?.toUpperCase();
    return key ? { key, read: () => readIssue(access, key, workspace) } : undefined;
  },
};

// Linear's own client is over 3 MB, for this one query.
const QUERY = `query ($id: String!, $after: String) {
  issue(id: $id) {
    ...Item
    children(first: 50, after: $after, includeArchived: true) { nodes { ...Item } pageInfo { hasNextPage endCursor } }
  }
}
fragment Item on Issue { identifier title description url trashed subIssueSortOrder state { type } }`;

const Item = z.object({
  identifier: z.string(),
  title: z.string(),
  description: z.string().nullish(),
  url: z.string(),
  trashed: z.boolean().nullish(),
  subIssueSortOrder: z.number().nullish(),
  state: z.object({ type: z.string() }),
});
const PageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() });
const Reply = z.object({ issue: Item.extend({ children: z.object({ nodes: Item.array(), pageInfo: PageInfo }) }) });

/** Linear tells of most errors in the body, with the status 200 or 400. */
const ERRORS: [RegExp, number][] = [
  [/ratelimited/i, 429],
  [/authentication.error/i, 401],
  [/forbidden/i, 403],
  [/entity not found/i, 404],
];

async function readIssue(access: Access, key: string, workspace?: string): Promise<Issue> {
  const connection = Connection.open(linear, access, key);
  const path = connection.address.endsWith("/graphql") ? "" : "/graphql";
  const fetchIssue = async (id: string, after?: string) =>
    (await connection.query(path, QUERY, { id, after }, Reply, ERRORS)).issue;
  const root = await fetchIssue(key);
  // A key belongs to one workspace, where the same id may name another issue than the link does.
  if (workspace && root.url.split("/")[3] !== workspace.toLowerCase()) throw connection.refuse(404);
  if (root.trashed) throw connection.refuse(410);
  return readTree<z.infer<typeof Item>>(
    root,
    ({ identifier, title, description, url }) => ({ id: identifier, title, body: description ?? "", url }),
    async (item) => {
      const children = await connection.collect(async (after) => {
        const { nodes, pageInfo } = (item === root && !after ? root : await fetchIssue(item.identifier, after))
          .children;
        return { items: nodes, next: pageInfo.hasNextPage && pageInfo.endCursor };
      });
      return children
        .filter(({ trashed, state }) => !trashed && state.type !== "canceled" && state.type !== "duplicate")
        .sort((a, b) => (a.subIssueSortOrder ?? 0) - (b.subIssueSortOrder ?? 0));
    },
  );
}
