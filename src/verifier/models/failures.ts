import { activity } from "../../domain/events";
import { advise, type Message, say } from "../../domain/message";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { contextFull } from "../conversation";
import type { Meter } from "../meter";

/** What went wrong with a request, whichever SDK or program made it. */
export interface Failure {
  /** The service's own words. */
  said: string;
  /** Undefined if no answer came, or if the fault came in the middle of a stream. */
  status?: number;
  headers?: Headers;
  isUnreachable?: boolean;
}

export const MOST_RETRIES = 4;

/** `who` is a host, or the program that asks it. `signIn` is the advice for a 401 where no key of ours was sent. */
export function stopFor(who: string, failure: Failure, signIn?: Message): RunStopped {
  const { status, isUnreachable } = failure;
  const stop = (advice: Message, isKeyRefused?: true): RunStopped =>
    new RunStopped("service", say("{0} ({1}).", advice, oneLine(failure.said, 300)), isKeyRefused);
  if (isContextFull(failure)) return contextFull();
  if (isUnreachable)
    return stop(say("{0} could not be reached or stopped answering; check the connection and try again", who));
  if (status === 401) return signIn ? stop(signIn) : stop(say("{0} refused the API key; set a valid one", who), true);
  if (isAccountRefused(failure)) return stop(say("{0} refused the account; check its credit and permissions", who));
  if (status === 404)
    return stop(say("{0} does not know this model or path; check the model's name and the base URL", who));
  if (status === 429) return stop(say("{0} is limiting this account's requests; wait and try again", who));
  if (status && status < 500) return stop(say("{0} refused the request; try another model", who));
  return stop(say("{0} is failing or overloaded; try again later", who));
}

/** An empty balance comes as a 400 from Anthropic, and as a 429 from OpenAI. */
export function isAccountRefused({ status, said }: Failure): boolean {
  return status === 402 || status === 403 || /credit balance|usage limits?\b|insufficient_quota/i.test(said);
}

export function isContextFull({ status, said }: Failure): boolean {
  return status === 413 || (status !== 429 && /prompt is too long|context[ _](window|length|size|limit)/i.test(said));
}

export function announceRetry(meter: Meter, who: string, status: number | undefined, delayMs: number): void {
  const seconds = `${Math.ceil(delayMs / 1000)}`;
  meter.emit(
    status === 429
      ? activity("{0} is limiting requests; trying again in {1} s", who, seconds)
      : activity("A request to {0} failed; trying again in {1} s", who, seconds),
  );
}

export function wentSilent(who: string, silenceMs: number): RunStopped {
  return new RunStopped(
    "service",
    advise(
      "{0} took the request and then stayed silent for {1} seconds; try again later, or give a slow model longer with --max-silence.",
      "{0} took the request and then stayed silent for {1} seconds; try again later, or give a slow model longer in the setting taskverify.maxSilence.",
      who,
      silenceMs / 1000,
    ),
  );
}
