import { applyEdits, type JSONPath, modify, type Node } from "jsonc-parser";
import type { Task } from "../../domain/task";
import { type JsonEntry, type JsonFormat, jsonEntries, TICK_KEYS } from "../formats/json-tasks";
import { listProperties, member, parseJson } from "../json";
import { TASK_SETTINGS_FILE } from "../paths";
import { listSettingNames } from "../settings";
import { comparable, detectLineEnding } from "../text";
import { type CriterionEdit, cannotEdit, findAnchor, moveRange, replaceRange } from "./edits";
import { editEntries, writeEntry } from "./markdown";

/** The texts that a JSON file could have after the edit, plainest first. `position` is the task's among the file's. */
export function editJson(
  task: Task,
  position: number,
  format: JsonFormat,
  text: string,
  edit: CriterionEdit,
): string[] {
  const document = parseJson(task.file, text);
  const records = document.root ? format.records(document.root).map(({ node }) => node) : [];
  // A broken task before this one shifts the position, and tasks written on one line share the line.
  const record = records.find((node, at) => at >= position && document.lineOf(node) === task.line) as Node;
  const entries = jsonEntries(document, format, record);
  const entry = entries[findAnchor(edit, entries.length)];
  if (entry?.element?.parent?.type === "array") return [editArray(text, entries, entry, edit)];
  if (entry?.item) {
    const items = entries.flatMap(({ item }) => item ?? []);
    return editEntries(entry.node.value, items, edit, task.format).map((value) => replace(text, entry.node, value));
  }
  if (edit.kind === "move") return [text];
  if (edit.kind === "tick") throw cannotEdit("This criterion has no place for a tick");

  // Taskmaster needs its strategy to be a string, so a list is written there as Markdown.
  const wordings = edit.kind === "delete" ? [] : [...(edit.kind === "add" && entry ? [entry.text] : []), edit.text];
  const lists =
    format.name === "taskmaster" ? [false, true].map((isEscaped) => numbered(wordings, isEscaped)) : [wordings];
  if (edit.kind === "reword" && entry) return [edit.text, ...lists].map((value) => replace(text, entry.node, value));
  const key = format.criteriaKeys[0] ?? "";
  const holder = entry && entry.node !== member(record, "description") ? entry.node : member(record, key);
  return lists.map((list) => (holder ? replace(text, holder, list) : addProperty(text, record, key, list)));
}

function editArray(text: string, entries: JsonEntry[], entry: JsonEntry, edit: CriterionEdit): string {
  const element = entry.element as Node;
  const siblings = element.parent?.children ?? [];
  const [start, end] = nodeRange(element);
  switch (edit.kind) {
    case "reword":
      return replace(text, entry.node, edit.text);
    case "add": {
      // A new object has the keys that hold the wording and the tick in its neighbour.
      const tick = member(element, ...TICK_KEYS);
      const object = { [findKey(entry.node)]: edit.text, ...(tick && { [findKey(tick)]: false }) };
      const value = JSON.stringify(element.type === "object" ? object : edit.text);
      return replaceRange(text, end, end, `,${spaceBefore(text, element)}${value}`);
    }
    case "move": {
      const ranges = entries.map((other) => nodeRange(other.element as Node));
      return moveRange(text, ranges, entries.indexOf(entry), edit.to - 1);
    }
    case "delete": {
      const [previous, next] = [-1, 1].map((step) => siblings[siblings.indexOf(element) + step]);
      const comma = next && /^\s*,\s*/.exec(text.slice(end, next.offset))?.[0];
      if (next) return replaceRange(text, start, end + (comma?.length ?? 0), "");
      return previous ? replaceRange(text, nodeRange(previous)[1], end, "") : replace(text, element.parent as Node, []);
    }
    case "tick": {
      const tick = member(element, ...TICK_KEYS);
      if (!tick) throw cannotEdit("This criterion has no place for a tick");
      return replace(text, tick, edit.ticked);
    }
  }
}

/** Sets or, with `undefined`, removes a value, keeping the file's comments and indentation. */
export function setJsonValue(text: string, path: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, eol: detectLineEnding(text) };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}

function replace(text: string, node: Node, value: unknown): string {
  return replaceRange(text, ...nodeRange(node), JSON.stringify(value));
}

function addProperty(text: string, record: Node, key: string, value: unknown): string {
  const unset = record.children?.find((property) => property.children?.[0]?.value === key)?.children?.[1];
  if (unset) return replace(text, unset, value);
  const last = record.children?.at(-1) as Node;
  const [, end] = nodeRange(last);
  return replaceRange(text, end, end, `,${spaceBefore(text, last)}"${key}": ${JSON.stringify(value)}`);
}

function numbered(wordings: string[], isEscaped: boolean): string {
  return wordings
    .flatMap((wording, index) =>
      writeEntry({ kind: "item", prefix: `${index + 1}. `, suffix: "", indent: 3 }, wording, isEscaped),
    )
    .join("\n");
}

function spaceBefore(text: string, node: Node): string {
  return /(\r\n|\n)[ \t]*$/.exec(text.slice(Math.max(0, node.offset - 200), node.offset))?.[0] ?? " ";
}

function findKey(value: Node): string {
  return String(value.parent?.children?.[0]?.value);
}

function nodeRange(node: Node): [number, number] {
  return [node.offset, node.offset + node.length];
}

/** The entries of the settings file that apply to a task, the most exact last. */
function entriesFor(task: Task, text: string): { name: string; value: Node }[] {
  const entries = listProperties(parseJson(TASK_SETTINGS_FILE, text).root);
  return listSettingNames(task).flatMap((name) =>
    entries.filter((entry) => entry.name.toLowerCase() === name.toLowerCase()),
  );
}

export function hasSetting(task: Task, text: string, key: string): boolean {
  return entriesFor(task, text).some(({ value }) => member(value, key));
}

/** A task whose id is shared gets an entry that names it alone. */
export function setSetting(task: Task, text: string, key: string, values: string[]): string {
  const existing = entriesFor(task, text).at(-1)?.name;
  const name = task.key === task.id ? (existing ?? task.id) : (listSettingNames(task).at(-1) ?? task.id);
  return setJsonValue(text.trim() ? text : "{}\n", [name, key], values);
}

/** Makes a pinned check follow its criterion's new wording, or go with a criterion that is deleted. */
export function followCriterion(task: Task, text: string, wording: string, reworded: string | undefined): string {
  for (const { name, value } of entriesFor(task, text).toReversed()) {
    const check = listProperties(member(value, "checks")).find(
      (entry) => comparable(entry.name) === comparable(wording),
    );
    if (check)
      return reworded
        ? replace(text, check.key, reworded)
        : setJsonValue(text, [name, "checks", check.name], undefined);
  }
  return text;
}
