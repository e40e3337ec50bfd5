import { messageOf } from "../domain/errors";
import type { TaskList } from "../domain/task";
import { readAnyMarkdown } from "./formats/any-markdown";
import { isInTaskFolder, kindOf, openSpecFolder, type PathKind, type PathOptions } from "./paths";
import { BrokenFile, listOf } from "./task";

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
  const kind = kindOf(path);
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
  try {
    return readByKind(unit, texts);
  } catch (error) {
    const line = error instanceof BrokenFile ? error.line : 1;
    const message = error instanceof BrokenFile ? error.message : `This file could not be read: ${messageOf(error)}`;
    return { tasks: [], problems: [{ file: unit.files[0] ?? unit.path, line, message }] };
  }
}

function readByKind(unit: Unit, texts: Map<string, string>): TaskList {
  const text = texts.get(unit.path);
  if (text === undefined) return listOf();
  return unit.kind === "markdown" ? readAnyMarkdown(unit.path, text, unit.isInTaskFolder) : listOf();
}
