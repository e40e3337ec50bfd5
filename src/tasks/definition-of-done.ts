import { parseMarkdown } from "./markdown/document";
import { toCriteria } from "./markdown/entries";
import { findSections } from "./markdown/sections";

/** The items under a document's Definition of Done, and whether it lists acceptance criteria as well. */
export function readDefinitionOfDone(file: string, text: string): { items: string[]; hasAcceptance: boolean } {
  const document = parseMarkdown(file, text);
  const sections = findSections(document);
  const read = (isWanted: boolean): string[] =>
    toCriteria(
      document,
      sections.filter(({ isDefinitionOfDone }) => isDefinitionOfDone === isWanted),
    ).map((criterion) => criterion.text);
  return { items: read(true), hasAcceptance: read(false).length > 0 };
}
