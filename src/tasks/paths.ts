import { posix } from "node:path";
import { SETTINGS_FOLDER } from "../domain/paths";

export const TASK_SETTINGS_FILE = `${SETTINGS_FOLDER}/task-settings.json`;

export interface PathOptions {
  /** Task folders besides the usual ones: relative to the root, or absolute. */
  folders: string[];
}

/** Which reader a path goes to. For "markdown", the content decides among several formats. */
export type PathKind = "kiro" | "speckit" | "openspec" | "taskmaster" | "feature-list" | "ralph" | "markdown";

const MARKDOWN = /\.(md|markdown)$/i;
const FINISHED = "_?(?:archived?s?|done|completed?|closed|finished)";
const FINISHED_FOLDER = new RegExp(`(^|/)\\.?${FINISHED}/`, "i");
const KIRO_FOLDER = new RegExp(`^(?:.*/)?\\.kiro/(?:specs|${FINISHED})/.+/(?=[^/]+$)`, "i");
const SPECKIT_FOLDER = new RegExp(`^(?:.*/)?specs/(?:\\.?${FINISHED}/)?[^/]+/(?=spec\\.md$)`, "i");
const OPENSPEC_FOLDER = /^((?:.*\/)?openspec\/)changes\/(?:archive\/)?(?!archive\/)[^/]+\//;

const NEVER = /^(node_modules|\.git|\.hg|\.svn|bower_components|site-packages|__pycache__|\.venv)$/;
const NOT_OURS =
  /^(vendor|third[_-]?party|dist|build|out|target|obj|coverage|venv|Pods|(__)?fixtures(__)?|testdata|_?templates?|ISSUE_TEMPLATE|PULL_REQUEST_TEMPLATE|_bmad|bmad-core|\.(bmad[\w-]*|specify|next|nuxt|svelte-kit|turbo|cache|yarn|pnpm-store|tox|gradle|terraform|vscode-test|worktrees|\w+_cache))$/;
const AGENT_SETUP = /(^|\/)\.[\w-]+\/(commands|agents|skills|prompts|rules|steering|chatmodes|instructions|workflows)$/;
const TASK_ROOT = /^(\.?backlog|tasks|specs|openspec|stories|\.kiro|\.taskmaster|\.taskverify)$/;
const TEMPLATE_OR_GUIDE =
  /(^|\/)([\w.]+[-_.])?(template|tmpl)\.md$|(^|\/)(AGENTS|CLAUDE|GEMINI|CONTRIBUTING|CHANGELOG|SKILL)\.md$/i;
/** A request's task file, which lies with the runs in git's own folder. */
const STORED_REQUEST = /\/taskverify\/requests\/\w+\/[^/]+\.md$/;
const GUIDE = /(^|\/)((guide(line)?s?|handbook|manual|tutorials?|how-?tos?)\/|[^/]*guidelines\.\w+$)/i;
const BMAD_PLAN = /(^|\/)(planning-artifacts\/|(docs|_bmad-output)\/(epics?|prd)\b)/i;
const PROGRESS_LOG = /(^|\/)((claude-|agent-)?progress\.(txt|md|log)|sprint-status\.ya?ml)$/i;
const SPEC_DATA =
  /(^|\/)(\.kiro\/specs|openspec\/changes|specs\/\d[^/]*)\/.*\.(ya?ml|json|txt|kiro)$|(^|\/)tasks\/task_\d+[^/]*\.txt$/;

/** Whether a change to this path can change the list of tasks. It looks at the path alone. */
export function isTaskPath(path: string, options: PathOptions): boolean {
  const name = path.replaceAll("\\", "/");
  return (
    name === TASK_SETTINGS_FILE || STORED_REQUEST.test(name) || (mayMatter(name) && !isInSkippedFolder(name, options))
  );
}

/** The part of `isTaskPath` that looks at the file's name. */
export function mayMatter(path: string): boolean {
  // Most paths are source code, which one look at the ending rules out.
  if (!/\.(md|markdown|txt|log|ya?ml|json|kiro)$/i.test(path)) return false;
  return (
    [MARKDOWN, PROGRESS_LOG, SPEC_DATA].some((pattern) => pattern.test(path)) ||
    path === TASK_SETTINGS_FILE ||
    jsonKind(path) !== undefined
  );
}

