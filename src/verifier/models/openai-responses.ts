import type OpenAI from "openai";
import { APIError } from "openai";
import { declined, type Turn } from "../conversation";
import type { Answer, Context, Line } from "./endpoint";
import { describeFunction, type Echo, endedEarly, parseCalls, resultText, toDataUrl } from "./openai-parts";
import { fromOpenAiTokens } from "./prices";

export type ResponseRequest = OpenAI.Responses.ResponseCreateParamsStreaming;
type Item = OpenAI.Responses.ResponseInputItem;

export function buildResponse({ model, assignment, steps, features }: Context<Echo>): ResponseRequest {
  const { thinking, effort } = features;
  return {
    model,
    stream: true,
    // The user's code is not kept on the server, so the model's thinking travels with the history, encrypted.
    store: false,
    instructions: assignment.system,
    input: [
      { role: "user", content: assignment.opening.map((text) => ({ type: "input_text", text })) },
      ...steps.flatMap(({ turn, echo }) => [...itemsFor(turn), ...(echo?.items ?? [])]),
    ],
    // Left to itself, this API makes every argument required.
    tools: assignment.tools.map((tool) => ({ type: "function", ...describeFunction(tool), strict: false })),
    ...((thinking || effort) && { reasoning: { effort }, include: ["reasoning.encrypted_content"] }),
    // Summaries are the sign of life of a model that thinks for long.
    ...(thinking && { reasoning: { effort, summary: "auto" } }),
  };
}

function itemsFor({ results, text }: Turn): Item[] {
  const outputs = results.map((result): Item => {
    const images = (result.reply.images ?? []).map((image) => ({
      type: "input_image" as const,
      image_url: toDataUrl(image),
    }));
    const output = [{ type: "input_text" as const, text: resultText(result) }, ...images];
    return { type: "function_call_output", call_id: result.callId, output };
  });
  return text ? [...outputs, { role: "user", content: text }] : outputs;
}

export async function sendResponse(client: OpenAI, request: ResponseRequest, line: Line): Promise<Answer<Echo>> {
  const capped = { ...request, max_output_tokens: line.maxTokens };
  const stream = await client.responses.create(capped, { signal: line.signal });
  let response: OpenAI.Responses.Response | undefined;
  let received = "";
  try {
    for await (const event of stream) {
      if (event.type === "error") throw new APIError(undefined, event, undefined, undefined);
      if ("response" in event) response = event.response;
      if ("delta" in event) received += event.delta;
    }
  } finally {
    const usage = response?.usage;
    const { cached_tokens, cache_write_tokens } = usage?.input_tokens_details ?? {};
    const tokens =
      usage && fromOpenAiTokens(usage.input_tokens, usage.output_tokens, cached_tokens, cache_write_tokens);
    line.bill(tokens ?? undefined, received);
  }
  if (response?.error) throw new APIError(undefined, response.error, undefined, undefined);
  if (response?.status !== "completed" && response?.status !== "incomplete") throw endedEarly();

  const { output, incomplete_details, status } = response;
  const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
  if (incomplete_details?.reason === "content_filter") throw declined(incomplete_details.reason);
  if (parts.some(({ type }) => type === "refusal")) throw declined();
  const calls = parseCalls(
    output.flatMap((item) => (item.type === "function_call" ? { ...item, id: item.call_id } : [])),
  );
  // The API refuses thinking that nothing follows, and thinking that it can neither look up nor decrypt.
  const items = output
    .slice(0, output.findLastIndex(({ type }) => type !== "reasoning") + 1)
    .filter((item) => item.type !== "reasoning" || item.encrypted_content)
    .map(({ id, ...item }) => (item.type === "reasoning" ? { id, ...item } : item));
  return {
    text: parts.map((part) => (part.type === "output_text" ? part.text : "")).join("\n"),
    thought: output.map((item) => (item.type === "reasoning" ? item.encrypted_content : "")).join(""),
    calls: calls ?? [],
    stop: status === "incomplete" ? "cut" : calls ? "done" : "invalid",
    echo: { items: items as Item[] },
  };
}
