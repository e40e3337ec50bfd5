import MarkdownIt, { type Token } from "markdown-it";
import { type FrontMatterRange, findFrontMatter } from "../front-matter";
import { splitTaskLines } from "../text";
import { isAcceptanceName, isDefinitionOfDoneName } from "./vocabulary";

/** One top-level piece of a document. Lines count from 0, and `end` is the line after its last. */
export interface Block {
  /** A label is a line in bold, or one that names a section and ends in a colon. */
  kind: "heading" | "label" | "item" | "header-row" | "row" | "paragraph" | "comment" | "rule" | "other";
  start: number;
  end: number;
  /** 1 to 6 for a heading; everything else ranks below all headings. */
  level: number;
  /** The words of a heading or label. */
  name: string;
  /** What follows a label on its own line. */
  rest: string;
}

export interface MarkdownDocument {
  file: string;
  lines: string[];
  frontMatter?: FrontMatterRange;
  blocks: Block[];
  /** Whether "#1" after a box numbers the item, as in Backlog.md. Elsewhere it refers to an issue. */
  numbersItems: boolean;
}

const BELOW_HEADINGS = 7;

/** Bullets and numbers that people type and CommonMark does not know. */
export const LOOSE_MARKER =
  /[・•●◦‣－＊–]\s*|[-*+](?=\[.?\]|\u3000)\s*|[(（][\d０-９]{1,3}[)）]\s*|[\d０-９]{1,3}[．、）](?![\d０-９])\s*|\d{1,3}\.(?=[^\s\d.])|\d{1,3}(?:\.\d{1,3})+\.?\s+|[①-⑳]\s*/;

const SOUND_LINE = /^(?:$|- |#+ |<!--|[A-Za-z][a-z ])/;
const FENCE = /^\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})/;
const LOOSE_ITEM = new RegExp(`^(?:${LOOSE_MARKER.source}|(?=\\[[ xX~]\\] |[✅☐☑⬜✔✓]))`);
const BOLD_LABEL =
  /^(?:\p{Extended_Pictographic}\ufe0f?\s*)?(\*\*|__)((?:(?!\1).){1,300})\1\s*(?:[(（][^()（）]{0,80}[)）])?\s*([:：])?\s*(.*)$/u;
const PLAIN_LABEL = /^(?:[■◆▼]\s*([^:：]{2,40})[:：]?|【(.{2,40})】[:：]?|([^:：#|>]{2,60})[:：])\s*$/;
const NUMBERED_CRITERION = /^(?:\*\*)?AC[ -]?#?\d[\d.]*(?:\*\*)?\s*[:：.)—–-]/;
export const STEP =
  /^[*_]*(?:given|when|then|and|but|前提|もし|ならば|かつ|実行|結果|假[设如定]|当|那么|étant donné|angenommen|dado)(?![a-z])/i;

// Indented code is off because people indent lists, and inline rules because only the source text is wanted.
const parser = new MarkdownIt({ html: true }).disable(["code", "reference", "inline", "linkify", "text_join"]);

// Building the library's full tokens takes half of its time, and the block rules only ever set their fields.
parser.block.State = class extends parser.block.State {
  override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
    if (nesting < 0) this.level--;
    const token = { type, tag, nesting, level: this.level, map: null, content: "", markup: "" } as Token;
    if (nesting > 0) this.level++;
    this.tokens.push(token);
    return token;
  }
};

export function parseMarkdown(file: string, text: string): MarkdownDocument {
  const lines = splitTaskLines(text);
  const frontMatter = findFrontMatter(lines);
  const labels = new Map<number, Pick<Block, "name" | "rest">>();
  let fence: string | undefined;
  // The parser sees each line as its writer meant it. Text is always taken from the lines as they were saved.
  const mended = lines.map((line, index) => {
    if (frontMatter && index <= frontMatter.end) return "";
    const mark = FENCE.exec(line)?.[1];
    if (fence || mark) {
      fence = fence ? (mark?.startsWith(fence) && line.trim() === mark ? undefined : fence) : mark;
      return line;
    }
    const label = readLabel(line);
    if (!label) return mendLine(line);
    labels.set(index, label);
    return line.includes("-->") ? "# -->" : "# label";
  });

  const blocks: Block[] = [];
  const tokens = parser.parse(mended.join("\n"), {});
  let inQuote = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.type === "blockquote_close" && token.level === 0) inQuote = 0;
    if (!token.map || inQuote) continue;
    if (token.type === "blockquote_open" && token.level === 0) inQuote = 1;
    const kind = blockKind(token.type, token.level, token.content, tokens[index - 1]?.type);
    if (!kind) continue;
    let [start, end] = token.map;
    while (end > start + 1 && !lines[end - 1]?.trim()) end--;
    const block: Block = { kind, start, end, level: BELOW_HEADINGS, name: "", rest: "" };
    const label = kind === "heading" ? labels.get(start) : undefined;
    if (label) Object.assign(block, label, { kind: "label" });
    else if (kind === "heading")
      Object.assign(block, { level: Number(token.tag[1]), name: tokens[index + 1]?.content });
    blocks.push(block);
  }
  const numbersItems = file.includes("backlog/") || /AC:BEGIN|\[.\] #1 /.test(text);
  return { file, lines, frontMatter, blocks, numbersItems };
}

