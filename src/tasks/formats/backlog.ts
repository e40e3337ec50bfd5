import type { Task } from "../../domain/task";
import { sharedFields } from "../front-matter";
import { firstHeading, type MarkdownDocument } from "../markdown/document";
import { toCriteria } from "../markdown/entries";
import { describe, ownSections, type Section, taskSections } from "../markdown/sections";
import { fileStem, isIndexFile } from "../paths";
import { createTask } from "../task";

const FOLDER = /(^|\/)\.?backlog\/(tasks|completed|archive)\//;
const FILE_NAME = /^((?:[a-z]+-)+\d+(?:\.\d+)*) ?- ?(.+)$/i;

/** The backlog folder can be renamed, and then the front matter that Backlog.md writes gives a task away. */
export function isBacklogTask(file: string, keys: Set<string>): boolean {
  if (FOLDER.test(file)) return !isIndexFile(file);
  return keys.has("id") && keys.has("createddate") && keys.has("status") && FILE_NAME.test(fileStem(file));
}

export function readBacklog(document: MarkdownDocument): Task {
  const matter = sharedFields(document);
  const { file } = document;
  const [, id = fileStem(file), name] = FILE_NAME.exec(fileStem(file)) ?? [];
  return createTask("backlog", file, {
    id: matter.id || id,
    title: matter.title || firstHeading(document)?.name || name,
    status: matter.status,
    description: describe(document, document.blocks),
    criteria: toCriteria(document, backlogSections(document)),
    ...matter.others,
  });
}

/** As in Backlog.md itself, the section that has the markers wins over one that the description happens to hold. */
export function backlogSections(document: MarkdownDocument): Section[] {
  const sections = taskSections(document);
  const marked = sections.filter((section) =>
    document.lines[document.blocks[section.start + 1]?.start ?? 0]?.includes("AC:BEGIN"),
  );
  return marked.length > 0 ? marked : ownSections(document, sections);
}
