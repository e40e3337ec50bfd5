import type { CodeLine } from "../../domain/reach";
import { oneLine } from "../../domain/text";
import { child, FUNCTION, STRING, type Syntax, sourceText, unwrap, walk } from "../tests/reading/syntax";

const TYPE =
  /^(type|type_(annotation|arguments|parameters?|predicate_annotation|alias_(declaration|statement))|asserts_annotation|(interface|ambient)_declaration|(function|method|abstract_method|index)_signature|implements_clause|(accessibility|override)_modifier)$/;
const CAST = /^(as|satisfies|non_null)_expression$/;
const DOES_NOTHING =
  /^((future_)?import(_from)?_statement|(pass|empty|global|nonlocal)_statement|export_clause|hash_bang_line)$/;
const STATEMENTS = /^(program|module|statement_block|block|switch_case|switch_default)$/;
/** These only hold other code, so a line on which nothing else starts, such as `} else {`, is no line of code. */
const FRAME = /^(program|module|statement_block|block|(else|finally)_clause|(class|switch)_body|decorated_definition)$/;
const CLASS = /^(abstract_)?class(_declaration|_definition)?$/;

/** The added lines that hold code, in order. Code that differs from the base only in layout, comments or types is left out. */
export function findCodeLines(root: Syntax, baseRoot: Syntax, added: Set<number>): CodeLine[] {
  const unchanged = new Set(describeParts(baseRoot).values());
  const parts = describeParts(root);
  const found = new Map<number, CodeLine>();

  /** A line such as `exports.sub = (a, b) => a - b` starts outside its function, and loading must not count as running it. */
  function take(line: number, node: Syntax, owner: Syntax | undefined): void {
    const earlier = found.get(line);
    if (!added.has(line) || (earlier && (earlier.owner || !owner))) return;
    const statement = findStatement(node, owner);
    const isExpression = !STATEMENTS.test(statement.parent?.type ?? "");
    found.set(line, {
      line,
      offset: node.start,
      kind: owner ? "function" : isCall(statement) ? "call" : "declaration",
      owner: owner && { name: nameFunction(owner), line: owner.line },
      statement: { start: statement.start, end: statement.end, isExpression },
    });
  }

  function visit(node: Syntax, owner: Syntax | undefined): void {
    if (isInert(node) || unchanged.has(parts.get(node) ?? "")) return;
    const body = FUNCTION.test(node.type) ? child(node, "body") : undefined;
    if (body) {
      const entry = STATEMENTS.test(body.type) ? body.children.find((each) => !isInert(each)) : body;
      if (!entry) return;
      const signature = node.children.filter((each) => each !== body && each.type !== "decorator");
      for (const part of signature) walk(part, (each) => !TYPE.test(each.type) && void take(each.line, entry, node));
      visit(body, node);
      return;
    }
    if (!FRAME.test(node.type) && !isOnlyTypes(node)) take(node.line, node, owner);
    if (STRING.test(node.type) || node.type === "jsx_text") {
      const breaks = node.source.text.slice(node.start, node.end).trimEnd().split("\n").length - 1;
      for (let line = node.line + 1; line <= node.line + breaks; line++) take(line, node, owner);
    }
    for (const inner of CAST.test(node.type) ? node.children.slice(0, 1) : node.children) visit(inner, owner);
  }

  visit(root, undefined);
  return [...found.values()].sort((a, b) => a.line - b.line);
}

/** Each top-level statement and named function, in a form that only a change to what it does can change. */
function describeParts(root: Syntax): Map<Syntax, string> {
  const tokens = [...root.source.tokens];
  const parts: Syntax[] = [];
  walk(root, (node) => {
    if (TYPE.test(node.type) || isDocumentation(node)) {
      // Python's ":" and "->" lie outside the type that they announce.
      const start = node.firstToken - (node.type === "type" ? 1 : 0);
      tokens.fill("", start, node.endToken);
      return false;
    }
    if (CAST.test(node.type)) tokens.fill("", node.children[0]?.endToken, node.endToken);
    // In Python the tokens do not show where a block ends.
    if (node.type === "block") tokens[node.endToken - 1] += "}";
    if (node.parent === root || (FUNCTION.test(node.type) && findName(node))) parts.push(node);
    return true;
  });
  const describe = (node: Syntax): string =>
    [FUNCTION.test(node.type) && nameFunction(node), ...tokens.slice(node.firstToken, node.endToken)]
      .filter(Boolean)
      .join(" ");
  return new Map(parts.map((node) => [node, describe(node) || "nothing"]));
}

function isInert(node: Syntax): boolean {
  return TYPE.test(node.type) || DOES_NOTHING.test(node.type) || isDocumentation(node);
}

/** A docstring, a directive such as "use strict", or the `...` of a stub. */
function isDocumentation({ type, children }: Syntax): boolean {
  return type === "expression_statement" && children.every((each) => /^(string|ellipsis)$/.test(each.type));
}

/** Such as `export type Id = string`, or `export { a } from "./a"`. */
function isOnlyTypes(node: Syntax): boolean {
  return node.type === "export_statement" && node.children.every((each) => isInert(each) || each.field === "source");
}

function isCall({ type, children: [expression] }: Syntax): boolean {
  return type === "expression_statement" && !!expression && /^call(_expression)?$/.test(unwrap(expression).type);
}

function findStatement(node: Syntax, owner: Syntax | undefined): Syntax {
  const { parent } = node;
  const isWhole = !parent || parent === owner || (STATEMENTS.test(parent.type) && node.field !== "value");
  return isWhole && node.type !== "case_clause" ? node : findStatement(parent ?? node, owner);
}

/** Such as `Cart.total`, or `function in app.get("/cart")` for one that has no name. */
function nameFunction(node: Syntax): string {
  const own = findName(node);
  let outer = node.parent;
  while (outer && !CLASS.test(outer.type) && !FUNCTION.test(outer.type)) outer = outer.parent;
  const className = outer && CLASS.test(outer.type) && findName(outer);
  if (own) return className ? `${className}.${own}` : own;
  const callee = child(node.parent?.parent, "function");
  return callee ? `function in ${oneLine(sourceText(callee), 40)}()` : "function";
}

function findName(node: Syntax): string | undefined {
  const isAssigned = /^(value|right)$/.test(node.field);
  const name =
    child(node, "name") ??
    (isAssigned ? node.parent?.children.find(({ field }) => /^(name|left|key|property)$/.test(field)) : undefined);
  return name && oneLine(sourceText(name).replace(/^(module\.)?exports\./, ""), 60);
}
