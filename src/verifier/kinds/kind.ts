import { UserError } from "../../domain/errors";
import { type Message, say } from "../../domain/message";
import type { Agent } from "../agent";
import type { AskEditor, EditorModel } from "../models/editor-chat";

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

/** One kind of verifier. Every face loads these files, so what is heavy is imported only inside `connect`. */
export interface Kind {
  /** As in `--verifier` and `taskverify.verifier`. */
  name: string;
  /** All that it reads. Whatever is set for another kind never reaches it. */
  settings: Setting[];
  /** For a kind that sends a key to the address in `baseUrl`. */
  endpoint?: { url: string; urlVariable: string; keyVariable: string };
  /** Only the editor can reach it. */
  needsEditor?: true;
  /** Its entries in the editor's picker. */
  offers(models: EditorModel[]): Offer[];
  /** Says who pays and which limits hold, and sends nothing to a model. Rejects with UserError "no-model". */
  connect(options: Options, askEditor?: AskEditor): Promise<Agent | undefined>;
}

export interface Setting {
  /** Its name among the options, and after `taskverify.` in the editor. */
  name: string;
  flag?: { usage: string; help: string; variable?: string; choices?: readonly string[]; isProgram?: true };
  /** In the editor, a part of the "choice" goes when another verifier is chosen, and a "preference" stays. */
  inEditor?: "choice" | "preference";
}

export interface Offer {
  group?: Message;
  icon: string;
  label: string | Message;
  description?: string;
  detail?: Message;
  /** The settings that it stands for. */
  sets?: Record<string, string>;
  /** What the person has to enter. */
  asks?: "key" | "endpoint";
  /** The address that is suggested for an endpoint. */
  example?: string;
}

/** Who verifies, as plain data that can cross to another process. */
export interface Choice {
  kind: string;
  options?: Options;
}

/** The values of a kind's settings, and what the face found for it. */
export interface Options {
  [setting: string]: unknown;
  model?: string;
  effort?: Effort;
  baseUrl?: string;
  /** The key for `baseUrl`, and for no other address. */
  apiKey?: string;
  /** Where the key came from, so that people know which account pays. */
  keySource?: string | Message;
  offered?: EditorModel;
  /** In seconds, as it was typed. */
  maxSilence?: string | number;
}

export const MODEL: Setting = {
  name: "model",
  flag: { usage: "--model <name>", help: "the model to ask", variable: "TASKVERIFY_MODEL" },
  inEditor: "choice",
};

export const BASE_URL: Setting = {
  name: "baseUrl",
  flag: { usage: "--base-url <url>", help: "another endpoint (env: ANTHROPIC_BASE_URL or OPENAI_BASE_URL)" },
  inEditor: "choice",
};

export const EFFORT: Setting = {
  name: "effort",
  flag: { usage: "--effort <level>", help: "how hard the model thinks", choices: EFFORTS },
  inEditor: "preference",
};

/** With the second, shorter try that an endpoint gets, a silent service is named within two minutes. */
export const DEFAULT_SILENCE_S = 80;
/** Node's `fetch` gives up by itself at five minutes. */
const LONGEST_SILENCE_S = 290;

export const MAX_SILENCE: Setting = {
  name: "maxSilence",
  flag: {
    usage: "--max-silence <seconds>",
    help: `how long a model may give no sign of life (default: ${DEFAULT_SILENCE_S})`,
  },
  inEditor: "preference",
};

export function readSilenceMs({ maxSilence = DEFAULT_SILENCE_S }: Options): number {
  const seconds = Number(maxSilence);
  if (seconds > 0 && seconds <= LONGEST_SILENCE_S) return seconds * 1000;
  throw new UserError("no-model", `Give the limit on silence in seconds, above 0 and at most ${LONGEST_SILENCE_S}.`);
}

/** Refuses an address or a key that cannot work, and says who pays. */
export function checkEndpoint(baseUrl: string, { apiKey, keySource = "" }: Options): Pick<Agent, "payer" | "phrase"> {
  if (!/^https?:\/\//.test(baseUrl) || !URL.canParse(baseUrl))
    refuse("The endpoint's base URL is not a web address; write it in full, as in http://localhost:11434.");
  const { host, username, password } = new URL(baseUrl);
  if (username || password) refuse("The endpoint's base URL holds a login; take it out, and give it as the API key.");
  if (apiKey && !/^[ -~]+$/.test(apiKey))
    refuse(say("The key in {0} holds a line break or another character that no key has; copy it again.", keySource));
  return paidBy(apiKey ? say("the API key in {0}, at {1}", keySource, host) : say("{0}, with no API key", host));
}

function refuse(why: string | Message): never {
  throw new UserError("no-model", why);
}

export function paidBy({ message, phrase }: Message): Pick<Agent, "payer" | "phrase"> {
  return { payer: message, phrase };
}
