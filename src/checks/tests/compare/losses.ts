import { at, atBase, quote, testTitle } from "../findings";
import { type Assertion, assertionKey, listValues, type Routine, type Row, type Suspicion } from "../model";
import { EXPECTS_ERROR } from "../retired-words";
import { isSameSubject } from "./assertions";
import { collectWords, matchByKey, matchByScore, similarity, toMatching } from "./matching";
import { isCommentedOut, type Surroundings } from "./surroundings";

/** One routine on both sides. */
interface Edit {
  before: Routine;
  after: Routine;
  /** Its new assertions that can fail. */
  gained: Assertion[];
  /** Whether it now calls a helper that asserts. */
  mayHaveMoved: boolean;
}

/** Explains an assertion that nothing in its routine took the place of. */
export function explainLoss(lost: Assertion, edit: Edit, around: Surroundings): Suspicion {
  const { before, after, gained } = edit;
  const where = atBase(before, lost.line);
  const what = `${quote(lost.text)} in ${testTitle(before)}`;
  const mentions = `${lost.resolved.subject} ${lost.subject} ${lost.expected} ${lost.relation}`.split(" ");
  const comment = isCommentedOut(lost.text, after.file, around);
  if (comment) return { ...at(after, comment)("fail", "assertion-removed", `${what} was commented out.`), mentions };

  const hasMoreRows = after.rows.length > before.rows.length;
  const isNewTable = hasMoreRows && before.rows.length === 0 && after.assertions.some(({ inert }) => !inert);
  if (isNewTable || gained.some(({ repeated }) => hasMoreRows || (repeated && !lost.repeated))) {
    const message = `The ${testTitle(after)} was rewritten as a table; check that every case is still there.`;
    return at(after)("warn", "rewritten-as-table", message);
  }
  if (isUnwrapped(lost, edit)) {
    return lost.form === "throws"
      ? where("warn", "expected-changed", `${what} is gone, and the code that had to throw now has to succeed.`)
      : where("warn", "assertion-rewritten", `${what} is gone, but its code still runs.`);
  }
  const isElsewhere = edit.mayHaveMoved || around.gained.has(assertionKey(lost)) || isSplitOff(lost, edit, around);
  if (isElsewhere || isRespelled(lost, edit) || gained.some((found) => mayCover(found, lost))) {
    return where("warn", "assertion-rewritten", `${what} is gone; new assertions may cover it.`);
  }
  const values = listValues(`${lost.subject} ${lost.expected}`).filter((value) => value.length > 4);
  const table = around.grown.find(
    (other) =>
      other !== after &&
      values.length > 0 &&
      values.every((value) => other.rows.some(({ code }) => code.includes(value))),
  );
  if (table) return where("warn", "rewritten-as-table", `${what} seems to be a case of ${testTitle(table)} now.`);
  const severity = isRedundant(lost, edit) || isScaffolding(lost, edit) ? "warn" : "fail";
  return { ...where(severity, "assertion-removed", `${what} was removed.`), mentions };
}

/** Whether the code that an assertion watched for errors still runs, with nothing new to catch them. */
function isUnwrapped({ wraps }: Assertion, edit: Edit): boolean {
  const catches = ["catch", "except", "suppress", "recover", "catch_unwind"].some((word) => growth(edit, word) > 0);
  return wraps !== undefined && !catches && (wraps === "" || growth(edit, wraps) >= 0);
}

/** Whether a new test that extends this one's name has a similar assertion. */
function isSplitOff(lost: Assertion, { before, after }: Edit, around: Surroundings): boolean {
  const title = [...collectWords(before.name)];
  const isOffshoot = (other: Routine): boolean =>
    other !== after &&
    other.file === after.file &&
    title.length > 2 &&
    title.every((word) => collectWords(other.name).has(word));
  const isSimilar = ({ text, inert }: Assertion): boolean =>
    !inert && similarity(collectWords(text), collectWords(lost.text)) > 0.5;
  return (
    before.name !== after.name && around.grown.some((other) => isOffshoot(other) && other.assertions.some(isSimilar))
  );
}

/** Whether what an assertion compared is still there, and goes to a function that may be an assertion unknown to us. */
function isRespelled(lost: Assertion, edit: Edit): boolean {
  if (lost.relation === "unreached" || isErrorGuard(lost)) {
    return ["throw", "catch ( done )", `done ( ${lost.subject || "err"} )`].some((code) => growth(edit, code) > 0);
  }
  const newCalls = [...edit.after.calls].filter((name) => !edit.before.calls.has(name));
  const parts = [lost.subject, lost.expected].filter((code) => !/^(|null|empty)$/.test(code));
  return (
    newCalls.some((name) => !/log|print|debug|warn|info|skip|suppress|^assert$|called/i.test(name)) &&
    parts.every((code) => growth(edit, code) >= 0)
  );
}

/** Whether several assertions could have been folded into this one. */
function mayCover(found: Assertion, lost: Assertion): boolean {
  if (/^(helper|other|throws)$/.test(found.form) || lost.relation === "unreached") return true;
  const isWhole = /^(equal|partial)$/.test(found.form) && found.subject !== "" && lost.subject.includes(found.subject);
  const hasShifted = /^".{4,}"$/.test(lost.expected) && found.expected === lost.expected;
  return (
    isWhole ||
    hasShifted ||
    (lost.expected !== "" && found.expected !== lost.expected && found.resolved.expected.includes(lost.expected))
  );
}

