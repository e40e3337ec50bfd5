import { setTimeout as sleep } from "node:timers/promises";
import { type Message, say } from "../../domain/message";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { type Agent, type Assignment, type Image, toInputSchema } from "../agent";
import { type Chat, contextFull, converse, NO_IMAGES, type Reply, type Turn } from "../conversation";
import type { Meter } from "../meter";
import { announceRetry, stopFor, wentSilent } from "./failures";

export interface EditorModel {
  vendor: string;
  id: string;
  name: string;
  maxInputTokens: number;
  seesImages: boolean;
}

export type ChatPart =
  { text: string } | { call: Reply["calls"][number] } | { resultOf: string; result: string } | { image: Image };

export interface ChatRequest {
  model: EditorModel;
  messages: { role: "user" | "assistant"; parts: ChatPart[] }[];
  tools: { name: string; description: string; inputSchema: object }[];
  silenceMs: number;
}

/**
 * A failure is an answer too, since its code would not survive as an error's. The code is the editor's, the name of a
 * provider's error, or our own "Silent" or "TooLong".
 */
export type ChatResponse = Pick<Reply, "text" | "calls"> | { failure: string; code?: string };

export type AskEditor = (request: ChatRequest, signal: AbortSignal) => Promise<ChatResponse>;

const RETRY_DELAYS_MS = [1000, 4000];
const QUOTA = say("The model's quota is used up; wait, or choose another verifier");
const ADVICE: Record<string, Message> = {
  NoPermissions: say("The editor did not let Task Verifier use this model; try again and allow it"),
  Blocked: QUOTA,
  ChatQuotaExceeded: QUOTA,
  NotFound: say("The editor no longer offers this model; choose another verifier"),
};

export function workThroughEditor(model: EditorModel, askEditor: AskEditor, silenceMs: number): Agent["work"] {
  return (assignment, meter) =>
    converse(openChat({ model, silenceMs }, askEditor, assignment, meter), assignment, meter);
}

function openChat(
  { model, silenceMs }: Pick<ChatRequest, "model" | "silenceMs">,
  askEditor: AskEditor,
  { system, opening, tools }: Assignment,
  meter: Meter,
): Chat {
  // The editor has no system role.
  const messages: ChatRequest["messages"] = [{ role: "user", parts: [{ text: [system, ...opening].join("\n\n") }] }];
  const request = {
    model,
    silenceMs,
    messages,
    tools: tools.map((tool) => ({ name: tool.name, description: tool.description, inputSchema: toInputSchema(tool) })),
  };
  return async (turn) => {
    messages.push(...messagesFor(turn, model));
    const { text, calls } = await ask(askEditor, request, meter);
    const parts: ChatPart[] = [...(text.trim() ? [{ text }] : []), ...calls.map((call) => ({ call }))];
    if (parts.length > 0) messages.push({ role: "assistant", parts });
    return { text, calls, stop: parts.length > 0 ? "done" : "invalid", sawImages: model.seesImages };
  };
}

/** Providers take a message of tool results only if it holds nothing else, so images and text follow in another. */
function messagesFor({ results, ...turn }: Turn, { id, seesImages }: EditorModel): ChatRequest["messages"] {
  // Copilot's "auto" chooses a model by the text of the last message, and refuses one that has none.
  const text = turn.text || (id === "auto" && results.length > 0 && "Go on with the work, from these results.");
  const answers = results.map(({ callId, reply }) => ({
    resultOf: callId,
    result: [reply.isError && "Error:", reply.text, !seesImages && reply.images?.length && NO_IMAGES]
      .filter(Boolean)
      .join("\n"),
  }));
  const images = results.flatMap(({ callId, reply }) =>
    (seesImages ? (reply.images ?? []) : []).flatMap((image) => [{ text: `The image of call ${callId}:` }, { image }]),
  );
  return [answers, [...images, ...(text ? [{ text }] : [])]]
    .filter((parts) => parts.length > 0)
    .map((parts) => ({ role: "user", parts }));
}

async function ask(
  askEditor: AskEditor,
  request: ChatRequest,
  meter: Meter,
): Promise<Exclude<ChatResponse, { failure: string }>> {
  const { name } = request.model;
  for (let attempt = 0; ; attempt++) {
    const response = await askEditor(request, meter.signal);
    if (!("failure" in response)) {
      meter.record({ requests: 1, costUsd: null });
      return response;
    }
    const { code = "" } = response;
    const said = oneLine(response.failure, 300);
    const advice = ADVICE[code];
    if (advice) throw new RunStopped("service", say("{0} ({1}).", advice, said));
    if (code === "TooLong") throw contextFull();
    // A provider's error has no status, but its words commonly give one.
    if (/\b401\b|unauthori[sz]ed|token expired/i.test(said))
      throw stopFor(name, { said, status: 401 }, say("The editor's login for {0} was refused; sign in again", name));
    const status = code === "ChatRateLimited" || /\b429\b|rate.?limit/i.test(said) ? 429 : undefined;
    if (!status) meter.record({ requests: 1, costUsd: null });
    if (code === "Silent") throw wentSilent(name, request.silenceMs);
    if (!status && /token limit|context (window|length)|too (long|large)/i.test(said)) throw contextFull();
    const delay = RETRY_DELAYS_MS[attempt];
    if (delay === undefined) throw stopFor(name, { said, status });
    announceRetry(meter, name, status, delay);
    await sleep(delay, undefined, { signal: meter.signal });
  }
}
