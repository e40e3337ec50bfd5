import { isSeq, type Node, stringify } from "yaml";
import { lineStarts } from "../../domain/text";
import { acceptanceField, NATIVE_TICK, type NativeEntry, nativeEntries } from "../formats/native";
import { type Field, type FrontMatter, findField, findFrontMatter, nodeRange, parseFrontMatter } from "../front-matter";
import { detectLineEnding, splitTaskLines } from "../text";
import { type CriterionEdit, cannotEdit, findAnchor, moveRange, replaceRange, spliceLines } from "./edits";

/** The texts that a native task could have after the edit, plainest first. */
export function editNative(text: string, edit: CriterionEdit): string[] {
  const matter = requireFrontMatter(text);
  const entries = nativeEntries(matter);
  const index = findAnchor(edit, entries.length);
  const entry = entries[index];
  const field = acceptanceField(matter);
  if (!entry || !isSeq(field?.value)) return editUnlisted(text, matter, entry, edit);

  const isInFlow = field.value.flow === true;
  const place = (range: [number, number]): [number, number] => [
    offsetIn(text, matter, range[0]),
    offsetIn(text, matter, range[1]),
  ];
  const replace = ([start, end]: [number, number], value: string): string =>
    replaceRange(text, start, end, value.replaceAll("\n", detectLineEnding(text)));
  const lines = splitTaskLines(text);
  const firstLine = lines.findLastIndex((line, at) => at < matter.lineOf(entry.range[0]) && /^\s*-(\s|$)/.test(line));
  const endLine = matter.lineOf(entry.range[1] - 1);
  const margin = /^\s*/.exec(lines[firstLine] ?? "")?.[0] ?? "";
  const forms = (wording: string): string[] => yamlForms(wording, `${margin}    `, isInFlow);
  const ranges = entries.map(({ range }) => place(range));
  const [start, end] = place(entry.range);

  switch (edit.kind) {
    case "reword":
    case "tick": {
      const ticked = edit.kind === "tick" ? edit.ticked : entry.ticked;
      const wording = checkboxFor(ticked) + (edit.kind === "reword" ? edit.text : entry.text);
      return forms(wording).map((form) => replace(place(entry.textRange), form));
    }
    case "add":
      return forms(edit.text).map((form) =>
        isInFlow
          ? replace([end, end], `, ${form}`)
          : spliceLines(text, endLine, endLine, `${margin}- ${form}`.split("\n")),
      );
    case "move":
      return [moveRange(text, ranges, index, edit.to - 1)];
    case "delete": {
      if (!isInFlow) return [spliceLines(text, firstLine, endLine, [])];
      const [next, previous] = [ranges[index + 1], ranges[index - 1]];
      return [replace(next ? [start, next[0]] : [previous ? previous[1] : start, end], "")];
    }
  }
}

