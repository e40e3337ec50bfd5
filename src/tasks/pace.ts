import { setImmediate } from "node:timers/promises";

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