function blockKind(type: string, depth: number, content: string, previous?: string): Block["kind"] | undefined {
  if (type === "list_item_open") return depth === 1 ? "item" : undefined;
  if (type === "tr_open" && depth === 2) return previous === "thead_open" ? "header-row" : "row";
  if (depth > 0 || /list_open$|^table_open$/.test(type)) return undefined;
  if (type === "heading_open") return "heading";
  if (type === "paragraph_open") return "paragraph";
  if (type === "hr") return "rule";
  return type === "html_block" && content.trimStart().startsWith("<!--") ? "comment" : "other";
}

function readLabel(line: string): Pick<Block, "name" | "rest"> | undefined {
  if (line.length > 2000 || !/\*\*|__|[:：]\s*$|^[■◆▼【]/.test(line)) return undefined;
  const text = line.replace(/^\s*(?:[-*+]\s+)?/, "").trimEnd();
  const bold = BOLD_LABEL.exec(text);
  const name = (bold?.[2] ?? PLAIN_LABEL.exec(text)?.slice(1).find(Boolean) ?? "").trim();
  const rest = bold?.[4] ?? "";
  if (!name || (rest && !bold?.[3] && !/[:：]$/.test(name))) return undefined;
  const isAtMargin = line.startsWith(text);
  const isLabel =
    (bold && isAtMargin && !STEP.test(name)) ||
    ((isAtMargin || !rest) && !/^\[|^\d+[.)] /.test(name) && (isAcceptanceName(name) || isDefinitionOfDoneName(name)));
  return isLabel ? { name: name.replace(/\s*[:：]$/, ""), rest } : undefined;
}

function mendLine(line: string): string {
  if (SOUND_LINE.test(line)) return line;
  if (NUMBERED_CRITERION.test(line)) return `- ${line}`;
  // Only a list that starts at 1 may follow a line of text directly, so every number is made 1, at the same width.
  return line
    .replace(/^[ \u3000]+/, (indent) => indent.replaceAll("\u3000", "  "))
    .replace(/^(#{1,6})\u3000|^(#{2,6})(?=[^#\s])|^(#)(?=[^ -~\s])/, "$1$2$3 ")
    .replace(/^\d{1,3}(?=[.)]\s)/, (number) => "1".padStart(number.length, "0"))
    .replace(/^(\s*[-*+]|\s*\d+[.)])\u3000/, "$1 ")
    .replace(LOOSE_ITEM, "- ")
    .replace(/^<\/?(?:details|summary|div|br|a)\b.*/, (tag) => (tag.includes("-->") ? tag : "***"));
}

/** The blocks under the heading or label at `index`. A label's end at the next heading or label. */
export function sectionEnd(blocks: Block[], index: number): number {
  const level = blocks[index]?.level ?? 0;
  let end = index + 1;
  while (end < blocks.length && !(isTitle(blocks[end]) && (blocks[end]?.level ?? 0) <= level)) end++;
  return end;
}

export function isTitle(block: Block | undefined): boolean {
  return block?.kind === "heading" || block?.kind === "label";
}

export function firstHeading(document: MarkdownDocument): Block | undefined {
  return document.blocks.find((block) => block.level === 1);
}

/** Drops HTML comments, but not the ones that code quotes. */
export function withoutComments(text: string): string {
  if (!text.includes("<!--") || !text.includes("-->")) return text;
  return text.replace(/(```[\s\S]*?```|`[^`\n]*`)|[ \t]?<!--(?:(?!<!--)[\s\S])*?-->/g, "$1");
}
