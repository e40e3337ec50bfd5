import { EventEmitter, once } from "node:events";
import { z } from "zod";
import { activity } from "../../domain/events";
import { advise, say } from "../../domain/message";
import { watchSilence } from "../../domain/silence";
import { listSome, oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { readLines, type UserProgram } from "../../sandbox/user-program";
import type { Assignment, Tool, ToolReply } from "../agent";
import { warnOfLimit } from "../conversation";
import { budgetSpent, type Meter } from "../meter";
import { announceRetry, MOST_RETRIES, stopFor, wentSilent } from "../models/failures";
import { priceReply } from "../models/prices";

export const SERVER_NAME = "taskverify";
export const SIGN_IN = advise(
  'Claude Code is not signed in; run "claude" and sign in, or let it use ANTHROPIC_API_KEY with --pass-api-key.',
  'Claude Code is not signed in; run "claude" and sign in.',
);

/** Claude Code runs the conversation. This holds it to the assignment and the meter, from its events and its calls. */
export interface Session {
  call(tool: Tool, input: unknown): Promise<ToolReply>;
  /** Resolves when the assignment is finished, or rejects with RunStopped. Either way the program has ended. */
  follow(start: () => UserProgram): Promise<void>;
}

const NAME = "Claude Code";
const LOGIN_REFUSED = say('The login or key of Claude Code was refused; run "claude" and sign in');
const FINISHED = Symbol("finished");

export function openSession(assignment: Assignment, meter: Meter, silenceMs: number): Session {
  const ending = new AbortController();
  const end = (reason: unknown): void => ending.abort(reason);
  const silence = watchSilence(silenceMs, () => end(wentSilent(NAME, silenceMs)));
  const ownNames = assignment.tools.map(({ name }) => `mcp__${SERVER_NAME}__${name}`);
  const changes = new EventEmitter();
  let isCleared = false;
  /** The reply that is arriving. Its cost is known only at its end. */
  let arriving: Message | undefined;
  const seenReplies = new Set<string>();
  let lastCost = 0;
  let callsToCome = 0;
  /** Our replies: those handed to Claude Code, and those that it has put whole into its next request. */
  const handedOver = new Set<ToolReply>();
  const onTheWay: { reply: ToolReply; withImages: boolean }[] = [];
  let calls: Promise<unknown> = Promise.resolve();

  function beginReply(message: Message): void {
    endReply();
    seenReplies.add(message.id);
    arriving = message;
    callsToCome = 0;
    for (const { reply, withImages } of onTheWay.splice(0)) reply.onDelivered?.(withImages);
    meter.startTurn();
    meter.emit(activity("Thinking"));
  }

  function endReply(): void {
    if (!arriving) return;
    const [usage, budgetUsd] = priceReply(arriving.model, arriving.usage);
    arriving = undefined;
    lastCost = usage.costUsd ?? budgetUsd ?? 0;
    meter.record(usage, budgetUsd);
  }

  /** Whatever we say next starts a request, so this is the moment to keep the limits. Returns a warning if they are near. */
  function beforeRequest(): string {
    if (meter.turnsLeft() <= 0) meter.startTurn();
    if (meter.usdLeft() <= lastCost) throw budgetSpent(meter);
    return warnOfLimit(assignment, meter);
  }

  async function runCall(tool: Tool, input: unknown): Promise<ToolReply> {
    while (!isCleared || arriving) await once(changes, "change", { signal: ending.signal });
    ending.signal.throwIfAborted();
    silence.stop();
    const reply = await tool.call(input);
    // Left unanswered, the last call costs no further request.
    if (assignment.isFinished()) throw FINISHED;
    const warning = --callsToCome > 0 ? "" : beforeRequest();
    handedOver.add(reply);
    silence.wait();
    return { ...reply, text: reply.text + warning };
  }

  /** Left alone, Claude Code tries ten times, over minutes. Its first try after a 401 may bring a renewed login. */
  function retry({ attempt = 1, error_status, retry_delay_ms = 0 }: Event & { type: "system" }): void {
    endReply();
    const status = error_status ?? undefined;
    if (status && attempt > (status === 401 ? 1 : MOST_RETRIES))
      throw stopFor(NAME, { status, said: `status ${status}` }, LOGIN_REFUSED);
    announceRetry(meter, NAME, status, retry_delay_ms);
    silence.wait(retry_delay_ms);
  }

  async function take(event: Event, tell: (texts: string[]) => void): Promise<void> {
    if (event.type === "system") {
      if (event.subtype === "api_retry") retry(event);
      if (event.subtype !== "init") return;
      checkTools(event.tools, ownNames);
      isCleared = true;
      silence.wait();
    } else if (event.type === "stream_event") {
      const step = event.event;
      if (step.type === "message_start") beginReply(step.message);
      else if (step.type === "message_stop") endReply();
      else if (arriving) arriving.usage.output_tokens = step.usage.output_tokens;
    } else if (event.type === "assistant") {
      const { message } = event;
      if (message.model === "<synthetic>") return;
      if (!isCleared) checkTools(undefined, ownNames);
      // After a broken stream, Claude Code asks again without one.
      if (!seenReplies.has(message.id)) {
        beginReply(message);
        endReply();
      }
      callsToCome += message.content.filter(({ name }) => name && ownNames.includes(name)).length;
      for (const { text } of message.content) if (text) assignment.onText?.(text);
    } else if (event.type === "user") {
      for (const { content = [] } of event.message.content) {
        const echo = content.map(({ text }) => text ?? "").join("");
        const reply = [...handedOver].find(({ text }) => echo.startsWith(text.trim()));
        if (!reply) continue;
        handedOver.delete(reply);
        onTheWay.push({ reply, withImages: content.some(({ type }) => type === "image") });
      }
    } else {
      endReply();
      if (event.is_error || event.subtype !== "success") throw stopForResult(event, meter);
      if (!isCleared) checkTools(undefined, ownNames);
      silence.stop();
      const answer = await assignment.answerText(event.result ?? "");
      if (assignment.isFinished()) throw FINISHED;
      tell([answer + beforeRequest()]);
      silence.wait();
    }
  }

  async function read(program: UserProgram): Promise<never> {
    const tell = (texts: string[]): void => {
      const message = { role: "user", content: texts.map((text) => ({ type: "text", text })) };
      program.stdin.write(`${JSON.stringify({ type: "user", message })}\n`);
    };
    let complaint = "";
    program.stderr.on("data", (chunk) => {
      complaint = `${complaint}${chunk}`.slice(-300);
    });
    tell(assignment.opening);
    for await (const line of readLines(program.stdout)) {
      silence.hear();
      const event = !ending.signal.aborted && eventIn(line);
      if (event) await take(event, tell);
      changes.emit("change");
    }
    const cause = oneLine(complaint) || `exit code ${await program.ended}`;
    throw new RunStopped(
      "service",
      `Claude Code ended early (${cause}); update it with "claude update", and try again.`,
    );
  }

  return {
    call(tool, input) {
      // In the order given, since a call may rely on the one before it.
      const reply = calls.then(() => runCall(tool, input));
      calls = reply.catch(end);
      return reply.catch(() => new Promise<never>(() => {}));
    },
    async follow(start) {
      meter.signal.throwIfAborted();
      beforeRequest();
      const onStop = (): void => end(meter.signal.reason);
      meter.signal.addEventListener("abort", onStop);
      const program = start();
      read(program).catch(end);
      await once(ending.signal, "abort");
      meter.signal.removeEventListener("abort", onStop);
      // Given time to shut down, it tells the model that the unanswered call failed, and that request is paid for.
      program.kill();
      await Promise.all([program.ended, calls]);
      silence.stop();
      endReply();
      if (ending.signal.reason !== FINISHED) throw ending.signal.reason;
    },
  };
}

function checkTools(listed: string[] | undefined, ours: string[]): void {
  const others = listed?.filter((name) => !ours.includes(name)) ?? [];
  if (others.length > 0) {
    throw new RunStopped(
      "service",
      `Claude Code offered the verifier tools that are not ours (${oneLine(listSome(others), 200)}), so it was stopped; update it, or use another verifier.`,
    );
  }
  if (!ours.every((name) => listed?.includes(name))) {
    throw new RunStopped(
      "service",
      `Claude Code did not load our tools; allow the MCP server "${SERVER_NAME}" in its settings, or use another verifier.`,
    );
  }
}

function stopForResult(result: Event & { type: "result" }, meter: Meter): RunStopped {
  if (result.subtype === "error_max_budget_usd") return budgetSpent(meter);
  const said = oneLine(result.result ?? result.errors?.join(" ") ?? result.subtype, 300);
  if (/not logged in/i.test(said)) return new RunStopped("service", SIGN_IN);
  const status = result.api_error_status;
  if (status) return stopFor(NAME, { status, said }, LOGIN_REFUSED);
  const reason =
    result.stop_reason === "refusal" ? "refusal" : /prompt is too long/i.test(said) ? "context" : "service";
  return new RunStopped(reason, `Claude Code stopped (${said}); put that right, or use another verifier.`);
}

const amount = z.number().nullish();
const Tokens = z.object({
  input_tokens: amount,
  output_tokens: amount,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount,
  cache_creation: z.object({ ephemeral_1h_input_tokens: amount }).nullish(),
});

const Part = z.object({ type: z.string(), text: z.string().optional(), name: z.string().optional() });
const parts = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((content) => (typeof content === "string" ? [{ type: "text", text: content }] : content), z.array(item));

const Message = z.object({ id: z.string(), model: z.string(), usage: Tokens, content: parts(Part) });
type Message = z.infer<typeof Message>;

/** The lines of `--output-format stream-json` that we act on. */
const Event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    subtype: z.string(),
    tools: z.array(z.string()).optional(),
    attempt: z.number().optional(),
    error_status: amount,
    retry_delay_ms: z.number().optional(),
  }),
  z.object({
    type: z.literal("stream_event"),
    event: z.discriminatedUnion("type", [
      z.object({ type: z.literal("message_start"), message: Message }),
      z.object({ type: z.literal("message_delta"), usage: Tokens }),
      z.object({ type: z.literal("message_stop") }),
    ]),
  }),
  z.object({ type: z.literal("assistant"), message: Message }),
  z.object({
    type: z.literal("user"),
    message: z.object({ content: parts(z.object({ content: parts(Part).optional() })) }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string(),
    is_error: z.boolean().optional(),
    api_error_status: amount,
    result: z.string().optional(),
    errors: z.array(z.string()).optional(),
    stop_reason: z.string().nullish(),
  }),
]);
type Event = z.infer<typeof Event>;

/** Undefined for any other line. */
function eventIn(line: string): Event | undefined {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
