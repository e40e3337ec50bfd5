import Anthropic, { APIConnectionError, APIError } from "@anthropic-ai/sdk";
import { errorMessage } from "../../domain/errors";
import type { Agent } from "../agent";
import { contextFull, declined, type Reply } from "../conversation";
import { buildRequest, echoReply } from "./anthropic-request";
import { type Answer, type Endpoint, type Line, withoutVariables, workThroughEndpoint } from "./endpoint";
import type { Failure } from "./failures";

export function workThroughMessages(endpoint: Endpoint): Agent["work"] {
  return workThroughEndpoint(endpoint, {
    features: { caching: true, thinking: true },
    build: buildRequest,
    send: (request, line) => send(clientFor(endpoint, line), request, line),
    readFailure,
  });
}

/** A key that is a string, and every option named, keep the SDK from looking for a login or settings of its own. */
function clientFor({ baseUrl: baseURL, apiKey, withCustomHeaders }: Endpoint, { fetch }: Line): Anthropic {
  return withoutVariables(
    withCustomHeaders ? [] : ["ANTHROPIC_CUSTOM_HEADERS"],
    () =>
      new Anthropic({
        apiKey: apiKey || "none",
        authToken: null,
        webhookKey: null,
        baseURL,
        fetch,
        maxRetries: 0,
        logLevel: "off",
        openTelemetry: false,
      }),
  );
}

async function send(
  client: Anthropic,
  request: Anthropic.MessageStreamParams,
  { maxTokens = request.max_tokens, signal, bill }: Line,
): Promise<Answer<Anthropic.MessageParam>> {
  const stream = client.messages.stream({ ...request, max_tokens: maxTokens }, { signal });
  let latest: Anthropic.Message | undefined;
  stream.on("streamEvent", (_, snapshot) => {
    latest = snapshot;
  });
  const message = await stream.finalMessage().finally(() => {
    if (!latest) return;
    const { usage, content, stop_reason } = latest;
    bill({ ...usage, output_tokens: stop_reason ? usage?.output_tokens : undefined }, content);
  });
  const { content } = message;
  return {
    text: content.flatMap((block) => (block.type === "text" && block.text.trim() ? [block.text] : [])).join("\n"),
    thought: content.map((block) => (block.type === "thinking" ? block.thinking : "")).join(""),
    calls: content.flatMap((block) =>
      block.type === "tool_use" ? [{ id: block.id, name: block.name, input: block.input }] : [],
    ),
    stop: toStopReason(message),
    echo: echoReply(message),
  };
}

function toStopReason({ stop_reason, stop_details }: Anthropic.Message): Reply["stop"] {
  switch (stop_reason) {
    case "refusal":
      throw declined(stop_details?.category);
    case "model_context_window_exceeded":
      throw contextFull();
    case "max_tokens":
      return "cut";
    case "pause_turn":
      return "paused";
    case "end_turn":
    case "tool_use":
    case "stop_sequence":
      return "done";
    default:
      return "invalid";
  }
}

/** An error in the middle of a stream has a type, and no status. */
const STATUSES: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  rate_limit_error: 429,
};

function readFailure(error: unknown): Failure {
  if (!(error instanceof APIError)) return { said: errorMessage(error) };
  const { status = STATUSES[error.type ?? ""], headers, apiMessage, message } = error;
  return { said: apiMessage ?? message, status, headers, isUnreachable: error instanceof APIConnectionError };
}
