import type { Effort } from "../kinds/kind";

/** What the endpoint is taken to support. Every feature is assumed until it refuses one. */
export interface Features {
  effort: Effort | undefined;
  images: boolean;
  maxTokens: number;
  /** Each of the rest belongs to some APIs only. */
  caching?: boolean;
  thinking?: boolean;
  usageInStream?: boolean;
  maxCompletionTokens?: boolean;
  chatCompletions?: boolean;
}

/** Switches off the feature that a refusal names, and says which. Undefined if it names none that is still on. */
export function dropRefusedFeature(features: Features, refusal: string): string | undefined {
  const drop = (name: string, change: Partial<Features>): string => {
    Object.assign(features, change);
    return name;
  };
  if (features.chatCompletions && /\/responses|Responses API/i.test(refusal))
    return drop("Chat Completions", { chatCompletions: false, thinking: true });
  if (features.usageInStream && /stream_options|include_usage/.test(refusal))
    return drop("token counts", { usageInStream: false });
  if (features.maxCompletionTokens && /max_completion_tokens/.test(refusal))
    return drop("max_completion_tokens", { maxCompletionTokens: false });
  if (features.caching && /cache[_ ]control|caching/i.test(refusal)) return drop("prompt caching", { caching: false });
  if (features.thinking && /summar|encrypted/i.test(refusal)) return drop("thinking", { thinking: false });
  if (features.effort && /effort|output_config/i.test(refusal))
    return drop("the effort setting", { effort: undefined });
  if (features.thinking && /thinking|adaptive|reasoning/i.test(refusal)) return drop("thinking", { thinking: false });
  if (features.effort && /thinking|reasoning/i.test(refusal)) return drop("the effort setting", { effort: undefined });
  if (features.images && /image|vision|multimodal/i.test(refusal)) return drop("images", { images: false });
  if (features.maxTokens > 4000 && /max_(output_)?tokens/i.test(refusal))
    return drop("long replies", { maxTokens: features.maxTokens / 2 });
  return undefined;
}
