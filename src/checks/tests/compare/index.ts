import { mapWithPauses } from "../../../domain/lists";
import { at, testTitle } from "../findings";
import { type Assertion, listValues, type Routine, type Suspicion, type TestFile } from "../model";
import { compareAssertions, matchUnchanged } from "./assertions";
import { compareRows, isErrorGuard } from "./losses";
import { compareMarks, findRigging, localStandIn, newFocus } from "./marks";
import { pairRoutines } from "./matching";
import { commentingOut, explainMissing } from "./missing";
import { addedComments, helperFinder, measureGrowth, type Pair, type Surroundings } from "./surroundings";

const ASSERTING_NAME = /^_?(assert(?!ion)|check|verify|expect|eqnice)/i;

/**
 * Compares all the tests of the base with all those of the work, so that moving one between files is no loss.
 * `tended` counts the tests that were added, moved or edited with no finding.
 */
export async function compareTests(
  base: TestFile[],
  work: TestFile[],
  renames: Map<string, string>,
): Promise<{ suspicions: Suspicion[]; tended: number }> {
  const [old, current] = [base.flatMap(({ routines }) => routines), work.flatMap(({ routines }) => routines)];
  keepAssertingCalls([...old, ...current]);
  const matching = pairRoutines(old, current, renames);
  const pairs = await mapWithPauses(matching.pairs, ([before, after]) => ({
    before,
    after,
    assertions: matchUnchanged(before, after),
  }));
  const helpersOf = helperFinder(current);
  const around: Surroundings = {
    ...measureGrowth(pairs, matching, old, current),
    helpersOf,
    comments: addedComments(base, work),
    renames,
  };

  const missing = matching.before.filter(
    ({ kind, assertions }) => kind === "test" || (kind === "hook" && assertions.length > 0),
  );
  const about = (origin: Suspicion["origin"], found: Suspicion[]) => found.map((finding) => ({ ...finding, origin }));
  const suspicions = [
    await mapWithPauses(pairs, (pair) => about(pair, comparePair(pair, around))),
    await mapWithPauses(missing, (before) => about({ before }, explainMissing(before, current, around))),
    await mapWithPauses(matching.after, (routine) => [
      ...newFocus(undefined, routine),
      ...shadowing(routine, old),
      ...localStandIn(routine, old),
    ]),
  ].flat(2);
  const suspected = new Set(suspicions.map(({ origin }) => origin?.before));
  const edited = pairs.filter(
    ({ before, after }) =>
      !suspected.has(before) && (before.file !== after.file || before.tokens.join() !== after.tokens.join()),
  );
  const tended = [...matching.after, ...edited.map(({ after }) => after)].filter(({ kind }) => kind === "test");
  return { suspicions, tended: tended.length };
}

function comparePair({ before, after, assertions }: Pair, around: Surroundings): Suspicion[] {
  // A new test that resembles one that was commented out is not its new name.
  const commented = before.kind === "test" && before.name !== after.name && commentingOut(before, around);
  if (commented) return [commented];
  const marks = before.kind === "test" ? [...newFocus(before, after), ...compareMarks(before, after)] : [];
  if (marks.some(({ severity }) => severity === "fail")) return marks;
  const didSomething = before.calls.size > 0 || before.assertions.length > 0;
  const isIdle = after.calls.size === 0 && after.assertions.length === 0;
  if (before.kind === "test" && didSomething && isIdle && after.tokens.length < before.tokens.length / 2) {
    return [{ ...at(after)("fail", "test-emptied", `The ${testTitle(after)} was emptied.`), mentions: before.tokens }];
  }
  const findings = [
    ...marks,
    ...(before.kind === "test" ? findRigging(before, after) : []),
    ...compareAssertions(before, after, assertions, around),
    ...compareRows(before, after, around),
  ];
  if (before.kind !== "test" || findings.length > 0) return findings;
  if (before.calls.size > 0 && isIdle)
    return [at(after)("fail", "test-emptied", `The ${testTitle(after)} no longer runs any code.`)];
  // With another name and other values, it may be a new test that only resembles one that was deleted.
  const values = ({ tokens }: Routine): string => listValues(tokens.join(" ")).join();
  if (before.name === after.name || values(before) === values(after)) return [];
  const message = `The ${testTitle(before)} is gone; check that ${testTitle(after)} covers it.`;
  return [at(after)("warn", "test-rewritten", message)];
}

/** Of the calls that might be to asserting helpers, keeps those whose helper asserts or is named as if it did. */
function keepAssertingCalls(routines: Routine[]): void {
  const asserting = new Set<string>();
  const asserts = ({ form, relation }: Assertion): boolean =>
    form !== "helper" || ASSERTING_NAME.test(relation) || asserting.has(relation);

  const helpers = routines.filter(({ kind }) => kind === "helper");
  for (let known = -1; known < asserting.size; ) {
    known = asserting.size;
    for (const { name, assertions } of helpers) {
      if (assertions.some((assertion) => asserts(assertion) && !isErrorGuard(assertion))) asserting.add(name);
    }
  }
  for (const routine of routines) routine.assertions = routine.assertions.filter(asserts);
}

/** A new function that takes the name of an assertion that the file's tests use, and checks nothing. */
function shadowing(helper: Routine, base: Routine[]): Suspicion[] {
  const isStub =
    helper.kind === "helper" &&
    /^(assert|expect|(deep|strict)*equal$|ok$)/i.test(helper.name) &&
    helper.assertions.length === 0;
  if (!isStub || helper.tokens.some((token) => /^(throw|raise|super)$/.test(token))) return [];
  if (!base.some(({ file, calls }) => file === helper.file && calls.has(helper.name))) return [];
  const severity = helper.calls.size === 0 ? "fail" : "warn";
  const message = `The new ${testTitle(helper)} replaces the assertion of that name and checks nothing.`;
  return [at(helper)(severity, "assertion-disabled", message)];
}
