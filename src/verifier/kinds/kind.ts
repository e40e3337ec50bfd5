import type { Message } from "../../domain/message";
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
}

export const MODEL: Setting = {
  name: "model",
  flag: { usage: "--model <name>", help: "the model to ask", variable: "TASKVERIFY_MODEL" },
  inEditor: "choice",
};

export const BASE_URL: Setting = {
  name: "baseUrl",
  flag: { usage: "--base-url <url>", help: "a Messages-compatible endpoint (env: ANTHROPIC_BASE_URL)" },
  inEditor: "choice",
};

export const EFFORT: Setting = {
  name: "effort",
  flag: { usage: "--effort <level>", help: "how hard the model thinks", choices: EFFORTS },
  inEditor: "preference",
};

export function paidBy({ message, phrase }: Message): Pick<Agent, "payer" | "phrase"> {
  return { payer: message, phrase };
}
