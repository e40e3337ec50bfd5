import type { Form } from "../model";
import { namedValue, readChain } from "./chain";
import { isLiteral, listItems, STRING, type Syntax, toCode, unwrap } from "./syntax";

/** An assertion while it still points into the syntax tree. */
export interface Claim {
  form: Form;
  relation?: string;
  subject?: Syntax;
  /** Set when the claim is about one side of the subject, such as its length. */
  aspect?: string;
  /** A string stands for a value that the assertion's name implies, such as "null". */
  expected: (Syntax | string)[];
  tolerance?: number;
  strict?: boolean;
  /** Set when the claim is true whatever the code under test does. */
  trivial?: boolean;
}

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

function equality(left: Syntax, right: Syntax, wanted: boolean): Claim[] {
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

function bound(left: Syntax, operator: string, right: Syntax): Claim {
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

function containment(whole: Syntax, part: Syntax, wanted: boolean): Claim {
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

const EQUAL_MATCHER =
  /^(|eq|eql|same(as|instanceas)?|exactly|(deep|strict|deepstrict|list|dict|set|tuple|sequence|multiline|array|iterable|json)?(eq|equals?)(values)?)$/;
const EXACT =
  /^(contains?exactly.*|matcharray|equivalent|(been)?(last|nth)?called(once)?with.*|matchinlinesnapshot|equalerror|countequal|elementsmatch)$/;
const BOUNDS: [RegExp, string][] = [
  [/^(greater(than)?(or)?equal|(at)?least|gte|ge)$/, ">="],
  [/^(less(than)?(or)?equal|(at)?most|lte|le)$/, "<="],
  [/^(greater(than)?|above|gt)$/, ">"],
  [/^(less(than)?|below|lt)$/, "<"],
];

/**
 * What a named assertion claims. Libraries differ mostly in their prefixes, so `assertNotEqual`, `not.toEqual`,
 * `assert_ne` and `isNotEqualTo` all come down to "not" and "equal".
 */
export function matcherClaims(name: string, subject: Syntax | undefined, args: Syntax[], isNegated = false): Claim[] {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[ _]/);
  const wanted = words.some((word) => /^(not|ne)$/.test(word)) === isNegated;
  const word = words.filter((part) => !/^(debug|assert|to|be|have|has|is|does|not|ne)$/.test(part)).join("");
  const general = { relation: `${wanted} ${word}`, subject, expected: args };
  const [value] = args;
  if (!subject) return [{ form: "other", ...general }];

  if (value && /ErrorIs$|^IsError$/.test(name)) return equality(subject, value, wanted);
  if (value && /ErrorAs$/.test(name)) return [{ form: "partial", ...general }];
  if (/^(true|ok|truthy|false|false?y)$/.test(word))
    return conditionClaims(subject, word.startsWith("fals") !== wanted);
  if (/^(null|none|nil|undefined|noerror|iferror|defined|exists?|error|empty)$/.test(word)) {
    const expected = [word === "empty" ? "empty" : "null"];
    const isEqual = /^(defined|exists?|error)$/.test(word) !== wanted;
    return [
      isEqual
        ? { form: "equal", subject, expected }
        : { form: "vague", relation: "differs", subject, expected, trivial: isLiteral(subject) },
    ];
  }
  if (value && EQUAL_MATCHER.test(word)) return equality(subject, value, wanted);
  if (value && wanted && /^(length(of)?|len|size|count|(been)?calledtimes)$/.test(word)) {
    return [{ form: "equal", subject, aspect: word.includes("called") ? "calls" : "length", expected: [value] }];
  }
  if (value && wanted && /^(close|almostequals?|indelta|inepsilon|approximately|equalswithdelta)$/.test(word)) {
    return [{ form: "near", subject, expected: [value], tolerance: readTolerance(name, args) }];
  }
  const operator = BOUNDS.find(([pattern]) => pattern.test(word))?.[1];
  if (value && wanted && operator) return [bound(subject, operator, value)];
  if (value && /^(contains?|includes?)$/.test(word)) return [containment(subject, value, wanted)];
  if (value && /^(in|oneof)$/.test(word)) return [containment(value, subject, wanted)];
  if (wanted && EXACT.test(word)) return [{ form: "equal", ...general }];
  if (wanted && word === "anyof") return [{ form: "oneOf", subject, expected: args }];
  if (/^(throws?(error|exactly)?|raises(regexp?)?|rejects|panics|warns)$/.test(word)) {
    return [wanted ? { form: "throws", subject, expected: args } : { form: "vague", ...general }];
  }
  if (/^(instance(of)?(type)?|(of)?type(of)?|an?|(a)?kindof)$/.test(word))
    return [{ form: "vague", ...general, relation: `${wanted} type` }];
  if (wanted && /^((been)?called|present)$/.test(word)) return [{ form: "vague", ...general }];
  if (/contain|match|regex|(start|end)s?with|property|subset|partial/.test(word) && !/snapshot/.test(word)) {
    const trivial = wanted && /^(\/(\.[*+]?|\(\?:\))\/\w*|"(\.\*)?"|\{ \})$/.test(toCode(value));
    return [{ form: "partial", ...general, trivial }];
  }
  return [{ form: "other", ...general }];
}

/** The assertions of xUnit's family give the expected value first where they compare two, and a message last. */
export function xUnitClaims(name: string, args: Syntax[], isNegated = false): Claim[] {
  const [first, second, ...rest] = args;
  if (!first || !second || !/equal|same|match|contain|with|count|instance_?of$|kind|delta|than|regexp/i.test(name))
    return matcherClaims(name, first, args.slice(1), isNegated);
  return matcherClaims(name, second, [first, ...rest.filter(({ type }) => !STRING.test(type))], isNegated);
}

function readTolerance(name: string, args: Syntax[]): number | undefined {
  const delta = namedValue(args, /^delta$/);
  if (delta || !/^(toBeCloseTo|assertAlmostEquals?)$/.test(name)) return lastNumber(delta ?? args[1]);
  const digits = readNumber(namedValue(args, /^places$/) ?? args[1]) ?? (name === "toBeCloseTo" ? 2 : 7);
  return 10 ** -digits / 2;
}

/** Reaches into wrappers such as AssertJ's `within(0.01)`. */
function lastNumber(node: Syntax | undefined): number | undefined {
  return node && (readNumber(node) ?? lastNumber(node.children.at(-1)));
}
