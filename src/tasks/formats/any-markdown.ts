import type { TaskList } from "../../domain/task";
import { parseFrontMatter } from "../front-matter";
import { parseMarkdown } from "../markdown/document";
import { listOf } from "../task";
import { isAgentProject, readAgentProject } from "./agent-project";
import { acceptanceField, readNative } from "./native";

export function readAnyMarkdown(file: string, text: string, isInTaskFolder: boolean): TaskList {
  if (!isInTaskFolder) return listOf();
  const document = parseMarkdown(file, text);
  const matter = document.frontMatter && parseFrontMatter(document.lines, document.frontMatter);
  if (matter && acceptanceField(matter)) return readNative(document, matter);
  return isAgentProject(document.lines) ? listOf(readAgentProject(file, document.lines)) : listOf();
}
