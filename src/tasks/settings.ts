import { getNodeValue, type Node } from "jsonc-parser";
import { groupBy } from "../domain/lists";
import { type Problem, type Task, TaskSetting } from "../domain/task";
import { type JsonDocument, listProperties, member, parseJson } from "./json";
import { TASK_SETTINGS_FILE } from "./paths";
import { BrokenFile, fieldsFrom } from "./task";
import { comparable } from "./text";

/** The names under which the settings file can address a task, from the widest to the most exact. */
export function listSettingNames(task: Task): string[] {
  const ids = task.group ? [task.id, `${task.group}:${task.id}`] : [task.id];
  return [...ids, ...ids.map((id) => `${task.file}#${id}`)];
}

/** Lays the settings file over the tasks, in place. A value there replaces the task's own. */
export function applySettings(tasks: Task[], text: string, isComplete: boolean): Problem[] {
  let document: JsonDocument;
  try {
    document = parseJson(TASK_SETTINGS_FILE, text);
  } catch (error) {
    if (!(error instanceof BrokenFile)) throw error;
    return [{ file: TASK_SETTINGS_FILE, line: error.line, message: error.message }];
  }
  const problems: Problem[] = [];
  const report = (node: Node, message: string): void => {
    problems.push({ file: TASK_SETTINGS_FILE, line: document.lineOf(node), message });
  };
  if (document.root && document.root.type !== "object")
    report(document.root, "Write an object whose keys are task ids.");

  const names = tasks.flatMap((task) => listSettingNames(task).map((name, rank) => ({ task, name, rank })));
  const byName = groupBy(names, ({ name }) => name.toLowerCase());
  const entries = listProperties(document.root)
    .filter(({ name }) => name !== "$schema")
    .map((entry) => ({ ...entry, matches: byName.get(entry.name.toLowerCase()) ?? [] }))
    .sort((a, b) => (a.matches[0]?.rank ?? 0) - (b.matches[0]?.rank ?? 0));

  for (const { name, key, value, matches } of entries) {
    const setting = TaskSetting.safeParse(JSON.parse(JSON.stringify(getNodeValue(value))));
    if (!setting.success) {
      const [issue] = setting.error.issues;
      const place = [name, ...(issue?.path ?? [])].join(".");
      report(key, `The settings of "${name}" are not used until ${place} is mended (${issue?.message}).`);
      continue;
    }
    if (matches.length === 0) {
      if (isComplete) report(key, `No task has the id "${name}": correct it, or remove these settings.`);
      continue;
    }
    for (const { task } of matches) Object.assign(task, fieldsFrom(setting.data));
    for (const check of listProperties(member(value, "checks"))) {
      const pinned = matches.filter(({ task }) => pinCheck(task, check.name, String(check.value.value)));
      if (pinned.length > 0) continue;
      report(
        check.key,
        `${name} has no criterion "${check.name}", so its check is not run: copy the present wording here.`,
      );
    }
  }
  return problems.sort((a, b) => a.line - b.line);
}

function pinCheck(task: Task, wording: string, check: string): boolean {
  const matches = task.criteria.map((criterion) => comparable(criterion.text) === comparable(wording));
  task.criteria = task.criteria.map((criterion, index) => (matches[index] ? { ...criterion, check } : criterion));
  return matches.includes(true);
}
