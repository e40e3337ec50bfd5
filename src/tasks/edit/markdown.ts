import type { Task } from "../../domain/task";
import { backlogSections } from "../formats/backlog";
import { readScenarios } from "../formats/openspec";
import { type MarkdownDocument, parseMarkdown } from "../markdown/document";
import { type Entry, escapeLine, FINAL_TICK, readEntries, splitCells, TICK, wordingColumns } from "../markdown/entries";
import { findSections, ownSections } from "../markdown/sections";
import { isImplementerName } from "../markdown/vocabulary";
import { LINE_BREAK } from "../text";
import { type CriterionEdit, cannotEdit, findAnchor, lineRanges, moveRange, spliceLines } from "./edits";

/** The texts that the file could have after the edit, plainest first. The edit's ids count within this file. */
export function editMarkdown(task: Task, file: string, text: string, edit: CriterionEdit): string[] {
  const document = parseMarkdown(file, text);
  const all: Entry[] =
    task.format === "openspec"
      ? readScenarios(document)
      : findSections(document).flatMap((section) => readEntries(document, section));
  const starts = new Set(task.criteria.flatMap((criterion) => (criterion.file === file ? criterion.line - 1 : [])));
  const entries = all.filter((entry) => starts.has(entry.start));
  if (entries.length > 0 || edit.kind !== "add") return editEntries(text, entries, edit);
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
export function editEntries(text: string, entries: Entry[], edit: CriterionEdit): string[] {
  const lines = text.split(LINE_BREAK);
  const index = findAnchor(edit, entries.length);
  const entry = entries[index] as Entry;
  const line = lines[entry.start] ?? "";
  const isBlank = (at: number): boolean => lines[at]?.trim() === "";
  const write = (form: Entry, wording: string): string[][] =>
    form.kind === "row"
      ? [[writeRow(form, line, wording)]]
      : [form, ...labelledForm(form, entries)].flatMap((way) =>
          [false, true].map((isEscaped) => writeEntry(way, wording, isEscaped)),
        );

  switch (edit.kind) {
    case "reword":
      return write(entry, edit.text).map((written) => spliceLines(text, entry.start, entry.end, written));
    case "add": {
      if (entry.kind === "paragraph" && entry.prefix) throw cannotEdit("This criterion shares its line with its label");
      const before = entries[index - 1];
      const isSpaced = /heading|paragraph/.test(entry.kind) || (before?.end === entry.start - 1 && isBlank(before.end));
      return write(findSuccessor(entry, entries), edit.text).map((written) => {
        const added = entry.kind === "row" ? written.map((row) => tickRow(row, false) ?? row) : written;
        return spliceLines(text, entry.end, entry.end, isSpaced ? ["", ...added] : added);
      });
    }
    case "delete": {
      const leavesTwoBlanks = isBlank(entry.start - 1) && isBlank(entry.end);
      return [spliceLines(text, entry.start - Number(leavesTwoBlanks), entry.end, [])];
    }
    case "move":
      return [moveRange(text, lineRanges(text, entries), index, edit.to - 1, keepNumbers)];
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

/** The form of a new, unticked entry after this one. An id such as #4 or AC4 is never one that is in use. */
function findSuccessor(entry: Entry, entries: Entry[]): Entry {
  if (entry.kind === "row") return entry;
  const id = /(?<=[#A-Za-z][ _-]?(?:\d+[.-])*|(?:\*\*|`)(?:\d+\.)+)\d+(?![.-]?\d)/;
  const highest = Math.max(...entries.map((other) => Number(id.exec(other.prefix)?.[0] ?? 0)));
  const counted = entry.prefix.replace(/(?<=^\s*(?:\d+\.)*)\d+(?!\.?\d)/, (number) => String(Number(number) + 1));
  const prefix = counted.replace(id, String(highest + 1)).replace(TICK, entry.kind === "item" ? "[ ]" : "");
  const indent = entry.indent + counted.length - entry.prefix.length;
  return { ...entry, prefix, indent, suffix: entry.suffix.endsWith("**") ? "**" : "" };
}

/** Numbers that only count the items stay in order. One of another width would upset the item's indentation. */
function keepNumbers(piece: string, replaced: string): string {
  const marker = /^\s*\d+[.)] /.exec(replaced)?.[0] ?? "";
  const hash = /(?<=^[^\]\n]{0,12}\] )#\d+(?= )/;
  return piece
    .replace(/^\s*\d+[.)] /, (own) => (own.length === marker.length ? marker : own))
    .replace(hash, (own) => hash.exec(replaced)?.[0] ?? own);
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
