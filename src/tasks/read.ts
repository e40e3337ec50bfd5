import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { decodeText, type FileSource } from "../domain/change";
import { countLeading, createPacer, groupBy, mapWithPauses } from "../domain/lists";
import type { Problem, Task, TaskList } from "../domain/task";
import { assignKeys } from "./find";
import { addToUnits, readUnit, type Unit } from "./formats";
import { findSteeringFiles } from "./formats/agent-project";
import { applySprintStatus } from "./formats/bmad";
import { mentionsAcceptance } from "./markdown/vocabulary";
import {
  isProgressLog,
  isReferencePath,
  isTaskPath,
  openSpecFolder,
  type PathOptions,
  TASK_SETTINGS_FILE,
} from "./paths";
import { applySettings } from "./settings";

export interface ReadOptions extends PathOptions {
  /** Names the context file of an agent-project backlog. */
  repositoryName?: string;
  /** The source holds every task, so settings for a task that is not there are a problem. */
  isComplete?: boolean;
  cache?: UnitCache;
}

/** Remembers what unchanged files read as. `get` is always called before the unit's files are read. */
export interface UnitCache {
  get(unit: Unit): TaskList | undefined;
  set(unit: Unit, result: TaskList): void;
}

const MAX_MARKDOWN_BYTES = 1024 * 1024;
export const MAX_JSON_BYTES = 16 * 1024 * 1024;

/** Bounds how much text is held at once. */
const UNITS_PER_READ = 250;

/** Every task in the source, by folder, id and place in its file. Finished and archived tasks are among them. */
export async function readTasks(source: FileSource, options: ReadOptions): Promise<TaskList> {
  const pace = createPacer();
  const paths: string[] = [];
  const units = new Map<string, Unit>();
  for (const path of (await source.list()).toSorted()) {
    await pace();
    if (!isTaskPath(path, options)) continue;
    paths.push(path);
    addToUnits(units, path, options);
  }

  const companionsOf = createCompanionFinder(paths);
  const tasks: Task[] = [];
  const problems: Problem[] = [];
  for (const result of await readUnits(source, [...units.values()], options.cache)) {
    await pace();
    for (const problem of result.problems) problems.push(problem);
    for (const task of result.tasks) {
      // Cached results are shared between calls, so what depends on other files goes on a copy.
      const copy = { ...task, ownFiles: [...new Set([...task.ownFiles, ...companionsOf(task)])] };
      if (task.format === "agent-project") copy.steeringFiles = findSteeringFiles(task.file, options.repositoryName);
      tasks.push(copy);
    }
  }

  await pace();
  assignKeys(tasks);
  await applySprintStatus(tasks, source);
  const hasStories = tasks.some(({ format }) => format === "bmad");
  for (const task of tasks)
    if (task.format === "markdown" && isReferencePath(task.file, hasStories, options)) task.isReference = true;
  const settings =
    paths.includes(TASK_SETTINGS_FILE) && (await source.read([TASK_SETTINGS_FILE])).get(TASK_SETTINGS_FILE);
  if (settings) problems.push(...applySettings(tasks, decodeText(settings), options.isComplete ?? false));
  return { tasks: inReadingOrder(tasks), problems };
}

/** Numbers sort by their value. The tasks of one file keep their order, which is often their priority. */
function inReadingOrder(tasks: Task[]): Task[] {
  const padded = (text: string): string => text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(16, "0"));
  return [...groupBy(tasks, ({ file }) => file)]
    .map(([file, inFile]) => ({ inFile, place: padded(`${posix.dirname(file)}/\0${inFile[0]?.id}`) }))
    .sort((a, b) => Number(a.place > b.place) - Number(a.place < b.place))
    .flatMap(({ inFile }) => inFile);
}

async function readUnits(source: FileSource, units: Unit[], cache: UnitCache | undefined): Promise<TaskList[]> {
  const pace = createPacer();
  const results = new Map(await mapWithPauses(units, (unit) => [unit, cache?.get(unit)] as const));
  const unread = units.filter((unit) => !results.get(unit));
  for (let start = 0; start < unread.length; start += UNITS_PER_READ) {
    const batch = unread.slice(start, start + UNITS_PER_READ);
    const contents = await source.read([...new Set(batch.flatMap((unit) => unit.files))]);
    for (const unit of batch) {
      await pace();
      const result = readContents(unit, contents);
      results.set(unit, result);
      if (contents.has(unit.files[0] ?? "")) cache?.set(unit, result);
    }
  }
  return units.flatMap((unit) => results.get(unit) ?? []);
}

function readContents(unit: Unit, contents: Map<string, Buffer>): TaskList {
  const texts = new Map<string, string>();
  for (const file of unit.files) {
    const bytes = contents.get(file);
    if (!bytes) continue;
    const limit = file.endsWith(".json") ? MAX_JSON_BYTES : MAX_MARKDOWN_BYTES;
    if (bytes.length > limit) {
      return refusal(unit, file, `This file is over the limit of ${limit / 1024 / 1024} MB for task files: split it.`);
    }
    const text = decodeText(bytes);
    if (!isUtf8(bytes) || text.includes("\0")) {
      const message = "This file is not UTF-8 text: save it as UTF-8.";
      return refusal(unit, file, message, mentionsAcceptance(text.replaceAll("\0", "")));
    }
    texts.set(file, text);
  }
  return readUnit(unit, texts);
}

/** A Markdown file outside the task folders is rarely a task, so it is passed over in silence unless it looks like one. */
function refusal(unit: Unit, file: string, message: string, looksLikeTask = false): TaskList {
  const matters = looksLikeTask || unit.kind !== "markdown" || unit.isInTaskFolder;
  return { tasks: [], problems: matters ? [{ file, line: 1, message }] : [] };
}

/** The logs that a format's own tool keeps away from its tasks. */
const TOOL_LOGS: Partial<Record<Task["format"], RegExp>> = { ralph: /ralph\//, bmad: /sprint-status/ };

/** Returns a function that names the files beside a task in which its implementer plans the work or logs progress. */
function createCompanionFinder(paths: string[]): (task: Task) => string[] {
  const logs = paths.filter(isProgressLog).map((path) => ({ path, folder: posix.dirname(path) }));
  return (task) => {
    const home = posix.dirname(task.file);
    const toolLog = TOOL_LOGS[task.format];
    const nearLogs = logs.filter(
      ({ path, folder }) => folder === "." || `${home}/`.startsWith(`${folder}/`) || toolLog?.test(path),
    );
    const prefix = companionPrefix(task, home);
    return [...(prefix ? pathsUnder(paths, prefix) : []), ...nearLogs.map((log) => log.path)];
  };
}

/** How the paths of a task's companions begin. */
function companionPrefix(task: Task, home: string): string | undefined {
  switch (task.format) {
    case "openspec":
      return openSpecFolder(task.file)?.change;
    case "kiro":
    case "speckit":
      return `${home}/`;
    case "taskmaster":
      return posix.join(home, `task_${task.id.padStart(3, "0")}`);
    case "feature-list":
      return posix.join(home, "progress/");
    default:
      return undefined;
  }
}

/** `paths` is sorted, so those that begin alike stand together. */
function pathsUnder(paths: string[], prefix: string): string[] {
  const start = countLeading(paths, (path) => path < prefix);
  const end = countLeading(paths, (path) => path < prefix || path.startsWith(prefix));
  return paths.slice(start, end);
}
