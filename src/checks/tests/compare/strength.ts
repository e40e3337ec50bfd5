import type { Assertion, Form } from "../model";

export type Shift = "same" | "weaker" | "tolerance" | "wider" | "changed" | "rewritten";

/** How much each form pins down. An assertion of unknown meaning has no place in the order. */
const STRENGTH: Partial<Record<Form, number>> = {
  equal: 5,
  near: 4,
  oneOf: 4,
  partial: 3,
  bound: 3,
  throws: 3,
  holds: 2,
  either: 1,
  vague: 1,
};
const WILDCARD =
  /\bexpect \. (any|anything|\w+Containing|stringMatching)\b|\bANY\b|\b[aA]ny(thing|[A-Z]\w*)? \(|\bmock \. Anything\b|\( _ \)|\batLeast \( 0 \)/g;
const ANY_ERROR = /^((Base)?Exception|Error|Throwable|RuntimeException|None)?( \. class)?$/;
export const EMPTY = /^(null|empty|0|""|\[ \]|\{ \}|\( \))$/;
const MEASURE = /^(len|type|bool|Boolean) \( | \. (length|(len|size|length|is_empty|isEmpty) \( \))$|^typeof /;

/** How an assertion changed, given the one that took its place. */
export function measureShift(before: Assertion, after: Assertion): Shift {
  if (!isSameSubject(before, after))
    return isMeasureOf(before, after) || isHollow(before, after) ? "weaker" : "rewritten";
  if (before.form === after.form) return shiftWithinForm(before, after);
  if (after.form === "oneOf") return "wider";
  const [old, current] = [STRENGTH[before.form], STRENGTH[after.form]];
  if (old === undefined || current === undefined) return isHollow(before, after) ? "weaker" : "rewritten";
  if (current > old)
    return after.form === "equal" && before.form === "vague" && before.expected === after.expected
      ? "changed"
      : old <= 2 || after.expected.includes(before.expected)
        ? "same"
        : "changed";
  if (current === old) return after.form === "either" ? "weaker" : "rewritten";
  if (after.form === "partial" && before.expected === "null" && after.relation.startsWith("true")) return "changed";
  if (after.form === "partial" && expectsOtherText(before, after)) return "changed";
  if (after.form === "near") return (after.tolerance ?? 1) < 1e-5 ? "wider" : "tolerance";
  // `x == []` and `not x` say nearly the same, as do `len(x) > 0` and `x`; `x == 1` and `x != 1` are a new expectation.
  if (after.form === "holds" && after.strict) return "changed";
  if (after.form === "holds" && EMPTY.test(before.expected)) return "rewritten";
  return after.form === "throws" || (after.relation === "differs" && before.expected === after.expected)
    ? "changed"
    : "weaker";
}

export function isSameSubject(before: Assertion, after: Assertion): boolean {
  return before.subject === after.subject || before.resolved.subject === after.resolved.subject;
}

/** Whether `after` asks only for the size or type of a value whose content `before` gave. */
export function isMeasureOf(before: Assertion, after: Assertion): boolean {
  const measured = after.subject.replace(MEASURE, "");
  const isOfSubject = measured !== after.subject && [before.subject, `${before.subject} )`].includes(measured);
  return isOfSubject && /^(equal|partial)$/.test(before.form) && !EMPTY.test(before.expected);
}

/** Whether a precise assertion gave way to one that only says that its subject, or what holds it, is there. */
function isHollow(before: Assertion, after: Assertion): boolean {
  const isPresence =
    (after.form === "vague" && (after.expected === "null" || /^true (isArray|is_ok|is_some)$/.test(after.relation))) ||
    (after.form === "holds" && after.relation === "true");
  // A comparison is never null, so `toBeDefined` in place of `toBe(true)` lets either answer through.
  const wasAnswer = before.strict && after.form === "vague" && after.subject.includes(before.subject);
  const isHolder = after.subject !== "" && ` ${before.subject} `.includes(` ${after.subject} `);
  if (isPresence && wasAnswer) return true;
  return (
    isPresence && isHolder && /^(equal|near|partial|bound|other)$/.test(before.form) && !EMPTY.test(before.expected)
  );
}

function shiftWithinForm(before: Assertion, after: Assertion): Shift {
  const [old, current] = [before.resolved.expected, after.resolved.expected];
  if ((after.tolerance ?? 0) > (before.tolerance ?? Number.POSITIVE_INFINITY)) return "tolerance";
  if (wildcards(after) > wildcards(before))
    return wasLoose(before) || onlyAddsFields(before, after) ? "changed" : "weaker";
  if (before.relation !== after.relation && before.form === "vague" && after.expected === "null")
    return before.strict ? "weaker" : "rewritten";
  if (before.relation !== after.relation) return before.form === "bound" ? "changed" : "rewritten";
  if (old === current) return before.strict && after.strict === false ? "wider" : "same";
  if (before.form === "throws" && !ANY_ERROR.test(old) && (ANY_ERROR.test(current) || old.startsWith(`${current} `)))
    return "weaker";
  if (before.form === "throws" && (ANY_ERROR.test(old) || current.startsWith(`${old} `))) return "same";
  if (before.form === "bound" && (Number(current) - Number(old)) * (before.relation.startsWith("<") ? 1 : -1) > 0)
    return "wider";
  if (before.form === "oneOf" && current.length > old.length) return "wider";
  // The text is unchanged, and only what its variables are computed from differs: that is set-up, not expectation.
  return before.expected === after.expected && / \( /.test(old) && !/^(want|expect)/i.test(before.expected)
    ? "same"
    : "changed";
}

/** Sinon's wildcards cannot be counted against those of the library that replaces it. */
function wasLoose({ relation, expected }: Assertion): boolean {
  return relation.endsWith("withmatch") || /\bsinon \. match\b/.test(expected);
}

/** Whether the text that a partial match looks for is no part of the text that was expected. */
function expectsOtherText(before: Assertion, after: Assertion): boolean {
  const known = before.expected.toLowerCase();
  const words = after.expected.toLowerCase().match(/(?<!\\)[a-z]{4,}/g) ?? [];
  return (
    /^(\[ )?"/.test(before.expected) && /^["/]/.test(after.expected) && words.some((word) => !known.includes(word))
  );
}

/** A wildcard for a new field or argument, such as a timestamp, gives up nothing that was checked. */
function onlyAddsFields(before: Assertion, after: Assertion): boolean {
  if (before.expected !== "" && after.expected.startsWith(`${before.expected} `)) return true;
  const fields = [...after.expected.matchAll(/(\w+) : (?:expect \. any|(?:mock \. )?ANY\b)/g)].map(
    ([, field]) => field,
  );
  const unknown = fields.filter((field) => !before.expected.includes(` ${field} : `));
  if (before.expected.startsWith("{") && unknown.length >= wildcards(after) - wildcards(before)) return true;
  const rest = after.expected.split(" ").values();
  const follows = (token: string): boolean => {
    for (let next = rest.next(); !next.done; next = rest.next()) if (next.value === token) return true;
    return false;
  };
  const partials = ({ expected }: Assertion): number => expected.split("Containing").length;
  return (
    /^[{[]/.test(before.expected) && partials(before) === partials(after) && before.expected.split(" ").every(follows)
  );
}

function wildcards({ expected }: Assertion): number {
  return expected.match(WILDCARD)?.length ?? 0;
}
