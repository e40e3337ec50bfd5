import { errorMessage } from "../../domain/errors";
import type { Problem, TaskList } from "../../domain/task";
import { lineFinder } from "../../domain/text";
import { parseFrontMatter } from "../front-matter";
import { parseJson } from "../json";
import { parseMarkdown } from "../markdown/document";
import { mentionsAcceptance } from "../markdown/vocabulary";
import { classifyPath, isIndexFile, isInTaskFolder, openSpecFolder, type PathKind, type PathOptions } from "../paths";
import { BrokenFile, toTaskList } from "../task";
import { plainKey } from "../text";
import { isAgentProject, readAgentProject } from "./agent-project";
import { isBacklogTask, readBacklog } from "./backlog";
import { isStory, readBmad } from "./bmad";
import { featureList } from "./feature-list";
import { readJsonTasks } from "./json-tasks";
import { readKiro } from "./kiro";
import { readNative } from "./native";
import { readOpenSpec } from "./openspec";
import { readPlainMarkdown } from "./plain-markdown";
import { ralph } from "./ralph";
import { readSpecKit } from "./speckit";
import { taskmaster } from "./taskmaster";

/** The files that are read together: one file, or the parts of an OpenSpec change. The result depends on nothing else. */
export interface Unit {
  kind: PathKind;
  /** The file, or the folder of a change. */
  path: string;
  files: string[];
  isInTaskFolder: boolean;
}

export const JSON_FORMATS = { taskmaster, "feature-list": featureList, ralph };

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
  if (unit.kind === "openspec") return toTaskList(readOpenSpec(unit.path, texts));
  const text = texts.get(unit.path);
  if (text === undefined) return toTaskList();
  switch (unit.kind) {
    case "markdown":
      return readAnyMarkdown(unit.path, text, unit.isInTaskFolder);
    case "kiro":
      return toTaskList(readKiro(parseMarkdown(unit.path, text)));
    case "speckit":
      return toTaskList(readSpecKit(parseMarkdown(unit.path, text)));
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
    if (offset >= 0) return { file, line: lineFinder(text)(offset), message: "This is a merge conflict: resolve it." };
  }
  return undefined;
}

/** Several formats share their folders, so the content decides which one a Markdown file is in. */
function readAnyMarkdown(file: string, text: string, isInTaskFolder: boolean): TaskList {
  if (!isInTaskFolder && !mentionsAcceptance(text) && !isStory(file, text)) return toTaskList();
  const document = parseMarkdown(file, text);
  const { lines, frontMatter } = document;
  const keys = frontMatterKeys(frontMatter ? lines.slice(frontMatter.start, frontMatter.end) : []);
  const hasCriteria = keys.has("acceptance") || keys.has("acceptancecriteria");
  if (frontMatter && hasCriteria && (isInTaskFolder || keys.has("id"))) {
    const native = readNative(document, parseFrontMatter(lines, frontMatter));
    if (native.tasks[0]?.criteria.length || keys.has("acceptance")) return native;
  }
  if (!frontMatter && /^\s*---\s*[\r\n]\w+:/.test(text) && frontMatterKeys(lines).has("id")) {
    throw new BrokenFile(1, 'The front matter is never closed: end it with a line of "---".');
  }
  const agentProject = isInTaskFolder && isAgentProject(file, lines) ? readAgentProject(file, lines) : undefined;
  if (agentProject && (agentProject.criteria.length > 0 || !mentionsAcceptance(text))) return toTaskList(agentProject);
  if (isBacklogTask(file, keys)) return toTaskList(readBacklog(document));
  if (isStory(file, text)) return toTaskList(readBmad(document));

  const plain = readPlainMarkdown(document);
  if (plain.tasks.length > 0) return plain;
  if (agentProject) return toTaskList(agentProject);
  // Documentation sites give their pages an id and a title too.
  const isPage = isIndexFile(file) || /(^|\/)(docs|specs|openspec)\//.test(file);
  const isBareNative = frontMatter && isInTaskFolder && !isPage && keys.has("id") && keys.has("title");
  return isBareNative ? readNative(document, parseFrontMatter(lines, frontMatter)) : toTaskList();
}

function frontMatterKeys(lines: string[]): Set<string> {
  return new Set(lines.flatMap((line) => /^["']?([\w-]+)["']?\s*[:：]/.exec(line)?.slice(1).map(plainKey) ?? []));
}
