import { TICK } from "./wording";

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
