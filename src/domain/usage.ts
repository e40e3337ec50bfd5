import { z } from "zod";
import { type Message, toMessage } from "./message";
import { Phrase } from "./phrase";

export const Usage = z.object({
  requests: z.number(),
  /** Uncached input only, as the API counts it. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  /** At list prices. Null when the price is not known, which is never shown as zero. */
  costUsd: z.number().nullable(),
  durationMs: z.number(),
});
export type Usage = z.infer<typeof Usage>;

export const NO_USAGE: Usage = {
  requests: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  costUsd: 0,
  durationMs: 0,
};

export function addUsage(a: Usage, b: Partial<Usage>): Usage {
  return {
    requests: a.requests + (b.requests ?? 0),
    inputTokens: a.inputTokens + (b.inputTokens ?? 0),
    outputTokens: a.outputTokens + (b.outputTokens ?? 0),
    cacheReadTokens: a.cacheReadTokens + (b.cacheReadTokens ?? 0),
    cacheWriteTokens: a.cacheWriteTokens + (b.cacheWriteTokens ?? 0),
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + (b.costUsd ?? 0),
    durationMs: a.durationMs + (b.durationMs ?? 0),
  };
}

export const Limits = z.object({ turns: z.number(), minutes: z.number(), usd: z.number() });
export type Limits = z.infer<typeof Limits>;

export const DEFAULT_LIMITS: Limits = { turns: 40, minutes: 15, usd: 5 };
export const PLANNER_LIMITS: Limits = { ...DEFAULT_LIMITS, turns: 15 };

export function withDefaults({ turns, minutes, usd }: Partial<Limits> = {}, usual = DEFAULT_LIMITS): Limits {
  return { turns: turns ?? usual.turns, minutes: minutes ?? usual.minutes, usd: usd ?? usual.usd };
}

/** What has been counted against a run's limits. `usd` is an estimate where the true cost is unknown. */
export interface Spent {
  usage: Usage;
  turns: number;
  usd: number;
}

export const Stop = z.object({
  reason: z.enum(["cancelled", "turns", "time", "budget", "refusal", "context", "service", "sandbox", "internal"]),
  /** One sentence with the cause and what to do. */
  message: z.string(),
  phrase: Phrase.optional(),
  /** The endpoint refused the API key, so another key is the fix. */
  isKeyRefused: z.boolean().optional(),
});
export type Stop = z.infer<typeof Stop>;

/** Ends a run that cannot go on. Whoever catches it keeps what was decided. */
export class RunStopped extends Error {
  readonly phrase?: Phrase;

  constructor(
    readonly reason: Stop["reason"],
    text: string | Message,
    readonly isKeyRefused?: true,
  ) {
    const { message, phrase } = toMessage(text);
    super(message);
    this.phrase = phrase;
  }
}
