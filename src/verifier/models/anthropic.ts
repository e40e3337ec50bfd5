import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { UserError } from "../../domain/errors";
import { RunStopped } from "../../domain/usage";
import type { Agent, Assignment } from "../agent";
import { agentFor, type Chat, type Reply } from "../conversation";
import { budgetSpent, type Meter } from "../meter";
import { contextFull, explainRefusal, retryDelay, stopFor } from "./anthropic-errors";
import {
  allFeatures,
  buildRequest,
  dropRefusedFeature,
  type Effort,
  echoReply,
  estimateTokens,
  type Features,
  messageFor,
  withoutNewImages,
} from "./anthropic-request";
import { budgetPrice, listPrice, priceTokens } from "./prices";

export const DEFAULT_MODEL = "claude-sonnet-5-6";
const ANTHROPIC_URL = "https://api.anthropic.com";
const MOST_RETRIES = 4;
const SHORTEST_USEFUL_REPLY = 1500;

export interface AnthropicOptions {
  /** A local endpoint may need none. */
  apiKey?: string;
  /** Where the key came from, such as "ANTHROPIC_API_KEY". It is shown so that people know which account pays. */
  keySource: string;
  /** Any Messages-compatible endpoint. */
  baseUrl?: string;
  model?: string;
  effort?: Effort;
  /** How long a stream may stay silent before it counts as stalled. */
  stallMs?: number;
}

interface Connection {
  client: Anthropic;
  model: string;
  host: string;
  apiKey: string;
  features: Features;
}

export function anthropicAgent(options: AnthropicOptions): Agent {
  const baseURL = options.baseUrl || ANTHROPIC_URL;
  if (!/^https?:\/\//.test(baseURL) || !URL.canParse(baseURL)) {
    throw new UserError(
      "no-model",
      "The endpoint's base URL is not a web address; write it in full, as in http://localhost:11434.",
    );
  }
  if (new URL(baseURL).username || new URL(baseURL).password)
    throw new UserError("no-model", "The endpoint's base URL holds a login; take it out, and give it as the API key.");
  const apiKey = options.apiKey || "none";
  if (!/^[ -~]+$/.test(apiKey)) {
    throw new UserError(
      "no-model",
      `The key in ${options.keySource} holds a line break or another character that no key has; copy it again.`,
    );
  }
  const client = clientFor(baseURL, apiKey, options.stallMs);
  const model = options.model || DEFAULT_MODEL;
  const host = new URL(baseURL).host;
  const connection = { client, model, host, apiKey, features: allFeatures(options.effort) };
  return agentFor({
    kind: "anthropic",
    model,
    payer: options.apiKey ? `the API key in ${options.keySource}, at ${host}` : `${host}, with no API key`,
    variant: `${new URL(baseURL).hostname} ${options.effort ?? ""}`,
    contextTokens: /claude/i.test(model) ? 200_000 : 32_000,
    open: (assignment, meter) => openChat(connection, assignment, meter),
  });
}

/** A key that is a string, and every option named, keep the SDK from looking for a login or settings of its own. */
function clientFor(baseURL: string, apiKey: string, stallMs = 180_000): Anthropic {
  // These headers may hold a gateway's login, so they go only where the environment points. The SDK has no switch for them.
  const { ANTHROPIC_BASE_URL, ANTHROPIC_CUSTOM_HEADERS } = process.env;
  if (baseURL !== (ANTHROPIC_BASE_URL || ANTHROPIC_URL)) delete process.env.ANTHROPIC_CUSTOM_HEADERS;
  try {
    return new Anthropic({
      apiKey,
      authToken: null,
      webhookKey: null,
      baseURL,
      maxRetries: 0,
      streamIdleTimeout: stallMs,
      logLevel: "off",
      openTelemetry: false,
    });
  } finally {
    if (ANTHROPIC_CUSTOM_HEADERS !== undefined) process.env.ANTHROPIC_CUSTOM_HEADERS = ANTHROPIC_CUSTOM_HEADERS;
  }
}

