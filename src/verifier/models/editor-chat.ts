import { setTimeout as sleep } from "node:timers/promises";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { type Agent, type Assignment, type Image, toInputSchema } from "../agent";
import { type Chat, contextFull, converse, NO_IMAGES, type Reply, type Turn } from "../conversation";
import type { Meter } from "../meter";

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
}

/** A failure is an answer too, since its code would not survive as an error's. */
export type ChatResponse = Pick<Reply, "text" | "calls"> | { failure: string; code?: string };

export type AskEditor = (request: ChatRequest, signal: AbortSignal) => Promise<ChatResponse>;

const RETRY_DELAYS_MS = [1000, 4000];
const ADVICE: Record<string, string> = {
  NoPermissions: "The editor did not let Task Verifier use this model; verify again and allow it",
  Blocked: "The model's quota is used up; wait, or choose another verifier",
  NotFound: "The editor no longer offers this model; choose another verifier",
};

export function workThroughEditor(model: EditorModel, askEditor: AskEditor): Agent["work"] {
  return (assignment, meter) => converse(openChat(model, askEditor, assignment, meter), assignment, meter);
}

function openChat(
  model: EditorModel,
  askEditor: AskEditor,
  { system, opening, tools }: Assignment,
  meter: Meter,
): Chat {
  // The editor has no system role.
  const messages: ChatRequest["messages"] = [{ role: "user", parts: [{ text: [system, ...opening].join("\n\n") }] }];
  const request = {
    model,
    messages,
    tools: tools.map((tool) => ({ name: tool.name, description: tool.description, inputSchema: toInputSchema(tool) })),
  };
  return async (turn) => {
    messages.push(...messagesFor(turn, model.seesImages));
    const { text, calls } = await ask(askEditor, request, meter);
    const parts: ChatPart[] = [...(text.trim() ? [{ text }] : []), ...calls.map((call) => ({ call }))];
    if (parts.length > 0) messages.push({ role: "assistant", parts });
    return { text, calls, stop: parts.length > 0 ? "done" : "invalid", sawImages: model.seesImages };
  };
}

/** Providers take a message of tool results only if it holds nothing else, so images and text follow in another. */
function messagesFor({ results, text }: Turn, seesImages: boolean): ChatRequest["messages"] {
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
  for (let attempt = 0; ; attempt++) {
    const response = await askEditor(request, meter.signal);
    const advice = "failure" in response ? ADVICE[response.code ?? ""] : undefined;
    if (!advice) meter.record({ requests: 1, costUsd: null });
    if (!("failure" in response)) return response;

    const said = oneLine(response.failure, 300);
    if (!advice && /token limit|context (window|length)|too (long|large)/i.test(said)) throw contextFull();
    const delay = advice ? undefined : RETRY_DELAYS_MS[attempt];
    if (delay === undefined)
      throw new RunStopped("service", `${advice ?? "The editor's model failed; verify again later"} (${said}).`);
    await sleep(delay, undefined, { signal: meter.signal });
  }
}
