import type { Assertion, Routine } from "../model";
import { assertionKey, resolvedKey } from "./keys";
import type { Matching } from "./matching";
import { collectVocabulary, successorFinder } from "./successor";
import type { Surroundings } from "./surroundings";

/** A routine on both sides, with its unchanged assertions matched. */
export interface Pair {
  before: Routine;
  after: Routine;
  assertions: Matching<Assertion>;
}

/** What the work added to its tests, which is where anything that they lost may have gone. */
export function measureGrowth(
  pairs: Pair[],
  { after: added }: Matching<Routine>,
  base: Routine[],
  work: Routine[],
): Pick<Surroundings, "gained" | "grown" | "successorOf"> {
  const called = new Set(work.flatMap(({ calls }) => [...calls]));
  const runs = ({ kind, name, marks }: Routine): boolean =>
    (kind !== "helper" || called.has(name)) && marks.every((mark) => mark.kind === "focus" || mark.condition);
  const growth = [
    ...added.map((routine) => ({ routine, assertions: routine.assertions, rows: routine.rows })),
    ...pairs.map(({ before, after, assertions }) => {
      const known = new Set(before.rows.map(({ code }) => code));
      return { routine: after, assertions: assertions.after, rows: after.rows.filter(({ code }) => !known.has(code)) };
    }),
  ].filter(({ assertions, rows }, index) => index < added.length || assertions.length + rows.length > 0);
  const keys = growth
    .filter(({ routine }) => runs(routine))
    .flatMap(({ assertions, rows }) => [
      ...assertions
        .filter(({ inert }) => !inert)
        .flatMap((assertion) => [assertionKey(assertion), resolvedKey(assertion)]),
      ...rows.map(({ code }) => code),
    ]);
  const grown = growth.map(({ routine }) => routine);
  const formerly = new Map(pairs.map(({ before, after }) => [after, before]));
  // A helper that asserts nothing may be a provider of cases, which the runner calls.
  const novelties = grown
    .filter((routine) => runs(routine) || (routine.kind === "helper" && routine.assertions.length === 0))
    .map((routine) => {
      const former = formerly.get(routine);
      const known = former?.name === routine.name ? collectVocabulary(former) : new Set();
      return { routine, words: new Set([...collectVocabulary(routine)].filter((word) => !known.has(word))) };
    });
  return {
    gained: new Set(keys),
    grown,
    successorOf: successorFinder(base, novelties),
  };
}
