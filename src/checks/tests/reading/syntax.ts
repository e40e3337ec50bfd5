import type { Link } from "./chain";
import type { Claim } from "./claims";

/** A parsed file's text, and its tokens without comments, separators, redundant brackets or quoting style. */
export interface Source {
  text: string;
  tokens: string[];
  /** Reads the assertions of the file's language. Where it gives nothing at all, the shared readers are tried. */
  readClaims?(links: Link[]): Claim[] | undefined;
}

/** A named syntax node, copied out of the parser's memory so that the tree can be freed at once. */
export interface Syntax {
  type: string;
  /** The role that the node has in its parent, such as "condition". */
  field: string;
  /** The operator of a unary or binary expression, else "". */
  operator: string;
  line: number;
  parent: Syntax | undefined;
  children: Syntax[];
  source: Source;
  start: number;
  end: number;
  firstToken: number;
  endToken: number;
}

export const STRING =
  /^((template_|encapsed_)?string|(interpreted_|raw_|verbatim_)?string_literal|interpolated_string_expression|char(acter)?_literal|regex)$/;
export const NUMBER = /^(number|integer|float|(int|integer|float|real)_literal|\w+_(integer|floating_point)_literal)$/;
export const FUNCTION =
  /^(arrow_function|(generator_)?function(_expression|_declaration|_definition|_item)?|method_(definition|declaration)|lambda(_expression)?|func_literal|closure_expression)$/;
export const BLOCK = /^(program|module|source_file|statement_block|block|statement_list)$/;
const COLLECTION = /^(array|list|tuple|set|dictionary|object|literal_value|array_expression|array_initializer)$/;
const WRAPPER =
  /^(parenthesized_expression|await_expression|await|as_expression|satisfies_expression|non_null_expression|reference_expression|literal_element)$/;

export function child(node: Syntax | undefined, field: string): Syntax | undefined {
  return node?.children.find((candidate) => candidate.field === field);
}

export function listTokens(node: Syntax | undefined): string[] {
  return node ? node.source.tokens.slice(node.firstToken, node.endToken) : [];
}

/** The node in a form that reformatting does not change. */
export function toCode(node: Syntax | undefined): string {
  return listTokens(node).join(" ");
}

/** The node as it was written, on one line. */
export function sourceText(node: Syntax | undefined): string {
  return node ? node.source.text.slice(node.start, node.end).replace(/\s+/g, " ") : "";
}

/** Visits nodes in source order. Returning false leaves out what lies below a node. */
export function walk(node: Syntax, visit: (node: Syntax) => unknown): void {
  if (visit(node) === false) return;
  for (const inner of node.children) walk(inner, visit);
}

/**
 * Puts a tree into the terms that the shared readers know. `adapt` sees each node under its own grammar's name, and
 * `types` then renames it.
 */
export function translate(
  root: Syntax,
  types: Record<string, string>,
  adapt: (node: Syntax) => void,
  readClaims: Source["readClaims"],
): void {
  root.source.readClaims = readClaims;
  const visit = (node: Syntax): void => {
    node.children.forEach(visit);
    adapt(node);
    node.type = types[node.type] ?? node.type;
  };
  visit(root);
}

/** Replaces the nodes that some grammars put round each argument with the values in them. */
export function liftArguments(list: Syntax): void {
  list.children = list.children.map((argument) =>
    Object.assign(argument.children.at(-1) ?? argument, { parent: list, field: "" }),
  );
}

/** The expression inside any brackets, casts, borrows and awaits. */
export function unwrap(node: Syntax): Syntax {
  const inner = WRAPPER.test(node.type) && node.children.find(({ type }) => type !== "mutable_specifier");
  return inner ? unwrap(inner) : node;
}

export function isLiteral(wrapped: Syntax): boolean {
  const node = unwrap(wrapped);
  if (STRING.test(node.type)) return !/\$\{|^f.*\{/i.test(sourceText(node));
  if (
    NUMBER.test(node.type) ||
    /^(true|false|null|nil|none|undefined|boolean|simple_symbol|(null|boolean)_literal)$/.test(node.type)
  ) {
    return true;
  }
  return (COLLECTION.test(node.type) || node.operator !== "") && node.children.every(isLiteral);
}

/** The items of a literal array, list, slice, map or `List.of(...)`; undefined for anything else. */
export function listItems(wrapped: Syntax): Syntax[] | undefined {
  const node = unwrap(wrapped);
  if (COLLECTION.test(node.type)) return node.children;
  if (/^(composite_literal|array_creation_expression)$/.test(node.type)) {
    return node.children.find(({ type }) => COLLECTION.test(type))?.children;
  }
  const opening = node.source.tokens.slice(node.firstToken, node.firstToken + 3).join("");
  const isFactory = /^(vec!|(\w*List|Set|Stream)\.of$|Arrays\.asList$)/.test(opening);
  return isFactory && !child(child(node, "object"), "arguments") ? child(node, "arguments")?.children : undefined;
}

/** A Python definition together with its decorators, which the grammar puts in a node round it. */
export function withDecorators(node: Syntax): Syntax {
  return node.parent?.type === "decorated_definition" ? node.parent : node;
}
