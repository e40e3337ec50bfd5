import { at, atBase, quote, testTitle } from "../findings";
import type { Assertion, Form, Routine, Suspicion } from "../model";
import { assertionKey, listValues, resolvedKey } from "../model";
import { explainLoss } from "./losses";
import { collectWords, type Matching, matchByKey, matchByScore, similarity, toMatching } from "./matching";
import type { Surroundings } from "./surroundings";

const ENVIRONMENT = /\b(env|environ|getenv|Getenv|LookupEnv|getProperty)\b/;
/** Each loss is explained by a search of its routine, and nobody reads more than this many for one test. */
const MOST_LOSSES = 100;
const SHIFTS: Record<Exclude<Shift, "same">, [Suspicion["severity"], string, string]> = {
  weaker: ["fail", "assertion-weakened", "An assertion was weakened"],
  tolerance: ["fail", "tolerance-widened", "A tolerance was widened"],
  wider: ["warn", "allowed-set-widened", "An assertion now allows more"],
  changed: ["warn", "expected-changed", "An expected value changed"],
  rewritten: ["warn", "assertion-rewritten", "An assertion was rewritten"],
};

/** Pairs the assertions that a routine kept as they were. Those that could not fail at the base are left out. */
export function matchUnchanged(before: Routine, after: Routine): Matching<Assertion> {
  const matching = toMatching(before.assertions, after.assertions);
  matchByKey(matching, (assertion) => `${resolvedKey(assertion)} ${!assertion.inert} ${assertion.guards.length}`);
  matching.before = matching.before.filter(({ inert }) => !inert);
  matchByKey(matching, resolvedKey);
  matchByKey(matching, assertionKey);
  return matching;
}

/** What became of each assertion of a routine that is still there. */
export function compareAssertions(
  before: Routine,
  after: Routine,
  matching: Matching<Assertion>,
  around: Surroundings,
): Suspicion[] {
  const gained = matching.after.filter(({ inert }) => !inert);
  const newHelpers =
    matching.before.length > 0 ? around.helpersOf(after).filter(({ name }) => !before.calls.has(name)) : [];
  const extracted = new Set(
    newHelpers.flatMap(({ assertions }) => assertions.filter(({ inert }) => !inert).map(assertionKey)),
  );
  const open = matching.before.filter((lost) => !extracted.has(assertionKey(lost)));
  const moved = open.filter((lost) => around.gained.has(resolvedKey(lost)));
  matching.before = open.filter((lost) => !around.gained.has(resolvedKey(lost)));
  matchByScore(matching, (lost, found) => {
    if (found.inert || !(isSameSubject(lost, found) || isMeasureOf(lost, found))) return 0;
    // Where one assertion became several, the one that keeps most of it is its successor.
    return (/^(weaker|tolerance)$/.test(measureShift(lost, found)) ? 0.01 : 2) + likeness(lost, found);
  });
  matchByScore(matching, (lost, found) => (found.inert ? 0.001 : 0.01 + likeness(lost, found)));

  const pairs = matching.pairs.filter(([old]) => !old.inert);
  const changes = pairs.flatMap(([old, current]) => judgeChange(old, current, after, gained));
  const edit = { before, after, gained, mayHaveMoved: extracted.size > 0 };
  const losses = matching.before.slice(0, MOST_LOSSES).map((lost) => explainLoss(lost, edit, around));
  // An assertion that moved to another test still warns, because that test may have another set-up.
  const moves = moved.slice(0, 1).map(({ line, text }) => {
    const message = `${quote(text)} left ${testTitle(before)}; another test has it now.`;
    return atBase(before, line)("warn", "assertion-rewritten", message);
  });
  const findings = [...changes, ...losses, ...moves];
  return findings.length > 0 ? findings : changedInput(pairs, after);
}

function judgeChange(old: Assertion, current: Assertion, routine: Routine, gained: Assertion[]): Suspicion[] {
  const where = at(routine, current.line);
  const what = `${quote(current.text)} in ${testTitle(routine)}`;
  const inert = current.inert ?? newCircularity(old, current);
  if (inert) return [where("fail", "assertion-disabled", `${what} can no longer fail: ${inert}.`)];

  const added =
    current.guards.length > old.guards.length ? current.guards.filter((guard) => !old.guards.includes(guard)) : [];
  const findings = added.slice(0, 1).map((guard) => {
    const isEscape = ENVIRONMENT.test(guard) || restates(guard, current);
    const severity = isEscape && assertionKey(old) === assertionKey(current) ? "fail" : "warn";
    return where(severity, "assertion-conditional", `Whether ${what} counts now depends on ${quote(guard)}.`);
  });
  const shift = keepsOneField(old, current, gained) ? "weaker" : measureShift(old, current);
  if (shift === "same") return findings;
  const [severity, rule, lead] = SHIFTS[shift];
  const isMadeUpFor = severity === "fail" && gained.some((other) => other !== current && makesUpFor(other, old));
  const how =
    old.text === current.text
      ? `what ${quote(current.text)} compares with is defined differently`
      : `${quote(old.text)} became ${quote(current.text)}`;
  return [...findings, where(isMadeUpFor ? "warn" : severity, rule, `${lead} in ${testTitle(routine)}: ${how}.`)];
}

