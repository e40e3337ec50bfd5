import { groupBy } from "../domain/lists";
import type { Task } from "../domain/task";
import { nativeItem, yamlLine } from "./edit/native";
import { isTitle, parseMarkdown } from "./markdown/document";
import { itemEntry, readEntries } from "./markdown/entries";
import { describe, findSections, preferAcceptance, readWhy } from "./markdown/sections";
import { isAcceptanceName, isRequestName, splitTitle } from "./markdown/vocabulary";
import { tidy } from "./text";

export interface TaskDraft {
  id: string;
  title: string;
  why: string;
  description: string;
  scope: string[];
  outOfScope: string[];
  criteria: string[];
}

const LONGEST_TITLE = 100;

export function renderNativeTask(draft: TaskDraft): string {
  const line = (key: string, value: string): string[] => (value.trim() ? [`${key}: ${yamlLine(tidy(value))}`] : []);
  const list = (key: string, values: string[]): string[] => {
    const items = values.map(tidy).filter(Boolean).map(nativeItem);
    return items.length > 0 || key === "acceptance" ? [`${key}:`, ...items] : [];
  };
  const description = tidy(draft.description);
  return [
    "---",
    ...line("id", draft.id),
    ...line("title", draft.title),
    ...line("why", draft.why),
    ...list("scope", draft.scope),
    ...list("out_of_scope", draft.outOfScope),
    ...list("acceptance", draft.criteria),
    "---",
    ...(description ? ["", description] : []),
    "",
  ].join("\n");
}

/** Its hints are comments, so an unfilled template has no criteria and cannot be verified by mistake. */
export function newTaskTemplate(id: string, title: string): string {
  return `---
id: ${yamlLine(tidy(id))}
title: ${yamlLine(tidy(title))}
why: "" # The problem that this solves
scope: [] # What may change, such as [src/export/**, test/**]
out_of_scope: [] # What must stay as it is
# One claim for each criterion, which someone could observe to be true or false, such as:
#   - Exporting two invoices prints a header and two rows
acceptance:
---

<!-- Describe what is wanted. Leave how to build it to the implementer. -->
`;
}

/** Continues the commonest series among the native tasks, past every id in use in any format. */
export function nextTaskId(tasks: Pick<Task, "id" | "format">[]): string {
  const numbered = tasks.flatMap(({ id, format }) => {
    const [, prefix, digits] = /^([A-Za-z][A-Za-z\d]*[-_]|[A-Za-z]*)(\d{1,9})$/.exec(id) ?? [];
    return digits ? [{ prefix: prefix ?? "", digits, isNative: format === "native" }] : [];
  });
  const native = numbered.filter((entry) => entry.isNative);
  const series = groupBy(native, (entry) => entry.prefix);
  const prefix = [...series].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? "T-";
  const last = numbered
    .filter((entry) => entry.prefix.toLowerCase() === prefix.toLowerCase())
    .reduce((highest, { digits }) => (Number(digits) > Number(highest) ? digits : highest), "0");
  return prefix + String(Number(last) + 1).padStart(last.length, "0");
}

/** Makes a draft of a pasted issue or a selection. Its criteria are its acceptance section, its checklist, or its only list. */
export function draftFromText(text: string): Omit<TaskDraft, "id"> {
  const document = parseMarkdown("", tidy(text));
  const { blocks, lines } = document;
  const sections = preferAcceptance(findSections(document));
  const items = blocks.filter((block) => block.kind === "item").map((block) => itemEntry(document, block));
  const checklist = items.filter((item) => item.ticked !== undefined);
  const isOneList = blocks.slice(1).every((block) => block.kind === "item");
  const listed = checklist.length > 0 || !isOneList ? checklist : items;
  const entries = sections.length > 0 ? sections.flatMap((section) => readEntries(document, section)) : listed;

  const opening = blocks.find(
    (block) =>
      block.kind === "paragraph" || (isTitle(block) && !isRequestName(block.name) && !isAcceptanceName(block.name)),
  );
  const firstLine = opening
    ? opening.rest || opening.name || (lines[opening.start] ?? "")
    : (entries[0]?.text.split("\n")[0] ?? "");
  const title = splitTitle(firstLine).title.replace(/[:：]$/, "");
  const isOnlyTitle =
    opening === blocks[0] && opening?.end === (opening?.start ?? 0) + 1 && title.length <= LONGEST_TITLE;
  const shortened = [...title].slice(0, LONGEST_TITLE - 1).join("");
  const taken = new Set(entries.map((entry) => entry.start));
  const rest = blocks.filter((block) => !taken.has(block.start) && !(isOnlyTitle && block === opening));
  return {
    title: title.length > LONGEST_TITLE ? `${shortened.replace(/\s+\S*$/, "")}…` : title,
    why: readWhy(document, blocks),
    description: describe(document, rest, true),
    scope: [],
    outOfScope: [],
    criteria: entries.map((entry) => entry.text).filter(Boolean),
  };
}
