import { criteriaLines, keyLines } from "../formats/agent-project";
import { splitTaskLines } from "../text";
import { type CriterionEdit, cannotEdit, findAnchor, lineRanges, moveRange, spliceLines } from "./edits";

export function editAgentProject(text: string, edit: CriterionEdit): string[] {
  const all = keyLines(splitTaskLines(text));
  const entries = criteriaLines(all);
  const index = findAnchor(edit, entries.length);
  const last = all.at(-1)?.end ?? 0;
  const { start, end, prefix } = entries[index] ?? { start: last, end: last, prefix: "- acceptance: " };
  switch (edit.kind) {
    case "add":
      return [spliceLines(text, end, end, [prefix + oneLine(edit.text)])];
    case "reword":
      return [spliceLines(text, start, end, [prefix + oneLine(edit.text)])];
    case "delete":
      return [spliceLines(text, start, end, [])];
    case "move":
      return [moveRange(text, lineRanges(text, entries), index, edit.to - 1)];
    case "tick":
      throw cannotEdit("The criteria of an agent-project task have no ticks");
  }
}

/** Replaces every line of a key with one line for each value. */
export function setAgentProjectList(text: string, key: string, values: string[]): string {
  const all = keyLines(splitTaskLines(text));
  const old = all.filter((entry) => entry.key === key);
  const at = old[0]?.start ?? all.at(-1)?.end ?? 0;
  const without = old.reduceRight((result, entry) => spliceLines(result, entry.start, entry.end, []), text);
  const lines = values.map((value) => `- ${key}: ${oneLine(value)}`);
  return spliceLines(without, at, at, lines);
}

function oneLine(text: string): string {
  return text.replaceAll("\n", " ⏎ ");
}
