import { posix } from "node:path";
import type { Task } from "../../domain/task";
import { paragraphs } from "../../domain/text";
import { type Block, firstHeading, type MarkdownDocument, parseMarkdown, sectionEnd } from "../markdown/document";
import { type Entry, headingEntry, toCriterion } from "../markdown/entries";
import { describe, readWhy } from "../markdown/sections";
import { criterionHeading, isPlaceholder, splitTitle } from "../markdown/vocabulary";
import { openSpecFolder } from "../paths";
import { createTask, type UnnumberedCriterion } from "../task";
import { comparable } from "../text";

/** The steps of a scenario that nobody has filled in. Comments are not read, so they leave their keywords bare. */
export const BLANK_STEPS = ["- **WHEN** <!-- what happens -->", "- **THEN** <!-- what can be observed -->"];
const BARE_STEP = /\n- \*\*(WHEN|THEN)\*\*(?=\n- |$)/g;

/** `texts` holds the change's proposal and specs, and the main specs that those modify. */
export function readOpenSpec(folder: string, texts: Map<string, string>): Task | undefined {
  const parse = (file: string): MarkdownDocument => parseMarkdown(file, texts.get(file) ?? "");
  const files = [...texts.keys()].filter((file) => file.startsWith(folder)).sort();
  const [file] = files;
  if (!file) return undefined;
  const proposal = parse(`${folder}proposal.md`);
  const specs = files.filter((path) => path !== proposal.file).map(parse);
  const mainFileOf = (spec: MarkdownDocument): string =>
    openSpecFolder(spec.file)?.root + spec.file.slice(folder.length);
  const archived = folder.includes("/changes/archive/");

  const criteria = specs.flatMap((spec) => {
    // Archiving copies every scenario into the main spec, which then says nothing of what was there before.
    const main = archived ? [] : readScenarios(parse(mainFileOf(spec)));
    const known = new Set(main.map((scenario) => comparable(scenario.text)));
    return readScenarios(spec).map((scenario): UnnumberedCriterion => {
      const criterion = toCriterion(spec.file, scenario);
      return scenario.isModified && known.has(comparable(scenario.text))
        ? { ...criterion, inherited: true }
        : criterion;
    });
  });
  const { title } = splitTitle(firstHeading(proposal)?.name ?? "");
  return createTask("openspec", file, {
    id: posix.basename(folder).replace(/^(\d{4}-\d\d-\d\d-)+(?=.)/, ""),
    title: /^(change )?proposal$|^why$/i.test(title) ? "" : title,
    archived,
    why: readWhy(proposal, proposal.blocks),
    description: paragraphs(
      [proposal, ...specs].map((document) => describe(document, withoutScenarios(document), true)),
    ),
    criteria,
    ownFiles: [...files, ...specs.map(mainFileOf)],
  });
}

export function readScenarios(document: MarkdownDocument): (Entry & { isModified: boolean })[] {
  const { blocks } = document;
  let operation = "";
  let requirement = "";
  return blocks.flatMap((block, index) => {
    if (block.kind !== "heading") return [];
    if (!isScenario(block)) {
      if (block.level <= 2) operation = block.name;
      if (block.level <= 3) requirement = block.level === 3 ? block.name : "";
      return [];
    }
    const entry = headingEntry(document, blocks.slice(index, sectionEnd(blocks, index)));
    if (/^REMOVED\b/i.test(operation) || isPlaceholder(entry.text)) return [];
    const text = entry.text.replace(BARE_STEP, "");
    return [{ ...entry, text, context: requirement || undefined, isModified: /^MODIFIED\b/i.test(operation) }];
  });
}

function isScenario(block: Block): boolean {
  return block.kind === "heading" && block.level >= 3 && criterionHeading(block.name) !== undefined;
}

function withoutScenarios({ blocks }: MarkdownDocument): Block[] {
  let end = 0;
  return blocks.filter((block, index) => {
    if (index >= end && isScenario(block)) end = sectionEnd(blocks, index);
    return index >= end;
  });
}
