import { createHash } from "node:crypto";
import { child, FUNCTION, listTokens, type Syntax, toCode, unwrap, walk } from "../syntax/node";

/** What each name in scope was last set to. */
export type Variables = Pick<Map<string, { value: Syntax; resolved: string }>, "get" | "set">;

const DEFINITION =
  /^(variable_declarator|assignment(_expression|_statement)?|short_var_declaration|(var|const)_spec|let_declaration|(const|static)_item)$/;
const LONGEST_RESOLVED = 600;

/** The variables that a file defines outside its tests and helpers. */
export function sharedVariables(root: Syntax, bodies: Set<Syntax>): Variables {
  const variables: Variables = new Map();
  walk(root, (node) => {
    define(variables, node);
    return !bodies.has(node);
  });
  return variables;
}

/** A scope that sees the shared variables, and whose own stay its own. */
export function localVariables(shared: Variables): Variables {
  const own: Variables = new Map();
  return { get: (name) => own.get(name) ?? shared.get(name), set: (name, variable) => own.set(name, variable) };
}

/** Records a node if it sets variables. */
export function define(variables: Variables, node: Syntax): void {
  if (!DEFINITION.test(node.type)) return;
  const right = child(node, "value") ?? child(node, "right");
  const left = child(node, "name") ?? child(node, "left") ?? child(node, "pattern");
  const value = right?.type === "expression_list" && right.children.length === 1 ? right.children[0] : right;
  if (!left || !value || FUNCTION.test(value.type)) return;
  const names = /list|pattern/.test(left.type) ? left.children : [left];
  const resolved = resolve(variables, listTokens(unwrap(value)));
  for (const [index, name] of names.entries()) {
    variables.set(toCode(name), { value, resolved: names.length > 1 ? `${resolved} #${index}` : resolved });
  }
}

/** Code with its variables written out. Long results become a hash, since definitions built on each other double in size. */
export function resolve(variables: Variables, tokens: string[]): string {
  const field = tokens.length > 1 && variables.get(tokens.join(" "));
  if (field) return field.resolved;
  const isUse = (index: number): boolean => tokens[index - 1] !== "." && !/^[:=]$/.test(tokens[index + 1] ?? "");
  const code = tokens.map((token, index) => (isUse(index) && variables.get(token)?.resolved) || token).join(" ");
  return code.length > LONGEST_RESOLVED ? createHash("sha256").update(code).digest("hex") : code;
}

/** Whether something is called after one side of an assertion is computed, and before the other is. */
export function spansCall(variables: Variables, assertion: Syntax, ...sides: string[][]): boolean {
  const [first = assertion, second = assertion] = sides
    .map((tokens) => variables.get(tokens.join(" "))?.value ?? assertion)
    .sort((one, other) => one.firstToken - other.firstToken);
  const isCopy = [first, second].some((value) => listTokens(value).length === 1);
  return !isCopy && assertion.source.tokens.slice(first.endToken, second.firstToken).includes("(");
}
