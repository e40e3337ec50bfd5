import { randomUUID } from "node:crypto";
import type OpenAI from "openai";
import { declined, type Turn } from "../conversation";
import type { Answer, Context, Line } from "./endpoint";
import { describeFunction, type Echo, endedEarly, parseCalls, resultText, toDataUrl } from "./openai-parts";
import { fromOpenAiTokens, type ReplyTokens } from "./prices";

export type CompletionRequest = OpenAI.ChatCompletionCreateParamsStreaming;

export function buildCompletion({ model, assignment, steps, features }: Context<Echo>): CompletionRequest {
  return {
    model,
    stream: true,
    messages: [
      { role: "system", content: assignment.system },
      { role: "user", content: assignment.opening.join("\n\n") },
      ...steps.flatMap(({ turn, echo }) => [...messagesFor(turn), ...(echo?.message ? [echo.message] : [])]),
    ],
    tools: assignment.tools.map((tool) => ({ type: "function", function: describeFunction(tool) })),
    [features.maxCompletionTokens ? "max_completion_tokens" : "max_tokens"]: features.maxTokens,
    ...(features.usageInStream && { stream_options: { include_usage: true } }),
    ...(features.effort && { reasoning_effort: features.effort }),
  };
}

/** A tool's message holds only text, so images follow in the user's. */
function messagesFor({ results, text }: Turn): OpenAI.ChatCompletionMessageParam[] {
  const images = results.flatMap(({ callId, reply }) =>
    (reply.images ?? []).flatMap((image) => [
      { type: "text" as const, text: `The image of call ${callId}:` },
      { type: "image_url" as const, image_url: { url: toDataUrl(image) } },
    ]),
  );
  return [
    ...results.map((result) => ({ role: "tool" as const, tool_call_id: result.callId, content: resultText(result) })),
    ...(images.length > 0 ? [{ role: "user" as const, content: images }] : []),
    ...(text ? [{ role: "user" as const, content: text }] : []),
  ];
}

/** The fields in which other servers send the model's thinking. Some refuse a history that comes back without it. */
type Thinking = { reasoning_content?: string; reasoning?: string };
type Delta = OpenAI.ChatCompletionChunk.Choice.Delta & Thinking;
type Call = OpenAI.ChatCompletionMessageFunctionToolCall;

export async function sendCompletion(client: OpenAI, request: CompletionRequest, line: Line): Promise<Answer<Echo>> {
  // Only a budget needs a cap. With one, vLLM refuses a request whose longest reply would not fit its context.
  const cap = { ["max_tokens" in request ? "max_tokens" : "max_completion_tokens"]: line.maxTokens };
  const stream = await client.chat.completions.create({ ...request, ...cap }, { signal: line.signal });
  const said: Partial<Record<"content" | "refusal" | keyof Thinking, string>> = {};
  const calls = new Map<number | string | undefined, Call>();
  let finish: string | undefined;
  let usage: ReplyTokens | undefined;
  try {
    for await (const chunk of stream) {
      const [choice] = chunk.choices ?? [];
      const delta: Delta = choice?.delta ?? {};
      for (const field of ["content", "refusal", "reasoning_content", "reasoning"] as const)
        if (delta[field]) said[field] = (said[field] ?? "") + delta[field];
      for (const piece of delta.tool_calls ?? []) addToCall(calls, piece);
      finish = choice?.finish_reason ?? finish;
      if (chunk.usage) usage = readTokens(chunk.usage);
    }
  } finally {
    line.bill(usage, [said, ...calls.values()]);
  }
  if (!finish) throw endedEarly();
  const { content: text = "", refusal, ...thinking } = said;
  if (refusal || finish === "content_filter") throw declined(refusal ? undefined : finish);

  const tool_calls = [...calls.values()];
  for (const call of tool_calls) call.function.arguments ||= "{}";
  const parsed = parseCalls(tool_calls.map(({ id, function: call }) => ({ id, ...call })));
  const message = { role: "assistant" as const, content: text || null, ...(calls.size > 0 && { tool_calls }) };
  return {
    text,
    thought: Object.values(thinking).join(""),
    calls: parsed ?? [],
    stop: finish === "length" ? "cut" : parsed && finish !== "error" ? "done" : "invalid",
    echo: text || calls.size > 0 ? { message: { ...message, ...thinking } } : undefined,
  };
}

/** Gemini numbers no call, and signs each in a field of its own that has to come back. */
function addToCall(
  calls: Map<number | string | undefined, Call>,
  { index, id, function: part, type: _, ...own }: OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall,
): void {
  const key = index ?? id ?? [...calls.keys()].at(-1);
  const { function: before, ...known } = calls.get(key) ?? { id: id || `call_${randomUUID().slice(0, 8)}` };
  const call = {
    name: before?.name || part?.name || "",
    arguments: (before?.arguments ?? "") + (part?.arguments ?? ""),
  };
  calls.set(key, { ...own, ...known, type: "function", function: call });
}

function readTokens({ prompt_tokens, completion_tokens, prompt_tokens_details }: OpenAI.CompletionUsage): ReplyTokens {
  const { cached_tokens, cache_write_tokens } = prompt_tokens_details ?? {};
  return fromOpenAiTokens(prompt_tokens, completion_tokens, cached_tokens, cache_write_tokens);
}