/** The reader that starts from this path, if any does. */
export function classifyPath(path: string): PathKind | undefined {
  if (!MARKDOWN.test(path)) return jsonKind(path);
  if (/(^|\/)openspec\/(changes|specs)\//.test(path)) return openSpecFolder(path) ? "openspec" : undefined;
  if (KIRO_FOLDER.test(path)) return /\/requirements\.md$/i.test(path) ? "kiro" : undefined;
  if (SPECKIT_FOLDER.test(path)) return "speckit";
  if (path.startsWith(`${SETTINGS_FOLDER}/`) && !path.startsWith(`${SETTINGS_FOLDER}/tasks/`)) return undefined;
  if (/(^|\/)\.?backlog\/(archive\/)?(docs|decisions|milestones|drafts)\//.test(path)) return undefined;
  if (TEMPLATE_OR_GUIDE.test(path)) {
    return /(^|\/)(\.?backlog|tasks|stories)\//.test(path) && /\d[^/]*$/.test(path) ? "markdown" : undefined;
  }
  return /pull_request_template\.md$/i.test(path) || PROGRESS_LOG.test(path) ? undefined : "markdown";
}

function jsonKind(path: string): PathKind | undefined {
  if (!path.endsWith(".json")) return undefined;
  if (/(^|\/)(tasks|\.taskmaster)\/tasks\.json$/.test(path)) return "taskmaster";
  if (/(^|\/)feature[_-]list\.json$/i.test(path)) return "feature-list";
  return /(^|\/)prd(-[^/]+)?\.json$/i.test(path) ? "ralph" : undefined;
}

/** Whether a folder holds dependencies, output, templates or fixtures. A feature may well be named "build", though. */
export function isSkippedFolder(folder: string, options: PathOptions): boolean {
  const segments = folder.split("/");
  const name = segments.pop() ?? "";
  if (NEVER.test(name)) return true;
  if (!NOT_OURS.test(name) && !AGENT_SETUP.test(folder)) return false;
  if (namedFolders(options).some((named) => `${named}/`.startsWith(`${folder}/`))) return false;
  if (/^_?templates?$/.test(name)) return !segments.includes("specs");
  return !segments.some((segment) => TASK_ROOT.test(segment)) && !isInNamedFolder(folder, options);
}

function isInSkippedFolder(path: string, options: PathOptions): boolean {
  for (let end = path.indexOf("/", 1); end > 0; end = path.indexOf("/", end + 1)) {
    if (isSkippedFolder(path.slice(0, end), options)) return true;
  }
  return false;
}

/** Whether a path is, or lies in, a folder that is there to hold tasks. */
export function isInTaskFolder(path: string, options: PathOptions): boolean {
  return path.split("/").some((segment) => TASK_ROOT.test(segment)) || isInNamedFolder(path, options);
}

function isInNamedFolder(path: string, options: PathOptions): boolean {
  return namedFolders(options).some((folder) => folder === "." || `${path}/`.startsWith(`${folder}/`));
}

function namedFolders(options: PathOptions): string[] {
  return options.folders.map((folder) => posix.normalize(folder.replaceAll("\\", "/")).replace(/\/$/, ""));
}

/** The folder of an OpenSpec change and the OpenSpec root above it, each with its final slash. */
export function openSpecFolder(path: string): { change: string; root: string } | undefined {
  const match = OPENSPEC_FOLDER.exec(path);
  return match ? { change: match[0], root: match[1] ?? "" } : undefined;
}

/** Only the nearest folders count, so that a project which itself lives under "archive" keeps its tasks. */
export function isArchived(path: string): boolean {
  return FINISHED_FOLDER.test(path.split("/").slice(-4).join("/"));
}

/** Whether a document only speaks of tasks. BMAD's epics are a backlog until it has made stories of them. */
export function isReferencePath(path: string, hasStories: boolean, options: PathOptions): boolean {
  return (GUIDE.test(path) || (hasStories && BMAD_PLAN.test(path))) && !isInTaskFolder(path, options);
}

export function isProgressLog(path: string): boolean {
  return PROGRESS_LOG.test(path);
}

/** A file that introduces a folder of tasks and is none itself. */
export function isIndexFile(path: string): boolean {
  return /(^|\/)(readme|index|guide)(\.[\w-]+)+$/i.test(path);
}

export function fileStem(path: string): string {
  return posix.parse(path).name;
}

export function parentName(path: string): string {
  return posix.basename(posix.dirname(path));
}