/** A repeat of its neighbour, a part of what a kept assertion says, or the check of an error that is no longer returned. */
function isRedundant(lost: Assertion, edit: Edit): boolean {
  const kept = edit.after.assertions.filter(({ inert }) => !inert);
  const isSame = (other: Assertion): boolean => assertionKey(other) === assertionKey(lost);
  const neighbours = edit.before.assertions.filter(({ line }) => Math.abs(line - lost.line) === 1);
  if (neighbours.some(isSame) && kept.some(isSame)) return true;
  if (/^(vague|holds)$/.test(lost.form))
    return kept.some((other) => other.form === "equal" && isSameSubject(other, lost));
  const assignments = growth(edit, `${lost.subject} :=`) + growth(edit, `${lost.subject} =`);
  return isErrorGuard(lost) && assignments < 0 && growth(edit, "_") <= 0;
}

/** A check in a benchmark, a helper's impossible case, or one arm of a choice that the test no longer makes. */
function isScaffolding(lost: Assertion, { before, after }: Edit): boolean {
  if (before.kind === "helper" && (before.name.startsWith("Benchmark") || /^(panic|unreachable)/.test(lost.text)))
    return true;
  const hasGuard = ({ guards }: Assertion): boolean => guards.includes(lost.guards[0] ?? "");
  const others = new Set(before.assertions.filter(hasGuard).map(assertionKey));
  return (
    !after.assertions.some(hasGuard) &&
    after.assertions.some(
      (kept) => !kept.inert && assertionKey(kept) !== assertionKey(lost) && others.has(assertionKey(kept)),
    )
  );
}

/** Go's `if err != nil`, and its like. */
export function isErrorGuard({ form, subject, expected }: Assertion): boolean {
  return form === "equal" && /^err\w*$/i.test(subject) && expected === "null";
}

/** How many more times some code occurs than it did. */
function growth({ before, after }: Edit, code: string): number {
  const occurrences = ({ tokens }: Routine): number => ` ${tokens.join(" ")} `.split(` ${code} `).length;
  return occurrences(after) - occurrences(before);
}

const SKIPPED_ROW = /\bmarks = .*\b(skip|xfail)\b|\bskip : (true|"[^"])/i;

/** What became of the cases in a test's tables. */
export function compareRows(before: Routine, after: Routine, around: Surroundings): Suspicion[] {
  const matching = toMatching(before.rows, after.rows);
  matchByKey(matching, ({ code }) => code);
  if (matching.before.length === 0) return [];
  const others = around.grown.filter((routine) => routine !== after);
  // A row that was there twice is still there once.
  const kept = new Set(after.rows.map(({ code }) => code));
  matching.before = matching.before.filter(({ code }) => !around.gained.has(code) && !kept.has(code));
  matching.pairs = [];
  matchByScore(matching, (old, current) => 0.01 + similarity(collectWords(old.code), collectWords(current.code)));

  const title = testTitle(after);
  const changed = matching.pairs.map(([old, current]) => {
    const report = at(after, current.line);
    return SKIPPED_ROW.test(current.code) && !SKIPPED_ROW.test(old.code)
      ? report("fail", "test-skipped", `A case of ${title} is now skipped: ${quote(current.text)}.`)
      : report(
          "warn",
          "expected-changed",
          `A case of ${title} changed: ${quote(old.text)} became ${quote(current.text)}.`,
        );
  });
  const isElsewhere = ({ code }: Row): boolean => {
    const values = code.match(/"[^"]*"/g) ?? [];
    const holds = ({ tokens, rows }: Routine): boolean =>
      (rows.length === 0 || tokens !== after.tokens) && values.every((value) => tokens.includes(value));
    return values.length > 0 && [after, ...others].some(holds);
  };
  // A table that is split up often changes its columns too, and then only a case's input is left to know it by.
  const isInNewTable = ({ code }: Row): boolean => {
    const values = code.match(/"[^"]{4,}"/g) ?? [];
    const holds = (row: Row): boolean =>
      row.code.includes(values[0] ?? "") ||
      values.filter((value) => row.code.includes(value)).length > 0.7 * values.length;
    return values.length > 0 && others.some(({ rows }) => rows.some(holds));
  };
  // With no rows left but a different body, the cases may now come from somewhere that is not read here.
  const isReshaped =
    after.rows.length === 0 &&
    (after.hasUnreadRows || before.tokens.join(" ") !== after.tokens.join(" ")) &&
    !after.assertions.some(({ inert }) => inert);
  const errorChecks = [...before.calls].filter((name) => EXPECTS_ERROR.test(name));
  const dropped = matching.before.map((row) => ({
    ...atBase(before, row.line)(
      isReshaped || isElsewhere(row) || isInNewTable(row) ? "warn" : "fail",
      "case-removed",
      `The case ${quote(row.text)} was removed from ${title}.`,
    ),
    mentions: [...row.code.split(" "), ...errorChecks],
  }));
  return [...changed, ...dropped];
}
