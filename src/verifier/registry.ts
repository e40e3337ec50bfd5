import { UserError } from "../domain/errors";
import { say } from "../domain/message";
import type { Agent } from "./agent";
import { anthropic } from "./kinds/anthropic";
import { claudeCode } from "./kinds/claude-code";
import { codex } from "./kinds/codex";
import { editor } from "./kinds/editor-model";
import type { Choice, Kind, Options, Setting } from "./kinds/kind";
import { openai } from "./kinds/openai";
import type { AskEditor } from "./models/editor-chat";

const none: Kind = {
  name: "none",
  settings: [],
  offers: () => [
    { icon: "circle-slash", label: say("No model"), detail: say("Only pinned commands and checks. Free.") },
  ],
  connect: async () => undefined,
};

/** Every kind of verifier, in the order of the editor's picker. */
export const KINDS: Kind[] = [editor, claudeCode, codex, anthropic, openai, none];

export const DEFAULT_KIND = anthropic;

export function findKind(name: string): Kind {
  const kind = KINDS.find((each) => each.name === name);
  if (kind) return kind;
  throw new UserError("no-model", say("There is no verifier named {0}; choose another verifier.", name));
}

/** A kind's options, from what `read` gives for each of its settings. A kind with an endpoint always gets an address. */
export function readOptions(kind: Kind, read: (setting: Setting) => unknown): Options {
  const options: Options = Object.fromEntries(kind.settings.map((each) => [each.name, read(each) || undefined]));
  return kind.endpoint ? { ...options, baseUrl: options.baseUrl ?? usualAddress(kind) } : options;
}

/** Where requests go when no address is named. */
export function usualAddress({ endpoint }: Kind): string {
  return endpoint ? process.env[endpoint.urlVariable]?.trim() || endpoint.url : "";
}

export function keyFromEnvironment({ endpoint }: Kind): Options {
  return endpoint ? { apiKey: process.env[endpoint.keyVariable]?.trim(), keySource: endpoint.keyVariable } : {};
}

/** A local endpoint needs no key, but it does need its model named. */
export function lacksKey({ endpoint }: Kind, { apiKey, baseUrl, model }: Options): boolean {
  return endpoint !== undefined && !apiKey && !(model && baseUrl !== endpoint.url);
}

/** Undefined for "none". */
export function connectVerifier({ kind, options = {} }: Choice, askEditor?: AskEditor): Promise<Agent | undefined> {
  return findKind(kind).connect(options, askEditor);
}
