import type { Task } from "../../domain/task";
import { TaskOptions } from "../../domain/task-schema";
import { parseFrontMatter, textField } from "../front-matter";
import type { MarkdownDocument } from "../markdown/document";
import { plainKey } from "../text";
import { frontMatterFields } from "./native";

/** What the front matter of a Markdown task that is not native may give. */
export interface SharedFields {
  id: string;
  title: string;
  status: string;
  others: Partial<Task>;
}

const KEYS = new Set(["id", "title", "status", "why", "feedback", ...Object.keys(TaskOptions.shape)].map(plainKey));
const KEY = /^([A-Za-z_][\w-]*)\s*[:：]/;
const LITERAL_LINE = /^(id|title|status): +(?:([\p{L}\p{N}][^:#]*)|'([^']*)'\s*|"([^"\\]*)"\s*)$/u;

/** Other keys are never parsed, which forgives whatever other tools wrote there. */
export function sharedFields({ lines, frontMatter }: MarkdownDocument): SharedFields {
  const fields = { id: "", title: "", status: "", others: {} };
  if (!frontMatter) return fields;
  let isKept = true;
  const kept = lines.slice(0, frontMatter.end).map((line, index) => {
    const key = KEY.exec(line)?.[1];
    if (key) isKept = KEYS.has(plainKey(key));
    return isKept && index >= frontMatter.start ? line : "";
  });

  // The YAML parser would take a third of the time of listing a backlog, and most lines need none.
  const literals = kept.filter(Boolean).map((line) => LITERAL_LINE.exec(line));
  if (
    literals.every((match) => match !== null) &&
    new Set(literals.map((match) => match[1])).size === literals.length
  ) {
    for (const [, key, plain, single, double] of literals)
      Object.assign(fields, { [key ?? ""]: (plain ?? single ?? double)?.trim() });
    return fields;
  }
  const matter = parseFrontMatter(kept, frontMatter);
  const [id = "", title = "", status = ""] = ["id", "title", "status"].map((name) => textField(matter, name));
  return { id, title: title.replaceAll("\n", " "), status, others: frontMatterFields(matter) };
}
