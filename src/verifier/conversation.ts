import { activity } from "../domain/events";
import { RunStopped } from "../domain/usage";
import { type Agent, type Assignment, errorReply, type ToolReply } from "./agent";
import type { Meter } from "./meter";

/** A model that answers one request at a time. `agentFor` puts our tool loop round it. */
export interface ChatModel extends Omit<Agent, "work"> {
  open(assignment: Assignment, meter: Meter): Chat;
}

/** One context, whose history only ever grows. */
export interface Chat {
  /**
   * Sends a turn (the first call also sends the assignment's opening), retries what can be retried and records usage on
   * the meter. A reply that stopped as "cut" or "invalid" stays out of the history. Rejects with RunStopped.
   */
  send(turn: Turn): Promise<Reply>;
}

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

const MOST_BROKEN_REPLIES = 3;

export function agentFor(model: ChatModel): Agent {
  const { open: _, ...identity } = model;
  return { ...identity, work: (assignment, meter) => converse(model.open(assignment, meter), assignment, meter) };
}

async function converse(chat: Chat, assignment: Assignment, meter: Meter): Promise<void> {
  let turn: Turn = { results: [] };
  let brokenReplies = 0;
  while (!assignment.isFinished()) {
    meter.startTurn();
    meter.emit(activity("Thinking"));
    const reply = await chat.send(turn);
    for (const { reply: sent } of turn.results) sent.onDelivered?.(reply.sawImages);
    if (reply.text) assignment.onText?.(reply.text);

    if (reply.stop === "cut" || reply.stop === "invalid") {
      if (++brokenReplies >= MOST_BROKEN_REPLIES) {
        throw new RunStopped("service", "The model's replies keep breaking off; verify again, or try another model.");
      }
      // A call that was cut off looks whole, with fields missing, so none of them is run.
      turn = { results: [], text: "Your last reply broke off and none of its calls were run. Go on in smaller steps." };
      continue;
    }
    brokenReplies = 0;
    if (reply.calls.length > 0) turn = { results: await runCalls(reply.calls, assignment, meter) };
    else
      turn = reply.stop === "paused" ? { results: [] } : { results: [], text: await assignment.answerText(reply.text) };
    if (meter.isNearlyOver() && (turn.results.length > 0 || turn.text)) {
      const warning = `The run is about to reach its limit. Call ${assignment.finalTool} now with all that you can support.`;
      turn.text = [turn.text, warning].filter(Boolean).join("\n\n");
    }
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
