import { child, type Syntax, toCode, unwrap } from "./syntax";

/** One name in a chain such as `expect(total).not.toBe(3)`. */
export interface Link {
  /** "" when the chain starts from an expression that is not a name. */
  name: string;
  /** Present when the name is called. */
  args?: Syntax[];
  /** The chain up to and including this link. */
  node: Syntax;
}

const CALL = /^(call|call_expression|method_invocation|macro_invocation)$/;
const MEMBER =
  /^(member_expression|attribute|selector_expression|field_expression|field_access|scoped_identifier|generic_function)$/;
const RECEIVER = /^(function|macro|object|operand|value|path)$/;
const NAME = /^(property|attribute|field|name)$/;

/** Reads calls and member accesses, which the grammars spell differently, as one list from left to right. */
export function readChain(wrapped: Syntax): Link[] {
  const node = unwrap(wrapped);
  if (!isLink(node)) return [{ name: /^(identifier|this|self|super)$/.test(node.type) ? toCode(node) : "", node }];
  const receiver = node.children.find(({ field }) => RECEIVER.test(field));
  const links = receiver ? readChain(receiver) : [];
  const name = node.children.find(({ field }) => NAME.test(field));
  if (name) links.push({ name: toCode(name), node });
  if (!CALL.test(node.type)) return links;

  const list = child(node, "arguments");
  const args = list && /^argument/.test(list.type) ? list.children : list ? [list] : [];
  const last = links.at(-1);
  if (last && !last.args) return [...links.slice(0, -1), { name: last.name, args, node }];
  return [...links, { name: "", args, node }];
}

/** Whether a node is a whole chain, and not the first part of a longer one. */
export function isChainEnd(node: Syntax): boolean {
  return isLink(node) && !(node.parent && isLink(node.parent) && RECEIVER.test(node.field));
}

export function joinNames(links: Link[]): string {
  return links.map(({ name }) => name).join(".");
}

/** The value of a Python keyword argument, a Java annotation element or an object's property. */
export function namedValue(nodes: Syntax[], names: RegExp): Syntax | undefined {
  const pairs = nodes.filter(({ type }) => /^(keyword_argument|element_value_pair|pair)$/.test(type));
  return pairs.find((pair) => names.test(toCode(pair.children[0]).replaceAll('"', "")))?.children[1];
}

function isLink(node: Syntax): boolean {
  return CALL.test(node.type) || MEMBER.test(node.type);
}
