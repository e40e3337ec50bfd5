import { type UnnumberedCriterion, withoutAbsent } from "../task";
import { tidy } from "../text";
import {
  type Block,
  isTitle,
  LOOSE_MARKER,
  type MarkdownDocument,
  STEP,
  sectionEnd,
  withoutComments,
} from "./document";
import type { Section } from "./sections";
import { criterionHeading, ITEM_LABEL, isAcceptanceName, isPlaceholder, isPlanName, splitTitle } from "./vocabulary";

/** A criterion as it stands in Markdown. Lines count from 0, and `end` is the line after its last. */
export interface Entry {
  kind: "item" | "row" | "heading" | "paragraph";
  start: number;
  end: number;
  text: string;
  ticked?: boolean;
  context?: string;
  /** What stands before the wording on the first line, and what must close it there. For a row, the table's header. */
  prefix: string;
  suffix: string;
  /** How far the lines under the first are indented. */
  indent: number;
}

type Wording = Pick<Entry, "text" | "start" | "end" | "context" | "ticked">;

export const TICK = /\[[ xX~/-]?\](?![(\w])|\[[ xX]\](?!\()|[✅☑✔✓☐⬜]\ufe0f?/u;
export const FINAL_TICK = /\s*[✅☑✔✓]\ufe0f?$/u;
const ITEM = new RegExp(
  String.raw`^(\s*(?:(?:[-*+]|\d+[.)])(?:\s+|$)|${LOOSE_MARKER.source})?)(?:(?:- )?(${TICK.source})\s*(?:#\d+(?:\s+|$))?)?(?:${ITEM_LABEL.source})?`,
  "u",
);

/** The criteria of one section. `context` is what the section as a whole stands under. */
export function readEntries(document: MarkdownDocument, section: Section, context?: string): Entry[] {
  const { lines } = document;
  const blocks = document.blocks.slice(section.start + 1, section.end);
  const entries: Entry[] = [];
  let groups: Block[] = [];
  let header = "";
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as Block;
    let entry: Entry | undefined;
    if (isTitle(block)) {
      groups = groups.filter((group) => group.level < block.level);
      const end = criterionEnd(document, blocks, index);
      if (end) entry = headingEntry(document, blocks.slice(index, end));
      if (end || isPlanName(block.name)) index = (end ?? sectionEnd(blocks, index)) - 1;
      else if (!isAcceptanceName(block.name)) groups.push(block);
    } else if (block.kind === "item") entry = itemEntry(document, block);
    else if (block.kind === "header-row") header = lines[block.start] ?? "";
    else if (block.kind === "row") entry = rowEntry(block, header, lines[block.start] ?? "");
    else if (opensScenario(document, block)) {
      const end = stepsEnd(document, blocks, index);
      entry = paragraphEntry(document, block.start, blocks[end - 1]?.end ?? block.end);
      index = end - 1;
    }
    if (!entry || isPlaceholder(entry.text)) continue;
    const names = [context, ...groups.map((group) => splitTitle(group.name).title)].filter(Boolean);
    entries.push(names.length > 0 ? { ...entry, context: names.join(" > ") } : entry);
  }
  return entries.length > 0 ? entries : inlineEntry(document, section.title);
}

export function toCriterion(file: string, { text, start, end, context, ticked }: Wording): UnnumberedCriterion {
  return withoutAbsent({ text, file, line: start + 1, endLine: end, context, ticked });
}

/** The criteria of several sections, each with the heading that it stands under. */
export function toCriteria(document: MarkdownDocument, sections: Section[]): UnnumberedCriterion[] {
  return sections.flatMap((section) => {
    const parent = document.blocks[section.parents.at(-1) ?? -1];
    const context = parent && parent.level > 1 ? parent.name.replace(FINAL_TICK, "") : undefined;
    return readEntries(document, section, context).map((entry) => toCriterion(document.file, entry));
  });
}

export function itemEntry({ lines, numbersItems }: MarkdownDocument, { start, end }: Block): Entry {
  const line = lines[start] ?? "";
  let [prefix = "", marker = "", tick] = ITEM.exec(line) ?? [];
  if (!numbersItems) prefix = prefix.replace(/(?<=\]\s*)#\d.*/, "");
  let first = line.slice(prefix.length);
  // In "**AC1: Export** works", the label and the wording share one pair of asterisks.
  const shared = /^\*\*(AC[ -]?#?\d[\d.]*\s*[:：.—–-])\s*(.+?)\*\*/.exec(first);
  if (shared) [prefix, first] = [`${prefix}**${shared[1]}** `, shared[2] + first.slice(shared[0].length)];
  const indent = Math.max(2, marker.replaceAll("\t", "    ").length);
  const text = readWording(first, lines.slice(start + 1, end), indent);
  const suffix = FINAL_TICK.exec(first.trimEnd())?.[0] ?? "";
  const ticked = tick || suffix ? isTicked(tick ?? suffix) : undefined;
  return { kind: "item", start, end, text, ticked, prefix, suffix, indent };
}

/** A heading or label such as "AC1: ..." with the blocks under it. */
export function headingEntry({ lines }: MarkdownDocument, [title, ...body]: Block[]): Entry {
  const { start = 0, end: titleEnd = 0, kind, name = "", rest = "" } = title ?? {};
  const end = body.findLast((block) => block.kind !== "rule" && block.kind !== "comment")?.end ?? titleEnd;
  const line = lines[start] ?? "";
  const { label, name: words } = criterionHeading(name) ?? { label: "", name };
  const first = [words, rest].filter(Boolean).join(" ");
  const text = readWording(first, lines.slice(titleEnd, end), 0);
  const spaced = label && !/[\s：]$/.test(label) ? `${label.replace(/[^:]$/, "$&:")} ` : label;
  const prefix = (kind === "label" ? "**" : (/^\s*#+\s*/.exec(line)?.[0] ?? "")) + spaced;
  const tick = FINAL_TICK.exec(first)?.[0] ?? "";
  const ticked = isTicked(tick) || /[✅☑✔✓]/u.test(label) || undefined;
  const suffix = kind === "label" ? `${tick}**` : tick;
  return { kind: "heading", start, end, text, ticked, prefix, suffix, indent: 0 };
}

/** Where the criterion that this title opens ends, or nothing if the title only groups criteria. */
function criterionEnd(document: MarkdownDocument, blocks: Block[], index: number): number | undefined {
  const title = blocks[index] as Block;
  const isLabelled = (block: Block | undefined): boolean => isTitle(block) && !!criterionHeading(block?.name ?? "");
  const end = sectionEnd(blocks, index);
  const body = blocks.slice(index + 1, end);
  if (body.some((block) => block.kind === "heading" && isLabelled(block))) return undefined;
  if (isLabelled(title)) return end;
  // A title over one Given / When / Then is that scenario's name.
  const steps = body.filter((block) => block.kind !== "rule" && block.kind !== "comment");
  const lineOf = (block: Block): string => (document.lines[block.start] ?? "").replace(/^\s*[-*+]\s+/, "");
  const isScenario =
    steps.filter((block) => GIVEN.test(lineOf(block))).length === 1 &&
    (steps.length > 1 || steps[0]?.kind !== "item") &&
    steps.every((block) => STEP.test(lineOf(block)));
  return isScenario && !isAcceptanceName(title.name) ? end : undefined;
}

const GIVEN = /^[*_]*(?:given|前提|假[设如定]|étant donné|angenommen|dado)(?![a-z])/i;

function opensScenario({ lines }: MarkdownDocument, block: Block): boolean {
  const line = lines[block.start] ?? "";
  return block.kind === "paragraph" && (GIVEN.test(line) || /^(\*\*)?(WHEN|IF|WHILE|WHERE)\b/.test(line));
}

/** The steps of one scenario may be paragraphs of their own, with lists between them. */
function stepsEnd(document: MarkdownDocument, blocks: Block[], start: number): number {
  for (let end = start + 1; end < blocks.length; end++) {
    const block = blocks[end] as Block;
    const line = document.lines[block.start] ?? "";
    const isStep = block.kind === "paragraph" && STEP.test(line) && !GIVEN.test(line) && !/\bSHALL\b/.test(line);
    const item = block.kind === "item" ? itemEntry(document, block) : undefined;
    const isDetail = item && !GIVEN.test(item.text) && !ITEM_LABEL.test(item.prefix);
    if (!isStep && !isDetail) return end;
  }
  return blocks.length;
}

function paragraphEntry({ lines }: MarkdownDocument, start: number, end: number): Entry {
  const text = readWording(lines[start] ?? "", lines.slice(start + 1, end), 0);
  return { kind: "paragraph", start, end, text, prefix: "", suffix: "", indent: 0 };
}

function rowEntry({ start, end }: Block, header: string, row: string): Entry {
  const tick = new RegExp(String.raw`\|\s*(${TICK.source})\s*(\||$)`, "u").exec(row)?.[1];
  const ticked = tick ? isTicked(tick) : undefined;
  return { kind: "row", start, end, text: rowText(header, row), ticked, prefix: header, suffix: "", indent: 0 };
}

/** "**Acceptance:** the file is written" is a list of one. */
function inlineEntry({ lines }: MarkdownDocument, { start, end, rest }: Block): Entry[] {
  const text = readWording(rest, [], 0);
  if (isPlaceholder(text) || /^[(（].*[)）]$/.test(text)) return [];
  const prefix = (lines[start] ?? "").trimEnd().slice(0, -rest.length);
  return [{ kind: "paragraph", start, end, text, prefix, suffix: "", indent: 0 }];
}

const NESTED_TICK = new RegExp(String.raw`^(\s*(?:[-*+]|\d+[.)])\s+)(?:${TICK.source})\s*`, "u");
const EDGE_REFERENCE = /^(\s*)&#(\d{1,6});|&#(\d{1,6});$/g;

function isTicked(mark: string): boolean {
  return /[xX✅☑✔✓]/u.test(mark);
}

/** A criterion's wording from its first line and the lines under it: no comments, nested ticks or common indentation. */
function readWording(first: string, body: string[], indent: number): string {
  if (body.length === 0 && !/[<&✅☑✔✓]|^\s*[-*+\d]/u.test(first)) return first.trim();
  const expanded = body.map((line) => line.replace(/^\s+/, (space) => space.replaceAll("\t", "    ")));
  const depth = expanded.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  const cut = Math.max(indent, Number.isFinite(depth) ? depth : 0);
  let isCode = false;
  const lines = [first, ...expanded].map((line, index) => {
    const text = (index === 0 ? line : line.slice(Math.min(cut, Math.max(0, line.search(/\S/))))).trimEnd();
    if (/^\s*(```|~~~)/.test(text)) isCode = !isCode;
    return isCode ? text : text.replace(NESTED_TICK, "$1").replace(FINAL_TICK, "");
  });
  return unescaped(tidy(withoutComments(lines.join("\n"))));
}

/**
 * Writes a line so that nothing in it is taken for Markdown structure, a tick or a label. A character reference at
 * either end shows as the character itself wherever Markdown is rendered.
 */
export function escapeLine(line: string): string {
  const [first, ...rest] = line.replace(/<(\\*)!--/g, "<\\$1!--");
  if (first === undefined) return "";
  const last = /[;✅☑✔✓#*|:：]|\ufe0f/u.test(rest.at(-1) ?? "") ? `&#${rest.pop()?.codePointAt(0)};` : "";
  return `&#${first.codePointAt(0)};${rest.join("")}${last}`;
}

function unescaped(text: string): string {
  const decode = (_: string, indent = "", first?: string, last?: string): string =>
    indent + String.fromCodePoint(Number(first ?? last));
  return text
    .split("\n")
    .map((line) => line.replace(EDGE_REFERENCE, decode).replace(/<\\(\\*)!--/g, "<$1!--"))
    .join("\n");
}

const BOOKKEEPING =
  /^(#|id|no\.?|n°|ac|ac ?(#|id)|ref|status|done|met|verified|pass(ed)?(\/fail)?|evidence|priority|番号|项|编号|序号|状態|状态|ステータス|判定|優先度|优先级)$/i;
const ONLY_TICK = new RegExp(`^(?:${TICK.source})$`, "u");
const ONLY_ID = /^\W*(?:[A-Z]{1,4}-?)?\d[\d.-]*\W*$/;

/** The cells of a table row as they are written, with their padding. */
export function splitCells(row: string): string[] {
  return row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/);
}

/** The columns that say what is asked, as opposed to numbering the rows or reporting on them. */
export function wordingColumns(header: string, row: string): { index: number; name: string }[] {
  const cells = splitCells(row).map((cell) => cell.trim());
  return splitCells(header)
    .map((name, index) => ({ index, name: name.replace(/[*`]/g, "").trim() }))
    .filter(({ index, name }) => {
      const cell = cells[index] ?? "";
      if (/^ac$/i.test(name)) return !ONLY_ID.test(cell);
      // Under "Status", 404 is what a request must answer.
      if (/^status$/i.test(name) && /^\W*[1-5]\d\d\b/.test(cell)) return true;
      return (
        !BOOKKEEPING.test(name) &&
        !ONLY_TICK.test(name) &&
        !(ONLY_TICK.test(cell) && /^(result|結果|结果|確認|)$/i.test(name))
      );
    });
}

/** A cell means little without its column's name, so a row of several reads "Given: ...; Then: ...". */
function rowText(header: string, row: string): string {
  const cells = splitCells(row).map((cell) => cell.trim().replaceAll("\\|", "|"));
  const columns = wordingColumns(header, row).filter(({ index }) => cells[index]);
  if (columns.length === 1) return cells[columns[0]?.index ?? 0] ?? "";
  return columns.map(({ index, name }) => (name ? `${name}: ${cells[index]}` : cells[index])).join("; ");
}
