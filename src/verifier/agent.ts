import { z } from "zod";
import { errorMessage } from "../domain/errors";
import type { PayerEvent } from "../domain/events";
import type { Phrase } from "../domain/phrase";
import type { Limits } from "../domain/usage";
import type { Meter } from "./meter";

/** Whatever can work through an assignment with our tools: our own loop on a model, or another program over MCP. */
export interface Agent {
  kind: string;
  model: string;
  /** Which account pays, in a few words that hold no secret. */
  payer: string;
  /** The payer, for the editor to translate. */
  phrase?: Phrase;
  /** Its price is not known, so the limit on money cannot hold it. */
  isUnpriced?: boolean;
  /** What else decides its answers, such as the endpoint and the effort. A stored answer is reused only if this is the same. */
  variant?: string;
  /** How many tokens it can hold, if that is known. The first message is cut to suit. */
  contextTokens?: number;
  /** Starts from an empty context, and resolves once the assignment is finished. Rejects with RunStopped otherwise. */
  work(assignment: Assignment, meter: Meter): Promise<void>;
}

export interface Assignment {
  system: string;
  /** The first message. Every part but the last is the same in each batch of a run, and so is cached. */
  opening: string[];
  tools: Tool[];
  /** The tool whose call ends the work. */
  finalTool: string;
  isFinished(): boolean;
  /** Takes a reply that called no tool, and returns what to say if the work is still not finished. */
  answerText(text: string): Promise<string>;
  /** Told of what the model wrote between tool calls, for the transcript. */
  onText?(text: string): void;
}

export interface Tool {
  name: string;
  description: string;
  /** The arguments that the model is told of. `call` may take more. */
  schema: z.ZodType;
  /** The model is told only the names and types of the arguments. */
  isTerse?: boolean;
  /** Bad arguments get an error reply that the model can act on. It rejects only when the run has to stop. */
  call(input: unknown): Promise<ToolReply>;
}

export interface ToolReply {
  text: string;
  isError?: boolean;
  images?: Image[];
  /** To be called once the model has received the reply. What it shows enters the ledger only then. */
  onDelivered?(withImages: boolean): void;
}

export interface Image {
  mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  bytes: Buffer;
}

export function announcePayer({ model, payer, phrase, isUnpriced }: Agent, limits: Limits): PayerEvent {
  return { type: "payer", model, payer, phrase, isUnpriced, limits };
}

export function defineTool<Schema extends z.ZodType>(
  name: string,
  description: string,
  schema: Schema,
  run: (input: z.output<Schema>) => Promise<ToolReply>,
): Tool {
  return {
    name,
    description,
    schema,
    async call(input) {
      const parsed = schema.safeParse(input, {
        error: (issue) => (issue.input === undefined ? "Required" : undefined),
      });
      return parsed.success
        ? run(parsed.data)
        : errorReply(`Bad arguments for ${name}:\n${z.prettifyError(parsed.error)}`);
    },
  };
}

export function errorReply(problem: unknown): ToolReply {
  return { text: errorMessage(problem), isError: true };
}

const DETAILS = ["description", "minimum", "maximum", "maxLength", "maxItems"];

/** A tool's arguments as JSON Schema, in the form that a well-behaved caller sends them. */
export function toInputSchema(tool: Tool): { type: "object"; [keyword: string]: unknown } {
  const { $schema: _, ...schema } = z.toJSONSchema(tool.schema, {
    override({ jsonSchema }) {
      // We take null for an argument that is left out, but to say so of each would double the schema.
      const [first, second] = jsonSchema.anyOf ?? [];
      if (jsonSchema.anyOf?.length === 2 && second?.type === "null") {
        delete jsonSchema.anyOf;
        Object.assign(jsonSchema, first);
      }
      if (Array.isArray(jsonSchema.type) && jsonSchema.type[1] === "null") jsonSchema.type = jsonSchema.type[0];
      if (tool.isTerse) for (const keyword of DETAILS) delete jsonSchema[keyword];
    },
  });
  return { ...schema, type: "object" };
}

const MOST_STARTS = 200;

/** The JSON object with which a reply ends, fenced or bare. Undefined if it ends in anything else. */
export function trailingJson(reply: string): unknown {
  const text = reply
    .trimEnd()
    .replace(/(`{3,}|~{3,})$/, "")
    .trimEnd();
  if (!text.endsWith("}")) return undefined;
  // Only one start can give an object that reaches the end. One that begins a line is by far the likeliest.
  const starts = [...text.matchAll(/\{\s*"/g)].map(({ index }) => index).reverse();
  const atLineStart = starts.filter((index) => index === 0 || text[index - 1] === "\n");
  for (const start of [...atLineStart.slice(0, MOST_STARTS), ...starts.slice(0, MOST_STARTS)]) {
    try {
      return JSON.parse(text.slice(start));
    } catch {
      // This brace belongs to the prose, or to an object inside the one that we want.
    }
  }
  return undefined;
}
