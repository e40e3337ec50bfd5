import { posix } from "node:path";
import { isMap } from "yaml";
import type { FileSource } from "../../domain/change";
import type { Task } from "../../domain/task";
import { parseYamlFile, sharedFields } from "../front-matter";
import { firstHeading, type MarkdownDocument } from "../markdown/document";
import { toCriteria } from "../markdown/entries";
import { describe, ownSections, readStatus } from "../markdown/sections";
import { splitTitle } from "../markdown/vocabulary";
import { fileStem } from "../paths";
import { createTask, isDoneStatus } from "../task";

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
    id: id ?? storyNumber(fileStem(file)) ?? fileStem(file),
    title,
    line: (heading?.start ?? 0) + 1,
    status: readStatus(document, blocks) || matter.status,
    description: describe(document, blocks),
    criteria: toCriteria(document, ownSections(document)),
    ...matter.others,
  });
}

export function isSprintStatus(path: string): boolean {
  return /(^|\/)sprint-status\.ya?ml$/i.test(path);
}

/** BMAD closes a story in the sprint's file, and often leaves the story's own status at "review". */
export async function applySprintStatus(tasks: Task[], source: FileSource): Promise<void> {
  const stories = tasks.filter(({ format, done }) => format === "bmad" && !done);
  const files = new Set(stories.flatMap(({ ownFiles }) => ownFiles.filter(isSprintStatus)));
  if (files.size === 0) return;
  for (const [file, bytes] of await source.read([...files])) {
    const listed = parseYamlFile(bytes).get("development_status");
    const finished = new Map(
      (isMap(listed) ? listed.items : [])
        .map(({ key, value }) => [storyNumber(String(key)), String(value)] as const)
        .filter(([, status]) => isDoneStatus(status)),
    );
    const folder = posix.join(file, "../").replace(/^\.\/$/, "");
    for (const story of stories) {
      const status = (files.size === 1 || story.file.startsWith(folder)) && finished.get(story.id);
      if (status) Object.assign(story, { status, done: true });
    }
  }
}

function storyNumber(name: string): string | undefined {
  return NUMBER.exec(name)?.[0].replace("-", ".");
}
