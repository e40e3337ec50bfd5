import { z } from "zod";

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

export const Message = z.object({ id: z.string(), model: z.string(), usage: Tokens, content: parts(Part) });
export type Message = z.infer<typeof Message>;

/** The lines of `--output-format stream-json` that we act on. */
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.string(), tools: z.array(z.string()).optional() }),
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
    result: z.string().optional(),
    errors: z.array(z.string()).optional(),
    stop_reason: z.string().nullish(),
  }),
]);
export type Event = z.infer<typeof Event>;

/** Undefined for any other line. */
export function eventIn(line: string): Event | undefined {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
