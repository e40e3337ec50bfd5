import { AnthropicError, APIConnectionError, APIError } from "@anthropic-ai/sdk";
import { errorMessage } from "../../domain/errors";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { contextFull } from "../conversation";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 120_000;

/** How long to wait before trying again, or undefined if that would not help. The SDK retries nothing once a stream has begun. */
export function retryDelay(error: unknown, attempt: number): number | undefined {
  const backoff = FIRST_DELAY_MS * 2 ** attempt * (0.75 + Math.random() / 4);
  // A stream that ends early is a bare AnthropicError, and one that is cut or stalls is an APIError with no status.
  if (!(error instanceof APIError)) return error instanceof AnthropicError ? backoff : undefined;
  if (error.status === undefined)
    return /^(invalid_request|authentication|permission|billing)_error$/.test(error.type ?? "") ? undefined : backoff;
  if (error.headers?.get("x-should-retry") === "false") return undefined;
  if (![408, 409, 429].includes(error.status) && error.status < 500) return undefined;
  const after = error.headers?.get("retry-after");
  const asked = after
    ? Number.isNaN(Number(after))
      ? Date.parse(after) - Date.now()
      : Number(after) * 1000
    : Number.NaN;
  if (Number.isNaN(asked)) return backoff;
  return asked <= LONGEST_DELAY_MS ? Math.max(asked, 0) : undefined;
}

/** The endpoint's own words, if it turned the request down for what it held. */
export function explainRefusal(error: unknown): string | undefined {
  // Local servers answer 500 or 501 to what they cannot handle.
  const refused = error instanceof APIError && [400, 422, 500, 501].includes(error.status ?? 0);
  return refused && !isContextFull(error) ? error.message : undefined;
}

export function stopFor(error: unknown, endpoint: string, apiKey: string): RunStopped {
  const words = error instanceof APIError ? (error.apiMessage ?? error.message) : errorMessage(error);
  // A gateway may echo the request's headers.
  const said = oneLine(apiKey.length >= 8 ? words.replaceAll(apiKey, "[key]") : words, 300);
  const stop = (advice: string): RunStopped => new RunStopped("service", `${advice} (${said}).`);
  if (isContextFull(error)) return contextFull();
  if (error instanceof APIConnectionError)
    return stop(`${endpoint} could not be reached or stopped answering; check the connection and verify again`);
  const status = error instanceof APIError ? error.status : undefined;
  if (status === 401) return stop(`${endpoint} refused the API key; set a valid one`);
  // An empty balance and a spending cap both come as a 400.
  if (status === 402 || status === 403 || /credit balance|usage limits?\b/i.test(said))
    return stop(`${endpoint} refused the account; check its credit and permissions`);
  if (status === 404)
    return stop(`${endpoint} does not know this model or path; check the model's name and the base URL`);
  if (status === 429) return stop(`${endpoint} is limiting this account's requests; wait and verify again`);
  return stop(
    status && status < 500
      ? `${endpoint} refused the request; try another model`
      : `${endpoint} is failing or overloaded; verify again later`,
  );
}

function isContextFull(error: unknown): boolean {
  if (!(error instanceof APIError) || error.status === 429) return false;
  return error.status === 413 || /prompt is too long|context (window|length|size|limit)/i.test(error.message);
}
