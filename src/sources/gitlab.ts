import { z } from "zod";
import { say } from "../domain/message";
import { Connection, isKnownHost, isVendorsHost } from "./connection";
import { readTree } from "./issues";
import type { Access, Issue, Source } from "./source";

const PATH = String.raw`[\w.-]+(?:/[\w.-]+)*?`;
const SHORT = new RegExp(String.raw`^(${PATH})?#(\d+)$`);
const LINK = new RegExp(
  String.raw`^https?://([\w.-]+)(?::\d+)?/(${PATH})/-/(?:issues|work_items|epics)/(\d+)(?:[/?#]\S*)?$`,
  "i",
);

export const gitlab: Source = {
  name: "gitlab",
  label: "GitLab",
  home: { host: "gitlab.com", address: "https://gitlab.com" },
  hostsCode: true,
  credentials: [
    {
      name: "address",
      prompt: say("The address of your server, such as {0}", "https://gitlab.example.com"),
      variables: ["GITLAB_HOST", "GITLAB_URI", "CI_SERVER_URL"],
    },
    {
      name: "token",
      prompt: say("A {0} token that can read issues", "GitLab"),
      variables: ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"],
    },
  ],
  locate(reference, access) {
    const own = access.remotes.find(({ host }) => isKnownHost(gitlab, access, host));
    const [, shortPath, shortNumber] = SHORT.exec(reference) ?? [];
    const [, given = own?.host, path = shortPath ?? own?.path, iid = shortNumber] = LINK.exec(reference) ?? [];
    if (!given || !path || !iid) return undefined;
    const host = isVendorsHost(gitlab, given.toLowerCase()) ? "gitlab.com" : given.toLowerCase();
    return { key: `${host}/${path}#${iid}`.toLowerCase(), read: () => readIssue(access, host, path, iid, own?.path) };
  },
};

// The REST API does not tell of child items.
const QUERY = `query ($path: ID!, $iid: String!, $after: String) {
  namespace(fullPath: $path) {
    workItem(iid: $iid) {
      ...Item
      widgets {
        ... on WorkItemWidgetHierarchy { children(first: 50, after: $after) { nodes { ...Item } pageInfo { hasNextPage endCursor } } }
      }
    }
  }
}
fragment Item on WorkItem { iid title description webUrl namespace { fullPath } }`;

const Item = z.object({
  iid: z.string(),
  title: z.string(),
  description: z.string().nullish(),
  webUrl: z.string().nullish(),
  namespace: z.object({ fullPath: z.string() }).nullish(),
});
const Children = z.object({
  nodes: Item.nullable().array().nullish(),
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }),
});
const WorkItem = Item.extend({ widgets: z.object({ children: Children.nullish() }).array().nullish() });
const Reply = z.object({ namespace: z.object({ workItem: WorkItem.nullable() }).nullable() });

async function readIssue(access: Access, host: string, given: string, iid: string, own?: string): Promise<Issue> {
  const connection = Connection.open(gitlab, access, `${given}#${iid}`, host);
  // A server may live in a folder, which its links and remotes begin with. A group's links begin with "groups".
  const folder = `${new URL(connection.address).pathname.replace(/\/$/, "")}/`;
  const bare = (path: string): string => (`/${path}`.startsWith(folder) ? path.slice(folder.length - 1) : path);
  const path = bare(given).replace(/^groups\//, "");
  const pathOf = (item: z.infer<typeof Item>): string => item.namespace?.fullPath ?? path;
  const fetchItem = async (variables: { path: string; iid: string; after?: string }) => {
    const item = (await connection.query("/api/graphql", QUERY, variables, Reply)).namespace?.workItem;
    if (!item) throw connection.refuse(404);
    return item;
  };
  const root = await fetchItem({ path, iid });
  return readTree<z.infer<typeof Item>>(
    root,
    (item) => ({
      id: `${pathOf(item).toLowerCase() === bare(own ?? "").toLowerCase() ? "" : pathOf(item)}#${item.iid}`,
      title: item.title,
      body: item.description ?? "",
      url: item.webUrl ?? undefined,
    }),
    (item) =>
      connection.collect(async (after) => {
        const page = item === root && !after ? root : await fetchItem({ path: pathOf(item), iid: item.iid, after });
        const { nodes, pageInfo } = page.widgets?.find(({ children }) => children)?.children ?? {};
        return { items: nodes?.flatMap((node) => node ?? []) ?? [], next: pageInfo?.hasNextPage && pageInfo.endCursor };
      }),
  );
}
