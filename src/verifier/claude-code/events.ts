import { z } from "zod";
import type { Usage } from "../../domain/usage";
import { budgetPrice, listPrice, type Price, priceTokens } from "../models/prices";

const amount = z.number().nullish();
const Tokens = z.object({
  input_tokens: amount,
  output_tokens: amount,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount,
  cache_creation: z.object({ ephemeral_1h_input_tokens: amount }).nullish(),
});
export type Tokens = z.infer<typeof Tokens>;

const Part = z.object({ type: z.string(), text: z.string().optional(), name: z.string().optional() });
const parts = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((content) => (typeof content === "string" ? [{ type: "text", text: content }] : content), z.array(item));

export const Message = z.object({ id: z.string(), model: z.string(), usage: Tokens, content: parts(Part) });
export type Message = z.infer<typeof Message>;

/** The lines of `--output-format stream-json` that we act on. */
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.string(), tools: z.array(z.string()).optional() }),
  z.object({
    type: z.literal("stream_event"),
    event: z.discriminatedUnion("type", [
      z.object({ type: z.literal("message_start"), message: Message }),
      z.object({ type: z.literal("message_delta"), usage: Tokens }),
      z.object({ type: z.literal("message_stop") }),
    ]),
  }),
  z.object({ type: z.literal("assistant"), message: Message }),
  z.object({
    type: z.literal("user"),
    message: z.object({ content: parts(z.object({ content: parts(Part).optional() })) }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string(),
    is_error: z.boolean().optional(),
    result: z.string().optional(),
    errors: z.array(z.string()).optional(),
    stop_reason: z.string().nullish(),
  }),
]);
export type Event = z.infer<typeof Event>;

/** Undefined for any other line. */
export function eventIn(line: string): Event | undefined {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** One reply's tokens at list prices, and what to hold against the budget. */
export function priced({ model, usage }: Message): [Partial<Usage>, number | undefined] {
  const tokens = {
    inputTokens: usage.input_tokens ?? 0,
    outputTokens: usage.output_tokens ?? 0,
    cacheReadTokens: usage.cache_read_input_tokens ?? 0,
    cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
  };
  // Claude Code may cache for an hour, which costs twice the input price.
  const forAnHour = usage.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const at = (price: Price | undefined): number | undefined =>
    price && priceTokens(tokens, price) + (forAnHour * (2 * price.input - price.cacheWrite)) / 1e6;
  return [{ requests: 1, ...tokens, costUsd: at(listPrice(model)) ?? null }, at(budgetPrice(model))];
}
