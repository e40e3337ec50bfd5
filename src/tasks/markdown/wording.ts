import { tidy } from "../text";
import { withoutComments } from "./document";

export const TICK = /\[[ xX~/-]?\](?![(\w])|\[[ xX]\](?!\()|[✅☑✔✓☐⬜]\ufe0f?/u;
export const FINAL_TICK = /\s*[✅☑✔✓]\ufe0f?$/u;

const NESTED_TICK = new RegExp(String.raw`^(\s*(?:[-*+]|\d+[.)])\s+)(?:${TICK.source})\s*`, "u");
const EDGE_REFERENCE = /^(\s*)&#(\d{1,6});|&#(\d{1,6});$/g;

export function isTicked(mark: string): boolean {
  return /[xX✅☑✔✓]/u.test(mark);
}

/** A criterion's wording from its first line and the lines under it: no comments, nested ticks or common indentation. */
export function readWording(first: string, body: string[], indent: number): string {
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
export function rowText(header: string, row: string): string {
  const cells = splitCells(row).map((cell) => cell.trim().replaceAll("\\|", "|"));
  const columns = wordingColumns(header, row).filter(({ index }) => cells[index]);
  if (columns.length === 1) return cells[columns[0]?.index ?? 0] ?? "";
  return columns.map(({ index, name }) => (name ? `${name}: ${cells[index]}` : cells[index])).join("; ");
}