/** Sets a key of the front matter to a list, in the style that it has. An empty list removes the key. */
export function setNativeList(text: string, name: string, values: string[]): string {
  const matter = requireFrontMatter(text);
  const field = findField(matter, name);
  const key = field?.key.value ?? name;
  const [start, end] = findSpan(matter, field);
  const written = splitTaskLines(text).slice(start, end);
  const itemOf = (value: string): string =>
    written.find((line) => [value, `"${value}"`, `'${value}'`].includes(line.replace(/^\s*- |\s+#.*$/g, ""))) ??
    `${/^\s*(?=- )/.exec(written[1] ?? "")?.[0] ?? "  "}- ${yamlLine(value)}`;
  const isInFlow = isSeq(field?.value) && field.value.flow;
  const comment = /\](\s+#[^\]]*)$/.exec(written.at(-1) ?? "")?.[1] ?? "";
  const inFlow = (value: string): string => (/[,[\]{}]/.test(value) ? JSON.stringify(value) : yamlLine(value));
  const lines = isInFlow
    ? [`${key}: [${values.map(inFlow).join(", ")}]${comment}`]
    : [`${key}:`, ...values.map(itemOf)];
  return spliceLines(text, start, end, values.length > 0 ? lines : []);
}

export function setNativeText(text: string, name: string, value: string): string {
  const matter = requireFrontMatter(text);
  const field = findField(matter, name);
  return spliceLines(text, ...findSpan(matter, field), [`${field?.key.value ?? name}: ${yamlLine(value)}`]);
}

/** `acceptance` is missing, empty or one string, and becomes a list. */
function editUnlisted(
  text: string,
  matter: FrontMatter,
  entry: NativeEntry | undefined,
  edit: CriterionEdit,
): string[] {
  if (entry?.check) throw cannotEdit('"acceptance" is not a list');
  const field = acceptanceField(matter);
  const [start, end] = findSpan(matter, field);
  const key = `${field?.key.value ?? "acceptance"}:`;
  const kept = entry ? [`  - ${yamlLine(checkboxFor(entry.ticked) + entry.text)}`] : [];
  const write = (lines: string[]): string => spliceLines(text, start, end, lines.join("\n").split("\n"));
  if (edit.kind === "add") return yamlForms(edit.text, "    ").map((form) => write([key, ...kept, `  - ${form}`]));
  if (edit.kind === "delete") return [write([key])];
  if (edit.kind === "move") return [text];
  const wording =
    edit.kind === "tick" ? checkboxFor(edit.ticked) + entry?.text : checkboxFor(entry?.ticked) + edit.text;
  return yamlForms(wording, "  ").map((form) => write([`${key} ${form}`]));
}

/** A criterion as an item of a new list. */
export function nativeItem(wording: string): string {
  const forms = yamlForms(wording, "    ");
  return `  - ${NATIVE_TICK.test(wording) ? forms.find((form) => form.startsWith("|")) : forms[0]}`;
}

function checkboxFor(ticked: boolean | undefined): string {
  if (ticked === undefined) return "";
  return ticked ? "[x] " : "[ ] ";
}

function requireFrontMatter(text: string): FrontMatter {
  const lines = splitTaskLines(text);
  const range = findFrontMatter(lines);
  if (!range) throw cannotEdit("This task has no front matter");
  return parseFrontMatter(lines, range);
}

/** The lines of a key and its value, counted from 0. For a missing key, the place for it at the end. */
function findSpan(matter: FrontMatter, field: Field | undefined): [number, number] {
  if (!field) return [matter.end, matter.end];
  const start = matter.lineOf(field.key.range?.[0] ?? 0);
  const last = (isSeq(field.value) && !field.value.flow ? field.value.items.at(-1) : field.value) as Node | null;
  return [start - 1, Math.max(start, last ? matter.lineOf(nodeRange(matter, last)[1] - 1) : 0)];
}

/** Only the beginnings of lines were mended for parsing, so a place is measured from its line's end. */
function offsetIn(text: string, matter: FrontMatter, offset: number): number {
  const line = matter.lineOf(offset) - 1;
  const lineEnd = (lineStarts(text)[line] ?? 0) + (splitTaskLines(text)[line]?.length ?? 0);
  return lineEnd - (matter.source.indexOf("\n", offset) - offset);
}

/** Ways to write a text as a YAML value, plainest first. `indent` is for the lines after the first. */
function yamlForms(text: string, indent: string, isInFlow = false): string[] {
  const quoted = quote(text);
  if (isInFlow) return [quoted];
  const block = ["|-", ...text.split("\n").map((line) => line && indent + line)].join("\n");
  return text.includes("\n") ? [block, quoted] : [yamlLine(text), quoted, block];
}

/** A text on one line, in quotes only where YAML needs them. */
export function yamlLine(text: string): string {
  return stringify(text, { lineWidth: 0 }) === `${text}\n` && !/^\[|: |#/.test(text) ? text : quote(text);
}

/** A JSON string is a YAML string, once the characters that editors take for line breaks are escaped too. */
function quote(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
