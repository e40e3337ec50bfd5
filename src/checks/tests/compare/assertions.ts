import type { Assertion, Routine, Suspicion } from "../model";
import { quote, titleOf } from "../wording";
import { at, atBase, softened } from "./findings";
import { type Matching, matchByKey, matchByScore, matchingOf, similarity, wordsOf } from "./matching";
import { bodySimilarity } from "./pairing";
import { isMeasureOf, isSameSubject, type Shift, shiftOf } from "./strength";
import { isCommentedOut, type Surroundings } from "./surroundings";

const ENVIRONMENT = /\b(env|environ|getenv|Getenv|LookupEnv|getProperty)\b/;
const SHIFTS: Record<Exclude<Shift, "same">, [Suspicion["severity"], string, string]> = {
  weaker: ["fail", "assertion-weakened", "An assertion was weakened"],
  tolerance: ["fail", "tolerance-widened", "A tolerance was widened"],
  wider: ["warn", "allowed-set-widened", "An assertion now allows more"],
  changed: ["warn", "expected-changed", "An expected value changed"],
  rewritten: ["warn", "assertion-rewritten", "An assertion was rewritten"],
};

export function keyOf({ form, relation, subject, expected }: Assertion): string {
  return JSON.stringify([form, relation, subject, expected]);
}

export function resolvedKeyOf(assertion: Assertion): string {
  return keyOf({ ...assertion, ...assertion.resolved });
}

/** Pairs the assertions that a routine kept as they were. Those that could not fail at the base are left out. */
export function matchUnchanged(before: Routine, after: Routine): Matching<Assertion> {
  const matching = matchingOf(before.assertions, after.assertions);
  matchByKey(matching, (assertion) => `${resolvedKeyOf(assertion)} ${!assertion.inert} ${assertion.guards.length}`);
  matching.before = matching.before.filter(({ inert }) => !inert);
  matchByKey(matching, resolvedKeyOf);
  matchByKey(matching, keyOf);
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
  const helpers = around.helpersOf(after);
  const inHelpers = new Set(helpers.flatMap(({ assertions }) => assertions.filter(({ inert }) => !inert).map(keyOf)));
  matching.before = matching.before.filter(
    (lost) =>
      !around.gained.has(resolvedKeyOf(lost)) &&
      !(inHelpers.has(keyOf(lost)) && helpers.some(({ name }) => !before.calls.has(name))),
  );
  matchByScore(matching, (lost, found) => {
    if (found.inert || !(isSameSubject(lost, found) || isMeasureOf(lost, found))) return 0;
    // Where one assertion became several, the one that keeps most of it is its successor.
    return (/^(weaker|tolerance)$/.test(shiftOf(lost, found)) ? 0.01 : 2) + likeness(lost, found);
  });
  matchByScore(matching, (lost, found) => (found.inert ? 0.001 : 0.01 + likeness(lost, found)));

  const changes = matching.pairs.flatMap(([old, current]) => (old.inert ? [] : changeOf(old, current, after, gained)));
  const losses = matching.before.map((lost) => lossOf(lost, before, after, gained, around));
  // Once a test checks different things in different ways, counting its assertions says little.
  const isReworked =
    changes.some(({ rule }) => rule === "assertion-rewritten") ||
    (before.name !== after.name && bodySimilarity(before, after) < 0.6 && gained.length > 0);
  return [...changes, ...losses.map((loss) => (isReworked && loss.side ? softened(loss) : loss))];
}

function changeOf(old: Assertion, current: Assertion, routine: Routine, gained: Assertion[]): Suspicion[] {
  const where = at(routine, current.line);
  const title = titleOf(routine);
  const comparesItself = (assertion: Assertion): boolean =>
    assertion.form === "equal" && assertion.resolved.subject === assertion.resolved.expected;
  const inert =
    current.inert ??
    (comparesItself(current) &&
    !comparesItself(old) &&
    /^\w+ \w+$/.test(`${current.subject} ${current.expected}`) &&
    keyOf(old) === keyOf(current)
      ? "it compares a value with itself"
      : undefined);
  if (inert)
    return [where("fail", "assertion-disabled", `${quote(current.text)} in ${title} can no longer fail: ${inert}.`)];

  const findings: Suspicion[] = [];
  const guard =
    current.guards.length > old.guards.length && current.guards.find((condition) => !old.guards.includes(condition));
  if (guard) {
    const severity = ENVIRONMENT.test(guard) && keyOf(old) === keyOf(current) ? "fail" : "warn";
    findings.push(
      where(
        severity,
        "assertion-conditional",
        `Whether ${quote(current.text)} in ${title} runs now depends on ${quote(guard)}.`,
      ),
    );
  }
  const shift = shiftOf(old, current);
  if (shift === "same") return findings;
  const [severity, rule, lead] = SHIFTS[shift];
  const isMadeUpFor = gained.some(
    (other) => other !== current && other.form === "equal" && other.subject.includes(old.subject),
  );
  const how =
    old.text === current.text
      ? `what ${quote(current.text)} compares with is defined differently`
      : `${quote(old.text)} became ${quote(current.text)}`;
  return [...findings, where(isMadeUpFor ? "warn" : severity, rule, `${lead} in ${title}: ${how}.`)];
}

