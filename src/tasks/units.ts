import { errorMessage } from "../domain/errors";
import type { Problem, TaskList } from "../domain/task";
import { readAnyMarkdown } from "./formats/any-markdown";
import { JSON_FORMATS } from "./formats/json-formats";
import { readJsonTasks } from "./formats/json-tasks";
import { readKiro } from "./formats/kiro";
import { readOpenSpec } from "./formats/openspec";
import { readSpecKit } from "./formats/speckit";
import { parseJson } from "./json";
import { parseMarkdown } from "./markdown/document";
import { classifyPath, isInTaskFolder, openSpecFolder, type PathKind, type PathOptions } from "./paths";
import { BrokenFile, toTaskList } from "./task";
import { lineAt, lineStarts } from "./text";

/** The files that are read together: one file, or the parts of an OpenSpec change. The result depends on nothing else. */
export interface Unit {
  kind: PathKind;
  /** The file, or the folder of a change. */
  path: string;
  files: string[];
  isInTaskFolder: boolean;
}

/** Adds a path to the unit that reads it, if there is one. */
export function addToUnits(units: Map<string, Unit>, path: string, options: PathOptions): void {
  const kind = classifyPath(path);
  if (!kind) return;
  const folder = kind === "openspec" ? openSpecFolder(path) : undefined;
  if (!folder) {
    units.set(path, { kind, path, files: [path], isInTaskFolder: isInTaskFolder(path, options) });
    return;
  }
  const inner = path.slice(folder.change.length);
  const isSpec = /^specs\/(.+\/)?spec\.md$/.test(inner);
  if (!isSpec && inner !== "proposal.md") return;
  const unit = units.get(folder.change) ?? { kind, path: folder.change, files: [], isInTaskFolder: true };
  unit.files.push(path, ...(isSpec ? [folder.root + inner] : []));
  units.set(folder.change, unit);
}

/** Never throws: a file that cannot be read gives a problem. */
export function readUnit(unit: Unit, texts: Map<string, string>): TaskList {
  const result = tryToRead(unit, texts);
  const conflict = result.tasks.length + result.problems.length > 0 && conflictIn(texts, unit.files);
  return conflict ? { tasks: [], problems: [conflict] } : result;
}

function tryToRead(unit: Unit, texts: Map<string, string>): TaskList {
  try {
    return readByKind(unit, texts);
  } catch (error) {
    const line = error instanceof BrokenFile ? error.line : 1;
    const message = error instanceof BrokenFile ? error.message : `This file could not be read: ${errorMessage(error)}`;
    return { tasks: [], problems: [{ file: unit.files[0] ?? unit.path, line, message }] };
  }
}

function readByKind(unit: Unit, texts: Map<string, string>): TaskList {
  if (unit.kind === "openspec") return readOpenSpec(unit.path, texts);
  const text = texts.get(unit.path);
  if (text === undefined) return toTaskList();
  switch (unit.kind) {
    case "markdown":
      return readAnyMarkdown(unit.path, text, unit.isInTaskFolder);
    case "kiro":
      return readKiro(parseMarkdown(unit.path, text));
    case "speckit":
      return readSpecKit(parseMarkdown(unit.path, text));
    default:
      return readJsonTasks(parseJson(unit.path, text), JSON_FORMATS[unit.kind]);
  }
}

/** Both sides of a conflict would read as criteria, or neither would. */
function conflictIn(texts: Map<string, string>, files: string[]): Problem | undefined {
  for (const file of files) {
    const text = texts.get(file) ?? "";
    const offset = text.includes("\n>>>>>>> ")
      ? text.replace(/^```[\s\S]*?^```/gm, (code) => " ".repeat(code.length)).search(/^<{7} /m)
      : -1;
    if (offset >= 0)
      return { file, line: lineAt(lineStarts(text), offset), message: "This is a merge conflict: resolve it." };
  }
  return undefined;
}
