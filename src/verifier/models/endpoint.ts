import { setTimeout as sleep } from "node:timers/promises";
import { activity } from "../../domain/events";
import { watchSilence } from "../../domain/silence";
import { RunStopped } from "../../domain/usage";
import type { Agent, Assignment } from "../agent";
import { type Chat, converse, NO_IMAGES, type Reply, type Turn } from "../conversation";
import { type Options, readSilenceMs } from "../kinds/kind";
import { budgetSpent, type Meter } from "../meter";
import {
  announceRetry,
  type Failure,
  isAccountRefused,
  isContextFull,
  MOST_RETRIES,
  stopFor,
  wentSilent,
} from "./failures";
import { dropRefusedFeature, type Features } from "./features";
import { budgetPrice, countSent, priceAtSize, priceReply, priceTokens, type ReplyTokens } from "./prices";
import { watchTruncation } from "./truncation";

export interface Endpoint extends Options {
  baseUrl: string;
  model: string;
  /** Whether the headers that the environment names are meant for this address. */
  withCustomHeaders: boolean;
}

/** One vendor's API. The budget, the retries and the checks on a reply are the same for all, and are kept here. */
export interface Api<Request, Echo> {
  features: Partial<Features>;
  build(context: Context<Echo>): Request;
  send(request: Request, line: Line): Promise<Answer<Echo>>;
  readFailure(error: unknown): Failure;
}

export interface Context<Echo> {
  model: string;
  assignment: Assignment;
  /** `echo` is the model's reply to the turn, as the API wants it back. A reply that broke off has none. */
  steps: { turn: Turn; echo?: Echo }[];
  features: Features;
}

export interface Line {
  /** The longest reply that the budget allows. Undefined if the price is not known. */
  maxTokens: number | undefined;
  signal: AbortSignal;
  /** Every byte that comes through it is a sign of life, even one that the SDK skips, such as a ping. */
  fetch: typeof fetch;
  /** To be called once for a request that the model began on, even if its stream broke off. */
  bill(usage: ReplyTokens | undefined, received: unknown): void;
}

export interface Answer<Echo> extends Omit<Reply, "sawImages"> {
  echo?: Echo;
  thought: string;
}

interface Connection extends Endpoint {
  host: string;
  silenceMs: number;
  features: Features;
}

export function workThroughEndpoint<Request, Echo>(endpoint: Endpoint, api: Api<Request, Echo>): Agent["work"] {
  const features = { effort: endpoint.effort, images: true, maxTokens: 32_000, ...api.features };
  const connection = {
    ...endpoint,
    host: new URL(endpoint.baseUrl).host,
    silenceMs: readSilenceMs(endpoint),
    features,
  };
  return (assignment, meter) => converse(openChat(connection, api, assignment, meter), assignment, meter);
}

