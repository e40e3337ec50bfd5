import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../domain/errors";
import type { Task } from "../../domain/task";
import { addToUnits, readUnit, type Unit } from "../units";

/** A file's present text without its byte-order mark, or nothing if there is no such file. */
export type ReadText = (file: string) => Promise<string | undefined>;

export interface OpenTask {
  /** As its files read now, without the settings file. */
  task: Task;
  /** Its place among the tasks of its file. */
  position: number;
  texts: Map<string, string>;
  /** The task as it would read with this text in one file. Nothing if that would break the file or change another task. */
  readWith(file: string, text: string): Task | undefined;
}

/** Reads a task again from its present text, which may have moved on since the task was listed. */
export async function openTask(listed: Task, readText: ReadText): Promise<OpenTask> {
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
