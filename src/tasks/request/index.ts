import { isMap, isSeq } from "yaml";
import type { ContractCriterion } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { say } from "../../domain/message";
import { TaskOptions } from "../../domain/task";
import { nativeEntries } from "../formats/native";
import { type FrontMatter, findField, frontMatterFields, parseFrontMatter, textField } from "../front-matter";
import { type Block, isTitle, type MarkdownDocument, parseMarkdown, withoutComments } from "../markdown/document";
import { readWhy } from "../markdown/sections";
import { isRequestName, splitTitle } from "../markdown/vocabulary";
import { BrokenFile } from "../task";
import { tidy } from "../text";
import { findBoilerplate, findCriteria, SECTION_KINDS, type Taken } from "./criteria";
import { isReportName } from "./words";

/** An issue, a plan or a sentence, as a person would read it. */
export interface ReadRequest {
  title: string;
  why: string;
  /** All of the text but its title, its criteria and its boilerplate. */
  description: string;
  /** Word for word. None if the text lists none. */
  criteria: ContractCriterion[];
  verificationCommands: string[];
  /** The keys of its front matter that would steer a verification, and are not taken. */
  ignored: string[];
}

const LONGEST_REQUEST = 200_000;
const LONGEST_TITLE = 100;
const SECTION_NAMES = [...SECTION_KINDS.map(({ isNamed }) => isNamed), isReportName];

export function checkLength(characters: number): void {
  if (characters <= LONGEST_REQUEST) return;
  throw new UserError("too-large", say("This request is over the limit of {0} characters; split it.", LONGEST_REQUEST));
}

/** `title` is given where the text is only the body, as a tracker's is. */
export function readRequest(text: string, title = ""): ReadRequest {
  checkLength(text.length);
  try {
    return read(tidy(text), title.trim());
  } catch (error) {
    if (!(error instanceof BrokenFile)) throw error;
    throw new UserError("bad-file", say("This request cannot be read. {0}", error.message));
  }
}

function read(text: string, given: string): ReadRequest {
  // A pasted issue has its title above its body, and so above any front matter.
  const [above = "", heading = ""] = /^# +(.+)\n+(?=---\n[\w-]+:)/.exec(text) ?? [];
  const whole = parseLoosely(text.slice(above.length).replace(/^---\n(?![\w-]+:)/, ""));
  const matter = whole.frontMatter && parseFrontMatter(whole.lines.map(quoteProse), whole.frontMatter);

  const boilerplate = findBoilerplate(whole);
  const blocks = whole.blocks.filter((block) => !boilerplate.has(block));
  const opening = given ? undefined : findOpening(blocks);
  const isHeading = opening !== undefined && isTitle(opening);
  const document = { ...whole, blocks: blocks.filter((block) => !(isHeading && block === opening)) };
  const written = matter ? nativeEntries(matter).map(({ text, check, context }) => ({ text, check, context })) : [];
  const listed = written.length > 0 ? { criteria: [], titles: [] } : findCriteria(document, readTodos(matter));
  const criteria = [...written, ...listed.criteria.map(({ text, context }) => ({ text, context }))];

  const named =
    given || heading || (matter && (textField(matter, "title") || (!isHeading && textField(matter, "name"))));
  const firstLine = opening
    ? opening.rest || opening.name || whole.lines[opening.start]
    : criteria[0]?.text.split("\n")[0];
  const title =
    given ||
    splitTitle((named || firstLine || "").replace(/^(implementation )?plan\s*[:：]\s*/i, "")).title.replace(
      /[:：]$/,
      "",
    );
  const isOnlyTitle = !named && opening && opening === blocks[0] && (isHeading || opening.end === opening.start + 1);
  const taken = [
    ...boilerplate,
    ...listed.criteria,
    ...listed.titles,
    ...(isOnlyTitle && title.length <= LONGEST_TITLE ? [opening] : []),
  ];
  const { verificationCommands = [], why } = matter ? frontMatterFields(matter) : {};
  const steering = [...Object.keys(TaskOptions.shape), "feedback"].filter((key) => key !== "verification_commands");
  return {
    title:
      title.length > LONGEST_TITLE && !given
        ? `${[...title]
            .slice(0, LONGEST_TITLE - 1)
            .join("")
            .replace(/\s+\S*$/, "")}…`
        : title,
    why: why || readWhy(document, document.blocks),
    description: tidy(`${(matter && textField(matter, "overview")) ?? ""}\n\n${linesWithout(whole, taken)}`),
    criteria,
    verificationCommands,
    ignored: steering.filter((key) => matter && findField(matter, key)),
  };
}

/** People also open a section with a bare "Expected:" at the margin, and type a box as "[]". The lines stay as they were typed. */
function parseLoosely(text: string): MarkdownDocument {
  const marked = text.replace(/^(\p{L}[^\n:：*]{1,40})[:：](?!\/)(.*)$/gmu, (line, name: string, rest: string) =>
    SECTION_NAMES.some((isNamed) => isNamed(name)) ? `**${name.trim()}:**${rest}` : line,
  );
  return { ...parseMarkdown("", marked.replace(/^\[\] /gm, "[ ] ")), lines: text.split("\n") };
}

/** What names the request: a heading that is not one of a form's many, or else its first paragraph. */
function findOpening(blocks: Block[]): Block | undefined {
  const [first] = blocks;
  if (first && isTitle(first)) {
    const isPart = [...SECTION_NAMES, isRequestName].some((isNamed) => isNamed(first.name));
    const hasPeer = blocks.some((block) => block !== first && isTitle(block) && block.level <= first.level);
    if (first.level === 1 ? !(isPart && blocks[1]?.kind === "item") : !isPart && !hasPeer) return first;
  }
  return blocks.find(({ kind }) => kind === "paragraph");
}

/** Cursor leaves a to-do unquoted even where it holds a colon, which YAML would take for another key. */
function quoteProse(line: string): string {
  return line.replace(
    /^(\s*(?:- )?(?:name|overview|content): +)([^"'|>].*: .*)/,
    (_, key, text) => key + JSON.stringify(text),
  );
}

/** Cursor keeps a plan's to-dos in its front matter. */
function readTodos(matter: FrontMatter | undefined): Taken[] {
  const todos = matter && findField(matter, "todos")?.value;
  return (isSeq(todos) ? todos.items : []).flatMap((todo) =>
    isMap(todo) && todo.get("content") && !/^cancel/.test(String(todo.get("status")))
      ? [{ text: tidy(String(todo.get("content"))), start: 0, end: 0 }]
      : [],
  );
}

function linesWithout({ lines, frontMatter }: MarkdownDocument, taken: Pick<Block, "start" | "end">[]): string {
  const kept: (string | undefined)[] = [...lines];
  for (const { start, end } of [...taken, { start: 0, end: frontMatter ? frontMatter.end + 1 : 0 }])
    kept.fill(undefined, start, end);
  const text = kept.filter((line, index) => line !== undefined && (line !== "" || kept[index - 1] !== undefined));
  return withoutComments(text.join("\n"));
}
