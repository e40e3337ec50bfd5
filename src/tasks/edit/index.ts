import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../domain/errors";
import type { Criterion, Task } from "../../domain/task";
import { addToUnits, JSON_FORMATS, readUnit, type Unit } from "../formats";
import { TASK_SETTINGS_FILE } from "../paths";
import { BrokenFile } from "../task";
import { comparable, tidy } from "../text";
import { editAgentProject, setAgentProjectList } from "./agent-project";
import {
  type CriterionEdit,
  cannotEdit,
  editBetween,
  findAnchor,
  moved,
  type ScopeEdit,
  type TaskEdit,
  type TextEdit,
} from "./edits";
import { editJson, followCriterion, hasSetting, setSetting } from "./json";
import { editMarkdown } from "./markdown";
import { editNative, setNativeList, setNativeText } from "./native";

/**
 * The text edits that make one change to a task, at most one for each file. Every result is read back first, so it
 * either means exactly what was asked or a `UserError` says that the format cannot express it.
 */
export async function editTask(task: Task, edit: TaskEdit, readText: ReadText): Promise<TextEdit[]> {
  const open = await openTask(task, readText);
  const settings = (await readText(TASK_SETTINGS_FILE)) ?? "";
  try {
    if (edit.kind === "set-scope") return setScope(task, open, settings, edit);
    if (edit.kind === "set-why") return setWhy(open, tidy(edit.why));
    const tidied = "text" in edit ? { ...edit, text: tidy(edit.text) } : edit;
    return [...editCriteria(open, tidied), ...editChecks(task, settings, tidied)];
  } catch (error) {
    if (!(error instanceof BrokenFile)) throw error;
    throw new UserError("bad-file", `${TASK_SETTINGS_FILE}:${error.line}: ${error.message}`);
  }
}

function editCriteria(open: OpenTask, edit: CriterionEdit): TextEdit[] {
  const { task } = open;
  const expected = criteriaAfter(task, edit);
  if (isDeepStrictEqual(expected, task.criteria.map(toEssence))) return [];
  const file = task.criteria[findAnchor(edit, task.criteria.length)]?.file ?? task.file;
  const before = open.texts.get(file) ?? "";
  const after = candidates(open, file, before, edit).find((text) =>
    isDeepStrictEqual(open.readWith(file, text)?.criteria.map(toEssence), expected),
  );
  if (after !== undefined) return editBetween(file, before, after);
  if (expected.length === 0) throw cannotEdit("This task cannot be without its last criterion");
  throw cannotEdit(`${file} would not read back as intended after this change`);
}

function candidates({ task, position }: OpenTask, file: string, text: string, edit: CriterionEdit): string[] {
  if (task.format === "native") return editNative(text, edit);
  if (task.format === "agent-project") return editAgentProject(text, edit);
  const format = Object.values(JSON_FORMATS).find(({ name }) => name === task.format);
  if (format) return editJson(task, position, format, text, edit);
  const skipped = Math.max(
    0,
    task.criteria.findIndex((criterion) => criterion.file === file),
  );
  const id = findAnchor(edit, task.criteria.length) + 1 - skipped;
  const local = edit.kind === "add" ? { ...edit, after: id } : { ...edit, criterion: id };
  return editMarkdown(task, file, text, local.kind === "move" ? { ...local, to: local.to - skipped } : local);
}

type Essence = Pick<Criterion, "text" | "context" | "check"> & { ticked: boolean };

function toEssence({ text, context, check, ticked }: Partial<Criterion>): Essence {
  return { text: text ?? "", context, check, ticked: ticked ?? false };
}

function criteriaAfter(task: Task, edit: CriterionEdit): Essence[] {
  const criteria = task.criteria.map(toEssence);
  const at = (id: number): Essence => {
    const criterion = criteria[id - 1];
    if (!criterion)
      throw new UserError("misuse", `${task.id} has no criterion ${id}: choose from 1 to ${criteria.length}.`);
    return criterion;
  };
  if ("text" in edit && !edit.text) throw new UserError("misuse", "A criterion cannot be empty: type its wording.");
  const index = findAnchor(edit, criteria.length);
  if (edit.kind === "add" && criteria.length === 0) return [toEssence({ text: edit.text })];
  const criterion = at(index + 1);
  switch (edit.kind) {
    case "add":
      return criteria.toSpliced(index + 1, 0, toEssence({ text: edit.text, context: criterion.context }));
    case "reword":
      return criteria.with(index, { ...criterion, text: edit.text });
    case "tick":
      return criteria.with(index, { ...criterion, ticked: edit.ticked });
    case "delete":
      return criteria.toSpliced(index, 1);
    case "move":
      if (
        at(edit.to).context !== criterion.context ||
        task.criteria[edit.to - 1]?.file !== task.criteria[index]?.file
      ) {
        throw cannotEdit("A criterion can be moved only within its own requirement or group");
      }
      return moved(criteria, index, edit.to - 1);
  }
}

