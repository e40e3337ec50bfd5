import type { TaskList } from "../../domain/task";
import { describe, readStatus } from "../markdown/description";
import { firstHeading, type MarkdownDocument } from "../markdown/document";
import { toCriteria } from "../markdown/entries";
import { isPlaceholder, splitTitle } from "../markdown/labels";
import { preferAcceptance, taskSections } from "../markdown/sections";
import { parentName } from "../paths";
import { createTask, toTaskList } from "../task";

const REQUIREMENT = /^\W*(FR|SC|NFR)-\d+\W*[:：]/;
const EDGE_CASES = /> (edge cases|エッジケース|边界情况|边缘情况)$/i;

export function readSpecKit(document: MarkdownDocument): TaskList {
  const { file, blocks } = document;
  const heading = firstHeading(document);
  const { title } = splitTitle(heading?.name ?? "");
  const criteria = toCriteria(document, preferAcceptance(taskSections(document))).filter(
    ({ text, context }) => !REQUIREMENT.test(text) && !EDGE_CASES.test(`> ${context}`),
  );
  const isUntitled = isPlaceholder(title);
  if (isUntitled && criteria.length === 0) return toTaskList();
  return toTaskList(
    createTask("speckit", file, {
      id: parentName(file),
      title: isUntitled ? "" : title,
      line: (heading?.start ?? 0) + 1,
      status: readStatus(document, blocks),
      description: describe(document, blocks, true),
      criteria,
    }),
  );
}
