import type { TaskList } from "../../domain/task";
import { parseFrontMatter } from "../front-matter";
import { parseMarkdown } from "../markdown/document";
import { mentionsAcceptance } from "../markdown/vocabulary";
import { isIndexFile } from "../paths";
import { BrokenFile, toTaskList } from "../task";
import { plainKey } from "../text";
import { isAgentProject, readAgentProject } from "./agent-project";
import { isBacklogTask, readBacklog } from "./backlog";
import { isStory, readBmad } from "./bmad";
import { readNative } from "./native";
import { readPlainMarkdown } from "./plain-markdown";

/** Several formats share their folders, so the content decides which one a Markdown file is in. */
export function readAnyMarkdown(file: string, text: string, isInTaskFolder: boolean): TaskList {
  if (!isInTaskFolder && !mentionsAcceptance(text) && !isStory(file, text)) return toTaskList();
  const document = parseMarkdown(file, text);
  const { lines, frontMatter } = document;
  const keys = frontMatterKeys(frontMatter ? lines.slice(frontMatter.start, frontMatter.end) : []);
  const hasCriteria = keys.has("acceptance") || keys.has("acceptancecriteria");
  if (frontMatter && hasCriteria && (isInTaskFolder || keys.has("id"))) {
    const native = readNative(document, parseFrontMatter(lines, frontMatter));
    if (native.tasks[0]?.criteria.length || keys.has("acceptance")) return native;
  }
  if (!frontMatter && /^\s*---\s*[\r\n]\w+:/.test(text) && frontMatterKeys(lines).has("id")) {
    throw new BrokenFile(1, 'The front matter is never closed: end it with a line of "---".');
  }
  const agentProject = isInTaskFolder && isAgentProject(file, lines) ? readAgentProject(file, lines) : undefined;
  if (agentProject && (agentProject.criteria.length > 0 || !mentionsAcceptance(text))) return toTaskList(agentProject);
  if (isBacklogTask(file, keys)) return readBacklog(document);
  if (isStory(file, text)) return readBmad(document);

  const plain = readPlainMarkdown(document);
  if (plain.tasks.length > 0) return plain;
  if (agentProject) return toTaskList(agentProject);
  // Documentation sites give their pages an id and a title too.
  const isPage = isIndexFile(file) || /(^|\/)(docs|specs|openspec)\//.test(file);
  const isBareNative = frontMatter && isInTaskFolder && !isPage && keys.has("id") && keys.has("title");
  return isBareNative ? readNative(document, parseFrontMatter(lines, frontMatter)) : toTaskList();
}

function frontMatterKeys(lines: string[]): Set<string> {
  return new Set(lines.flatMap((line) => /^["']?([\w-]+)["']?\s*[:：]/.exec(line)?.slice(1).map(plainKey) ?? []));
}
