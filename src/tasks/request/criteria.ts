import { type Block, isTitle, type MarkdownDocument, sectionEnd, withoutComments } from "../markdown/document";
import { type Entry, itemEntry, readEntries } from "../markdown/entries";
import { findSections, type Section } from "../markdown/sections";
import { isAcceptanceName, isDefinitionOfDoneName, isPlaceholder } from "../markdown/vocabulary";
import { tidy } from "../text";
import {
  isChoiceName,
  isChore,
  isDeclaration,
  isEdgeCasesName,
  isExpectedName,
  isFormHint,
  isFormName,
  isGoalsName,
  isReportName,
  isRequirementsName,
  isSuccessName,
  isVague,
  isVerificationName,
  isWishName,
} from "./words";

/** A criterion, or a section's title, with the lines that it was taken from. */
export type Taken = Pick<Entry, "text" | "context" | "start" | "end">;

export interface Listing {
  criteria: Taken[];
  titles: Block[];
}

/** The kinds of section that can hold the criteria, the most explicit first. Only the first that has any is used. */
export const SECTION_KINDS = [
  { isNamed: isAcceptanceName, takesProse: true },
  { isNamed: isSuccessName, takesProse: true },
  { isNamed: isExpectedName, takesProse: true },
  { isNamed: isDefinitionOfDoneName, takesProse: true },
  { isNamed: isRequirementsName, takesProse: false },
  { isNamed: isWishName, takesProse: true },
  { isNamed: isVerificationName, takesProse: false },
];

/** A longer answer makes too many claims for one verdict. */
const LONGEST_PROSE = 700;
/** A choice names a thing, such as "macOS (Apple silicon)". With more words, a box says what is to be done. */
const MOST_CHOICE_WORDS = 3;

/** `todos` are a plan's own list of what will be done. */
export function findCriteria(document: MarkdownDocument, todos: Taken[]): Listing {
  const items = document.blocks.filter(({ kind }) => kind === "item").map((block) => itemEntry(document, block));
  const [first, ...rest] = document.blocks;
  const isOneList = rest.every(({ kind }) => kind === "item") && !isTitle(first);
  // Alone, a check mark says that a thing is done or allowed. It makes a checklist only beside an empty box of its kind.
  const marked = items.filter(({ ticked }) => ticked !== undefined);
  const isChecklist = marked.some(({ prefix }) => /[☐⬜]/u.test(prefix));
  const boxes = marked.filter(({ prefix }) => isChecklist || /\[.?\]|☑/u.test(prefix));
  const lists = [todos, boxes, isOneList ? items : []];
  const candidates = [
    ...SECTION_KINDS.map(({ isNamed, takesProse }) => readSections(document, isNamed, takesProse)),
    ...lists.map((list) => ({ criteria: list.filter(({ text }) => !isPlaceholder(text)), titles: [] })),
    // Among sentences, a list under such a title is as often the state of things today.
    readSections(document, isGoalsName, false, ({ kind, rest }) => kind !== "paragraph" && !rest),
  ];
  // Acceptance criteria were meant as such, whatever they say.
  const found = candidates.find(({ criteria }, rank) => criteria.some(({ text }) => rank === 0 || !isChore(text)));
  if (!found) return { criteria: [], titles: [] };
  const isBox = (block: Block): boolean => block.kind !== "item" || itemEntry(document, block).ticked !== undefined;
  const edges = readSections(document, isEdgeCasesName, false, isBox).criteria;
  const further = edges.filter(({ start }) => !found.criteria.some((each) => each.start <= start && start < each.end));
  return { ...found, criteria: [...found.criteria, ...further] };
}

/** A section counts only if it `allows` each of its blocks. */
function readSections(
  document: MarkdownDocument,
  isNamed: (name: string) => boolean,
  takesProse: boolean,
  allows = (_: Block): boolean => true,
): Listing {
  const { blocks } = document;
  const sections = findSections(document, isNamed)
    .filter(({ start, end }) => blocks.slice(start, end).every(allows))
    .map((section) => {
      const next = blocks.findIndex(
        (block, index) => index > section.start && index < section.end && isTitle(block) && isReportName(block.name),
      );
      return next < 0 ? section : { ...section, end: next };
    });
  const read = sections.map((section): { title: Block; criteria: Taken[] } => {
    const parent = sections.length > 1 ? blocks[section.parents.at(-1) ?? -1]?.name : undefined;
    const listed = readEntries(document, section, parent);
    const prose = takesProse ? readProse(document, section, listed, isExpectedName(section.title.name)) : undefined;
    return { title: section.title, criteria: prose?.map((each) => ({ ...each, context: parent })) ?? listed };
  });
  const filled = read.filter(({ criteria }) => criteria.length > 0);
  return { criteria: filled.flatMap(({ criteria }) => criteria), titles: filled.map(({ title }) => title) };
}

