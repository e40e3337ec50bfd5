import type { Task, TaskFormat } from "../../domain/task";
import { backlogSections } from "../formats/backlog";
import { BLANK_STEPS, readScenarios } from "../formats/openspec";
import { type MarkdownDocument, parseMarkdown } from "../markdown/document";
import { type Entry, escapeLine, FINAL_TICK, readEntries, splitCells, TICK, wordingColumns } from "../markdown/entries";
import { findSections, ownSections } from "../markdown/sections";
import { isImplementerName } from "../markdown/vocabulary";
import { LINE_BREAK } from "../text";
import { type CriterionEdit, cannotEdit, findAnchor, lineRanges, moveRange, spliceLines } from "./edits";
import { numberRow, readNumbering } from "./numbering";

/** The texts that the file could have after the edit, plainest first. The edit's ids count within this file. */
export function editMarkdown(task: Task, file: string, text: string, edit: CriterionEdit): string[] {
  const document = parseMarkdown(file, text);
  const all: Entry[] =
    task.format === "openspec"
      ? readScenarios(document)
      : findSections(document).flatMap((section) => readEntries(document, section));
  const starts = new Set(task.criteria.flatMap((criterion) => (criterion.file === file ? criterion.line - 1 : [])));
  const entries = all.filter((entry) => starts.has(entry.start));
  if (entries.length > 0 || edit.kind !== "add") return editEntries(text, entries, edit, task.format);
  if (task.format === "openspec")
    throw cannotEdit("A scenario belongs to a requirement, and this change has none with scenarios");
  return [false, true].map((isEscaped) => addFirst(task, document, text, edit.text, isEscaped));
}

function addFirst(task: Task, document: MarkdownDocument, text: string, wording: string, isEscaped: boolean): string {
  const { blocks, lines } = document;
  const isBacklog = task.format === "backlog";
  const form = isBacklog ? { prefix: "- [ ] #1 ", indent: 2 } : { prefix: "1. ", indent: 3 };
  const item = writeEntry({ kind: "item", suffix: "", ...form }, wording, isEscaped);
  const sections = isBacklog ? backlogSections(document) : ownSections(document);
  const section = sections.find((found) => !found.isDefinitionOfDone);
  if (section) {
    const opening = blocks[section.start + 1];
    const hasMarker = opening && lines[opening.start]?.includes("AC:BEGIN");
    const at = hasMarker ? opening.end : section.title.end;
    return spliceLines(text, at, at, hasMarker ? item : ["", ...item, ...(lines[at]?.trim() ? [""] : [])]);
  }
  const body = isBacklog ? ["<!-- AC:BEGIN -->", ...item, "<!-- AC:END -->"] : ["", ...item];
  const added = ["## Acceptance Criteria", ...body];
  const notes = blocks.find(
    (block) => block.level === 2 && isImplementerName(block.name) && !/status/i.test(block.name),
  );
  if (notes) return spliceLines(text, notes.start, notes.start, [...added, ""]);
  const end = lines.findLastIndex((line) => line.trim()) + 1;
  return spliceLines(text, end, end, ["", ...added]);
}

