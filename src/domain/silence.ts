/** Notices when whatever is waited for gives no sign of life. */
export interface SilenceWatch {
  /** Starts the wait anew. `afterMs` is a pause that was announced, and does not count. */
  wait(afterMs?: number): void;
  /** A sign of life. It starts no wait that is not under way. */
  hear(): void;
  stop(): void;
}

export function watchSilence(limitMs: number, onSilent: () => void): SilenceWatch {
  let timer: NodeJS.Timeout | undefined;
  const wait = (afterMs = 0): void => {
    clearTimeout(timer);
    timer = setTimeout(onSilent, limitMs + afterMs);
  };
  return {
    wait,
    hear: () => void (timer && wait()),
    stop() {
      clearTimeout(timer);
      timer = undefined;
    },
  };
}
