import MarkdownIt from "markdown-it";
import { UserError } from "../domain/errors";
import { say } from "../domain/message";
import { oneLine, paragraphs } from "../domain/text";
import type { Issue } from "./source";

const MOST_ISSUES = 200;

/** The pattern of an id such as `ENG-123`. */
export const ISSUE_KEY = String.raw`[A-Z][A-Z\d_]*-\d+`;

/** Reads an issue with its sub-issues and theirs. One that is linked twice, or in a circle, is read once. */
export async function readTree<Node>(
  root: Node,
  describe: (node: Node) => Omit<Issue, "parts">,
  listParts: (node: Node) => Promise<Node[]>,
): Promise<Issue> {
  const seen = new Set([describe(root).id]);
  const visit = async (node: Node): Promise<Issue> => {
    const fresh = (await listParts(node)).filter((part) => !seen.has(describe(part).id));
    for (const part of fresh) seen.add(describe(part).id);
    if (seen.size > MOST_ISSUES + 1) {
      const text = say("{0} has more than {1} sub-issues; name one of them instead.", describe(root).id, MOST_ISSUES);
      throw new UserError("too-large", text);
    }
    const parts: Issue[] = [];
    // Trackers ask that requests be made one at a time.
    for (const part of fresh) parts.push(await visit(part));
    return { ...describe(node), parts };
  };
  return visit(root);
}

/** One task of all that a pull request closes: the others follow the first one's sub-issues. */
export function joinIssues<Each extends Issue>([first, ...others]: Each[]): Each | undefined {
  if (!first) return undefined;
  const held = new Set(flatten(first).map(({ id }) => id));
  return { ...first, parts: [...first.parts, ...others.filter(({ id }) => !held.has(id))] };
}

/** The title as a heading, then the body as it was written, then a section for each sub-issue. */
export function toMarkdown({ title, body, parts }: Issue): string {
  const sections = parts
    .flatMap(flatten)
    .flatMap((part) => [`## ${oneLine(`${part.id} ${part.title}`)}`, nest(part.body)]);
  const own = sections.length > 0 ? nest(body, 2) : body.replace(/\r\n?/g, "\n").trimEnd();
  return `${paragraphs([`# ${oneLine(title)}`, own, ...sections])}\n`;
}

/** The issue and all below it, each before its own sub-issues. */
export function flatten(issue: Issue): Issue[] {
  return [issue, ...issue.parts.flatMap(flatten)];
}

/** Moves a body's headings down to `top` or below, and ends a fence or comment that would swallow the next section. */
function nest(body: string, top = 3): string {
  const lines = body.trimEnd().split(/\r\n?|\n/);
  const tokens = new MarkdownIt({ html: true }).parse(`${lines.join("\n")}\n\nend`, {});
  const headings = tokens.flatMap(({ type, level, tag, map }, index) =>
    type === "heading_open" && level === 0 && map
      ? { depth: Number(tag[1]), map, text: tokens[index + 1]?.content }
      : [],
  );
  const shift = Math.max(0, top - Math.min(...headings.map(({ depth }) => depth)));
  for (const { depth, map, text = "" } of headings.reverse()) {
    lines.splice(map[0], map[1] - map[0], `${"#".repeat(Math.min(6, depth + shift))} ${oneLine(text)}`);
  }
  const last = tokens.at(-1);
  if (last?.type === "fence") lines.push(last.markup);
  if (last?.type === "html_block")
    lines.push(`</${/^\s*<(\w+)/.exec(last.content)?.[1]}>`.replace("</undefined>", "-->"));
  return lines.join("\n");
}

const CLOSES = /(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(\S+)/gi;

/** What follows each "Closes", "Fixes" or "Resolves", outside code and comments. */
export function findClosed(body: string): string[] {
  const prose = new MarkdownIt({ html: true })
    .parse(body, {})
    .flatMap(({ children }) => [...(children ?? []), undefined])
    .map((token) => {
      if (token?.type === "link_open") return `${token.attrGet("href")} `;
      if (token?.type === "text") return token.content;
      return token && /^(em|strong)_/.test(token.type) ? "" : "\n";
    });
  return [...prose.join("").matchAll(CLOSES)].map(([, reference = ""]) => reference.replace(/[.,;:!)]+$/, ""));
}
