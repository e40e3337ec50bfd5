import { type BirpcReturn, createBirpc } from "birpc";
import { errorMessage, UserError, type UserErrorCode } from "./errors";
import type { Phrase } from "./phrase";

/** Carries messages to another process of ours and back. A child process with an IPC channel is one as it is. */
export interface Channel {
  send(message: object, onSent: (error: Error | null) => void): unknown;
  on(event: "message", listener: (message: unknown) => void): unknown;
}

/** A forked process's way to the one that forked it. */
export const parentChannel: Channel = {
  send: (message, onSent) => process.send?.(message, onSent),
  on: (event, listener) => process.on(event, listener),
};

interface ErrorData {
  message: string;
  code?: UserErrorCode;
  phrase?: Phrase;
  stack?: string;
}

/**
 * Serves `local` to the other process, and returns its functions. An error crosses as data, so that a UserError keeps
 * its code. A call waits until it is answered or `$close` rejects it, so whoever sees the other process go calls that.
 */
export function connect<Remote extends object, Local extends object = object>(
  local: Local,
  channel: Channel,
  onGarbled?: () => void,
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(local, {
    post: (message) => channel.send(message, () => undefined),
    on: (listener) => channel.on("message", (message) => Promise.resolve(listener(message)).catch(onGarbled)),
    // The other process may not call what every object inherits, such as "constructor".
    resolver: (name, found) => (Object.hasOwn(local, name) ? found : undefined),
    serialize: (message) => (message.e ? { ...message, e: asData(message.e) } : message),
    deserialize(message) {
      if (message.t !== "q" && !(message.t === "s" && message.i)) throw new Error("It is neither call nor answer.");
      return message.e ? { ...message, e: asError(message.e) } : message;
    },
    timeout: -1,
  });
}

function asData(error: unknown): ErrorData {
  const { code, phrase } = error instanceof UserError ? error : {};
  return { message: errorMessage(error), code, phrase, stack: error instanceof Error ? error.stack : undefined };
}

function asError({ message, code, phrase, stack }: ErrorData): Error {
  return code ? new UserError(code, { message, phrase }) : Object.assign(new Error(message), { stack });
}
