import type Anthropic from "@anthropic-ai/sdk";
import { type Assignment, toInputSchema } from "../agent";
import { NO_IMAGES, type Turn } from "../conversation";
import type { Effort } from "../kinds/kind";

/** What the endpoint is taken to support. Every feature is assumed until it refuses one. */
export interface Features {
  caching: boolean;
  thinking: boolean;
  images: boolean;
  effort: Effort | undefined;
  maxTokens: number;
}

export function allFeatures(effort: Effort | undefined): Features {
  return { caching: true, thinking: true, images: true, effort, maxTokens: 32_000 };
}

/** Switches off the feature that a refusal names, and says which. Undefined if it names none that is still on. */
export function dropRefusedFeature(features: Features, refusal: string): string | undefined {
  const drop = (name: string, change: Partial<Features>): string => {
    Object.assign(features, change);
    return name;
  };
  if (features.caching && /cache[_ ]control|caching/i.test(refusal)) return drop("prompt caching", { caching: false });
  if (features.effort && /effort|output_config/i.test(refusal))
    return drop("the effort setting", { effort: undefined });
  if (features.thinking && /thinking|adaptive/i.test(refusal)) return drop("thinking", { thinking: false });
  if (features.images && /image|vision|multimodal/i.test(refusal)) return drop("images", { images: false });
  if (features.maxTokens > 4000 && /max_(output_)?tokens/i.test(refusal))
    return drop("long replies", { maxTokens: features.maxTokens / 2 });
  return undefined;
}

export function buildRequest(
  model: string,
  assignment: Assignment,
  history: Anthropic.MessageParam[],
  features: Features,
): Anthropic.MessageStreamParams {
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

export function messageFor({ results, text }: Turn): Anthropic.MessageParam | undefined {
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

/** Errs high, as it guards the budget: a token is rarely under three bytes, and an image at most about 5,000 tokens. */
export function estimateTokens(request: Anthropic.MessageStreamParams): number {
  const standIn = "x".repeat(15_000);
  const text = JSON.stringify(request, (key, value) =>
    key === "source" && value?.type === "base64" ? standIn : value,
  );
  return Math.ceil(Buffer.byteLength(text) / 3);
}

/** The API refuses a message that is empty or ends in thinking, and any blank text. Thinking goes back exactly as it came. */
export function echoReply({ content }: Anthropic.Message): Anthropic.MessageParam | undefined {
  const kept = content
    .filter((block) => block.type !== "text" || block.text.trim() !== "")
    .map((block) => (block.type === "tool_use" ? { ...block, input: withWholeCharacters(block.input) } : block));
  const last = kept.at(-1)?.type;
  return last && last !== "thinking" && last !== "redacted_thinking" ? { role: "assistant", content: kept } : undefined;
}

/** Images that the model has answered stay, since its thinking is signed over all that came before. */
export function withoutNewImages(history: Anthropic.MessageParam[]): Anthropic.MessageParam[] {
  const answered = history.findLastIndex(({ role }) => role === "assistant");
  return history.map((message, index) => (index > answered ? withoutImages(message) : message));
}

/** The API refuses blank text. */
function textBlock(text: string): Anthropic.TextBlockParam {
  return { type: "text", text: text.trim() ? withWholeCharacters(text) : "[Nothing.]" };
}

/**
 * The API refuses half a character, which a JSON task file, a cut line or an escape in a model's own tool call can hold.
 * UTF-8 has no such halves.
 */
function withWholeCharacters<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === "string" ? Buffer.from(each).toString() : each,
  );
}

function withoutImages(message: Anthropic.MessageParam): Anthropic.MessageParam {
  if (message.role !== "user" || typeof message.content === "string") return message;
  const content = message.content.map((block) =>
    block.type === "tool_result" && Array.isArray(block.content)
      ? { ...block, content: block.content.map((part) => (part.type === "image" ? textBlock(NO_IMAGES) : part)) }
      : block,
  );
  return { ...message, content };
}
