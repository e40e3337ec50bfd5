import { type Document, isMap, isScalar, type Node, type Pair, parseDocument, type Scalar } from "yaml";
import { BrokenFile } from "./task";
import { lineAt, lineStarts, plainKey, tidy } from "./text";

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
  const starts = lineStarts(source);
  const lineOf = (offset: number): number => range.start + lineAt(starts, offset);
  const error = document.errors[0];
  if (error) {
    const fix =
      error.code === "DUPLICATE_KEY" ? "keep one of the two" : "put the value in quotes or mend its indentation";
    throw new BrokenFile(lineOf(error.pos[0]), `The front matter is not valid YAML (${error.message}): ${fix}.`);
  }
  return { ...range, document, source, lineOf };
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

export function proseEnd(matter: FrontMatter, scalar: Scalar): number {
  const end = scalar.range?.[1] ?? 0;
  if (scalar.type !== "PLAIN") return end;
  const rest = matter.source.slice(end, matter.source.indexOf("\n", end));
  return /^ *#[^\s#]/.test(rest) ? end + rest.trimEnd().length : end;
}
