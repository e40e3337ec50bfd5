import type { Task } from "../../domain/task";
import { firstHeading, type MarkdownDocument } from "../markdown/document";
import { toCriteria } from "../markdown/entries";
import { describe, preferAcceptance, readStatus, taskSections } from "../markdown/sections";
import { isPlaceholder, splitTitle } from "../markdown/vocabulary";
import { parentName } from "../paths";
import { createTask } from "../task";

const REQUIREMENT = /^\W*(FR|SC|NFR)-\d+\W*[:：]/;
const EDGE_CASES = /> (edge cases|エッジケース|边界情况|边缘情况)$/i;

export function readSpecKit(document: MarkdownDocument): Task | undefined {
  const { file, blocks } = document;
  const heading = firstHeading(document);
  const { title } = splitTitle(heading?.name ?? "");
  const criteria = toCriteria(document, preferAcceptance(taskSections(document))).filter(
    ({ text, context }) => !REQUIREMENT.test(text) && !EDGE_CASES.test(`> ${context}`),
  );
  const isUntitled = isPlaceholder(title);
  if (isUntitled && criteria.length === 0) return undefined;
  return createTask("speckit", file, {
    id: parentName(file),
    title: isUntitled ? "" : title,
    line: (heading?.start ?? 0) + 1,
    status: readStatus(document, blocks),
    description: describe(document, blocks, true),
    criteria,
  });
}
