import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { lineFinder } from "../domain/text";
import { BrokenFile } from "./task";
import { plainKey, tidy } from "./text";

export interface JsonDocument {
  file: string;
  /** Absent for an empty file. */
  root?: Node;
  /** The line, counted from 1, on which a node begins. */
  lineOf(node: Node): number;
}

const indexed = new WeakMap<Node, Map<string, Node>>();

/** Comments and trailing commas are allowed. */
export function parseJson(file: string, text: string): JsonDocument {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const lineAt = lineFinder(text);
  const [error] = errors;
  if (error) {
    const cause = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw new BrokenFile(lineAt(error.offset), `This is not valid JSON (${cause}): mend this line or the one before.`);
  }
  return { file, root, lineOf: (node) => lineAt(node.offset) };
}

export function listProperties(node: Node | undefined): { name: string; key: Node; value: Node }[] {
  if (node?.type !== "object") return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [{ name: String(key.value), key, value }] : [],
  );
}

/** The value of the first of the names that is present, however its words are joined. */
export function member(node: Node | undefined, ...names: string[]): Node | undefined {
  if (!node) return undefined;
  // Of two equal keys JSON.parse keeps the last, and so do the tools that own these files.
  const members = indexed.get(node) ?? new Map(listProperties(node).map(({ name, value }) => [plainKey(name), value]));
  indexed.set(node, members);
  return names.map((name) => members.get(plainKey(name))).find((value) => value && value.type !== "null");
}

/** The first of the named strings, numbers or booleans that is not empty, as text. */
export function textMember(node: Node | undefined, ...names: string[]): string {
  return names.map((name) => tidy(String(member(node, name)?.value ?? ""))).find(Boolean) ?? "";
}
