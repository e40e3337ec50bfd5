import { type Message, toMessage } from "./message";
import type { Phrase } from "./phrase";
/** Lets a face react to the cause, for example with a welcome view or a picker. */
export type UserErrorCode =
  | "no-git"
  | "no-repository"
  | "no-commit"
  | "unknown-base"
  | "shallow-clone"
  | "no-task"
  | "unknown-task"
  | "no-criteria"
  | "bad-file"
  | "no-model"
  | "no-sandbox"
  | "no-run"
  | "no-token"
  | "no-issue"
  | "unreachable"
  | "needs-person"
  | "busy"
  | "limit"
  | "too-large"
  | "misuse";

/** A problem that the user can fix. The message is one sentence that names the cause and the fix. */
export class UserError extends Error {
  readonly phrase?: Phrase;

  constructor(
    readonly code: UserErrorCode,
    text: string | Message,
  ) {
    const { message, phrase } = toMessage(text);
    super(message);
    this.phrase = phrase;
  }
}

export const DISK_FULL = "The disk is full; free some space and try again.";

export function errorMessage(error: unknown): string {
  // Node's own words, from whichever fetch, timer or child process the cancel interrupted.
  if (error instanceof Error && error.name === "AbortError") return "The run was cancelled.";
  const message = error instanceof Error ? error.message : String(error);
  // Whichever write happens to hit it, the fix is the same. A checkout by git gives no reason for a write that failed.
  return /^(ENOSPC|EDQUOT)\b|No space left on device|error: unable to write file /.test(message) ? DISK_FULL : message;
}
