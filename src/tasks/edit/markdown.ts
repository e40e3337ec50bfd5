import type { Task } from "../../domain/task";
import { backlogSections } from "../formats/backlog";
import { readScenarios } from "../formats/openspec";
import { type MarkdownDocument, parseMarkdown } from "../markdown/document";
import { type Entry, readEntries } from "../markdown/entries";
import { findSections, ownSections } from "../markdown/sections";
import { isImplementerName } from "../markdown/vocabulary";
import { editEntries, writeEntry } from "./markdown-entries";
import { spliceLines } from "./splice";
import type { CriterionEdit } from "./types";
import { cannotEdit } from "./types";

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
  const item = writeEntry(
    { kind: "item", prefix: isBacklog ? "- [ ] #1 " : "1. ", suffix: "", indent: isBacklog ? 2 : 3 },
    wording,
    isEscaped,
  );
  const section = (isBacklog ? backlogSections(document) : ownSections(document)).find(
    (found) => !found.isDefinitionOfDone,
  );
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
