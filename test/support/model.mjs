import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { blocksOf, signatureAt, whyInvalid } from "./api-rules.mjs";

export const run = (command, more) => ({ name: "run_command", input: { command, ...more } });
export const read = (path, more) => ({ name: "read_file", input: { path, ...more } });
export const submit = (criteria, more) => ({ name: "submit_verdicts", input: { criteria, ...more } });
export const pass = (id, evidence, note = "Observed.") => ({ id, verdict: "pass", note, evidence });
export const fail = (id, evidence, note = "Expected one thing, observed another.") => ({
  id,
  verdict: "fail",
  note,
  evidence,
});
export const unverifiable = (id, note = "It needs a device; try it there.") => ({ id, verdict: "unverifiable", note });

/**
 * A Messages endpoint on loopback for the real SDK. It refuses what the live API would, and otherwise plays `script`:
 * a list of replies whose last one repeats, or a function of (request, index). An entry may be such a function too.
 *
 * A reply is a list of calls, or { calls?, text?, stop?, usage?, fault? }, or { status, message?, headers? }.
 * A fault is "cut", "stall", "overloaded" or "early-end", in the middle of the stream.
 * `strict: false` is for clients other than ours, which are free to rewrite their history.
 */
export async function startModel(script, { strict = true } = {}) {
  const model = { requests: [], headers: [], invalid: [] };
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== "POST" || !/^\/v1\/messages(\?|$)/.test(incoming.url))
      return refuse(response, { status: 404 });
    const request = await json(incoming);
    const problem = strict && whyInvalid(request);
    if (problem) {
      model.invalid.push(problem);
      return refuse(response, { status: 400, message: problem });
    }
    const index = model.requests.push(request) - 1;
    model.headers.push(incoming.headers);
    const entry = Array.isArray(script) ? script[Math.min(index, script.length - 1)] : script;
    const scripted = typeof entry === "function" ? await entry(request, index) : entry;
    const reply = Array.isArray(scripted) ? { calls: scripted } : scripted;
    if (reply.status) return refuse(response, reply);
    const message = messageFor(request, reply, index);
    if (request.stream) stream(response, message, reply.fault);
    else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(message));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}

/** The text that a request adds since the model last spoke: the opening, or tool results. */
export function newText({ messages }) {
  const blocks = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1).flatMap(blocksOf);
  return blocks
    .flatMap((block) => (block.type === "tool_result" ? blocksOf(block) : [block]))
    .map(({ text }) => text ?? "[image]")
    .join("\n");
}

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function refuse(response, { status, message = `Scripted ${status}`, headers }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }));
}

function messageFor(request, { text, calls = [], stop, usage, details }, index) {
  return {
    id: `msg_${index}`,
    type: "message",
    role: "assistant",
    model: request.model,
    content: [
      ...(request.thinking
        ? [{ type: "thinking", thinking: "", signature: signatureAt(request, request.messages.length) }]
        : []),
      ...(text === undefined ? [] : [{ type: "text", text }]),
      ...calls.map((call, position) => ({ type: "tool_use", id: `toolu_${index}_${position}`, ...call })),
    ],
    stop_reason: stop ?? (calls.length > 0 ? "tool_use" : "end_turn"),
    stop_sequence: null,
    stop_details: details ?? null,
    usage: { input_tokens: 1000, output_tokens: 100, ...usage },
  };
}

function stream(response, { content, stop_reason, stop_details, usage, ...head }, fault) {
  const send = (type, rest, then) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`, then);
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", {
    message: { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
  });
  for (const [index, block] of content.entries()) {
    const [empty, delta] = {
      thinking: () => [{ signature: "" }, { type: "signature_delta", signature: block.signature }],
      text: () => [{ text: "" }, { type: "text_delta", text: block.text }],
      tool_use: () => [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }],
    }[block.type]();
    send("content_block_start", { index, content_block: { ...block, ...empty } });
    send("content_block_delta", { index, delta });
    send("content_block_stop", { index });
  }
  if (fault === "stall") return;
  if (fault === "cut") return void send("ping", {}, () => response.destroy());
  if (fault === "overloaded") send("error", { error: { type: "overloaded_error", message: "Overloaded" } });
  if (!fault) {
    send("message_delta", {
      delta: { stop_reason, stop_details, stop_sequence: null },
      usage: { output_tokens: usage.output_tokens },
    });
    send("message_stop", {});
  }
  response.end();
}
