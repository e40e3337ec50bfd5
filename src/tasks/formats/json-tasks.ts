import type { Node } from "jsonc-parser";
import type { Problem, Task, TaskFormat, TaskList } from "../../domain/task";
import { type JsonDocument, member, textMember } from "../json";
import { parseMarkdown } from "../markdown/document";
import { type Entry, itemEntry } from "../markdown/entries";
import { isPlaceholder } from "../markdown/vocabulary";
import { BrokenFile, createTask, separateTwins, type UnnumberedCriterion, withoutAbsent } from "../task";
import { slugify, tidy } from "../text";

/** What tells the JSON formats apart. */
export interface JsonFormat {
  name: TaskFormat;
  /** The objects that are tasks. */
  records(root: Node): { node: Node; group?: string }[];
  /** The first of these keys that holds anything supplies the criteria. */
  criteriaKeys: string[];
  /** Whether the description is the one criterion of a task that has no others. */
  fallsBackOnDescription: boolean;
  describe(record: Node): string;
}

/** A criterion as it stands in JSON. */
export interface JsonEntry {
  text: string;
  ticked?: boolean;
  /** The string that holds the wording. */
  node: Node;
  /** The element of the array, if there is one: that string, or an object around it. */
  element?: Node;
  /** Its place within the string, where one string holds a whole list. */
  item?: Entry;
}

export const TICK_KEYS = ["passes", "done", "met", "completed", "verified"];

export function readJsonTasks(document: JsonDocument, format: JsonFormat): TaskList {
  const tasks: Task[] = [];
  const problems: Problem[] = [];
  for (const { node, group } of document.root ? format.records(document.root) : []) {
    try {
      tasks.push(readRecord(document, format, node, group));
    } catch (error) {
      if (!(error instanceof BrokenFile)) throw error;
      problems.push({ file: document.file, line: error.line, message: error.message });
    }
  }
  return { tasks: separateTwins(tasks), problems };
}

function readRecord(document: JsonDocument, format: JsonFormat, record: Node, group: string | undefined): Task {
  const title = textMember(record, "title", "name", "description", "feature");
  const id = textMember(record, "id") || slugify(title);
  if (!id) throw new BrokenFile(document.lineOf(record), 'This task has no "id" and no "title": give it one.');
  const criteria = jsonEntries(document, format, record).map(({ text, ticked, node }): UnnumberedCriterion => {
    const line = document.lineOf(node);
    return withoutAbsent({ text, file: document.file, line, endLine: line, ticked });
  });
  const passes = textMember(record, "passes");
  return createTask(format.name, document.file, {
    id,
    ...(group && { group }),
    title: title.replace(/\s*\n\s*/g, " "),
    line: document.lineOf(record),
    status: { true: "passing", false: "not passing" }[passes] ?? (textMember(record, "status") || passes),
    description: format.describe(record),
    criteria,
  });
}

export function jsonEntries(document: JsonDocument, format: JsonFormat, record: Node): JsonEntry[] {
  for (const key of format.criteriaKeys) {
    const value = member(record, key);
    const entries = value ? entriesIn(document, value).filter((entry) => !isPlaceholder(entry.text)) : [];
    if (entries.length > 0) return entries;
  }
  const node = format.fallsBackOnDescription ? member(record, "description") : undefined;
  return node?.type === "string" && node.value.trim() ? [{ text: tidy(node.value), node }] : [];
}

function entriesIn(document: JsonDocument, value: Node): JsonEntry[] {
  if (value.type === "string") {
    const items = listItems(value.value);
    if (items.length === 0) return [{ text: tidy(value.value), node: value }];
    return items.map((item) => ({ text: item.text, ticked: item.ticked, node: value, item }));
  }
  const elements = value.type === "array" ? (value.children ?? []) : [value];
  return elements.map((element) => {
    const node =
      element.type === "object" ? member(element, "text", "criterion", "description", "step", "title") : element;
    if (node?.type !== "string") {
      throw new BrokenFile(document.lineOf(element), 'A criterion must be a string, or an object with a "text".');
    }
    const tick = member(element, ...TICK_KEYS);
    return { text: tidy(node.value), ticked: tick?.type === "boolean" ? tick.value : undefined, node, element };
  });
}

/** The items of a string that is a Markdown list, perhaps after an introduction. */
export function listItems(text: string): Entry[] {
  if (!/^\s*(?:[-*+•・]|\d+[.)])/m.test(text)) return [];
  const document = parseMarkdown("", text);
  const items = document.blocks.filter((block) => block.kind === "item");
  return items.length > 1 || document.blocks.length === 1 ? items.map((item) => itemEntry(document, item)) : [];
}

/** The objects in an array. */
export function recordsIn(array: Node | undefined, group?: string): { node: Node; group?: string }[] {
  const elements = array?.type === "array" ? (array.children ?? []) : [];
  return elements.filter((node) => node.type === "object").map((node) => ({ node, group }));
}
