import { BrokenFile } from "../task";
import { type Block, isTitle, type MarkdownDocument, sectionEnd } from "./document";
import { criterionHeading } from "./labels";
import { isAcceptanceName, isDefinitionOfDoneName, isImplementerName, isRequestName } from "./vocabulary";

/** An acceptance or Definition of Done section. `start` is its title and `end` the block after its last. */
export interface Section {
  title: Block;
  start: number;
  end: number;
  isDefinitionOfDone: boolean;
  /** The indexes of the headings that it stands under, outermost first. */
  parents: number[];
}

const MAX_SECTIONS = 500;

export function findSections(document: MarkdownDocument): Section[] {
  const { blocks } = document;
  const sections: Section[] = [];
  let parents: number[] = [];
  for (let start = 0; start < blocks.length; start++) {
    const title = blocks[start] as Block;
    if (!isTitle(title)) continue;
    parents = parents.filter((index) => (blocks[index]?.level ?? 0) < title.level);
    const isDefinitionOfDone = isDefinitionOfDoneName(title.name);
    if ((isDefinitionOfDone || isAcceptanceName(title.name)) && !isOnlyATitle(blocks, start)) {
      const end = title.kind === "label" ? labelEnd(document, start) : sectionEnd(blocks, start);
      sections.push({ title, start, end, isDefinitionOfDone, parents });
      if (sections.length > MAX_SECTIONS) {
        throw new BrokenFile(title.start + 1, `This file has over ${MAX_SECTIONS} acceptance sections: split it.`);
      }
      start = end - 1;
    } else if (title.kind === "heading") parents = [...parents, start];
  }
  return sections;
}

/** As `findSections`, for a file that is known to be a task. A code block left open would swallow its criteria. */
export function taskSections(document: MarkdownDocument): Section[] {
  const { start = 0, end = 0 } = document.blocks.at(-1) ?? {};
  const [first = "", ...rest] = document.lines.slice(start, end);
  const isOpen = /^\s*(```|~~~)/.test(first) && !/^\s*(```|~~~)/.test(rest.at(-1) ?? "");
  if (isOpen && rest.some((line) => /^(#|\*\*)/.test(line) && isAcceptanceName(line))) {
    throw new BrokenFile(start + 1, "This code block is never closed, so it hides the criteria below: close it.");
  }
  return findSections(document);
}

/** Definition of Done supplies criteria only where there is no acceptance section. */
export function preferAcceptance(sections: Section[]): Section[] {
  const acceptance = sections.filter((section) => !section.isDefinitionOfDone);
  return acceptance.length > 0 ? acceptance : sections;
}

/** For a file that is one task: its own sections, and not those that an implementer or reviewer quotes further down. */
export function ownSections(document: MarkdownDocument, sections = taskSections(document)): Section[] {
  const isQuoted = (section: Section): boolean =>
    section.parents.some((index) => {
      const parent = document.blocks[index];
      return parent && parent.level > 1 && isImplementerName(parent.name);
    });
  const unquoted = sections.filter((section) => !isQuoted(section));
  const own = preferAcceptance(unquoted.length > 0 ? unquoted : sections);
  const level = Math.min(...own.map((section) => section.title.level));
  const highest = own.filter((section) => section.title.level === level);
  return highest.filter((section, index) => level > 2 || index === 0 || section.title.name !== highest[0]?.title.name);
}

/** "# Acceptance criteria: export" above a real acceptance section is the name of the document. */
function isOnlyATitle(blocks: Block[], index: number): boolean {
  if (blocks[index]?.level !== 1) return false;
  return blocks
    .slice(index + 1, sectionEnd(blocks, index))
    .some((block) => isTitle(block) && isAcceptanceName(block.name));
}

/** A label's section ends at the next label, unless labels are what its criteria or their groups are made of. */
function labelEnd({ blocks, lines }: MarkdownDocument, start: number): number {
  const titleLine = lines[blocks[start]?.start ?? 0] ?? "";
  const bulletIndent = /^\s*(?=[-*+]\s)/.exec(titleLine)?.[0].length;
  const opensWithLabel = blocks[start + 1]?.kind === "label" && !blocks[start]?.rest;
  for (let end = start + 1; end < blocks.length; end++) {
    const block = blocks[end] as Block;
    if (block.kind === "heading") return end;
    // A label that is itself a list item has its criteria nested under it.
    if (bulletIndent !== undefined && (lines[block.start] ?? "").search(/\S/) <= bulletIndent) return end;
    if (block.kind !== "label" || criterionHeading(block.name)) continue;
    const isNamed = [isAcceptanceName, isDefinitionOfDoneName, isImplementerName, isRequestName].some((is) =>
      is(block.name),
    );
    if (!opensWithLabel || isNamed || block.rest || /^notes?$/i.test(block.name)) return end;
  }
  return blocks.length;
}
