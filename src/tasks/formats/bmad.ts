import type { Task } from "../../domain/task";
import { sharedFields } from "../front-matter";
import { firstHeading, type MarkdownDocument } from "../markdown/document";
import { toCriteria } from "../markdown/entries";
import { describe, ownSections, readStatus } from "../markdown/sections";
import { splitTitle } from "../markdown/vocabulary";
import { fileStem } from "../paths";
import { createTask } from "../task";

const FOLDER = /(^|\/)(docs\/(stories|sprint-artifacts)|_bmad-output\/implementation-artifacts)\//;
const NUMBER = /(?<![\d-])\d{1,3}[a-z]?[.-]\d{1,3}(?:\.\d+)*[a-z]?(?!\d)/;
const NOT_A_STORY = /^(epics?|tech-spec|validation-report|code-review|readme|index)\b|\bretro(spective)?\b/i;

/** The same folders hold epics, retrospectives and reports. */
export function isStory(file: string, text: string): boolean {
  if (!FOLDER.test(file)) return false;
  const heading = /^#\s+(.*)/m.exec(text)?.[1] ?? "";
  if (/^\W*(user )?story\b/i.test(heading)) return !heading.includes("{{");
  return !NOT_A_STORY.test(fileStem(file)) && NUMBER.test(fileStem(file));
}

export function readBmad(document: MarkdownDocument): Task {
  const matter = sharedFields(document);
  const { file, blocks } = document;
  const heading = firstHeading(document);
  const { id, title } = splitTitle(heading?.name ?? matter.title);
  return createTask("bmad", file, {
    id: id ?? NUMBER.exec(fileStem(file))?.[0].replace("-", ".") ?? fileStem(file),
    title,
    line: (heading?.start ?? 0) + 1,
    status: readStatus(document, blocks) || matter.status,
    description: describe(document, blocks),
    criteria: toCriteria(document, ownSections(document)),
    ...matter.others,
  });
}
