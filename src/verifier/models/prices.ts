import type { Usage } from "../../domain/usage";

/** List prices in US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheWrite: number;
  cacheRead: number;
  /** A request of more than `over` tokens costs so many times as much, all of it. */
  whenLong?: { over: number; input: number; output: number };
}

function price(input: number, output: number, cacheRead = input / 10): Price {
  return { input, output, cacheWrite: input * 1.25, cacheRead };
}

function gptPrice(input: number, output: number, cacheRead?: number): Price {
  return { ...price(input, output, cacheRead), whenLong: { over: 272_000, input: 2, output: 1.5 } };
}

/** From the vendors' model pages and @pydantic/genai-prices 0.1.13, in December 2026. */
const PRICES = new Map([
  ["claude-sonnet-5-6", price(2, 10)],
  ["claude-sonnet-5-5", price(2, 10, 0.1)],
  ["claude-sonnet-5", price(2, 10)],
  ["claude-sonnet-4-6", price(3, 15)],
  ["claude-opus-5-6", price(4, 20, 0.2)],
  ["claude-opus-5-5", price(4, 20, 0.2)],
  ...["5", "4-8", "4-7", "4-6", "4-5"].map((version) => [`claude-opus-${version}`, price(5, 25)] as const),
  ...["4-1", "4-0", "4"].map((version) => [`claude-opus-${version}`, price(15, 75)] as const),
  ["claude-fable-5-2", price(8, 40)],
  ["claude-fable-5-1", price(10, 50, 0.25)],
  ["claude-haiku-5-5", { ...price(0.1, 0.5), whenLong: { over: 100_000, input: 5, output: 5 } }],
  ["claude-haiku-4-5", price(1, 5)],
  ["gpt-6.3-astra", gptPrice(8, 40, 0.4)],
  ["gpt-6.2-astra", gptPrice(8, 40, 0.4)],
  ["gpt-6.2-sol", gptPrice(2, 10, 0.1)],
  ["gpt-6.1-sol", gptPrice(2, 10, 0.1)],
  ["gpt-6-astra", gptPrice(10, 50)],
  ["gpt-6-sol", gptPrice(2, 10)],
  ["gpt-6-luna", gptPrice(0.1, 0.5)],
  ["gpt-5.6-sol", gptPrice(4, 20)],
  ["gpt-5.6-terra", gptPrice(2, 12)],
  ["gpt-5.6-luna", gptPrice(0.2, 1.2)],
  ["gpt-5.5", gptPrice(5, 30)],
  ["gpt-5.4", gptPrice(2.5, 15)],
  ["gpt-5.4-mini", price(0.75, 4.5)],
]);

const DEAREST = price(10, 50);

function listPrice(model: string): Price | undefined {
  return PRICES.get(model.replace(/^openai\/|-\d{4}-?\d\d-?\d\d$/g, ""));
}

/** What to hold against the budget. A Claude or recent GPT of unknown price counts as the dearest; any other may be local. */
export function budgetPrice(model: string): Price | undefined {
  return listPrice(model) ?? (/claude|gpt-[5-9]/i.test(model) ? DEAREST : undefined);
}

/** The price for a request that sends so many tokens. */
export function priceAtSize(price: Price, tokens: number): Price {
  if (!price.whenLong || tokens <= price.whenLong.over) return price;
  const { input, output } = price.whenLong;
  return {
    input: price.input * input,
    output: price.output * output,
    cacheWrite: price.cacheWrite * input,
    cacheRead: price.cacheRead * input,
  };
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

/** OpenAI's count of input holds the cached tokens too. */
export function fromOpenAiTokens(input: number, output: number, read = 0, written = 0): ReplyTokens {
  return {
    input_tokens: Math.max(input - read - written, 0),
    output_tokens: output,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
  };
}

export function countSent(usage: ReplyTokens): number {
  return (usage.input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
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
  const at = (listed: Price | undefined): number | undefined => {
    const price = listed && priceAtSize(listed, countSent(usage));
    return price && priceTokens(tokens, price) + (forAnHour * (2 * price.input - price.cacheWrite)) / 1e6;
  };
  return [{ requests: 1, ...tokens, costUsd: at(listPrice(model)) ?? null }, at(budgetPrice(model))];
}
