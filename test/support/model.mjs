import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { blocksOf, signatureAt, whyInvalid } from "./api-rules.mjs";
import { chatCompletions, responses } from "./openai-api.mjs";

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
 * An endpoint on loopback for the real SDKs. It refuses what the live API would, and otherwise plays `script`:
 * a list of replies whose last one repeats, or a function of (request, index). An entry may be such a function too.
 *
 * A reply is a list of calls, or { calls?, text?, stop?, usage?, fault?, thinkMs? }, or { status, message?, code?, headers? }.
 * A fault is "cut", "stall", "overloaded" or "early-end", in the middle of the stream. For `thinkMs` it only pings.
 * A request to one of OpenAI's APIs is given in the shape of the Messages API, with the original in `sent`.
 * `strict: false` is for clients other than ours, which are free to rewrite their history.
 */
export async function startModel(script, { strict = true } = {}) {
  const model = { requests: [], headers: [], invalid: [] };
  const server = createServer(async (incoming, response) => {
    const api = incoming.method === "POST" && APIS[incoming.url.replace(/\?.*/, "")];
    if (!api) return refuse(response, { status: incoming.headers.upgrade ? 426 : 404 });
    const sent = await json(incoming);
    const elsewhere = api.whyElsewhere?.(sent);
    if (elsewhere) return refuse(response, { status: 400, message: elsewhere });
    const problem = strict && api.whyInvalid(sent);
    if (problem) {
      model.invalid.push(problem);
      return refuse(response, { status: 400, message: problem });
    }
    const request = api.view ? { ...api.view(sent), sent } : sent;
    const index = model.requests.push(request) - 1;
    model.headers.push(incoming.headers);
    const entry = Array.isArray(script) ? script[Math.min(index, script.length - 1)] : script;
    const scripted = typeof entry === "function" ? await entry(request, index) : entry;
    const reply = Array.isArray(scripted) ? { calls: scripted } : scripted;
    if (reply.status) return refuse(response, reply);
    const full = { ...reply, usage: { input_tokens: 1000, output_tokens: 100, ...reply.usage } };
    if (sent.stream) await stream(response, api.events(sent, full, index), api.ping, reply);
    else
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify(messageFor(sent, full, index)));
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

const APIS = {
  "/v1/messages": { whyInvalid, events: messageEvents, ping: 'event: ping\ndata: {"type":"ping"}\n\n' },
  "/v1/chat/completions": chatCompletions,
  "/v1/responses": responses,
};

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function refuse(response, { status, message = `Scripted ${status}`, code, headers }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message, code } }));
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
    usage,
  };
}

async function stream(response, [first, ...rest], ping, { fault, thinkMs = 0 }) {
  const frame = (event) =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
  response.writeHead(200, { "content-type": "text/event-stream" }).write(frame(first));
  for (const end = Date.now() + thinkMs; Date.now() < end; await sleep(100)) response.write(ping);
  response.write(rest.map(frame).join("") + ping, () => {
    if (fault === "cut") response.destroy();
    else if (fault !== "stall") response.end();
  });
}

function messageEvents(request, reply, position) {
  const { content, stop_reason, stop_details, usage, ...head } = messageFor(request, reply, position);
  const { fault } = reply;
  const events = [];
  const send = (type, rest) => events.push({ type, ...rest });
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
  if (fault === "overloaded") send("error", { error: { type: "overloaded_error", message: "Overloaded" } });
  if (!fault) {
    send("message_delta", {
      delta: { stop_reason, stop_details, stop_sequence: null },
      usage: { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens },
    });
    send("message_stop", {});
  }
  return events;
}
