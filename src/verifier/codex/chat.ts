import { z } from "zod";
import { say } from "../../domain/message";
import { watchSilence } from "../../domain/silence";
import { listSome, oneLine, paragraphs } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { type Assignment, toInputSchema } from "../agent";
import { type Chat, contextFull, declined, type Reply, type Turn } from "../conversation";
import { budgetSpent, type Meter } from "../meter";
import { withWholeCharacters } from "../models/endpoint";
import { announceRetry, stopFor, wentSilent } from "../models/failures";
import { parseCalls, resultText, toDataUrl } from "../models/openai-parts";
import { fromOpenAiTokens, priceReply } from "../models/prices";
import { type AppServer, unusable } from "./app-server";

export const SIGN_IN = say('Codex is not signed in; run "codex login".');

interface Thread {
  model: string;
  settings: object;
  silenceMs: number;
}

/**
 * Codex is given our tools as the client's own, and cannot ask the model again until we have answered their calls. That
 * makes it a Chat like any other, so our loop runs the calls and keeps the limits.
 */
export async function openChat(server: AppServer, thread: Thread, assignment: Assignment, meter: Meter): Promise<Chat> {
  const threadId = await startThread(server, thread, assignment, meter);
  const ours = assignment.tools.map(({ name }) => name);
  const silence = watchSilence(thread.silenceMs, () => server.stop(wentSilent("Codex", thread.silenceMs)));
  server.signs.on("life", silence.hear);
  /** Codex's requests for the results of calls, and our results. Either may come first. */
  const asked = new Map<string, number | string>();
  const results = new Map<string, Turn["results"][number]>();
  let opening = assignment.opening;
  let isTurnOpen = false;
  let lastCost = 0;

  function answerCalls(): void {
    for (const [callId, id] of asked) {
      const result = results.get(callId);
      if (!result) continue;
      asked.delete(callId);
      const images = (result.reply.images ?? []).map((image) => ({ type: "inputImage", imageUrl: toDataUrl(image) }));
      const contentItems = [{ type: "inputText", text: withWholeCharacters(resultText(result)) }, ...images];
      server.answer(id, { success: true, contentItems });
    }
  }

  async function send({ results: given, text = "" }: Turn): Promise<void> {
    for (const result of given) {
      const reply = { ...result.reply, text: paragraphs([result.reply.text, text]) };
      results.set(result.callId, result === given.at(-1) ? { ...result, reply } : result);
    }
    answerCalls();
    if (isTurnOpen) return;
    const input = [...opening, text].filter(Boolean).map((part) => ({ type: "text", text: withWholeCharacters(part) }));
    [opening, isTurnOpen] = [[], true];
    await server.ask("turn/start", { threadId, input }, z.object({}));
  }

  async function readReply(): Promise<Reply> {
    const reply: Reply = { text: "", calls: [], stop: "done", sawImages: true };
    let responses = 0;
    while (true) {
      const event = Event.safeParse(await server.next()).data;
      if (event?.method === "item/tool/call") {
        asked.set(event.params.callId, event.id);
        answerCalls();
      } else if (event?.method === "rawResponseItem/completed") {
        const { type, tools = [], call_id: id = "", name = "", arguments: input = "", output } = event.params.item;
        refuseForeign(
          tools.flatMap((tool) => tool.tools ?? tool).flatMap(({ name = "?" }) => (ours.includes(name) ? [] : name)),
        );
        // Codex answers a call that is not ours, or not JSON, by itself.
        if (type === "function_call" && ours.includes(name))
          reply.calls.push(...(parseCalls([{ id, name, arguments: input }]) ?? []));
        const sent = type === "function_call_output" ? results.get(id)?.reply : undefined;
        if (sent && !JSON.stringify(output).includes(JSON.stringify(withWholeCharacters(sent.text)).slice(1, -1)))
          throw unusable("it changed a tool's reply");
        if (sent?.images?.length && !JSON.stringify(output).includes('"input_image"')) reply.sawImages = false;
      } else if (event?.method === "item/completed" || event?.method === "item/started") {
        const { type, text } = event.params.item;
        if (type === "contextCompaction") throw contextFull();
        if (!HARMLESS_ITEMS.includes(type)) refuseForeign([type]);
        if (type === "agentMessage" && event.method === "item/completed") reply.text += `${text}\n`;
      } else if (event?.method === "mcpServer/startupStatus/updated") {
        refuseForeign([event.params.name]);
      } else if (event?.method === "rawResponse/completed") {
        const {
          inputTokens = 0,
          outputTokens = 0,
          cachedInputTokens,
          cacheWriteInputTokens,
        } = event.params.usage ?? {};
        const tokens = fromOpenAiTokens(inputTokens, outputTokens, cachedInputTokens, cacheWriteInputTokens);
        const [usage, budgetUsd = 0] = priceReply(thread.model, tokens);
        meter.record(usage, budgetUsd);
        lastCost = budgetUsd;
        // Codex asked again without us.
        if (responses++ > 0) meter.startTurn();
        if (reply.calls.length > 0) return reply;
        if (meter.usdLeft() <= 0) throw budgetSpent(meter);
      } else if (event?.method === "error") {
        if (!event.params.willRetry) throw stopForError(event.params.error);
        announceRetry(meter, "Codex", readStatus(event.params.error), 1000);
      } else if (event?.method === "turn/completed") {
        isTurnOpen = false;
        return reply;
      }
    }
  }

  return async (turn) => {
    // Codex takes no cap on a reply, so the last one stands for the next.
    if (meter.usdLeft() <= lastCost) throw budgetSpent(meter);
    silence.wait();
    try {
      await send(turn);
      const reply = await readReply();
      return { ...reply, text: reply.text.trim() };
    } finally {
      silence.stop();
    }
  };
}