/** The texts that Markdown could have after an edit to these entries, plainest first. */
export function editEntries(text: string, entries: Entry[], edit: CriterionEdit, format: TaskFormat): string[] {
  const lines = text.split(LINE_BREAK);
  const index = findAnchor(edit, entries.length);
  const entry = entries[index] as Entry;
  const line = lines[entry.start] ?? "";
  const isBlank = (at: number): boolean => lines[at]?.trim() === "";
  const { successor, shift, fit } = readNumbering(entries, entry, format === "kiro" || format === "bmad");
  // OpenSpec wants steps in every scenario, so a new one gets blank ones, and keeps them until it has its own.
  const isBlankScenario = format === "openspec" && (edit.kind === "add" || lines[entry.end - 1] === BLANK_STEPS.at(-1));
  const write = (form: Entry, wording: string): string[][] => {
    if (entry.kind === "row") return [[writeRow(entry, line, wording)]];
    const steps = isBlankScenario && !wording.includes("\n") ? BLANK_STEPS : [];
    return [form, ...labelledForm(form, entries)].flatMap((way) =>
      [false, true].map((isEscaped) => [...writeEntry(way, wording, isEscaped), ...steps]),
    );
  };

  switch (edit.kind) {
    case "reword":
      return write(entry, edit.text).map((written) => spliceLines(text, entry.start, entry.end, written));
    case "add": {
      if (entry.kind === "paragraph" && entry.prefix) throw cannotEdit("This criterion shares its line with its label");
      const before = entries[index - 1];
      const isSpaced = /heading|paragraph/.test(entry.kind) || (before?.end === entry.start - 1 && isBlank(before.end));
      const rows = entries.map(({ start }) => lines[start] ?? "");
      const asNewRow = (row: string): string => numberRow(tickRow(row, false) ?? row, entry.prefix, rows);
      return write(successor, edit.text).map((written) => {
        const added = entry.kind === "row" ? written.map(asNewRow) : written;
        return spliceLines(shift(text, 1), entry.end, entry.end, isSpaced ? ["", ...added] : added);
      });
    }
    case "delete": {
      const leavesTwoBlanks = isBlank(entry.start - 1) && isBlank(entry.end);
      return [spliceLines(shift(text, -1), entry.start - Number(leavesTwoBlanks), entry.end, [])];
    }
    case "move":
      return [moveRange(text, lineRanges(text, entries), index, edit.to - 1, fit)];
    case "tick":
      return [spliceLines(text, entry.start, entry.start + 1, [tickLine(entry, line, edit.ticked)])];
  }
}

export function writeEntry(
  form: Pick<Entry, "kind" | "prefix" | "suffix" | "indent">,
  wording: string,
  isEscaped: boolean,
): string[] {
  const [first = "", ...rest] = wording.split("\n").map((line) => (isEscaped ? escapeLine(line) : line));
  const prefix = form.prefix.replace(/[-*+\]]$/, (end) => (form.kind === "item" ? `${end} ` : end));
  return [prefix + first + form.suffix, ...rest.map((line) => line && " ".repeat(form.indent) + line)];
}

/** A paragraph is a criterion only if it is a scenario, so other wording needs a label there. */
function labelledForm(form: Entry, entries: Entry[]): Entry[] {
  if (form.kind !== "paragraph" || form.prefix) return [];
  return [{ ...form, kind: "item", prefix: `AC${entries.length + 1}: `, indent: 2 }];
}

function tickLine(entry: Entry, line: string, ticked: boolean): string {
  const box = ticked ? "[x]" : "[ ]";
  const row = entry.kind === "row" ? tickRow(line, ticked) : undefined;
  if (row) return row;
  if (entry.kind === "item" && TICK.test(entry.prefix)) return line.replace(TICK, box);
  if (entry.kind === "item" && entry.suffix) return ticked ? line : line.trimEnd().replace(FINAL_TICK, "");
  const marker = entry.kind === "item" && /^\s*(?:[-*+]|\d+[.)])\s+/.exec(line)?.[0];
  if (!marker) throw cannotEdit("This criterion has no place for a tick");
  return `${marker}${box} ${line.slice(marker.length)}`;
}

function tickRow(row: string, ticked: boolean): string | undefined {
  const cell = new RegExp(String.raw`(?<=\|\s*)(?:${TICK.source})(?=\s*(\||$))`, "u");
  return cell.test(row) ? row.replace(cell, ticked ? "[x]" : "[ ]") : undefined;
}

/** The inverse of `rowText`: several columns are given as "Given: ...; Then: ...". */
function writeRow(entry: Entry, row: string, wording: string): string {
  const columns = wordingColumns(entry.prefix, row);
  const cells = splitCells(row);
  let rest = `; ${wording}`;
  for (const { index, name } of columns.toReversed()) {
    const at = columns.length === 1 ? 0 : rest.lastIndexOf(`; ${name}: `);
    const value = at < 0 ? "" : rest.slice(at + (columns.length === 1 ? 2 : name.length + 4));
    cells[index] = ` ${value.replaceAll("|", "\\|")} `;
    if (at >= 0) rest = rest.slice(0, at);
  }
  if (rest || wording.includes("\n")) {
    throw cannotEdit(
      `A row of this table is one line of the form "${columns.map(({ name }) => `${name}: ...`).join("; ")}"`,
    );
  }
  return `|${cells.join("|")}|`;
}
