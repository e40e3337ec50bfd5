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
  const waiting = new Map<string | undefined, T[]>();
  for (const item of matching.after.toReversed()) {
    const key = keyOf(item, "after");
    if (key !== undefined)
      waiting
        .set(key, waiting.get(key) ?? [])
        .get(key)
        ?.push(item);
  }
  settle(
    matching,
    matching.before.flatMap((item): [T, T][] => {
      const partner = waiting.get(keyOf(item, "before"))?.pop();
      return partner ? [[item, partner]] : [];
    }),
  );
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
  return new Set(
    text
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\d]+/gu),
  );
}

function settle<T>(matching: Matching<T>, pairs: [T, T][]): void {
  const taken = new Set(pairs.flat() as T[]);
  matching.pairs = matching.pairs.concat(pairs);
  matching.before = matching.before.filter((item) => !taken.has(item));
  matching.after = matching.after.filter((item) => !taken.has(item));
}
