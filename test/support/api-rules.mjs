import { createHash } from "node:crypto";

/** Why the live API would answer 400 to this request, by its documentation; undefined if it would take it. */
export function whyInvalid(request) {
  const { messages = [], tools = [], thinking, tool_choice } = request;
  if (!request.model) return "model: Field required";
  if (!Number.isInteger(request.max_tokens) || request.max_tokens < 0 || request.max_tokens > 128_000)
    return "max_tokens: out of range";
  const sampling = ["temperature", "top_p", "top_k"].find((name) => name in request);
  if (sampling) return `${sampling}: not supported by this model`;
  if (thinking && thinking.type !== "adaptive") return `thinking.type.${thinking.type} is not supported`;
  if (["any", "tool"].includes(tool_choice?.type)) return "tool_choice may not force tool use";
  if (JSON.stringify(request).split('"cache_control":{').length - 1 > 4)
    return "at most 4 blocks may have a breakpoint";
  for (const { name, input_schema: schema } of tools) {
    if (!/^[\w-]{1,128}$/.test(name)) return `tools: bad name ${name}`;
    if (schema?.type !== "object" || schema.oneOf || schema.anyOf || schema.allOf)
      return `tools.${name}: the schema must be a plain object`;
  }
  if (new Set(tools.map(({ name }) => name)).size < tools.length) return "tools: names must be unique";
  if (/(?<!\\)(\\\\)*\\ud[89a-f]/.test(JSON.stringify(request))) return "the body is not valid JSON: lone surrogate";
  if (JSON.stringify(messages).split('"type":"image"').length - 1 > 100) return "messages: over 100 pictures";
  if (messages[0]?.role !== "user") return "messages: the first must be the user's";
  return messages.map((_, index) => whyMessageInvalid(request, index)).find(Boolean);
}

function whyMessageInvalid(request, index) {
  const { messages } = request;
  const blocks = blocksOf(messages[index]);
  if (blocks.length === 0) return `messages.${index}: content may not be empty`;
  const all = blocks.flatMap((block) => [block, ...(Array.isArray(block.content) ? block.content : [])]);
  if (all.some((block) => block.type === "text" && !block.text.trim()))
    return `messages.${index}: text blocks may not be empty`;
  if (all.some((block) => block.source?.data?.length > 5 * 1024 * 1024))
    return `messages.${index}: a picture exceeds 5 MB`;
  if (/thinking$/.test(blocks.at(-1).type))
    return `messages.${index}: the final block in an assistant message cannot be thinking`;
  if (blocks.some((block) => block.is_error && blocksOf(block).some(({ type }) => type !== "text")))
    return `messages.${index}: all content must be text if is_error is true`;
  if (blocks.some((block) => block.type === "thinking" && block.signature !== signatureAt(request, index))) {
    return `messages.${index}: the prefix of a signed block has changed`;
  }
  const asked = blocksOf(messages[index - 1])
    .filter(({ type }) => type === "tool_use")
    .map(({ id }) => id);
  const answered = blocks.filter(({ type }) => type === "tool_result").map((block) => block.tool_use_id);
  if (asked.toSorted().join() !== answered.toSorted().join())
    return `messages.${index}: each tool_use needs one tool_result in the next message`;
  if (blocks.slice(0, answered.length).some(({ type }) => type !== "tool_result"))
    return `messages.${index}: tool results come first`;
  return undefined;
}

/** Binds a thinking block to all that came before it, so that a history that was rewritten is refused. */
export function signatureAt({ system, tools, messages }, index) {
  const prefix = JSON.stringify([system, tools, messages.slice(0, index)], (key, value) =>
    key === "cache_control" ? undefined : value,
  );
  return createHash("sha256").update(prefix).digest("hex");
}

export function blocksOf(message) {
  return typeof message?.content === "string" ? [{ type: "text", text: message.content }] : (message?.content ?? []);
}
