import type { Usage } from "../../domain/usage";

/** List prices in US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheWrite: number;
  cacheRead: number;
}

function price(input: number, output: number, cacheRead = input / 10): Price {
  return { input, output, cacheWrite: input * 1.25, cacheRead };
}

const PRICES = new Map([
  ["claude-sonnet-5-6", price(2, 10)],
  ["claude-sonnet-5-5", price(2, 10)],
  ["claude-sonnet-5", price(2, 10)],
  ["claude-opus-5-6", price(4, 20, 0.2)],
  ["claude-opus-5-5", price(4, 20, 0.2)],
  ["claude-opus-5", price(5, 25)],
  ["claude-fable-5-2", price(8, 40)],
  ["claude-fable-5-1", price(10, 50)],
  ["claude-haiku-4-5", price(1, 5)],
]);

const DEAREST = price(10, 50);

function listPrice(model: string): Price | undefined {
  return PRICES.get(model.replace(/-\d{8}$/, ""));
}

/** What to hold against the budget. A Claude model of unknown price counts as the dearest; any other may well be local. */
export function budgetPrice(model: string): Price | undefined {
  return listPrice(model) ?? (/claude/i.test(model) ? DEAREST : undefined);
}

export function priceTokens(tokens: Partial<Usage>, { input, output, cacheWrite, cacheRead }: Price): number {
  const { inputTokens = 0, outputTokens = 0, cacheWriteTokens = 0, cacheReadTokens = 0 } = tokens;
  return (
    (inputTokens * input + outputTokens * output + cacheWriteTokens * cacheWrite + cacheReadTokens * cacheRead) / 1e6
  );
}

/** A reply's tokens, as the Messages API counts them. */
export interface ReplyTokens {
  input_tokens?: number | null;
  output_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_creation?: { ephemeral_1h_input_tokens?: number | null } | null;
}

/** One reply's usage at list prices, and what to hold against the budget. */
export function priceReply(model: string, usage: ReplyTokens): [Partial<Usage>, number | undefined] {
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
