import { setTimeout as sleep } from "node:timers/promises";
import Anthropic, { AnthropicError, APIConnectionError, APIError } from "@anthropic-ai/sdk";
import { errorMessage } from "../../domain/errors";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import type { Agent, Assignment } from "../agent";
import { type Chat, contextFull, converse, type Reply } from "../conversation";
import type { Options } from "../kinds/kind";
import { budgetSpent, type Meter } from "../meter";
import {
  allFeatures,
  buildRequest,
  dropRefusedFeature,
  echoReply,
  estimateTokens,
  type Features,
  messageFor,
  withoutNewImages,
} from "./anthropic-request";
import { budgetPrice, priceReply, priceTokens } from "./prices";

const MOST_RETRIES = 4;
const SHORTEST_USEFUL_REPLY = 1500;

interface Endpoint extends Options {
  baseUrl: string;
  model: string;
  withCustomHeaders: boolean;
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

export function workThroughMessages(endpoint: Endpoint): Agent["work"] {
  const { baseUrl, model, effort } = endpoint;
  const apiKey = endpoint.apiKey || "none";
  const client = clientFor(endpoint, apiKey);
  const connection = { client, model, host: new URL(baseUrl).host, apiKey, features: allFeatures(effort) };
  return (assignment, meter) => converse(openChat(connection, assignment, meter), assignment, meter);
}

/** A key that is a string, and every option named, keep the SDK from looking for a login or settings of its own. */
function clientFor({ baseUrl: baseURL, withCustomHeaders, stallMs = 180_000 }: Endpoint, apiKey: string): Anthropic {
  // The SDK has no switch for these headers.
  const { ANTHROPIC_CUSTOM_HEADERS } = process.env;
  if (!withCustomHeaders) delete process.env.ANTHROPIC_CUSTOM_HEADERS;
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
  return async (turn) => {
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
    if (latest) {
      const { usage, content, stop_reason } = latest;
      const output_tokens = stop_reason ? usage?.output_tokens : Math.ceil(JSON.stringify(content).length / 3);
      meter.record(...priceReply(model, { ...usage, output_tokens }));
    }
  }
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

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 120_000;

/** How long to wait before trying again, or undefined if that would not help. The SDK retries nothing once a stream has begun. */
function retryDelay(error: unknown, attempt: number): number | undefined {
  const backoff = FIRST_DELAY_MS * 2 ** attempt * (0.75 + Math.random() / 4);
  // A stream that ends early is a bare AnthropicError, and one that is cut or stalls is an APIError with no status.
  if (!(error instanceof APIError)) return error instanceof AnthropicError ? backoff : undefined;
  if (error.status === undefined)
    return /^(invalid_request|authentication|permission|billing)_error$/.test(error.type ?? "") ? undefined : backoff;
  if (error.headers?.get("x-should-retry") === "false") return undefined;
  if (![408, 409, 429].includes(error.status) && error.status < 500) return undefined;
  const after = error.headers?.get("retry-after") || "unknown";
  const asked = Number.isNaN(Number(after)) ? Date.parse(after) - Date.now() : Number(after) * 1000;
  if (Number.isNaN(asked)) return backoff;
  return asked <= LONGEST_DELAY_MS ? Math.max(asked, 0) : undefined;
}

/** The endpoint's own words, if it turned the request down for what it held. */
function explainRefusal(error: unknown): string | undefined {
  // Local servers answer 500 or 501 to what they cannot handle.
  const refused = error instanceof APIError && [400, 422, 500, 501].includes(error.status ?? 0);
  return refused && !isContextFull(error) ? error.message : undefined;
}

function stopFor(error: unknown, endpoint: string, apiKey: string): RunStopped {
  const words = error instanceof APIError ? (error.apiMessage ?? error.message) : errorMessage(error);
  // A gateway may echo the request's headers.
  const said = oneLine(apiKey.length >= 8 ? words.replaceAll(apiKey, "[key]") : words, 300);
  const stop = (advice: string): RunStopped => new RunStopped("service", `${advice} (${said}).`);
  if (isContextFull(error)) return contextFull();
  if (error instanceof APIConnectionError)
    return stop(`${endpoint} could not be reached or stopped answering; check the connection and verify again`);
  const status = error instanceof APIError ? error.status : undefined;
  if (status === 401) return stop(`${endpoint} refused the API key; set a valid one`);
  // An empty balance and a spending cap both come as a 400.
  if (status === 402 || status === 403 || /credit balance|usage limits?\b/i.test(said))
    return stop(`${endpoint} refused the account; check its credit and permissions`);
  if (status === 404)
    return stop(`${endpoint} does not know this model or path; check the model's name and the base URL`);
  if (status === 429) return stop(`${endpoint} is limiting this account's requests; wait and verify again`);
  return stop(
    status && status < 500
      ? `${endpoint} refused the request; try another model`
      : `${endpoint} is failing or overloaded; verify again later`,
  );
}

function isContextFull(error: unknown): boolean {
  if (!(error instanceof APIError) || error.status === 429) return false;
  return error.status === 413 || /prompt is too long|context (window|length|size|limit)/i.test(error.message);
}