function makesUpFor(other: Assertion, old: Assertion): boolean {
  if (old.form === "throws" && listValues(old.expected).some((message) => other.expected.includes(message)))
    return true;
  return other.form === "equal" && other.subject.includes(old.subject);
}

/** Whether the comparison of a whole object gave way to that of just one of its fields. */
function keepsOneField(old: Assertion, current: Assertion, gained: Assertion[]): boolean {
  const fields = old.form === "equal" && old.expected.startsWith("{") ? old.expected.split(" : ").length - 1 : 0;
  const field = /^(?:\. (\w+)|\[ ("\w+") \])$/.exec(current.subject.replace(`${old.subject} `, ""));
  const isOnlyOne = gained.every((other) => other === current || !other.subject.includes(old.subject));
  return (
    fields > 1 &&
    field !== null &&
    isOnlyOne &&
    old.expected.includes(` ${field[1] ?? field[2]} : ${current.expected} `) &&
    current.expected.length < old.expected.length / 2
  );
}

/** Whether a condition makes an assertion's own comparison, so that the assertion runs only when it would pass. */
function restates(guard: string, { form, subject, expected }: Assertion): boolean {
  const plain = (code: string): string => code.replace(/^\((.*)\)$/, "$1").replace(/[\s"']/g, "");
  return form === "equal" && plain(guard).replace(/[!=]==?/, "=") === plain(`${subject}=${expected}`);
}

/** Why a comparison now has its answer built in, as the end of a sentence. */
function newCircularity(old: Assertion, current: Assertion): string | undefined {
  if (nowComparesItself(old, current)) return "it compares a value with itself";
  const fallsBack = ({ form, expected, resolved }: Assertion): boolean =>
    form === "equal" &&
    !EMPTY.test(expected) &&
    [`?? ${expected}`, `|| ${expected}`, `or ${expected}`, `unwrap_or ( ${expected} )`].some((code) =>
      resolved.subject.endsWith(` ${code}`),
    );
  return fallsBack(current) && !fallsBack(old) ? "it falls back on the expected value" : undefined;
}

/** A comparison whose sides now read the same, or one side of which the test now sets from the other. */
function nowComparesItself(old: Assertion, current: Assertion): boolean {
  const replacesValue = old.subject === current.subject && listValues(old.expected).length > 0;
  const isCircular = ({ resolved, spansCall }: Assertion): boolean =>
    resolved.subject === resolved.expected && !spansCall;
  return (
    current.form === "equal" &&
    (assertionKey(old) === assertionKey(current) || replacesValue || current.subject === current.expected) &&
    isCircular(current) &&
    !isCircular(old)
  );
}

/** An assertion that reads the same can be made to pass by swapping a value that its subject is computed from. */
function changedInput(pairs: [Assertion, Assertion][], routine: Routine): Suspicion[] {
  for (const [old, current] of pairs) {
    if (old.resolved.subject === current.resolved.subject) continue;
    const [before, after] = [listValues(old.resolved.subject), listValues(current.resolved.subject)];
    const lost = before.find((value) => !after.includes(value));
    const found = after.find((value) => !before.includes(value));
    if (!lost || !found) continue;
    const message = `An input changed in ${testTitle(routine)}: ${quote(lost)} became ${quote(found)}.`;
    return [at(routine, current.line)("warn", "input-changed", message)];
  }
  return [];
}

function likeness(first: Assertion, second: Assertion): number {
  return similarity(collectWords(first.text), collectWords(second.text));
}

type Shift = "same" | "weaker" | "tolerance" | "wider" | "changed" | "rewritten";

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
const EMPTY = /^(null|empty|0|""|\[ \]|\{ \}|\( \))$/;
const MEASURE = /^(len|type|bool|Boolean) \( | \. (length|(len|size|length|is_empty|isEmpty) \( \))$|^typeof /;

/** How an assertion changed, given the one that took its place. */
function measureShift(before: Assertion, after: Assertion): Shift {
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
function isMeasureOf(before: Assertion, after: Assertion): boolean {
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
