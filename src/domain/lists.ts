import { setImmediate } from "node:timers/promises";

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Item[], getKey: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** How many items at the start of a sorted list pass the test, by binary search. */
export function countLeading<Item>(sorted: Item[], isLeading: (item: Item) => boolean): number {
  let [start, end] = [0, sorted.length];
  while (start < end) {
    const middle = (start + end) >> 1;
    if (isLeading(sorted[middle] as Item)) start = middle + 1;
    else end = middle;
  }
  return start;
}

const SLICE_MILLISECONDS = 8;

/** Returns a function to await in a long loop. It lets the event loop run whenever a slice of time is used up. */
export function createPacer(): () => Promise<void> | undefined {
  let resumed = performance.now();
  return () => {
    if (performance.now() - resumed < SLICE_MILLISECONDS) return undefined;
    return setImmediate().then(() => {
      resumed = performance.now();
    });
  };
}

/** Maps a long list, giving way now and then to the other work on the one thread. */
export async function mapWithPauses<Item, Result>(items: Item[], transform: (item: Item) => Result): Promise<Result[]> {
  const pace = createPacer();
  const results: Result[] = [];
  for (const item of items) {
    await pace();
    results.push(transform(item));
  }
  return results;
}
