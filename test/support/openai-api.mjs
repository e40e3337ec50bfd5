// OpenAI's two APIs for the scripted model. Scripts read each request in the shape of the Messages API.
import { createHash } from "node:crypto";

const EFFORTS = [undefined, "low", "medium", "high", "xhigh", "max"];
const partsOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const toBlock = ({ type, text }) => (/image/.test(type) ? { type: "image" } : { type: "text", text });
const toResult = (content) => ({
  role: "user",
  content: [{ type: "tool_result", content: partsOf(content).map(toBlock) }],
});
const seal = (id) => createHash("sha256").update(id).digest("hex");

function whyInvalidAnywhere(request, functions, allowed) {
  if (!request.model) return "you must provide a model parameter";
  const unknown = Object.keys(request).find((name) => !["model", "stream", "tools", ...allowed].includes(name));
  if (unknown) return `Unsupported parameter: '${unknown}'`;
  for (const { name, parameters } of functions) {
    if (!/^[\w-]{1,64}$/.test(name)) return `Invalid function name ${name}`;
    if (parameters?.type !== "object" || ["oneOf", "anyOf", "allOf", "enum", "not"].some((word) => word in parameters))
      return `Invalid schema for function '${name}': it must have type 'object' at the top level`;
    if (/"type":"array"[,}]/.test(JSON.stringify(parameters, (_, each) => (each?.items ? each.items : each))))
      return `Invalid schema for function '${name}': array schema missing items`;
  }
  if (/(?<!\\)(\\\\)*\\ud[89a-f]/.test(JSON.stringify(request))) return "the body is not valid JSON: lone surrogate";
  const image = /"(?:url|image_url)":"(?!data:image\/(png|jpeg|gif|webp);base64,)/.exec(JSON.stringify(request));
  return image ? "Invalid image URL" : undefined;
}

export const chatCompletions = {
  /** No fault of the client's, which cannot know this of a gateway's model beforehand. */
  whyElsewhere: ({ model }) =>
    /^gpt-6/.test(model) && `Function tools are not supported for ${model} in /v1/chat/completions; use /v1/responses.`,
  whyInvalid(request) {
    const { messages, tools = [], model } = request;
    const cap = /^gpt-5/.test(model) ? [] : ["max_tokens"];
    const allowed = ["messages", "stream_options", "reasoning_effort", "max_completion_tokens", ...cap];
    if (tools.some(({ type }) => type !== "function")) return "tools: type must be 'function'";
    if (!EFFORTS.includes(request.reasoning_effort)) return "Unsupported value for reasoning_effort";
    let open = [];
    for (const { role, content, tool_calls, tool_call_id } of [...messages, { role: "user", content: "" }]) {
      if (role === "tool" ? !open.includes(tool_call_id) : open.length > 0)
        return "A message with 'tool_calls' must be followed by one tool message for each 'tool_call_id'";
      if (role !== "user" && partsOf(content).some(({ type }) => type !== "text"))
        return "Image URLs are only allowed for messages with role 'user'";
      if (tool_calls?.length === 0) return "tool_calls: empty array";
      if (!tool_calls && (content ?? null) === null) return "content: expected a string, got null";
      open = tool_calls?.map(({ id }) => id) ?? open.filter((id) => id !== tool_call_id);
    }
    const functions = tools.map((tool) => tool.function);
    return whyInvalidAnywhere(request, functions, allowed);
  },
  view: ({ model, messages: [system, ...messages], tools, max_completion_tokens, max_tokens }) => ({
    model,
    system: system.content,
    max_tokens: max_completion_tokens ?? max_tokens,
    tools: tools.map((tool) => tool.function),
    messages: messages.map(({ role, content }) =>
      role === "tool" ? toResult(content) : { role, content: partsOf(content).map(toBlock) },
    ),
  }),
  events(request, { text, calls = [], stop, usage, fault }, index) {
    const chunk = (delta, finish_reason = null) => ({ id: `c${index}`, choices: [{ index: 0, delta, finish_reason }] });
    const start = [chunk({ role: "assistant", content: text ?? null })];
    for (const [position, { name, input, own }] of calls.entries()) {
      const head = { id: `call_${index}_${position}`, type: "function", function: { name, arguments: "" }, ...own };
      const halves = JSON.stringify(input).match(/^(.{0,5})(.*)$/s);
      for (const piece of [head, ...halves.slice(1).map((half) => ({ function: { arguments: half } }))])
        start.push(chunk({ tool_calls: [{ index: position, ...piece }] }));
    }
    if (fault === "overloaded") return [...start, { error: { message: "Overloaded", type: "server_error" } }];
    if (fault) return start;
    const finish = { max_tokens: "length", refusal: "content_filter" }[stop] ?? (calls[0] ? "tool_calls" : "stop");
    const { input_tokens, output_tokens, cache_read_input_tokens: cached_tokens = 0 } = usage;
    const counts = {
      prompt_tokens: input_tokens + cached_tokens,
      completion_tokens: output_tokens,
      prompt_tokens_details: { cached_tokens },
    };
    const counted = request.stream_options?.include_usage ? [{ choices: [], usage: counts }] : [];
    return [...start, chunk({}, finish), ...counted, "[DONE]"];
  },
  ping: ": keep-alive\n\n",
};

