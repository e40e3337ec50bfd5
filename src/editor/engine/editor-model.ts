import { setTimeout as sleep } from "node:timers/promises";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import type { Meter } from "../../workflow";
import { type Agent, type Assignment, agentFor, type Chat, type Turn, toInputSchema } from "../../workflow";
import { abortable, host } from "./host";
import type { ChatPart, ChatRequest, ChatResponse, EditorModel } from "./protocol";

const RETRY_DELAYS_MS = [1000, 4000];
const NO_IMAGES = "[This model cannot be sent images, so this one cannot be cited.]";
const ADVICE: Record<string, string> = {
  NoPermissions: "The editor did not let Task Verifier use this model; verify again and allow it",
  Blocked: "The model's quota is used up; wait, or choose another verifier",
  NotFound: "The editor no longer offers this model; choose another verifier",
};

/** One of the editor's own models. They report no tokens and no price, so the limits on turns and time bound the bill. */
export function editorAgent(model: EditorModel): Agent {
  return agentFor({
    kind: "editor",
    model: model.name,
    payer: `your ${model.vendor} account in the editor`,
    contextTokens: model.maxInputTokens,
    open: (assignment, meter) => openChat(model, assignment, meter),
  });
}

function openChat(model: EditorModel, { system, opening, tools }: Assignment, meter: Meter): Chat {
  // The editor has no system role.
  const messages: ChatRequest["messages"] = [{ role: "user", parts: [{ text: [system, ...opening].join("\n\n") }] }];
  const request = {
    model,
    messages,
    tools: tools.map((tool) => ({ name: tool.name, description: tool.description, inputSchema: toInputSchema(tool) })),
  };
  return {
    async send(turn) {
      messages.push(...messagesFor(turn, model.seesImages));
      const { text, calls } = await ask(request, meter);
      const parts: ChatPart[] = [...(text.trim() ? [{ text }] : []), ...calls.map((call) => ({ call }))];
      if (parts.length > 0) messages.push({ role: "assistant", parts });
      return { text, calls, stop: parts.length > 0 ? "done" : "invalid", sawImages: model.seesImages };
    },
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

async function ask(request: ChatRequest, meter: Meter): Promise<Exclude<ChatResponse, { failure: string }>> {
  for (let attempt = 0; ; attempt++) {
    const response = await abortable(meter.signal, "abortChat", (id) => host.chat(id, request));
    const advice = "failure" in response ? ADVICE[response.code ?? ""] : undefined;
    if (!advice) meter.record({ requests: 1, costUsd: null });
    if (!("failure" in response)) return response;

    const said = oneLine(response.failure, 300);
    if (!advice && /token limit|context (window|length)|too (long|large)/i.test(said)) {
      throw new RunStopped(
        "context",
        "The model's context is full; verify fewer criteria at a time, or use a larger model.",
      );
    }
    const delay = advice ? undefined : RETRY_DELAYS_MS[attempt];
    if (delay === undefined)
      throw new RunStopped("service", `${advice ?? "The editor's model failed; verify again later"} (${said}).`);
    await sleep(delay, undefined, { signal: meter.signal });
  }
}