/** The SDKs read these variables whatever they are told. */
export function withoutVariables<Result>(names: string[], make: () => Result): Result {
  const hidden = Object.entries(process.env).filter(([name]) => names.includes(name));
  for (const [name] of hidden) delete process.env[name];
  try {
    return make();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}

function openChat<Request, Echo>(
  connection: Connection,
  api: Api<Request, Echo>,
  assignment: Assignment,
  meter: Meter,
): Chat {
  const { model, features, host } = connection;
  const steps: Context<Echo>["steps"] = [];
  // A vendor that sells a model by the token refuses a request that is too long.
  const checkWhole = budgetPrice(model) ? undefined : watchTruncation(host);
  let cached = { tokens: 0, at: 0 };
  return async (turn) => {
    const step: (typeof steps)[number] = { turn };
    const opening = steps.push(step) === 1 ? [assignment.system, ...assignment.opening] : [];
    let counted = 0;
    const answer = await withRetries(connection, api.readFailure, meter, (line) => {
      // Images that the model has answered stay, since its thinking is signed over all that came before.
      const unanswered = steps.slice(steps.findLastIndex(({ echo }) => echo) + 1);
      if (!features.images) for (const each of unanswered) each.turn = withoutImages(each.turn);
      const request = withWholeCharacters(api.build({ model, assignment, steps, features }));
      const tokens = estimateTokens(request);
      const at = Date.now();
      const maxTokens = affordableReply(model, tokens, at - cached.at < 240_000 ? cached.tokens : 0, meter);
      const bill: Line["bill"] = (usage, received) => {
        counted = countSent(usage ?? {});
        if (usage) cached = { tokens: counted > (usage.input_tokens ?? 0) ? tokens : 0, at };
        const output_tokens = usage?.output_tokens ?? estimateTokens(received);
        meter.record(...priceReply(model, { ...(usage ?? { input_tokens: tokens }), output_tokens }));
      };
      return api.send(request, { ...line, maxTokens: maxTokens && Math.min(maxTokens, features.maxTokens), bill });
    });
    const added = [...opening, ...turn.results.map(({ reply }) => reply.text), turn.text].join("\n");
    checkWhole?.({ added, counted, thought: answer.thought });
    if (answer.stop === "done" || answer.stop === "paused") step.echo = answer.echo;
    return { ...answer, sawImages: features.images };
  };
}

const SHORTEST_USEFUL_REPLY = 1500;

/** The longest reply that keeps this request within the budget. The limit is kept before money is spent, not after. */
function affordableReply(model: string, tokens: number, cached: number, meter: Meter): number | undefined {
  const listed = budgetPrice(model);
  if (!listed) return undefined;
  const price = priceAtSize(listed, tokens);
  const cacheReadTokens = Math.min(cached, tokens);
  const left = meter.usdLeft() - priceTokens({ cacheWriteTokens: tokens - cacheReadTokens, cacheReadTokens }, price);
  const reply = Math.floor((left * 1e6) / price.output);
  if (reply < SHORTEST_USEFUL_REPLY) throw budgetSpent(meter);
  return reply;
}

/** Silence may be one dead connection, so it gets one more try, with this share of the time. */
export const SECOND_WAIT = 0.25;

async function withRetries<Result>(
  { host, apiKey = "", features, silenceMs }: Connection,
  readFailure: (error: unknown) => Failure,
  meter: Meter,
  request: (line: Pick<Line, "signal" | "fetch">) => Promise<Result>,
): Promise<Result> {
  let attempt = 0;
  let wasSilent = false;
  while (true) {
    const silence = new AbortController();
    const watch = watchSilence(silenceMs * (wasSilent ? SECOND_WAIT : 1), () => silence.abort());
    try {
      watch.wait();
      const signal = AbortSignal.any([meter.signal, silence.signal]);
      return await request({ signal, fetch: fetchThatReports(watch.hear) }).finally(watch.stop);
    } catch (error) {
      watch.stop();
      meter.signal.throwIfAborted();
      if (error instanceof RunStopped) throw error;
      if (silence.signal.aborted) {
        if (wasSilent) throw wentSilent(host, silenceMs);
        wasSilent = true;
        meter.emit(activity("{0} has gone silent; asking once more", host));
        continue;
      }
      const failure = readFailure(error);
      // A gateway may echo the request's headers.
      if (apiKey.length >= 8) failure.said = failure.said.replaceAll(apiKey, "[key]");
      const dropped = isRefusal(failure) && dropRefusedFeature(features, failure.said);
      if (dropped) {
        meter.emit({ type: "notice", text: `${host} refused ${dropped}, so the run goes on without.` });
        continue;
      }
      const delay = attempt < MOST_RETRIES ? retryDelay(failure, attempt++) : undefined;
      if (delay === undefined) throw stopFor(host, failure);
      announceRetry(meter, host, failure.status, delay);
      await sleep(delay, undefined, { signal: meter.signal });
    }
  }
}

function fetchThatReports(hear: () => void): typeof fetch {
  return async (input, init) => {
    const response = await fetch(input, init);
    hear();
    const listening = new TransformStream({
      transform(bytes, next) {
        hear();
        next.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(listening), response);
  };
}

/** Whether the request was turned down for what it held. Local servers answer 500 or 501 to what they cannot handle. */
function isRefusal(failure: Failure): boolean {
  return [400, 404, 422, 500, 501].includes(failure.status ?? 0) && !isContextFull(failure);
}

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 120_000;

/** How long to wait before trying again, or undefined if that would not help. The SDKs retry nothing once a stream has begun. */
function retryDelay(failure: Failure, attempt: number): number | undefined {
  const { status, headers } = failure;
  if (isAccountRefused(failure) || isContextFull(failure) || headers?.get("x-should-retry") === "false")
    return undefined;
  if (status && status < 500 && ![408, 409, 429].includes(status)) return undefined;
  const after = headers?.get("retry-after") || "unknown";
  const asked = Number.isNaN(Number(after)) ? Date.parse(after) - Date.now() : Number(after) * 1000;
  if (Number.isNaN(asked)) return FIRST_DELAY_MS * 2 ** attempt * (0.75 + Math.random() / 4);
  return asked <= LONGEST_DELAY_MS ? Math.max(asked, 0) : undefined;
}

/** Errs high, as it guards the budget: a token is rarely under three bytes, and an image at most about 5,000 tokens. */
function estimateTokens(request: unknown): number {
  const standIn = "x".repeat(15_000);
  const text = JSON.stringify(request, (key, value) =>
    (key === "source" && value?.type === "base64") || (key === "image_url" && value) ? standIn : value,
  );
  return Math.ceil(Buffer.byteLength(text) / 3);
}

/**
 * The APIs refuse half a character, which a JSON task file, a cut line or an escape in a model's own tool call can hold.
 * UTF-8 has no such halves.
 */
export function withWholeCharacters<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === "string" ? Buffer.from(each).toString() : each,
  );
}

function withoutImages(turn: Turn): Turn {
  const results = turn.results.map(({ callId, reply }) => ({
    callId,
    reply: reply.images?.length ? { ...reply, images: [], text: `${reply.text}\n${NO_IMAGES}` } : reply,
  }));
  return { ...turn, results };
}