/**
 * A section of sentences is one criterion. In a report's answer they are the claim even beside a list, unless they only
 * lead into it. Undefined where the list is what counts.
 */
function readProse(
  { blocks, lines }: MarkdownDocument,
  { title, start, end }: Section,
  listed: Entry[],
  isAnswer: boolean,
): Taken[] | undefined {
  const body = blocks.slice(start + 1, end).filter(({ kind }) => kind !== "comment" && kind !== "rule");
  const textOf = (from: number, to: number): string => tidy(withoutComments(lines.slice(from, to).join("\n")));
  const paragraphs = body.filter(
    (block) => block.kind === "paragraph" && !listed.some(({ start }) => start === block.start),
  );
  const sentences = [title.rest, ...paragraphs.map((block) => textOf(block.start, block.end))].filter(Boolean);
  const hasList = listed.some((entry) => entry.start !== title.start);
  if (hasList && (!isAnswer || sentences.every((text) => /[:：][*_]*$/.test(text)))) return undefined;

  const last = body.at(-1)?.end ?? title.end;
  const text = tidy(`${title.rest}\n${textOf(title.end, last)}`);
  const words = sentences.join(" ").replace(/!\[[^\]]*\]\([^)]*\)|<[^<>]*>|https?:\S+/g, "");
  const isUsable =
    (isAnswer || isWishName(title.name) ? !isVague(words) : /\p{L}/u.test(words)) &&
    text.length <= LONGEST_PROSE &&
    !isPlaceholder(text);
  if (isUsable) return [{ text, start: title.start, end: last }];
  return hasList ? undefined : [];
}

/** What a template or a form put there: declarations, choices, hints, and the titles over nothing else. */
export function findBoilerplate(document: MarkdownDocument): Set<Block> {
  const { blocks, lines } = document;
  const found = new Set<Block>();
  const isForm = blocks.some((block) => {
    const item = block.kind === "item" && itemEntry(document, block);
    return item && item.ticked !== undefined && isDeclaration(item.text);
  });
  let titles: Block[] = [];
  for (const block of blocks) {
    if (isTitle(block)) titles = [...titles.filter(({ level }) => level < block.level), block];
    const isUnder = (isNamed: (name: string) => boolean): boolean => titles.some(({ name }) => isNamed(name));
    const item = block.kind === "item" ? itemEntry(document, block) : undefined;
    // In a user story, "I have two invoices" is a criterion.
    const isAsked = [isAcceptanceName, isSuccessName, isExpectedName].some(isUnder);
    const isChoice = (text: string): boolean =>
      isUnder(isChoiceName) && (isForm || text.split(/\s+/).length <= MOST_CHOICE_WORDS);
    const isBox =
      item?.ticked !== undefined &&
      !isAsked &&
      (isUnder(isFormName) || isDeclaration(item.text) || isChoice(item.text));
    const isHint = block.kind === "paragraph" && isFormHint(lines.slice(block.start, block.end).join("\n"));
    if (isBox || isHint || block.kind === "comment") found.add(block);
  }
  for (const [index, block] of blocks.entries()) {
    if (!isTitle(block) || block.rest) continue;
    const body = blocks.slice(index + 1, sectionEnd(blocks, index)).filter(({ kind }) => kind !== "rule");
    const boxes = body.filter((each) => each.kind === "item" && itemEntry(document, each).ticked !== undefined);
    // A list that is mostly declarations is the form's, though some of its boxes are worded otherwise.
    const declared = boxes.filter((box) => found.has(box));
    if (declared.length * 2 >= boxes.length && !body.some(isTitle)) for (const box of boxes) found.add(box);
    if (body.length > 0 && body.every((each) => found.has(each))) found.add(block);
  }
  return found;
}
