import type { Emit } from "../domain/events";
import { say } from "../domain/message";
import { addUsage, type Limits, NO_USAGE, RunStopped, type Spent, type Usage } from "../domain/usage";

/** Counts what one run spends, across all its contexts, and ends the run at its limits. */
export interface Meter {
  /** Aborts with a RunStopped when the run is cancelled or its time is up. */
  signal: AbortSignal;
  limits: Limits;
  emit: Emit;
  usage(): Usage;
  spent(): Spent;
  turnsLeft(): number;
  usdLeft(): number;
  /** Whether the next reply may be the last that the limits allow. */
  isNearlyOver(): boolean;
  /** Throws RunStopped if no turn is left. */
  startTurn(): void;
  /** `budgetUsd` is what to count against the budget when the true cost is unknown. */
  record(usage: Partial<Usage>, budgetUsd?: number): void;
  dispose(): void;
}

const LAST_MINUTES_SHARE = 0.85;

/** It goes on from `earlier`, which is what the run spent before it came to be verified. */
export function startMeter(
  limits: Limits,
  cancel: AbortSignal | undefined,
  emit: Emit,
  earlier: Spent = { usage: NO_USAGE, turns: 0, usd: 0 },
): Meter {
  let { usage, turns, usd: spent } = earlier;
  const started = Date.now() - usage.durationMs;
  const controller = new AbortController();
  const onCancel = (): void => controller.abort(new RunStopped("cancelled", say("The run was cancelled.")));
  const timeUp = new RunStopped(
    "time",
    say("The limit of {0} minutes was reached; raise it and try again.", limits.minutes),
  );
  const msLeft = Math.max(limits.minutes * 60_000 - usage.durationMs, 0);
  const timer = setTimeout(() => controller.abort(timeUp), Math.min(msLeft, 2 ** 31 - 1));
  if (cancel?.aborted) onCancel();
  cancel?.addEventListener("abort", onCancel);

  let dearestTurn = 0;
  const current = (): Usage => ({ ...usage, durationMs: Date.now() - started });
  return {
    signal: controller.signal,
    limits,
    emit,
    usage: current,
    spent: () => ({ usage: current(), turns, usd: spent }),
    turnsLeft: () => limits.turns - turns,
    usdLeft: () => limits.usd - spent,
    isNearlyOver: () =>
      limits.turns - turns <= 2 ||
      limits.usd - spent < 2 * dearestTurn ||
      Date.now() - started > limits.minutes * 60_000 * LAST_MINUTES_SHARE,
    startTurn() {
      controller.signal.throwIfAborted();
      if (turns >= limits.turns) {
        throw new RunStopped("turns", say("The limit of {0} turns was reached; raise it and try again.", limits.turns));
      }
      turns++;
    },
    record(more, budgetUsd) {
      const cost = more.costUsd ?? budgetUsd ?? 0;
      usage = addUsage(usage, more);
      spent += cost;
      dearestTurn = Math.max(dearestTurn, cost);
      emit({ type: "usage", usage: current() });
    },
    dispose() {
      clearTimeout(timer);
      cancel?.removeEventListener("abort", onCancel);
    },
  };
}

export function budgetSpent({ limits }: Meter): RunStopped {
  return new RunStopped(
    "budget",
    say("Another request could exceed the limit of {0}; raise it and try again.", `$${limits.usd}`),
  );
}