function openChat(connection: Connection, assignment: Assignment, meter: Meter): Chat {
  let history: Anthropic.MessageParam[] = [];
  let cached = { tokens: 0, at: 0 };
  return {
    async send(turn) {
      const sent = messageFor(turn);
      if (sent) history.push(sent);
      const message = await withRetries(connection, meter, async () => {
        if (!connection.features.images) history = withoutNewImages(history);
        const request = buildRequest(connection.model, assignment, history, connection.features);
        const tokens = estimateTokens(request);
        const stillCached = Date.now() - cached.at < 240_000 ? Math.min(cached.tokens, tokens) : 0;
        const affordable = affordableReply(connection.model, tokens - stillCached, stillCached, meter);
        const at = Date.now();
        const reply = await streamOnce(
          connection,
          { ...request, max_tokens: Math.min(request.max_tokens, affordable) },
          meter,
        );
        cached = {
          tokens: reply.usage.cache_read_input_tokens || reply.usage.cache_creation_input_tokens ? tokens : 0,
          at,
        };
        return reply;
      });
      const stop = toStopReason(message);
      const { content } = message;
      const echo = echoReply(message);
      if (echo && (stop === "done" || stop === "paused")) history.push(echo);
      return {
        text: content.flatMap((block) => (block.type === "text" && block.text.trim() ? [block.text] : [])).join("\n"),
        calls: content.flatMap((block) =>
          block.type === "tool_use" ? [{ id: block.id, name: block.name, input: block.input }] : [],
        ),
        stop,
        sawImages: connection.features.images,
      };
    },
  };
}

/** The longest reply that keeps this request within the budget. The limit is kept before money is spent, not after. */
function affordableReply(model: string, newTokens: number, cachedTokens: number, meter: Meter): number {
  const price = budgetPrice(model);
  if (!price) return Number.POSITIVE_INFINITY;
  const left = meter.usdLeft() - priceTokens({ cacheWriteTokens: newTokens, cacheReadTokens: cachedTokens }, price);
  const tokens = Math.floor((left * 1e6) / price.output);
  if (tokens < SHORTEST_USEFUL_REPLY) throw budgetSpent(meter);
  return tokens;
}

async function withRetries(
  connection: Connection,
  meter: Meter,
  request: () => Promise<Anthropic.Message>,
): Promise<Anthropic.Message> {
  let attempt = 0;
  while (true) {
    try {
      return await request();
    } catch (error) {
      meter.signal.throwIfAborted();
      if (error instanceof RunStopped) throw error;
      const dropped = dropRefusedFeature(connection.features, explainRefusal(error) ?? "");
      if (dropped) {
        meter.emit({ type: "notice", text: `${connection.host} refused ${dropped}, so the run goes on without.` });
        continue;
      }
      const delay = attempt < MOST_RETRIES ? retryDelay(error, attempt++) : undefined;
      if (delay === undefined) throw stopFor(error, connection.host, connection.apiKey);
      meter.emit({
        type: "activity",
        text: `${connection.host} did not answer; trying again in ${Math.ceil(delay / 1000)} s`,
      });
      await sleep(delay, undefined, { signal: meter.signal });
    }
  }
}

async function streamOnce(
  { client, model }: Connection,
  request: Anthropic.MessageStreamParams,
  meter: Meter,
): Promise<Anthropic.Message> {
  const stream = client.messages.stream(request, { signal: meter.signal });
  let latest: Anthropic.Message | undefined;
  stream.on("streamEvent", (_, snapshot) => {
    latest = snapshot;
  });
  try {
    return await stream.finalMessage();
  } finally {
    // A stream that broke off is billed too.
    if (latest) record(model, latest, meter);
  }
}

function record(model: string, { usage, content, stop_reason }: Anthropic.Message, meter: Meter): void {
  const tokens = {
    inputTokens: usage?.input_tokens ?? 0,
    outputTokens: stop_reason ? (usage?.output_tokens ?? 0) : Math.ceil(JSON.stringify(content).length / 3),
    cacheReadTokens: usage?.cache_read_input_tokens ?? 0,
    cacheWriteTokens: usage?.cache_creation_input_tokens ?? 0,
  };
  const [known, assumed] = [listPrice(model), budgetPrice(model)];
  meter.record(
    { ...tokens, requests: 1, costUsd: known ? priceTokens(tokens, known) : null },
    assumed && priceTokens(tokens, assumed),
  );
}

function toStopReason({ stop_reason, stop_details }: Anthropic.Message): Reply["stop"] {
  switch (stop_reason) {
    case "refusal": {
      const category = stop_details?.category ? ` (${stop_details.category})` : "";
      throw new RunStopped(
        "refusal",
        `The model declined to go on${category}; try another model, or check these by hand.`,
      );
    }
    case "model_context_window_exceeded":
      throw contextFull();
    case "max_tokens":
      return "cut";
    case "pause_turn":
      return "paused";
    case "end_turn":
    case "tool_use":
    case "stop_sequence":
      return "done";
    default:
      return "invalid";
  }
}
