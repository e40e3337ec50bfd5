import { type Document, isAlias, isMap, isScalar, isSeq, type Node, type Pair, parseDocument, type Scalar } from "yaml";
import { decodeText } from "../domain/change";
import { type Task, TaskOptions } from "../domain/task";
import { lineFinder } from "../domain/text";
import { BrokenFile, fieldsFrom, withoutAbsent } from "./task";
import { plainKey, splitTaskLines, tidy } from "./text";

/** The lines between the two fences. Line numbers count from 0 and `end` is the closing fence. */
export interface FrontMatterRange {
  start: number;
  end: number;
}

export interface FrontMatter extends FrontMatterRange {
  document: Document.Parsed;
  /** What was parsed. It has the same lines as the file, but their beginnings may have been mended. */
  source: string;
  /** The line of the file, counted from 1, for an offset into `source`. */
  lineOf(offset: number): number;
}

export type Field = Pair<Scalar<string>, Node | null>;

const MAX_LINES = 2000;

/** A title such as "Fix: the `--all` flag" is not YAML, but it can only mean one thing. */
const UNQUOTED_SENTENCE = /^((?:title|why): +)([`@[*].*|[^\s"'|>].*: .*)$/;

export function findFrontMatter(lines: string[]): FrontMatterRange | undefined {
  const first = lines.findIndex((line) => line.trim() !== "");
  if (lines[first]?.trim() !== "---") return undefined;
  const end = lines.findIndex((line, index) => index > first && /^(---|\.\.\.)\s*$/.test(line));
  return end < 0 ? undefined : { start: first + 1, end };
}

/** Every value is read as text, so that an id of 007 or a title of "No" stays as it was typed. */
export function parseFrontMatter(lines: string[], range: FrontMatterRange): FrontMatter {
  if (range.end > MAX_LINES)
    throw new BrokenFile(1, `The front matter is over the limit of ${MAX_LINES} lines: split the task.`);
  const source = `${lines.slice(range.start, range.end).map(mendLine).join("\n")}\n`;
  const document = parseDocument(source, { schema: "failsafe", prettyErrors: false, logLevel: "silent" });
  const lineAt = lineFinder(source);
  const lineOf = (offset: number): number => range.start + lineAt(offset);
  const error = document.errors[0];
  if (error) {
    const fix =
      error.code === "DUPLICATE_KEY" ? "keep one of the two" : "put the value in quotes or mend its indentation";
    throw new BrokenFile(lineOf(error.pos[0]), `The front matter is not valid YAML (${error.message}): ${fix}.`);
  }
  return { ...range, document, source, lineOf };
}

/** A whole file of another tool's, with the line ends and spaces that a task's file may have. */
export function parseYamlFile(bytes: Uint8Array): Document.Parsed {
  return parseDocument(splitTaskLines(decodeText(bytes)).join("\n"));
}

/** YAML forbids tabs and wide spaces for indentation, and wants an ASCII colon and a space after a key. */
function mendLine(line: string): string {
  return line
    .replace(/^[ \t\u3000]+/, (indent) => indent.replace(/[\t\u3000]/g, "  "))
    .replace(/^([A-Za-z_]+|\s+(?:- )?(?:text|check))：\s*/, "$1: ")
    .replace(/^([a-z_]+):(?=[^\s/])/, "$1: ")
    .replace(UNQUOTED_SENTENCE, (_, key, value) => key + JSON.stringify(value.trim()));
}

export function listFields(matter: FrontMatter): Field[] {
  const { contents } = matter.document;
  return isMap(contents) ? (contents.items.filter((pair) => isScalar(pair.key)) as unknown as Field[]) : [];
}

/** The first of the names that is present, however its words are joined. */
export function findField(matter: FrontMatter, ...names: string[]): Field | undefined {
  const fields = listFields(matter);
  return names.map((name) => fields.find((field) => plainKey(field.key.value) === plainKey(name))).find(Boolean);
}

export function textField(matter: FrontMatter, name: string): string {
  const value = findField(matter, name)?.value;
  return isScalar(value) ? readProse(matter, value) : "";
}

/** YAML would end "Closes #12 too" at the "#". A comment that people mean as one has a space after it. */
export function readProse(matter: FrontMatter, scalar: Scalar): string {
  return tidy(String(scalar.value ?? "") + matter.source.slice(scalar.range?.[1], proseEnd(matter, scalar)));
}

function proseEnd(matter: FrontMatter, scalar: Scalar): number {
  const end = scalar.range?.[1] ?? 0;
  if (scalar.type !== "PLAIN") return end;
  const rest = matter.source.slice(end, matter.source.indexOf("\n", end));
  return /^ *#[^\s#]/.test(rest) ? end + rest.trimEnd().length : end;
}

/** The fields that the front matter of any Markdown task may give. */
export function frontMatterFields(matter: FrontMatter): Partial<Task> {
  const options: Record<string, string | string[]> = {};
  for (const [name, schema] of Object.entries(TaskOptions.shape)) {
    const field = findField(matter, name);
    if (!field?.value) continue;
    const takesList = schema.safeParse([]).success;
    options[name] =
      isSeq(field.value) && takesList
        ? field.value.items.map((item) => readText(matter, item as Node, name))
        : readText(matter, field.value, name);
  }
  const why = textField(matter, "why") || undefined;
  const feedback = textField(matter, "feedback") || undefined;
  return withoutAbsent({ ...fieldsFrom(options), why, feedback });
}

/** To YAML, "Prints: a header" is a map. To its writer it is a sentence. */
export function readText(matter: FrontMatter, node: Node, name: string): string {
  if (isScalar(node)) return tidy(String(node.value ?? ""));
  if (isAlias(node)) {
    const target = node.resolve(matter.document);
    if (isScalar(target)) return readText(matter, target, name);
    throw brokenAt(matter, node, `YAML reads a leading "*" in "${name}" as an alias: put the value in quotes.`);
  }
  if (!isMap(node) || node.flow || !/^acceptance$|scope$|commands$/.test(name) || node.items.length > 1) {
    throw brokenAt(matter, node, `"${name}" holds a list or map where text belongs: put the value in quotes.`);
  }
  return tidy(matter.source.slice(...nodeRange(matter, node))).replace(/\n +/g, "\n");
}

export function nodeRange(matter: FrontMatter, node: Node): [number, number] {
  const [start = 0, valueEnd = 0] = node.range ?? [];
  const last = isMap(node) && !node.flow ? (node.items.at(-1)?.value as Node | null) : null;
  const end = last ? nodeRange(matter, last)[1] : isScalar(node) ? proseEnd(matter, node) : valueEnd;
  return [start, start + matter.source.slice(start, end).trimEnd().length];
}

export function brokenAt(matter: FrontMatter, node: Node, message: string): BrokenFile {
  return new BrokenFile(matter.lineOf(node.range?.[0] ?? 0), message);
}

/** What the front matter of a Markdown task that is not native may give. */
interface SharedFields {
  id: string;
  title: string;
  status: string;
  others: Partial<Task>;
}

const KEYS = new Set(["id", "title", "status", "why", "feedback", ...Object.keys(TaskOptions.shape)].map(plainKey));
const KEY = /^([A-Za-z_][\w-]*)\s*[:：]/;
const LITERAL_LINE = /^(id|title|status): +(?:([\p{L}\p{N}][^:#]*)|'([^']*)'\s*|"([^"\\]*)"\s*)$/u;

/** Other keys are never parsed, which forgives whatever other tools wrote there. */
export function sharedFields({
  lines,
  frontMatter,
}: {
  lines: string[];
  frontMatter?: FrontMatterRange;
}): SharedFields {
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
