import { readFile } from "node:fs/promises";
import TreeSitter, { type Parser, type TreeCursor } from "@vscode/tree-sitter-wasm";
import { assetPath } from "../../../domain/assets";
import { NUMBER, type Source, STRING, type Syntax } from "./syntax";

export type Grammar =
  "javascript" | "typescript" | "tsx" | "python" | "go" | "rust" | "java" | "c-sharp" | "ruby" | "php";

export interface Parsed {
  root: Syntax;
  comments: { line: number; text: string }[];
  /** The lines at which the parser had to skip or invent something. */
  errors: number[];
}

interface Copy extends Omit<Parsed, "root"> {
  parser: Parser;
  source: Source;
  /** Where the text being parsed lies in the file. Both are 0 except inside a Rust macro. */
  offset: number;
  lineOffset: number;
}

const OPERATION = /^((binary|(prefix_)?unary(_op)?)(_expression|_operator)?|(comparison|boolean|not)_operator)$/;
const OPTIONAL_BRACKETS = /^(parenthesized_expression|formal_parameters)$/;

let runtime: Promise<void> | undefined;
const parsers = new Map<Grammar, Promise<Parser>>();

/** Parses a file. A grammar is loaded on first use and kept; no tree outlives the call. */
export async function parse(text: string, grammar: Grammar): Promise<Parsed> {
  const loading = parsers.get(grammar) ?? load(grammar);
  parsers.set(grammar, loading);
  const source = { text, tokens: [] };
  const copy: Copy = { parser: await loading, source, comments: [], errors: [], offset: 0, lineOffset: 0 };
  const root = withTree(copy.parser, text, (cursor) => copyNode(cursor, undefined, copy));
  if (!root) throw new Error(`The ${grammar} parser returned no tree.`);
  return { root, comments: copy.comments, errors: copy.errors };
}

async function load(grammar: Grammar): Promise<Parser> {
  runtime ??= TreeSitter.Parser.init({ locateFile: (file) => assetPath("grammars", file) });
  await runtime;
  const bytes = await readFile(assetPath("grammars", `tree-sitter-${grammar}.wasm`));
  return new TreeSitter.Parser().setLanguage(await TreeSitter.Language.load(bytes));
}

function withTree<T>(parser: Parser, text: string, use: (cursor: TreeCursor) => T): T | undefined {
  const tree = parser.parse(text);
  if (!tree) return undefined;
  const cursor = tree.walk();
  try {
    return use(cursor);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

function copyNode(cursor: TreeCursor, parent: Syntax | undefined, copy: Copy): Syntax | undefined {
  const { source } = copy;
  const type = cursor.nodeType;
  const line = cursor.startPosition.row + 1 + copy.lineOffset;
  const [start, end] = [cursor.startIndex + copy.offset, cursor.endIndex + copy.offset];
  if (type === "ERROR") copy.errors.push(line);
  if (type.endsWith("comment") || type === "line_continuation") {
    copy.comments.push({ line, text: source.text.slice(start, end) });
    return undefined;
  }

  const field = cursor.currentFieldName ?? "";
  const place = { source, line, start, end, firstToken: source.tokens.length, endToken: 0 };
  const node: Syntax = { type, field, operator: "", parent, children: [], ...place };
  const isMacroBody =
    type === "token_tree" &&
    (parent?.type === "macro_invocation" || (parent?.type === "macro_rule" && field === "right"));
  if (!isMacroBody || !copyMacroBody(node, copy)) {
    if (!STRING.test(type) && type !== "variable_name" && cursor.gotoFirstChild()) copyChildren(cursor, node, copy);
    else if (start < end) source.tokens.push(toToken(type, source.text.slice(start, end)));
  }
  node.endToken = source.tokens.length;
  return node;
}

/** Copies the node at the cursor and its later siblings, and leaves the cursor on their parent. */
function copyChildren(cursor: TreeCursor, node: Syntax, copy: Copy): void {
  do {
    if (cursor.nodeIsNamed) {
      const inner = copyNode(cursor, node, copy);
      if (inner) node.children.push(inner);
      continue;
    }
    const token = cursor.nodeType;
    if (cursor.nodeIsMissing) copy.errors.push(cursor.startPosition.row + 1 + copy.lineOffset);
    if (OPERATION.test(node.type)) node.operator = `${node.operator} ${token}`.trim();
    const isOptional = /^[,;\n]$/.test(token) || (OPTIONAL_BRACKETS.test(node.type) && /^[()]$/.test(token));
    if (!isOptional) copy.source.tokens.push(token);
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
}

/** The grammar leaves a Rust macro's body as loose tokens. Most are arguments or a block, so parse them again as such. */
function copyMacroBody(node: Syntax, copy: Copy): boolean {
  // A definition's `$name` is read as a plain name of the same length.
  const inside = copy.source.text.slice(node.start + 1, node.end - 1).replace(/\$(?=\w)/g, "_");
  const attempts = [
    { type: "arguments", text: `f(${inside});` },
    { type: "block", text: ` {${inside}}` },
  ];
  return attempts.some(({ type, text }) =>
    withTree(copy.parser, text, (cursor) => {
      if (cursor.currentNode.hasError) return false;
      while (cursor.nodeType !== type) if (!cursor.gotoLastChild() || !leaveSemicolon(cursor)) return false;
      cursor.gotoFirstChild();
      Object.assign(node, { type, field: "arguments" });
      copyChildren(cursor, node, { ...copy, offset: node.start - 1, lineOffset: node.line - 1 });
      return true;
    }),
  );
}

function leaveSemicolon(cursor: TreeCursor): boolean {
  return cursor.nodeType !== ";" || (cursor.gotoParent() && cursor.gotoFirstChild());
}

function toToken(type: string, text: string): string {
  if (NUMBER.test(type)) {
    const value = Number(text.replaceAll("_", ""));
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? String(value) : text.toLowerCase();
  }
  if (!STRING.test(type) || type === "regex") return text;
  const content = text.replace(/^\w*#*("""|'''|["'`])(.*)\1#*$/s, "$2");
  return `"${content.replace(/\\(["'`])/g, "$1").replace(/\n[ \t]+/g, "\n")}"`;
}
