import type { Node } from "jsonc-parser";
import type { Task } from "../../domain/task";
import { listProperties, member, parseJson } from "../json";
import { TASK_SETTINGS_FILE } from "../paths";
import { listSettingNames } from "../settings";
import { comparable } from "../text";
import { replace, setJsonValue } from "./json";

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
