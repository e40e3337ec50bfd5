import { z } from "zod";

const Attributes = z.record(z.string(), z.unknown()).optional();

/** A node of the Atlassian Document Format. */
export const DocumentNode = z.object({
  type: z.string(),
  text: z.string().optional(),
  attrs: Attributes,
  marks: z.object({ type: z.string(), attrs: Attributes }).array().optional(),
  get content() {
    return DocumentNode.array().optional();
  },
});
type Node = z.infer<typeof DocumentNode>;

/**
 * Text is not escaped: criteria are used word for word, and a bullet typed by hand is meant as one. A node of a kind
 * that is not known here still gives its text.
 */
export function documentToMarkdown(node: Node): string {
  const { type, attrs = {}, content = [] } = node;
  const blocks = (separator = "\n\n"): string => content.map(documentToMarkdown).filter(Boolean).join(separator);
  const inline = (): string => content.map(documentToMarkdown).join("").trim();
  switch (type) {
    case "text":
      return markText(node);
    case "hardBreak":
      return "\n";
    case "paragraph":
    case "caption":
    case "taskItem":
    case "decisionItem":
      return inline();
    case "heading":
      return `${"#".repeat(Math.min(6, Math.max(1, Number(attrs.level) || 1)))} ${inline().replaceAll("\n", " ")}`;
    case "bulletList":
    case "decisionList":
      return content.map((item) => hang("- ", documentToMarkdown(item))).join("\n");
    case "orderedList":
      return content
        .map((item, index) => hang(`${Number(attrs.order ?? 1) + index}. `, documentToMarkdown(item)))
        .join("\n");
    case "taskList":
      return content.map(writeTask).join("\n");
    case "listItem":
      return blocks("\n");
    case "codeBlock": {
      const code = content.map(({ text }) => text).join("");
      return [fenceFor(code, 3) + `${attrs.language ?? ""}`.replace(/[\s`]/g, ""), code, fenceFor(code, 3)].join("\n");
    }
    case "blockquote":
      return blocks().replace(/^/gm, "> ");
    case "rule":
      return "---";
    case "table":
      return writeTable(content);
    case "expand":
    case "nestedExpand":
      return attrs.title ? `**${attrs.title}**\n\n${blocks()}` : blocks();
    case "date":
      return new Date(Number(attrs.timestamp)).toJSON()?.slice(0, 10) ?? "";
    case "media":
    case "mediaInline":
      return `(attachment${attrs.alt ? `: ${attrs.alt}` : ""})`;
    // The grey hint of a template, which nobody wrote.
    case "placeholder":
      return "";
    default:
      return blocks() || `${attrs.text ?? attrs.url ?? attrs.shortName ?? ""}`;
  }
}

const WRAPPERS: Record<string, string> = { strong: "**", em: "*", strike: "~~" };

function markText({ text = "", marks = [] }: Node): string {
  // Markdown allows no space inside the marks.
  const words = text.trim();
  if (!words) return text;
  const fence = marks.some(({ type }) => type === "code") ? fenceFor(words, 1) : "";
  const gap = fence.length > 1 ? " " : "";
  // What looks like a comment is shown in Jira, and would be hidden in Markdown.
  let marked = fence ? fence + gap + words + gap + fence : words.replaceAll("<!--", "&lt;!--");
  for (const { type, attrs } of marks) {
    const wrapper = WRAPPERS[type] ?? "";
    marked = type === "link" && attrs?.href !== words ? `[${marked}](${attrs?.href})` : wrapper + marked + wrapper;
  }
  return text.replace(words, () => marked);
}

/** A list of sub-tasks stands beside its item, not in it. */
function writeTask(item: Node): string {
  const text = documentToMarkdown(item);
  if (item.type === "taskList") return hang("  ", text);
  return hang("- ", `[${item.attrs?.state === "DONE" ? "x" : " "}] ${text}`);
}

function writeTable(rows: Node[]): string {
  const cells = rows.map(({ content = [] }) =>
    content.map((cell) => documentToMarkdown(cell).replaceAll("|", "\\|").replace(/\n+/g, " ")),
  );
  const width = Math.max(0, ...cells.map(({ length }) => length));
  const hasHeader = rows[0]?.content?.every(({ type }) => type === "tableHeader");
  const [header = [], ...body] = hasHeader ? cells : [[], ...cells];
  const line = (row: string[], empty = ""): string =>
    `| ${Array.from({ length: width }, (_, index) => row[index] ?? empty).join(" | ")} |`;
  return [line(header), line([], "---"), ...body.map((row) => line(row))].join("\n");
}

function hang(marker: string, text: string): string {
  return marker + text.replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`);
}

/** More backticks than the code has in a row. */
function fenceFor(code: string, least: number): string {
  return "`".repeat((code.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));
}
