import type { Task } from "../../domain/task";
import { firstHeading, type MarkdownDocument } from "../markdown/document";
import { toCriteria } from "../markdown/entries";
import { describe, preferAcceptance, taskSections } from "../markdown/sections";
import { splitTitle } from "../markdown/vocabulary";
import { parentName } from "../paths";
import { createTask } from "../task";

const GENERIC_TITLE =
  /^(requirements?( (document|specification))?|要件(定義|仕様)?(書|文書|ドキュメント)?|要求仕様書?|需求(文档|文件|规格说明书?)?|요구사항( 문서)?|anforderungs(dokument|spezifikation)|documento de requisitos|document (des |d['’])exigences)$/i;

export function readKiro(document: MarkdownDocument): Task {
  const { file } = document;
  const heading = firstHeading(document);
  const { title } = splitTitle(heading?.name ?? "");
  return createTask("kiro", file, {
    id: parentName(file),
    title: GENERIC_TITLE.test(title) ? "" : title,
    line: (heading?.start ?? 0) + 1,
    description: describe(document, document.blocks, true),
    criteria: toCriteria(document, preferAcceptance(taskSections(document))),
  });
}
