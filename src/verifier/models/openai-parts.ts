import type OpenAI from "openai";
import { type Image, type Tool, toInputSchema } from "../agent";
import type { Reply, Turn } from "../conversation";

/** A reply as each of OpenAI's two APIs wants it back. */
export interface Echo {
  message?: OpenAI.ChatCompletionAssistantMessageParam;
  items?: OpenAI.Responses.ResponseInputItem[];
}

export function describeFunction(tool: Tool): { name: string; description: string; parameters: { type: "object" } } {
  return { name: tool.name, description: tool.description, parameters: toInputSchema(tool) };
}

/** These APIs have no mark for a call that failed. */
export function resultText({ reply }: Turn["results"][number]): string {
  return reply.isError ? `Error:\n${reply.text}` : reply.text || "[Nothing.]";
}

export function toDataUrl({ mediaType, bytes }: Image): string {
  return `data:${mediaType};base64,${bytes.toString("base64")}`;
}

/** Undefined if the arguments of any call are not JSON, since a server may refuse a history that holds them. */
export function parseCalls(calls: { id: string; name: string; arguments: string }[]): Reply["calls"] | undefined {
  try {
    return calls.map(({ id, name, arguments: text }) => ({ id, name, input: JSON.parse(text || "{}") }));
  } catch {
    return undefined;
  }
}

export function endedEarly(): Error {
  return new Error("The stream ended before the reply did.");
}
