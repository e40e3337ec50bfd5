import type { Task, TaskList } from "../../domain/task";
import { sharedFields } from "../front-matter";
import { type MarkdownDocument, sectionEnd } from "../markdown/document";
import { readEntries, toCriterion } from "../markdown/entries";
import { describe, findSections, readStatus, readWhy, type Section } from "../markdown/sections";
import { isPlanName, splitTitle } from "../markdown/vocabulary";
import { fileStem, parentName } from "../paths";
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
