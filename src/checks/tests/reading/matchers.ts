import { namedValue } from "../syntax/chain";
import { isLiteral, type Syntax, toCode } from "../syntax/node";
import type { Claim } from "./claim";
import { bound, conditionClaims, containment, equality, readNumber } from "./conditions";

const EQUAL =
  /^(|eq|eql|same(as|instanceas)?|exactly|(deep|strict|deepstrict|list|dict|set|tuple|sequence|multiline|array|iterable|json)?(eq|equals?)(values)?)$/;
const EXACT =
  /^(containsexactly.*|(been)?(last|nth)?called(once)?with.*|matchinlinesnapshot|equalerror|countequal|elementsmatch)$/;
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

  if (value && /ErrorIs$/.test(name)) return equality(subject, value, wanted);
  if (value && /ErrorAs$/.test(name)) return [{ form: "partial", ...general }];
  if (/^(true|ok|truthy|false|falsy)$/.test(word)) {
    const claims = conditionClaims(subject, word.startsWith("fals") !== wanted);
    return claims.map((claim) => (claim.form === "holds" && word.endsWith("y") ? { ...claim, strict: false } : claim));
  }
  if (/^(null|none|nil|undefined|noerror|iferror|defined|exists?|error|empty)$/.test(word)) {
    const expected = [word === "empty" ? "empty" : "null"];
    const isEqual = /^(defined|exists?|error)$/.test(word) !== wanted;
    return [
      isEqual
        ? { form: "equal", subject, expected }
        : { form: "vague", relation: "differs", subject, expected, trivial: isLiteral(subject) },
    ];
  }
  if (value && EQUAL.test(word)) {
    const strict = /strict/.test(word) ? true : /^(equal|deepEqual|toEqual)$/.test(name) ? false : undefined;
    return equality(subject, value, wanted).map((claim) => ({ ...claim, strict: claim.strict ?? strict }));
  }
  if (value && wanted && /^(length(of)?|len|size|(been)?calledtimes)$/.test(word)) {
    return [{ form: "equal", subject, aspect: word.includes("called") ? "calls" : "length", expected: [value] }];
  }
  if (value && wanted && /^(close|almostequals?|indelta|inepsilon|approximately)$/.test(word)) {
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
  if (/^(instance(of)?|type(of)?|an?)$/.test(word)) return [{ form: "vague", ...general, relation: `${wanted} type` }];
  if (wanted && /^((been)?called|present)$/.test(word)) return [{ form: "vague", ...general }];
  if (/contain|match|regex|(starts|ends)with|property|subset|partial/.test(word) && !/snapshot/.test(word)) {
    const trivial = wanted && /^(\/(\.[*+]?|\(\?:\))\/\w*|"(\.\*)?"|\{ \})$/.test(toCode(value));
    return [{ form: "partial", ...general, trivial }];
  }
  return [{ form: "other", ...general }];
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
