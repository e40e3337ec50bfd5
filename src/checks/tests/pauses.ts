import { setImmediate } from "node:timers/promises";

const LONGEST_TURN_MS = 15;

/** Maps a list, giving way now and then to the other work on the editor's one thread. */
export async function mapWithPauses<T, R>(items: T[], transform: (item: T) => R): Promise<R[]> {
  const results: R[] = [];
  let turnEnds = 0;
  for (const item of items) {
    if (performance.now() > turnEnds) {
      await setImmediate();
      turnEnds = performance.now() + LONGEST_TURN_MS;
    }
    results.push(transform(item));
  }
  return results;
}
