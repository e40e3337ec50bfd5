import type { Finding } from "../../../domain/check";
import { mapWithPauses } from "../../../domain/lists";
import { at, atBase, testTitle } from "../findings";
import type { Assertion, Routine, Row, TestFile } from "../model";
import { compareAssertions } from "./assertions";
import { commentFinder, describeRemoved, type Edit, findCommentedOut, findHidden, listKeys } from "./losses";
import { compareMarks, findNewFocus, findRigging, findStandIn } from "./marks";
import { matchByKey, pairRoutines, toMatching } from "./matching";

export interface Comparison {
  findings: Finding[];
  /** Tests, assertions and cases that are gone. Honest work loses them too, so they are warnings. */
  losses: Finding[];
  /** How many tests check something else than they did. */
  rewritten: number;
  /** Whether any test, assertion or case is new or rewritten. */
  hasGains: boolean;
}

const ASSERTING_NAME = /^_?(assert(?!ion)|check|verify|expect|eqnice)/i;
/** Calls that are left where an assertion was, and check nothing. */
const IDLE_CALL = /log|print|puts|debug|warn|info|suppress|^assert$/i;

/** Compares all the tests of the base with all those of the work, so that moving one between files is no loss. */
export async function compareTests(
  base: TestFile[],
  work: TestFile[],
  renames: Map<string, string>,
): Promise<Comparison> {
  const [old, current] = [base.flatMap(({ routines }) => routines), work.flatMap(({ routines }) => routines)];
  keepAssertingCalls([...old, ...current]);
  const { pairs, before: missing, after: added } = pairRoutines(old, current, renames);
  const findComment = commentFinder(base, work);
  const edits = await mapWithPauses(pairs, ([before, after]) => comparePair(before, after));
  const findings = [
    ...edits.flatMap((edit) => [...edit.findings, ...findCommentedOut(edit, findComment)]),
    ...added.flatMap((routine) => [...findNewFocus(undefined, routine), ...findStandIn(routine, old)]),
  ];

  const gains = [...edits.flatMap(({ gained }) => gained), ...added.filter(runs).flatMap(listChecks)];
  const gainedKeys = new Set(gains.flatMap(listKeys));
  const hasMoved = (check: Assertion | Row): boolean => listKeys(check).some((key) => gainedKeys.has(key));
  const losses: Finding[] = [];
  await mapWithPauses(missing.filter(({ kind }) => kind === "test").filter(runs), (test) => {
    const hidden = findHidden(test, renames.get(test.file) ?? test.file, added, current, findComment);
    const checks = listChecks(test);
    if (hidden) findings.push(hidden);
    else if (checks.length === 0 || !checks.every(hasMoved))
      losses.push(atBase(test)("warn", "test-deleted", `The ${testTitle(test)} was deleted.`));
  });
  for (const edit of edits) {
    const { before, after, lost } = edit;
    const removed = isReplaced(edit)
      ? []
      : lost.filter((check) => !hasMoved(check) && !findComment(check.text, after.file));
    losses.push(...removed.map((check) => describeRemoved(check, before)));
  }
  return {
    findings,
    losses,
    rewritten: edits.filter((edit) => edit.lost.length > 0 && isReplaced(edit)).length,
    hasGains: added.some(runs) || edits.some(isReplaced),
  };
}

function comparePair(before: Routine, after: Routine): Edit & { findings: Finding[] } {
  const stopped = before.kind === "test" ? [...compareMarks(before, after), ...findEmptied(before, after)] : [];
  if (stopped.some(({ severity }) => severity === "fail"))
    return { before, after, findings: stopped, lost: [], gained: [] };
  const { findings, lost, gained } = compareAssertions(before, after);
  const rows = toMatching(before.rows, after.rows);
  matchByKey(rows, ({ code }) => code);
  // A case that was there twice is still there once.
  const kept = new Set(after.rows.map(({ code }) => code));
  return {
    before,
    after,
    findings: [...stopped, ...findRigging(before, after), ...findings],
    lost: [...lost, ...rows.before.filter(({ code }) => !kept.has(code))],
    gained: [...gained, ...rows.after],
  };
}

function findEmptied(before: Routine, after: Routine): Finding[] {
  const isIdle = ({ calls, assertions }: Routine): boolean => calls.size === 0 && assertions.length === 0;
  return isIdle(after) && !isIdle(before) && runs(after)
    ? [at(after)("fail", "test-emptied", `The ${testTitle(after)} was emptied.`)]
    : [];
}

/** Whether a routine has something new. Any new call counts, since it may be an assertion that is unknown to us. */
function isReplaced({ before, after, gained }: Edit): boolean {
  return gained.length > 0 || [...after.calls].some((name) => !before.calls.has(name) && !IDLE_CALL.test(name));
}

function runs({ marks }: Routine): boolean {
  return marks.every(({ kind, condition }) => kind === "focus" || condition);
}

function listChecks({ assertions, rows }: Routine): (Assertion | Row)[] {
  return [...assertions.filter(({ inert }) => !inert), ...rows];
}

/** Of the calls that might be to asserting helpers, keeps those whose helper asserts or is named as if it did. */
function keepAssertingCalls(routines: Routine[]): void {
  const asserting = new Set<string>();
  const asserts = ({ form, relation }: Assertion): boolean =>
    form !== "helper" || ASSERTING_NAME.test(relation) || asserting.has(relation);
  // Go's set-up code has `if err != nil` everywhere.
  const isErrorGuard = ({ subject, expected }: Assertion): boolean => /^err\w*$/i.test(subject) && expected === "null";

  const helpers = routines.filter(({ kind }) => kind === "helper");
  for (let known = -1; known < asserting.size; ) {
    known = asserting.size;
    for (const { name, assertions } of helpers) {
      if (assertions.some((assertion) => asserts(assertion) && !isErrorGuard(assertion))) asserting.add(name);
    }
  }
  for (const routine of routines) routine.assertions = routine.assertions.filter(asserts);
}
