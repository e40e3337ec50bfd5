import type Anthropic from "@anthropic-ai/sdk";
import { toInputSchema } from "../agent";
import type { Turn } from "../conversation";
import type { Context } from "./endpoint";

export function buildRequest({
  model,
  assignment,
  steps,
  features,
}: Context<Anthropic.MessageParam>): Anthropic.MessageStreamParams {
  const history = steps.flatMap(({ turn, echo }) => [messageFor(turn) ?? [], echo ?? []].flat());
  const cache = features.caching ? { cache_control: { type: "ephemeral" as const } } : {};
  const lastShared = assignment.opening.length - 2;
  const opening = assignment.opening.map((text, index) => ({
    ...textBlock(text),
    ...(index === lastShared && cache),
  }));
  return {
    model,
    max_tokens: features.maxTokens,
    system: [{ ...textBlock(assignment.system), ...cache }],
    tools: assignment.tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      input_schema: toInputSchema(tool),
    })),
    messages: [{ role: "user", content: opening }, ...history],
    // At the top level it marks the last block, so each turn reads all earlier ones from the cache.
    ...cache,
    ...(features.thinking && { thinking: { type: "adaptive" } }),
    ...(features.effort && { output_config: { effort: features.effort } }),
  };
}

function messageFor({ results, text }: Turn): Anthropic.MessageParam | undefined {
  const content: Anthropic.ContentBlockParam[] = results.map(({ callId, reply }) => ({
    type: "tool_result",
    tool_use_id: callId,
    ...(reply.isError && { is_error: true }),
    content: [
      textBlock(reply.text),
      ...(reply.images ?? []).map(({ mediaType, bytes }) => ({
        type: "image" as const,
        source: { type: "base64" as const, media_type: mediaType, data: bytes.toString("base64") },
      })),
    ],
  }));
  if (text) content.push(textBlock(text));
  return content.length > 0 ? { role: "user", content } : undefined;
}

/** The API refuses a message that is empty or ends in thinking, and any blank text. Thinking goes back exactly as it came. */
export function echoReply({ content }: Anthropic.Message): Anthropic.MessageParam | undefined {
  const kept = content.filter((block) => block.type !== "text" || block.text.trim() !== "");
  const last = kept.at(-1)?.type;
  return last && last !== "thinking" && last !== "redacted_thinking" ? { role: "assistant", content: kept } : undefined;
}

/** The API refuses blank text. */
function textBlock(text: string): Anthropic.TextBlockParam {
  return { type: "text", text: text.trim() ? text : "[Nothing.]" };
}
