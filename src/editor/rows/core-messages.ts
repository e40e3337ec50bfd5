import { t } from "@vscode/l10n";
import { inEnglish } from "../../domain/message";
import type { Phrase } from "../../domain/phrase";

/**
 * The core speaks English, and its words are stored in reports. These are the sentences of its that the editor shows
 * most, each with {0} where its text varies and | where the core joins it from pieces. A
 * test checks that the core still says each of them.
 */
export const CORE_SENTENCES = [
  "The diff really lies in what these criteria are about",
  "These criteria were written on this branch or outside git, and nobody has reviewed them.",
  "This file steers the verifier, git does not hold it, and nobody has accepted it.",
  "Criterion {0} was removed: {1}",
  "Criterion {0} was reworded from {1} to {2}",
  "The check of criterion {0} was changed from {1} to {2}",
  "The task {0} was removed.",
  "The contract is |as at the base|.",
  "The contract is |as handed off|.",
  "The contract is |as last accepted|.",
  "The contract is |as first verified|.",
  "The contract was edited. It is verified |as at the base| until a person accepts the edit.",
  "The contract was edited. It is verified |as handed off| until a person accepts the edit.",
  "The contract was edited. It is verified |as last accepted| until a person accepts the edit.",
  "The contract was edited. It is verified |as first verified| until a person accepts the edit.",
];

/** Apart from the rest, so that a verifier's note which begins with "Running" is left as it is. */
export const CORE_ACTIVITIES = [
  "Thinking",
  "Taking a snapshot",
  "Setting up: {0}",
  "Waiting for another run of this repository",
  "Running {0} on the base",
  "Running {0}",
  "Reading the diff of {0}",
  "Reading {0}",
  "Searching for {0}",
];

export const CORE_MESSAGES = CORE_SENTENCES.map((sentence) => sentence.replaceAll("|", ""));

/** The core names the fix as a terminal would apply it. */
export const EDITOR_ADVICE: Record<string, string> = {
  '"taskverify grant"': "“Set network access”",
  "`taskverify grant`": "“Set network access”",
  '"taskverify accept"': "“Accept these criteria”",
  '"taskverify plan"': "“Draft criteria”",
  "with --base": "with “Verify against another base”",
  "with --claude-path": "in the setting taskverify.claudePath",
  "in TASKVERIFY_BROWSER": "in the setting taskverify.browserPath",
  ", or let it use ANTHROPIC_API_KEY with --pass-api-key": "",
  ", or verify with --committed": "",
};

const LONGEST_TRANSLATED = 1000;
const patterns = new Map<string, RegExp>();

/**
 * A text of the core's in the editor's language and terms. Code that copies a record and rewrites its text leaves the
 * old phrase behind, so a phrase counts only while it still says that text.
 */
export function inOwnLanguage(text: string, phrase?: Phrase | string[]): string {
  if (Array.isArray(phrase)) return byWording(text, phrase);
  return phrase && inEnglish(phrase) === text ? translate(phrase) : byWording(text);
}

function translate({ key, editorKey, args }: Phrase): string {
  return t(editorKey ?? key, ...args.map((each) => (typeof each === "string" ? each : translate(each))));
}

function byWording(message: string, templates = CORE_MESSAGES): string {
  if (message.length > LONGEST_TRANSLATED) return message;
  for (const template of templates) {
    const match = patternOf(template).exec(message);
    if (match) return t(template, ...match.slice(1));
  }
  return Object.entries(EDITOR_ADVICE).reduce((text, [flag, action]) => text.replace(flag, action), message);
}

function patternOf(template: string): RegExp {
  const pattern =
    patterns.get(template) ??
    new RegExp(`^${template.replace(/[.*+?^$()[\]\\]/g, "\\$&").replace(/\{\d\}/g, "(.+?)")}$`);
  patterns.set(template, pattern);
  return pattern;
}
