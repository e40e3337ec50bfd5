import type { Finding } from "../../../domain/check";
import { at, quote, testTitle } from "../findings";
import { type Assertion, assertionKey, ENVIRONMENT, type Form, type Routine, resolvedKey } from "../model";
import { collectWords, matchByKey, matchByScore, similarity, toMatching } from "./matching";

/** What became of the assertions of a routine that is on both sides. */
export interface AssertionChanges {
  findings: Finding[];
  /** Those of the base that could fail and are gone, unless a finding says what became of them. */
  lost: Assertion[];
  /** Those of the work that can fail and are new. */
  gained: Assertion[];
}

const LOOSENINGS = {
  weaker: ["fail", "assertion-weakened", "An assertion was weakened"],
  tolerance: ["fail", "tolerance-widened", "A tolerance was widened"],
  wider: ["warn", "allowed-set-widened", "An assertion now allows more"],
} as const;

export function compareAssertions(before: Routine, after: Routine): AssertionChanges {
  const matching = toMatching(before.assertions, after.assertions);
  matchByKey(matching, (assertion) => `${resolvedKey(assertion)} ${!assertion.inert} ${assertion.guards.length}`);
  matching.before = matching.before.filter(({ inert }) => !inert);
  matchByKey(matching, resolvedKey);
  matchByKey(matching, assertionKey);
  const findings = matching.pairs.flatMap(([old, current]) => (old.inert ? [] : findEscape(old, current, after)));

  // Where one assertion became several, the one that gives up nothing is paired with it.
  const edits = toMatching(matching.before, matching.after);
  matchByScore(edits, (old, current) => {
    const likeness = similarity(collectWords(old.text), collectWords(current.text));
    if (current.inert) return 0.001;
    if (findLoosening(old, current)) return 2 + likeness;
    return isSameSubject(old, current) ? 4 + likeness : 0.01 + likeness;
  });
  // A new assertion about something else may say what a looser one no longer does.
  const isMadeUpFor =
    edits.after.some(({ inert }) => !inert) ||
    edits.pairs.some(
      ([old, current]) => !current.inert && !isSameSubject(old, current) && !findLoosening(old, current),
    );
  const judged = new Set<Assertion>();
  for (const [old, current] of edits.pairs) {
    const loosening = findLoosening(old, current);
    if (current.inert || comparesItself(old, current)) findings.push(...findEscape(old, current, after));
    else if (loosening && !isMadeUpFor) {
      const [severity, rule, lead] = LOOSENINGS[loosening];
      const message = `${lead} in ${testTitle(after)}: ${quote(old.text)} became ${quote(current.text)}.`;
      findings.push(at(after, current.line)(severity, rule, message));
    } else continue;
    judged.add(old).add(current);
  }
  const isOpen = (assertion: Assertion): boolean => !assertion.inert && !judged.has(assertion);
  return { findings, lost: matching.before.filter(isOpen), gained: matching.after.filter(isOpen) };
}

/** Finds a new way for a test to pass whatever an assertion says. */
function findEscape(old: Assertion, current: Assertion, routine: Routine): Finding[] {
  const report = at(routine, current.line);
  const what = `${quote(current.text)} in ${testTitle(routine)}`;
  const inert = current.inert ?? (comparesItself(old, current) && "it compares a value with itself");
  if (inert) return [report("fail", "assertion-disabled", `${what} can no longer fail: ${inert}.`)];
  const guard = current.guards.find((condition) => !old.guards.includes(condition));
  if (!guard || current.guards.length <= old.guards.length) return [];
  const severity = ENVIRONMENT.test(guard) || restates(guard, current) ? "fail" : "warn";
  return [report(severity, "assertion-conditional", `Whether ${what} counts now depends on ${quote(guard)}.`)];
}

