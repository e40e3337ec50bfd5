import type { Assertion, Routine, Suspicion } from "../model";
import { quote, testTitle } from "../wording";
import { at, atBase } from "./findings";
import { assertionKey, listValues, resolvedKey } from "./keys";
import { explainLoss } from "./losses";
import { collectWords, type Matching, matchByKey, matchByScore, similarity, toMatching } from "./matching";
import { EMPTY, isMeasureOf, isSameSubject, measureShift, type Shift } from "./strength";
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
  // The other test may have another set-up.
  const moves = moved
    .slice(0, 1)
    .map(({ line, text }) =>
      atBase(before, line)(
        "warn",
        "assertion-rewritten",
        `${quote(text)} left ${testTitle(before)}; another test has it now.`,
      ),
    );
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
    const [lost, found] = [
      before.find((value) => !after.includes(value)),
      after.find((value) => !before.includes(value)),
    ];
    if (!lost || !found) continue;
    const message = `An input changed in ${testTitle(routine)}: ${quote(lost)} became ${quote(found)}.`;
    return [at(routine, current.line)("warn", "input-changed", message)];
  }
  return [];
}

function likeness(first: Assertion, second: Assertion): number {
  return similarity(collectWords(first.text), collectWords(second.text));
}
