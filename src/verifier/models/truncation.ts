import { say } from "../../domain/message";
import { RunStopped } from "../../domain/usage";

/** Ollama leaves at least half of its default context. A lower count is a gateway's placeholder, and shows nothing. */
const LOWEST_REAL_COUNT = 2000;

/** Tokenizers split text at these edges before they merge letters, so each piece is at least one token. */
const PIECES = /[^\s\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
const MARGIN = 0.9;

export interface Exchange {
  /** The text that the request added to the one before. */
  added: string;
  /** The input tokens that the endpoint reported. */
  counted: number;
  /** The text of the reply's thinking, which a chat template is free to leave out of later requests. */
  thought: string;
}

/**
 * Ollama drops what does not fit its context, the task first, and answers as if nothing had happened. Only its count of
 * input tokens shows that. The function returned takes each exchange of one context, and throws RunStopped at a loss.
 */
export function watchTruncation(host: string): (exchange: Exchange) => void {
  let least = 0;
  let last = 0;
  let thinking = 0;
  return ({ added, counted, thought }) => {
    const tokens = MARGIN * (added.match(PIECES)?.length ?? 0);
    least += tokens;
    // A first request that is only a little too long is cut to the context's exact size, a power of two.
    const fillsContext = last === 0 && [counted, counted + 1].some((size) => Number.isInteger(Math.log2(size)));
    const isShort = counted < least || (counted !== last && counted < last - thinking + tokens);
    if (counted >= LOWEST_REAL_COUNT && (isShort || fillsContext)) {
      throw new RunStopped(
        "context",
        say(
          "{0} read only {1} tokens of the request and dropped the rest; give the model a context of 32768 tokens or more (in Ollama, OLLAMA_CONTEXT_LENGTH) and try again.",
          host,
          counted,
        ),
      );
    }
    last = counted;
    thinking += Buffer.byteLength(thought) / 2;
  };
}