export const responses = {
  whyInvalid(request) {
    const { input, tools = [], max_output_tokens: cap = 16 } = request;
    if (!Number.isInteger(cap) || cap < 16 || cap > 128_000) return "max_output_tokens: out of range";
    if (!EFFORTS.includes(request.reasoning?.effort)) return "Unsupported value for reasoning.effort";
    if (tools.some(({ strict }) => strict !== false)) return "Invalid schema: 'required' must list every property";
    const ids = (type) => input.flatMap((item) => (item.type === type ? item.call_id : [])).join();
    if (ids("function_call") !== ids("function_call_output")) return "No tool output found for function call";
    for (const [index, { type, id, role, content, encrypted_content }] of input.entries()) {
      if (type === "reasoning" && encrypted_content !== seal(id))
        return `Item with id '${id}' not found. Items are not persisted when store is false`;
      if (type === "reasoning" && input[index + 1]?.type !== "function_call" && input[index + 1]?.role !== "assistant")
        return `Item '${id}' of type 'reasoning' was provided without its required following item`;
      const prefix = role === "assistant" ? "output_" : "input_";
      if (Array.isArray(content) && content.some((part) => !part.type.startsWith(prefix)))
        return `Invalid type of content for role ${role}`;
    }
    const allowed = ["input", "instructions", "store", "include", "reasoning", "max_output_tokens"];
    return whyInvalidAnywhere(request, tools, allowed);
  },
  view: ({ model, instructions, input, tools = [], max_output_tokens }) => ({
    model,
    system: instructions ?? input.filter(({ role, content }) => role === "developer" && content),
    max_tokens: max_output_tokens,
    // Codex sends them among the input, and in groups, to its newer models.
    tools: [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap((tool) => tool.tools ?? tool),
    messages: input.flatMap(({ type, role = "assistant", content, output }) => {
      if (type === "function_call_output") return toResult(output);
      return role === "developer" ? [] : { role, content: partsOf(content).map(toBlock) };
    }),
  }),
  events(request, { text, calls = [], stop, usage, fault }, index) {
    const id = `rs_${index}`;
    const isSealed = request.include?.includes("reasoning.encrypted_content");
    const part = stop === "refusal" ? { type: "refusal", refusal: "No." } : text && { type: "output_text", text };
    const output = [
      { type: "reasoning", id, summary: [], ...(isSealed && { encrypted_content: seal(id) }) },
      ...(part ? [{ type: "message", id: `msg_${index}`, role: "assistant", content: [part] }] : []),
      ...calls.map(({ name, input }, position) => ({
        type: "function_call",
        id: `fc_${index}_${position}`,
        call_id: `call_${index}_${position}`,
        name,
        arguments: JSON.stringify(input),
      })),
    ];
    const event = (status, rest, type = status) => ({
      type: `response.${type}`,
      response: { id: `resp_${index}`, status, output: [], ...rest },
    });
    const start = [
      event("in_progress", {}, "created"),
      ...output.flatMap((item) => ["added", "done"].map((step) => ({ type: `response.output_item.${step}`, item }))),
    ];
    if (fault === "overloaded")
      return [...start, event("failed", { error: { code: "server_error", message: "Overloaded" } })];
    if (fault) return start;
    const { input_tokens, output_tokens, cache_read_input_tokens: cached_tokens = 0 } = usage;
    const counts = {
      input_tokens: input_tokens + cached_tokens,
      input_tokens_details: { cached_tokens },
      output_tokens,
      total_tokens: input_tokens + cached_tokens + output_tokens,
    };
    const cut = stop === "max_tokens" && { incomplete_details: { reason: "max_output_tokens" } };
    return [...start, event(cut ? "incomplete" : "completed", { output, usage: counts, ...cut })];
  },
  ping: 'event: keepalive\ndata: {"type":"keepalive"}\n\n',
};