function editChecks(task: Task, settings: string, edit: CriterionEdit): TextEdit[] {
  if (edit.kind !== "reword" && edit.kind !== "delete") return [];
  const { text = "", check } = task.criteria[edit.criterion - 1] ?? {};
  const twins = task.criteria.filter((criterion) => comparable(criterion.text) === comparable(text));
  if (!check || twins.length > 1) return [];
  const after = followCriterion(task, settings, text, edit.kind === "reword" ? edit.text : undefined);
  return editBetween(TASK_SETTINGS_FILE, settings, after);
}

function setScope(task: Task, open: OpenTask, settings: string, edit: ScopeEdit): TextEdit[] {
  const setList = task.format === "native" ? setNativeList : task.format === "agent-project" && setAgentProjectList;
  const before = open.texts.get(task.file) ?? "";
  let text = before;
  let newSettings = settings;
  for (const [field, key] of [
    ["scope", "scope"],
    ["outOfScope", "out_of_scope"],
  ] as const) {
    const values = edit[field].map(tidy).filter(Boolean);
    if (isDeepStrictEqual(values, task[field])) continue;
    if (!setList || hasSetting(task, settings, key)) {
      newSettings = setSetting(task, newSettings, key, values);
      continue;
    }
    text = setList(text, key, values);
    if (!isDeepStrictEqual(open.readWith(task.file, text)?.[field], values)) {
      throw cannotEdit(`${task.file} would not read back as intended with this scope`);
    }
  }
  return [...editBetween(task.file, before, text), ...editBetween(TASK_SETTINGS_FILE, settings, newSettings)];
}

function setWhy({ task, texts, readWith }: OpenTask, why: string): TextEdit[] {
  const before = texts.get(task.file) ?? "";
  const after =
    task.format === "native"
      ? setNativeText(before, "why", why)
      : task.format === "agent-project" && setAgentProjectList(before, "why", [why]);
  return after && readWith(task.file, after)?.why === why ? editBetween(task.file, before, after) : [];
}

/** A file's present text without its byte-order mark, or nothing if there is no such file. */
export type ReadText = (file: string) => Promise<string | undefined>;

interface OpenTask {
  /** As its files read now, without the settings file. */
  task: Task;
  /** Its place among the tasks of its file. */
  position: number;
  texts: Map<string, string>;
  /** The task as it would read with this text in one file. Nothing if that would break the file or change another task. */
  readWith(file: string, text: string): Task | undefined;
}

/** Reads a task again from its present text, which may have moved on since the task was listed. */
async function openTask(listed: Task, readText: ReadText): Promise<OpenTask> {
  const units = new Map<string, Unit>();
  for (const file of listed.format === "openspec" ? listed.ownFiles : [listed.file])
    addToUnits(units, file, { folders: [] });
  const [found] = units.values();
  const unit = found && { ...found, isInTaskFolder: listed.format !== "markdown" };
  const texts = new Map<string, string>();
  for (const file of unit?.files ?? []) {
    const text = await readText(file);
    if (text !== undefined) texts.set(file, text);
  }

  const { tasks, problems } = unit ? readUnit(unit, texts) : { tasks: [], problems: [] };
  const position = tasks.findIndex((task) => task.id === listed.id && task.group === listed.group);
  const task = tasks[position];
  if (!task && problems[0])
    throw new UserError("bad-file", `${problems[0].file}:${problems[0].line}: ${problems[0].message}`);
  if (!unit || !task || !isDeepStrictEqual(listWordings(task), listWordings(listed))) {
    throw new UserError("bad-file", `${listed.file} has changed since its tasks were listed: save it and try again.`);
  }
  const othersOf = (all: Task[]): string[][] => all.toSpliced(position, 1).map(listWordings);
  return {
    task,
    position,
    texts,
    readWith(file, text) {
      const after = readUnit(unit, new Map(texts).set(file, text));
      const isSound =
        after.problems.length <= problems.length && isDeepStrictEqual(othersOf(after.tasks), othersOf(tasks));
      return isSound ? after.tasks[position] : undefined;
    },
  };
}

function listWordings(task: Task): string[] {
  return task.criteria.map((criterion) => criterion.text);
}