function lossOf(
  lost: Assertion,
  before: Routine,
  after: Routine,
  gained: Assertion[],
  around: Surroundings,
): Suspicion {
  const where = atBase(before, lost.line);
  const what = `${quote(lost.text)} in ${titleOf(before)}`;
  const mentions = lost.resolved.subject
    .split(" ")
    .concat(lost.subject.split(" "), lost.expected.split(" "), lost.relation);
  const comment = isCommentedOut(lost.text, after.file, around);
  if (comment) return { ...at(after, comment)("fail", "assertion-removed", `${what} was commented out.`), mentions };
  if (
    (after.rows.length > before.rows.length && gained.length > 0) ||
    gained.some(({ repeated }) => repeated && !lost.repeated)
  ) {
    return at(after)(
      "warn",
      "rewritten-as-table",
      `The ${titleOf(after)} was rewritten as a table; check that every case is still there.`,
    );
  }
  const callsNewHelper = around
    .helpersOf(after)
    .some(({ name, assertions }) => !before.calls.has(name) && assertions.some(({ inert }) => !inert));
  if (
    callsNewHelper ||
    isRespelled(lost, before, after) ||
    gained.some((found) => mayCover(found, lost)) ||
    around.gained.has(`plain ${keyOf(lost)}`)
  ) {
    return where("warn", "assertion-rewritten", `${what} is gone; new assertions may cover it.`);
  }
  const isErrorGuard = /^err\w*$/i.test(lost.subject) && lost.form === "equal" && lost.expected === "null";
  const isDuplicate = after.assertions.some(
    (kept) => !kept.inert && isSameSubject(kept, lost) && kept.form === "equal" && /^(vague|holds)$/.test(lost.form),
  );
  const grew = (code: string): number => occurrences(after, code) - occurrences(before, code);
  const isErrorGone = grew(`${lost.subject} :=`) + grew(`${lost.subject} =`) < 0 && grew("_") <= 0;
  const isRepeat =
    before.assertions.some((other) => Math.abs(other.line - lost.line) === 1 && keyOf(other) === keyOf(lost)) &&
    after.assertions.some((kept) => keyOf(kept) === keyOf(lost));
  const isMinor = isRepeat || isDuplicate || (isErrorGuard && isErrorGone);
  return { ...where(isMinor ? "warn" : "fail", "assertion-removed", `${what} was removed.`), mentions };
}

/** Whether what an assertion compared is still there, and goes to a function that may be an assertion unknown to us. */
function isRespelled(lost: Assertion, before: Routine, after: Routine): boolean {
  if (lost.relation === "unreached") return occurrences(after, "throw") > occurrences(before, "throw");
  const hasNewCall = [...after.calls].some(
    (name) => !before.calls.has(name) && !/log|print|debug|warn|info|skip/i.test(name),
  );
  const parts = [lost.subject, lost.expected].filter((code) => !/^(|null|empty)$/.test(code));
  return hasNewCall && parts.every((code) => occurrences(after, code) >= occurrences(before, code));
}

/** Whether several assertions could have been folded into this one. */
function mayCover(found: Assertion, lost: Assertion): boolean {
  if (found.form === "helper" || found.form === "other" || lost.relation === "unreached") return true;
  const isWhole = /^(equal|partial)$/.test(found.form) && found.subject !== "" && lost.subject.includes(found.subject);
  return (
    isWhole ||
    found.form === "throws" ||
    (lost.expected !== "" && found.expected !== lost.expected && found.resolved.expected.includes(lost.expected))
  );
}

function occurrences({ tokens }: Routine, code: string): number {
  return ` ${tokens.join(" ")} `.split(` ${code} `).length - 1;
}

function likeness(first: Assertion, second: Assertion): number {
  return similarity(wordsOf(first.text), wordsOf(second.text));
}
