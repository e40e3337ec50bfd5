import OpenAI, { APIConnectionError, APIError } from "openai";
import { errorMessage } from "../../domain/errors";
import type { Agent } from "../agent";
import { type Endpoint, type Line, withoutVariables, workThroughEndpoint } from "./endpoint";
import type { Failure } from "./failures";
import { buildCompletion, type CompletionRequest, sendCompletion } from "./openai-chat";
import type { Echo } from "./openai-parts";
import { buildResponse, type ResponseRequest, sendResponse } from "./openai-responses";

/**
 * OpenAI's own models call tools only through the Responses API, and most other servers have only Chat Completions. So
 * another host is asked in the second way, until it says that it wants the first.
 */
export function workThroughOpenAi(endpoint: Endpoint): Agent["work"] {
  const isOpenAi = /(^|\.)api\.openai\.com$/.test(new URL(endpoint.baseUrl).hostname);
  return workThroughEndpoint<CompletionRequest | ResponseRequest, Echo>(endpoint, {
    features: isOpenAi ? { thinking: true } : { chatCompletions: true, usageInStream: true, maxCompletionTokens: true },
    build: (context) => (context.features.chatCompletions ? buildCompletion(context) : buildResponse(context)),
    send(request, line) {
      const client = clientFor(endpoint, line);
      return "messages" in request ? sendCompletion(client, request, line) : sendResponse(client, request, line);
    },
    readFailure,
  });
}

function clientFor({ baseUrl: baseURL, apiKey, withCustomHeaders }: Endpoint, { fetch }: Line): OpenAI {
  return withoutVariables(
    withCustomHeaders ? [] : ["OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"],
    () => new OpenAI({ apiKey: apiKey || "none", adminAPIKey: null, baseURL, fetch, maxRetries: 0, logLevel: "off" }),
  );
}

/** An error in the middle of a stream has a code, and no status. Some gateways put the status there. */
const STATUSES: Record<string, number> = { rate_limit_exceeded: 429, invalid_prompt: 400 };

function readFailure(error: unknown): Failure {
  if (!(error instanceof APIError)) return { said: errorMessage(error) };
  const { code, headers, message } = error;
  const status = error.status ?? (typeof code === "number" ? code : STATUSES[code ?? ""]);
  const said = [code, message.replace(/^\d{3} /, "")].filter(Boolean).join(": ");
  return { said, status, headers, isUnreachable: error instanceof APIConnectionError };
}
