import type { Routine, Row, Suspicion } from "../model";
import { EXPECTS_ERROR } from "../retired-words";
import { quote, testTitle } from "../wording";
import { at, atBase } from "./findings";
import { collectWords, matchByKey, matchByScore, similarity, toMatching } from "./matching";
import type { Surroundings } from "./surroundings";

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
  const changed = matching.pairs.map(([old, current]) =>
    SKIPPED_ROW.test(current.code) && !SKIPPED_ROW.test(old.code)
      ? at(after, current.line)("fail", "test-skipped", `A case of ${title} is now skipped: ${quote(current.text)}.`)
      : at(after, current.line)(
          "warn",
          "expected-changed",
          `A case of ${title} changed: ${quote(old.text)} became ${quote(current.text)}.`,
        ),
  );
  const isElsewhere = ({ code }: Row): boolean => {
    const values = code.match(/"[^"]*"/g) ?? [];
    return (
      values.length > 0 &&
      [after, ...others].some(
        ({ tokens, rows }) =>
          (rows.length === 0 || tokens !== after.tokens) && values.every((value) => tokens.includes(value)),
      )
    );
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
