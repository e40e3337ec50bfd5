// The formats in which criteria are a section of a Markdown file: any document, Backlog.md and BMAD.
import type { Task, TaskList } from "../../domain/task";
import { sharedFields } from "../front-matter";
import { firstHeading, type MarkdownDocument, sectionEnd } from "../markdown/document";
import { readEntries, toCriteria, toCriterion } from "../markdown/entries";
import {
  describe,
  findSections,
  ownSections,
  readStatus,
  readWhy,
  type Section,
  taskSections,
} from "../markdown/sections";
import { isPlanName, splitTitle } from "../markdown/vocabulary";
import { fileStem, isIndexFile, parentName } from "../paths";
import { createTask, separateTwins, toTaskList } from "../task";
import { slugify } from "../text";

/** Each acceptance section is a task. The front matter is parsed only if there is one, since any document may come here. */
export function readPlainMarkdown(document: MarkdownDocument): TaskList {
  const sections = findSections(document);
  const withAcceptance = new Set(
    sections.flatMap((section) => (section.isDefinitionOfDone ? [] : [-1, ...section.parents])),
  );
  const found = sections
    .filter((section) => !section.isDefinitionOfDone || standsAlone(section, withAcceptance))
    .map((section) => ({ section, entries: readEntries(document, section) }))
    .filter(({ entries }) => entries.length > 0);
  if (found.length === 0) return toTaskList();

  const matter = sharedFields(document);
  const tasks = found.map(({ section, entries }, index): Task => {
    const owner = findOwner(document, section, found[index - 1]?.section.end ?? 0);
    const heading = document.blocks[owner];
    const end = heading && heading.level < section.title.level ? sectionEnd(document.blocks, owner) : section.end;
    const blocks = document.blocks.slice(owner + 1, end);
    const { id, title, isTicked } = splitTitle(heading?.name ?? "");
    const isWholeFile = !heading || heading.level === 1;
    const name = matter.id || taskName(document.file);
    return createTask("markdown", document.file, {
      id: (isWholeFile && matter.id) || qualified(id, name) || (isWholeFile ? name : `${name}:${slugify(title)}`),
      title: title || matter.title,
      line: (heading ?? section.title).start + 1,
      status: readStatus(document, blocks) || matter.status || (isTicked ? "done" : ""),
      why: readWhy(document, blocks),
      // Criteria that stand under a plan belong to the request that the document opens with.
      description: describe(document, heading && isPlanName(heading.name) ? document.blocks : blocks),
      criteria: entries.map((entry) => toCriterion(document.file, entry)),
      ...matter.others,
    });
  });
  return toTaskList(...separateTwins(tasks));
}

/** A Definition of Done counts for a task that has no acceptance section. As a document's title it is a team's policy. */
function standsAlone(section: Section, withAcceptance: Set<number>): boolean {
  return section.title.level > 1 && !withAcceptance.has(section.parents.at(-1) ?? -1);
}

/** The heading that a section stands under, or one with an id at its own level just before it. -1 if there is none. */
function findOwner({ blocks }: MarkdownDocument, section: Section, previousEnd: number): number {
  const parent = section.parents.at(-1) ?? -1;
  for (let index = section.start - 1; index > parent && index >= previousEnd; index--) {
    const block = blocks[index];
    const isPeer = block?.kind === "heading" && block.level === section.title.level;
    if (isPeer && !splitTitle(blocks[parent]?.name ?? "").id && splitTitle(block.name).id) return index;
  }
  return parent;
}

/** The "3" of "Task 3" means something only within its file. */
function qualified(id: string | undefined, name: string): string | undefined {
  return id && /^\d+$/.test(id) ? `${name}:${id}` : id;
}

function taskName(file: string): string {
  const stem = fileStem(file);
  const folder = parentName(file);
  const isGeneric =
    /^(readme|index|spec|task|story|issue)$/i.test(stem) && !/^(\.|docs|tasks|done|archived?|completed)$/.test(folder);
  return (isGeneric ? folder : stem).replace(/\s+/g, "-");
}

const BACKLOG_FOLDER = /(^|\/)\.?backlog\/(tasks|completed|archive)\//;
const BACKLOG_NAME = /^((?:[a-z]+-)+\d+(?:\.\d+)*) ?- ?(.+)$/i;

/** The backlog folder can be renamed, and then the front matter that Backlog.md writes gives a task away. */
export function isBacklogTask(file: string, keys: Set<string>): boolean {
  if (BACKLOG_FOLDER.test(file)) return !isIndexFile(file);
  return keys.has("id") && keys.has("createddate") && keys.has("status") && BACKLOG_NAME.test(fileStem(file));
}

export function readBacklog(document: MarkdownDocument): Task {
  const matter = sharedFields(document);
  const { file } = document;
  const [, id = fileStem(file), name] = BACKLOG_NAME.exec(fileStem(file)) ?? [];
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

const STORY_FOLDER = /(^|\/)(docs\/(stories|sprint-artifacts)|_bmad-output\/implementation-artifacts)\//;
const STORY_NUMBER = /(?<![\d-])\d{1,3}[a-z]?[.-]\d{1,3}(?:\.\d+)*[a-z]?(?!\d)/;
const NOT_A_STORY = /^(epics?|tech-spec|validation-report|code-review|readme|index)\b|\bretro(spective)?\b/i;

/** The same folders hold epics, retrospectives and reports. */
export function isStory(file: string, text: string): boolean {
  if (!STORY_FOLDER.test(file)) return false;
  const heading = /^#\s+(.*)/m.exec(text)?.[1] ?? "";
  if (/^\W*(user )?story\b/i.test(heading)) return !heading.includes("{{");
  return !NOT_A_STORY.test(fileStem(file)) && STORY_NUMBER.test(fileStem(file));
}

export function readBmad(document: MarkdownDocument): Task {
  const matter = sharedFields(document);
  const { file, blocks } = document;
  const heading = firstHeading(document);
  const { id, title } = splitTitle(heading?.name ?? matter.title);
  return createTask("bmad", file, {
    id: id ?? STORY_NUMBER.exec(fileStem(file))?.[0].replace("-", ".") ?? fileStem(file),
    title,
    line: (heading?.start ?? 0) + 1,
    status: readStatus(document, blocks) || matter.status,
    description: describe(document, blocks),
    criteria: toCriteria(document, ownSections(document)),
    ...matter.others,
  });
}