async function startThread(server: AppServer, thread: Thread, assignment: Assignment, meter: Meter): Promise<string> {
  const started = await server.ask(
    "thread/start",
    {
      model: thread.model,
      config: thread.settings,
      baseInstructions: withWholeCharacters(assignment.system),
      dynamicTools: assignment.tools.map((tool) => ({
        type: "function",
        name: tool.name,
        description: tool.description,
        inputSchema: toInputSchema(tool),
      })),
      // With no environment, Codex has nowhere to run a command or to change a file.
      environments: [],
      sandbox: "read-only",
      approvalPolicy: "never",
      // The list prices are those of this tier.
      serviceTier: null,
      ephemeral: true,
      experimentalRawEvents: true,
    },
    z.object({ thread: z.object({ id: z.string() }), instructionSources: z.array(z.string()) }),
  );
  if (meter.usage().requests === 0) {
    for (const path of started.instructionSources) {
      const { message, phrase } = say("Codex shows the verifier your own {0}, and has no switch for that.", path);
      meter.emit({ type: "notice", text: message, phrase });
    }
  }
  return started.thread.id;
}

const HARMLESS_ITEMS = ["userMessage", "agentMessage", "reasoning", "dynamicToolCall"];

function refuseForeign(tools: string[]): void {
  if (tools.length === 0) return;
  throw new RunStopped(
    "service",
    `Codex offered the verifier tools that are not ours (${oneLine(listSome(tools), 200)}), so it was stopped; use another verifier.`,
  );
}

const STATUSES: Record<string, number> = {
  badRequest: 400,
  unauthorized: 401,
  usageLimitExceeded: 402,
  modelNotFound: 404,
  contextWindowExceeded: 413,
  rateLimitExceeded: 429,
};

function readStatus({ codexErrorInfo: info }: TurnError): number | undefined {
  return typeof info === "string" ? STATUSES[info] : (Object.values(info ?? {})[0]?.httpStatusCode ?? undefined);
}

function stopForError(error: TurnError): RunStopped {
  const { message: said, codexErrorInfo: info } = error;
  if (typeof info === "string" && /Policy(Violation)?$/.test(info)) return declined(info);
  const status = readStatus(error);
  if (status) return stopFor("Codex", { said, status }, say('The login of Codex was refused; run "codex login"'));
  return new RunStopped("service", `Codex stopped (${oneLine(said, 300)}); put that right, or use another verifier.`);
}

const TurnError = z.object({
  message: z.string(),
  codexErrorInfo: z
    .union([z.string(), z.record(z.string(), z.object({ httpStatusCode: z.number().nullish() }))])
    .nullish()
    .catch(null),
});
type TurnError = z.infer<typeof TurnError>;

const word = z.string().optional();
const count = z.number().optional();
const RawItem = z.object({
  type: z.string(),
  tools: z.array(z.object({ name: word, tools: z.array(z.object({ name: word })).optional() })).optional(),
  call_id: word,
  name: word,
  arguments: word,
  output: z.unknown().optional(),
});
const Tokens = z.object({
  inputTokens: count,
  outputTokens: count,
  cachedInputTokens: count,
  cacheWriteInputTokens: count,
});

/** What Codex sends that we act on. */
const Event = z.discriminatedUnion("method", [
  z.object({
    method: z.literal("item/tool/call"),
    id: z.union([z.number(), z.string()]),
    params: z.object({ callId: z.string() }),
  }),
  z.object({ method: z.literal("rawResponseItem/completed"), params: z.object({ item: RawItem }) }),
  z.object({ method: z.literal("rawResponse/completed"), params: z.object({ usage: Tokens.nullish() }) }),
  z.object({
    method: z.literal(["item/started", "item/completed"]),
    params: z.object({ item: z.object({ type: z.string(), text: word }) }),
  }),
  z.object({ method: z.literal("mcpServer/startupStatus/updated"), params: z.object({ name: z.string() }) }),
  z.object({ method: z.literal("error"), params: z.object({ error: TurnError, willRetry: z.boolean() }) }),
  z.object({ method: z.literal("turn/completed") }),
]);
