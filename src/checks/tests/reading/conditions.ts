import { namedValue, readChain } from "../syntax/chain";
import { isLiteral, listItems, type Syntax, toCode, unwrap } from "../syntax/node";
import type { Claim } from "./claim";

const OPPOSITE: Record<string, string> = { "<": ">=", "<=": ">", ">": "<=", ">=": "<" };
const MIRRORED: Record<string, string> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };
const AND = /^(&&|and)$/;
const OR = /^(\|\||or)$/;
const EQUAL = /^(===?|is)$/;
const UNEQUAL = /^(!==?|is not)$/;
const NOTHING = /^(null|nil|None|undefined)$/;
const LENGTH = /^len \(|\. (length|(len|size|length) \( \))$/;

/** What it claims to say that a boolean expression is `wanted`. A conjunction is one claim for each part. */
export function conditionClaims(wrapped: Syntax, wanted: boolean): Claim[] {
  const node = unwrap(wrapped);
  const { operator } = node;
  const [left, right] = node.children;
  if (constantValue(node) === wanted) return [{ form: "holds", subject: node, expected: [], trivial: true }];
  if (constantValue(node) === !wanted) return [{ form: "other", relation: "unreached", expected: [] }];
  if (left && /^(!|not)$/.test(operator)) return conditionClaims(left, !wanted);
  if (left && right && (AND.test(operator) || OR.test(operator))) {
    const parts = [...conditionClaims(left, wanted), ...conditionClaims(right, wanted)];
    return AND.test(operator) === wanted ? parts : [alternatives(parts)];
  }
  if (left && right) {
    if (EQUAL.test(operator) || UNEQUAL.test(operator)) return equality(left, right, EQUAL.test(operator) === wanted);
    if (operator in OPPOSITE) return [bound(left, wanted ? operator : (OPPOSITE[operator] ?? ""), right)];
    if (/^(not )?in$/.test(operator)) return [containment(right, left, (operator === "in") === wanted)];
  }
  if (/^instanceof/.test(node.type) || operator === "instanceof") {
    return [{ form: "vague", relation: `${wanted} type`, subject: left, expected: right ? [right] : [] }];
  }
  return predicate(node, wanted) ?? [{ form: "holds", relation: String(wanted), subject: node, expected: [] }];
}

export function equality(left: Syntax, right: Syntax, wanted: boolean): Claim[] {
  const isExpectation = (node: Syntax): boolean =>
    isLiteral(node) || /^(want|expect|(pytest \. )?approx)/i.test(toCode(node));
  const [subject, expected] = isExpectation(left) && !isLiteral(right) ? [right, left] : [left, right];
  const value = toCode(expected);
  if (/^(Boolean \. )?(true|false)$/i.test(value)) {
    return conditionClaims(subject, /true$/i.test(value) === wanted).map((claim) => ({ strict: true, ...claim }));
  }
  const implied = NOTHING.test(value) ? "null" : expected;
  if (!wanted) return [{ form: "vague", relation: "differs", subject, expected: [implied] }];
  if (/^(typeof |type \()/.test(toCode(subject)))
    return [{ form: "vague", relation: "type", subject, expected: [expected] }];

  const { name, args = [] } = readChain(expected).at(-1) ?? {};
  if (name === "approx" && args[0]) {
    const tolerance = readNumber(namedValue(args, /^(abs|rel)$/) ?? args[1]) ?? 1e-6;
    return [{ form: "near", subject, expected: [args[0]], tolerance }];
  }
  // Two calls that read the same may still differ, and some tests are about just that.
  const trivial = (toCode(subject) === value && !value.includes("(")) || (isLiteral(subject) && isLiteral(expected));
  return [{ form: "equal", subject, expected: [implied], trivial }];
}

export function bound(left: Syntax, operator: string, right: Syntax): Claim {
  if (isLiteral(left) && !isLiteral(right)) return bound(right, MIRRORED[operator] ?? operator, left);
  const distance = readChain(left).at(-1);
  const difference = distance?.args?.[0] ?? readChain(left).at(-2)?.node;
  if (/^f?abs$/i.test(distance?.name ?? "") && operator.startsWith("<") && difference?.operator === "-") {
    const [subject, ...expected] = difference.children;
    return { form: "near", subject, expected, tolerance: readNumber(right) };
  }
  const trivial = operator === ">=" && toCode(right) === "0" && LENGTH.test(toCode(left));
  return { form: "bound", relation: operator, subject: left, expected: [right], trivial };
}

export function containment(whole: Syntax, part: Syntax, wanted: boolean): Claim {
  const allowed = wanted && !isLiteral(part) && listItems(whole);
  if (allowed) return { form: "oneOf", subject: part, expected: allowed };
  const trivial = wanted && toCode(part) === '""';
  return { form: "partial", relation: `${wanted} contains`, subject: whole, expected: [part], trivial };
}

/** The truth of an expression that does not depend on the program; undefined if it does. */
export function constantValue(wrapped: Syntax): boolean | undefined {
  const node = unwrap(wrapped);
  const { operator, children } = node;
  if (children.length === 0 && isLiteral(node))
    return !/^(false|0|null|nil|none|undefined|""|\[ \])$/i.test(toCode(node));
  if (node.type === "tuple") return children.length > 0;
  if (operator === "") return undefined;
  const values = children.map(constantValue);
  if (/^(!|not)$/.test(operator)) return values[0] === undefined ? undefined : !values[0];
  if (AND.test(operator)) return values.includes(false) ? false : values.includes(undefined) ? undefined : true;
  if (OR.test(operator)) return values.includes(true) ? true : values.includes(undefined) ? undefined : false;
  const isSame = toCode(children[0]) === toCode(children[1]);
  // Two calls that read the same may still differ.
  if (isSame && !isLiteral(node) && toCode(children[0]).includes("(")) return undefined;
  if (!(EQUAL.test(operator) || UNEQUAL.test(operator)) || !(isSame || isLiteral(node))) return undefined;
  return isSame === EQUAL.test(operator);
}

export function readNumber(node: Syntax | undefined): number | undefined {
  const value = Number.parseFloat(toCode(node).replaceAll(" ", ""));
  return Number.isNaN(value) ? undefined : value;
}

function alternatives(parts: Claim[]): Claim {
  const subject = parts[0]?.subject;
  const isOption = ({ form, relation, trivial }: Claim): boolean =>
    /^(equal|oneOf)$/.test(form) || (relation === "true contains" && !trivial);
  const isSet = parts.every((part) => isOption(part) && toCode(part.subject) === toCode(subject));
  if (isSet) return { form: "oneOf", subject, expected: parts.flatMap((part) => part.expected) };
  const expected = parts.flatMap((part) => [part.subject ?? "", part.relation ?? "", ...part.expected]);
  return { form: "either", subject, expected };
}

/** Reads the library functions that compare, such as `a.equals(b)` and `strings.Contains(a, b)`. */
function predicate(node: Syntax, wanted: boolean): Claim[] | undefined {
  const links = readChain(node);
  const { name = "", args = [] } = links.at(-1) ?? {};
  const receiver = links.at(-2)?.node;
  const [first, second] = args.length >= 2 ? args : [receiver, args[0]];
  if (!first) return undefined;
  if (/^is_(ok|err|some)$/.test(name))
    return [{ form: "vague", relation: `${wanted} ${name}`, subject: first, expected: [] }];
  if (/^is(Array|Finite|Integer)$/.test(name))
    return [{ form: "vague", relation: `${wanted} ${name}`, subject: second, expected: [] }];
  if (!second) return undefined;
  if (/^(deep|isDeepStrict)?equals?$/i.test(name) || toCode(node).startsWith("errors . Is ("))
    return equality(first, second, wanted);
  if (/^(contains|includes)$/i.test(name)) return [containment(first, second, wanted)];
  const claim = { relation: `${wanted} ${name}`, subject: first, expected: [second] };
  if (/^(starts_?with|ends_?with|Has(Pre|Suf)fix|matches)$/i.test(name)) return [{ form: "partial", ...claim }];
  return name === "isinstance" ? [{ form: "vague", ...claim, relation: `${wanted} type` }] : undefined;
}
