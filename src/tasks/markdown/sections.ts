import { BrokenFile } from "../task";
import { tidy } from "../text";
import { type Block, isTitle, type MarkdownDocument, sectionEnd, withoutComments } from "./document";
import {
  criterionHeading,
  isAcceptanceName,
  isAmbiguousName,
  isDefinitionOfDoneName,
  isImplementerName,
  isRequestName,
  isWhyName,
} from "./vocabulary";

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

export function findSections(
  document: MarkdownDocument,
  isNamed = (name: string): boolean => isDefinitionOfDoneName(name) || isAcceptanceName(name),
): Section[] {
  const { blocks } = document;
  const sections: Section[] = [];
  let parents: number[] = [];
  for (let start = 0; start < blocks.length; start++) {
    const title = blocks[start] as Block;
    if (!isTitle(title)) continue;
    parents = parents.filter((index) => (blocks[index]?.level ?? 0) < title.level);
    if (isNamed(title.name) && !isOnlyATitle(blocks, start)) {
      const end = title.kind === "label" ? labelEnd(document, start) : sectionEnd(blocks, start);
      sections.push({ title, start, end, isDefinitionOfDone: isDefinitionOfDoneName(title.name), parents });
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

const TICKED_ITEM = /^\s*(?:(?:[-*+]|\d+[.)])\s*)?(?:\[.?\](?!\()|[✅☑✔✓☐⬜])/mu;
const STATUS_LINE =
  /^(?:[-*] )?[*_`]*(?:status|statut|estado|stato|ステータス|状態|状态|상태)[*_`\s]*[:：][*_\s]*(.*)$/i;
const STATUS_NAME = /^(?:status|statut|estado|stato|ステータス|状態|状态|상태)$/i;
const MARKED_NOTES = /^<!--\s*(?:SECTION:(?:PLAN|NOTES|FINAL_SUMMARY)|COMMENTS):(BEGIN|END)/;

/**
 * What was asked for, from the blocks of one task. Criteria, checklists and the implementer's sections are left out.
 * Implementers add sections under names of their own, at the end, so there only the names of a request are kept.
 * `interleaved` is for the formats whose criteria stand in many places and whose implementers write elsewhere.
 */
export function describe(document: MarkdownDocument, all: Block[], interleaved = false): string {
  const blocks = withoutMarkedNotes(document, all);
  const kept: Block[] = [];
  let isPastRequest = false;
  let keptUntil = 0;

  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as Block;
    if (block.kind === "rule") continue;
    if (block.level === 1 && kept.length === 0 && !isPastRequest) continue;
    // What stands under "Status: done" is not about the status.
    if (block.kind === "heading" && STATUS_LINE.test(block.name) && kept.length === 0) continue;
    if (isTitle(block)) {
      const role = sectionRole(block, kept.length > 0);
      if (role !== "request") {
        const isStatus =
          STATUS_NAME.test(block.name) || (block.kind === "label" && block.rest !== "" && role === "work");
        if (!interleaved && (role === "criteria" || (kept.length > 0 && !isStatus))) isPastRequest = true;
        if (!(isStatus && block.rest && STATUS_NAME.test(block.name))) index = sectionEnd(blocks, index) - 1;
        continue;
      }
      if (isPastRequest && block.kind === "heading" && isRequestName(block.name)) {
        keptUntil = Math.max(keptUntil, sectionEnd(blocks, index));
      }
    }
    if (isPastRequest && index >= keptUntil) continue;
    if (block.kind === "item" && TICKED_ITEM.test(document.lines.slice(block.start, block.end).join("\n"))) continue;
    kept.push(block);
  }
  return render(document, kept);
}

/** Drops comments, and all that Backlog.md's markers enclose as the implementer's, whatever headings it holds. */
function withoutMarkedNotes(document: MarkdownDocument, blocks: Block[]): Block[] {
  let isInNotes = false;
  return blocks.filter((block) => {
    if (block.kind !== "comment") return !isInNotes;
    const marker = MARKED_NOTES.exec(document.lines[block.start] ?? "");
    if (marker) isInNotes = marker[1] === "BEGIN";
    return false;
  });
}

function sectionRole(block: Block, hasRequest: boolean): "request" | "criteria" | "work" {
  if (isAcceptanceName(block.name) || isDefinitionOfDoneName(block.name)) return "criteria";
  if (STATUS_NAME.test(block.name) || STATUS_LINE.test(block.name)) return "work";
  if (isAmbiguousName(block.name))
    return hasRequest && !(block.rest && /^note$/i.test(block.name)) ? "work" : "request";
  return isImplementerName(block.name) && !isRequestName(block.name) ? "work" : "request";
}

function render(document: MarkdownDocument, blocks: Block[]): string {
  const shown = blocks[0]?.kind === "heading" && /^description$/i.test(blocks[0].name) ? blocks.slice(1) : blocks;
  const parts = shown.map((block, index) => {
    const gap = block.start - (shown[index - 1]?.end ?? 0);
    const isTight = gap === 0 || (gap === 1 && shown[index - 1]?.kind === "header-row");
    const lines = document.lines.slice(isTight ? block.start - gap : block.start, block.end);
    const text = (block.kind === "other" ? lines : lines.filter((line) => !STATUS_LINE.test(line))).join("\n");
    return text && `${isTight ? "\n" : "\n\n"}${text}`;
  });
  return tidy(withoutComments(parts.join("")));
}

/** The text under a "Why" heading or label. */
export function readWhy(document: MarkdownDocument, blocks: Block[]): string {
  const index = blocks.findIndex((block) => isTitle(block) && isWhyName(block.name));
  if (index < 0) return "";
  return blocks[index]?.rest || describe(document, blocks.slice(index + 1, sectionEnd(blocks, index)));
}

/** From a "Status: ..." line or a "Status" section. */
export function readStatus(document: MarkdownDocument, blocks: Block[]): string {
  for (const [index, block] of blocks.entries()) {
    if (block.kind === "other" || block.kind === "comment") continue;
    if (isTitle(block) && isAcceptanceName(block.name)) break;
    const lines = block.kind === "heading" ? [block.name] : document.lines.slice(block.start, block.end);
    const next = blocks[index + 1];
    const isSection = isTitle(block) && STATUS_NAME.test(block.name) && !block.rest && next && next.kind !== "heading";
    const status = isSection
      ? document.lines[next.start]
      : lines.map((line) => STATUS_LINE.exec(line)?.[1]).find(Boolean);
    if (status)
      return withoutComments(status)
        .replace(/^[-*] |[*`]/g, "")
        .trim();
  }
  return "";
}
