import { groupBy } from "../../../domain/lists";
import type { Routine } from "../model";
/** Two lists being matched up. `match` moves items out of `before` and `after`, and into `pairs`. */
export interface Matching<T> {
  before: T[];
  after: T[];
  pairs: [T, T][];
}

export function toMatching<T>(before: T[], after: T[]): Matching<T> {
  return { before, after, pairs: [] };
}

/** Pairs the items that have the same key, in order. An undefined key matches nothing. */
export function matchByKey<T>(
  matching: Matching<T>,
  keyOf: (item: T, side: "before" | "after") => string | undefined,
): void {
  const waiting = groupBy(matching.after.toReversed(), (item) => keyOf(item, "after"));
  waiting.delete(undefined);
  const pairs = matching.before.flatMap((item): [T, T][] => {
    const partner = waiting.get(keyOf(item, "before"))?.pop();
    return partner ? [[item, partner]] : [];
  });
  settle(matching, pairs);
}

/** Scoring every pair is quadratic, so past this many pairs each item is tried only against its neighbours in order. */
const MOST_SCORES = 40_000;

/** Pairs the items with the highest scores first. A score of 0 or less is no match. */
export function matchByScore<T>(matching: Matching<T>, scoreOf: (before: T, after: T) => number): void {
  const reach = Math.max(10, Math.floor(MOST_SCORES / Math.max(1, matching.before.length)));
  const candidates = matching.before.flatMap((before, index) => {
    const centre = Math.floor((index * matching.after.length) / matching.before.length);
    const nearby = matching.after.slice(Math.max(0, centre - reach), centre + reach);
    return nearby.map((after) => ({ before, after, score: scoreOf(before, after) })).filter(({ score }) => score > 0);
  });
  const taken = new Set<T>();
  const pairs: [T, T][] = [];
  for (const { before, after } of candidates.sort((first, second) => second.score - first.score)) {
    if (taken.has(before) || taken.has(after)) continue;
    taken.add(before).add(after);
    pairs.push([before, after]);
  }
  settle(matching, pairs);
}

/** From 0 for sets with nothing in common to 1 for equal ones. */
export function similarity(first: Set<string>, second: Set<string>): number {
  let shared = 0;
  for (const item of first) if (second.has(item)) shared += 1;
  return (2 * shared) / (first.size + second.size || 1);
}

/** The names, numbers and words in some code or a title, with camelCase and snake_case taken apart. */
export function collectWords(text: string): Set<string> {
  const spaced = text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  return new Set(spaced.match(/[\p{L}\d]+/gu));
}

function settle<T>(matching: Matching<T>, pairs: [T, T][]): void {
  const taken = new Set(pairs.flat() as T[]);
  matching.pairs = matching.pairs.concat(pairs);
  matching.before = matching.before.filter((item) => !taken.has(item));
  matching.after = matching.after.filter((item) => !taken.has(item));
}

interface Traits {
  name: Set<string>;
  body: Set<string>;
}

/** Finds what each routine of the base has become, wherever it moved and whatever it is now called. */
export function pairRoutines(before: Routine[], after: Routine[], renames: Map<string, string>): Matching<Routine> {
  const matching = toMatching(before, after);
  const fileOf = (routine: Routine, side: string): string =>
    (side === "before" && renames.get(routine.file)) || routine.file;
  const body = (routine: Routine): string => routine.tokens.join(" ");
  const by = (parts: (routine: Routine, file: string) => unknown[] | false): void =>
    matchByKey(matching, (routine, side) => {
      const key = parts(routine, fileOf(routine, side));
      return key ? JSON.stringify([routine.kind, key]) : undefined;
    });
  by((routine, file) => [file, routine.suite, routine.name, body(routine)]);
  by((routine, file) => [file, routine.name, body(routine)]);
  by((routine) => [routine.name, body(routine)]);
  by((routine, file) => [file, routine.suite, routine.name]);
  by((routine) => routine.tokens.length > 2 && [body(routine)]);

  const traits = new Map([...matching.before, ...matching.after].map((routine) => [routine, collectTraits(routine)]));
  matchByScore(matching, (old, current) => {
    const [first, second] = [traits.get(old), traits.get(current)];
    if (!first || !second || old.kind !== current.kind) return 0;
    const isSameFile = fileOf(old, "before") === current.file;
    const [name, code] = [similarity(first.name, second.name), similarity(first.body, second.body)];
    if (old.kind !== "test") return old.name === current.name && code > 0.5 ? code : 0;
    const isSame =
      old.name === current.name ? isSameFile || code > 0.3 : code > 0.8 || name + code > (isSameFile ? 1.1 : 1.3);
    return isSame ? name + 2 * code + (isSameFile ? 0.2 : 0) : 0;
  });
  return matching;
}

/** How alike two bodies are, from 0 to 1. */
export function bodySimilarity(first: Routine, second: Routine): number {
  return similarity(collectTraits(first).body, collectTraits(second).body);
}

function collectTraits({ name, tokens }: Routine): Traits {
  const words = tokens.filter((token) => /[\w"]/.test(token));
  const neighbours = words.slice(1).map((word, index) => `${words[index]} ${word}`);
  return { name: collectWords(name.replace(/^(test|should)/i, "")), body: new Set([...words, ...neighbours]) };
}
