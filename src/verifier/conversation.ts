import { activity } from "../domain/events";
import { RunStopped } from "../domain/usage";
import { type Assignment, errorReply, type ToolReply } from "./agent";
import type { Meter } from "./meter";

/**
 * Sends a turn in one context, whose history only ever grows (the first call also sends the assignment's opening). It
 * retries what can be retried and records usage on the meter. A reply that stopped as "cut" or "invalid" stays out of
 * the history. Rejects with RunStopped.
 */
export type Chat = (turn: Turn) => Promise<Reply>;

export interface Turn {
  results: { callId: string; reply: ToolReply }[];
  text?: string;
}

export interface Reply {
  text: string;
  calls: { id: string; name: string; input: unknown }[];
  stop: "done" | "paused" | "cut" | "invalid";
  /** Whether the images in the turn reached the model. */
  sawImages: boolean;
}

export const NO_IMAGES = "[This model cannot be sent images, so this one cannot be cited.]";
const MOST_BROKEN_REPLIES = 3;

/** Our tool loop, round the model of `chat`. */
export async function converse(chat: Chat, assignment: Assignment, meter: Meter): Promise<void> {
  let turn: Turn = { results: [] };
  let brokenReplies = 0;
  while (!assignment.isFinished()) {
    meter.startTurn();
    meter.emit(activity("Thinking"));
    const reply = await chat(turn);
    for (const { reply: sent } of turn.results) sent.onDelivered?.(reply.sawImages);
    if (reply.text) assignment.onText?.(reply.text);

    if (reply.stop === "cut" || reply.stop === "invalid") {
      if (++brokenReplies >= MOST_BROKEN_REPLIES) {
        throw new RunStopped("service", "The model's replies keep breaking off; try again, or choose another model.");
      }
      // A call that was cut off looks whole, with fields missing, so none of them is run.
      turn = { results: [], text: "Your last reply broke off and none of its calls were run. Go on in smaller steps." };
      continue;
    }
    brokenReplies = 0;
    if (reply.calls.length > 0) turn = { results: await runCalls(reply.calls, assignment, meter) };
    else
      turn = reply.stop === "paused" ? { results: [] } : { results: [], text: await assignment.answerText(reply.text) };
    if (turn.results.length > 0 || turn.text) turn.text = `${turn.text ?? ""}${warnOfLimit(assignment, meter)}`.trim();
  }
}

/** In the order given, since a call may rely on the one before it. */
async function runCalls(calls: Reply["calls"], assignment: Assignment, meter: Meter): Promise<Turn["results"]> {
  const results: Turn["results"] = [];
  for (const call of calls) {
    meter.signal.throwIfAborted();
    const tool = assignment.tools.find(({ name }) => name === call.name);
    const known = assignment.tools.map(({ name }) => name).join(", ");
    const reply = tool
      ? await tool.call(call.input)
      : errorReply(`There is no tool named ${call.name}. The tools are ${known}.`);
    results.push({ callId: call.id, reply });
  }
  return results;
}

/** A paragraph to add to whatever is said next, or nothing while the limits are far off. */
export function warnOfLimit({ finalTool }: Assignment, meter: Meter): string {
  const warning = `The run is about to reach its limit. Call ${finalTool} now with all that you can support.`;
  return meter.isNearlyOver() ? `\n\n${warning}` : "";
}

export function contextFull(): RunStopped {
  const advice = "The model's context is full; verify fewer criteria at a time, or use a larger model.";
  return new RunStopped("context", advice);
}

export function declined(category?: string | null): RunStopped {
  const why = category ? ` (${category})` : "";
  return new RunStopped("refusal", `The model declined to go on${why}; try another model, or check these by hand.`);
}