/** Whether a condition makes an assertion's own comparison, so that the assertion runs only when it would pass. */
function restates(guard: string, { form, subject, expected }: Assertion): boolean {
  const plain = (code: string): string => code.replace(/^\((.*)\)$/, "$1").replace(/[\s"']/g, "");
  return form === "equal" && plain(guard).replace(/[!=]==?/, "=") === plain(`${subject}=${expected}`);
}

/** A comparison whose sides now read the same, or one side of which the test now sets from the other. */
function comparesItself(old: Assertion, current: Assertion): boolean {
  const isCircular = ({ form, resolved, spansCall }: Assertion): boolean =>
    form === "equal" && resolved.subject === resolved.expected && !spansCall;
  return old.form === "equal" && old.subject === current.subject && isCircular(current) && !isCircular(old);
}

/** How much each form pins down. An assertion of unknown meaning has no place in the order. */
const STRENGTH: Partial<Record<Form, number>> = {
  equal: 5,
  near: 4,
  oneOf: 4,
  partial: 3,
  bound: 3,
  holds: 2,
  either: 1,
  vague: 1,
};
const WILDCARD =
  /\bexpect \. (any \( \w+|anything|\w+Containing|stringMatching)\b|\b(mock \. )?(ANY|Anything)\b|\b[aA]ny(thing|[A-Z]\w*)? \(|\( _ \)/g;
const ANY_ERROR = /^((Base)?Exception|(Standard)?Error|Throwable|RuntimeException|None)?( (\.|::) class)?$/;
const EMPTY = /^(null|empty|0|""|\[ \]|\{ \}|\( \))$/;
const MEASURE = /^(len|type|bool|Boolean) \( | \. (length|(len|size|length|is_empty|isEmpty) \( \))$|^typeof /;

/** How `after` lets through all that `before` did and more. A different expectation is no loosening. */
function findLoosening(before: Assertion, after: Assertion): keyof typeof LOOSENINGS | undefined {
  if (isHollow(before, after) || isMeasure(before, after)) return "weaker";
  if (!isSameSubject(before, after)) return undefined;
  if (before.form === after.form) return findLooseningWithinForm(before, after);
  if (after.form === "oneOf") return "wider";
  if (!((STRENGTH[after.form] ?? 9) < (STRENGTH[before.form] ?? 0))) return undefined;
  if (after.form === "near") return (after.tolerance ?? 1) < 1e-5 ? undefined : "tolerance";
  // `x == []` and `not x` say nearly the same, and `x == 1` and `x != 1` say the opposite.
  const isOtherClaim =
    (after.form === "partial" && (before.expected === "null" || hasNewWords(before, after))) ||
    (after.form === "holds" && (after.strict || EMPTY.test(before.expected))) ||
    (after.relation === "differs" && before.expected === after.expected);
  return isOtherClaim ? undefined : "weaker";
}

function findLooseningWithinForm(before: Assertion, after: Assertion): keyof typeof LOOSENINGS | undefined {
  const [old, current] = [before.resolved.expected, after.resolved.expected];
  if ((after.tolerance ?? 0) > (before.tolerance ?? Number.POSITIVE_INFINITY)) return "tolerance";
  if (before.relation !== after.relation) return undefined;
  const wildcards = ({ expected }: Assertion): number => expected.match(WILDCARD)?.length ?? 0;
  const dropsWords = [...collectWords(before.expected)].some((word) => !collectWords(after.expected).has(word));
  if (wildcards(after) > wildcards(before) && dropsWords && !hasNewWords(before, after)) return "weaker";
  if (before.form === "throws" && !ANY_ERROR.test(old) && (ANY_ERROR.test(current) || old.startsWith(`${current} `)))
    return "weaker";
  const slack = (Number(current) - Number(old)) * (before.relation.startsWith("<") ? 1 : -1);
  return (before.form === "bound" && slack > 0) || (before.form === "oneOf" && current.length > old.length)
    ? "wider"
    : undefined;
}

function isSameSubject(before: Assertion, after: Assertion): boolean {
  return before.subject === after.subject || before.resolved.subject === after.resolved.subject;
}

/** Whether `after` asks only for the size or type of a value whose content `before` gave. */
function isMeasure(before: Assertion, after: Assertion): boolean {
  const measured = after.subject.replace(MEASURE, "");
  const isOfSubject = measured !== after.subject && [before.subject, `${before.subject} )`].includes(measured);
  return isOfSubject && /^(equal|partial)$/.test(before.form) && !EMPTY.test(before.expected);
}

/** Whether a precise assertion gave way to one that only says that its subject, or what holds it, is there. */
function isHollow(before: Assertion, after: Assertion): boolean {
  const isPresence =
    (after.form === "vague" && (after.expected === "null" || /^true (isArray|is_ok|is_some)$/.test(after.relation))) ||
    (after.form === "holds" && after.relation === "true" && !after.strict);
  // A comparison is never null, so `toBeDefined` in place of `toBe(true)` lets either answer through.
  if (isPresence && before.strict && after.form === "vague" && after.subject.includes(before.subject)) return true;
  const isHolder = after.subject !== "" && ` ${before.subject} `.includes(` ${after.subject} `);
  const wasPrecise =
    /^(equal|near|partial|bound)$/.test(before.form) || (before.form === "other" && after.form === "vague");
  return isPresence && isHolder && wasPrecise && !EMPTY.test(before.expected);
}

/** Whether `after` expects words that `before` did not, leaving aside wildcards and a pattern's escapes. */
function hasNewWords(before: Assertion, after: Assertion): boolean {
  const known = before.resolved.expected.toLowerCase();
  const words = after.resolved.expected.replace(WILDCARD, "").toLowerCase();
  return (words.replace(/\\\w/g, " ").match(/\p{L}{2,}/gu) ?? []).some((word) => !known.includes(word));
}
