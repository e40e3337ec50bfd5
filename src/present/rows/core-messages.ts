import { t } from "@vscode/l10n";

/**
 * The core speaks English, and its words are stored in reports. These are the sentences of its that the editor shows
 * most, each with {0} where its text varies. A test checks that the core still says each of them.
 */
export const CORE_MESSAGES = [
  "The diff really lies in what these criteria are about",
  "Thinking",
  "Taking a snapshot",
  "Setting up: {0}",
  "Waiting for another run of this repository",
  "Running {0} on the base",
  "Running {0}",
  "Reading the diff of {0}",
  "Reading {0}",
  "Searching for {0}",
  "the API key in {0}, at {1}",
  "The run was cancelled.",
  "The limit of {0} minutes was reached; raise it and verify again.",
  "The limit of {0} turns was reached; raise it and verify again.",
  "Another request could exceed the limit of {0}; raise it and verify again.",
  "Every changed file is in scope.",
  "The scope is prose, which git cannot check.",
  "The task has no scope.",
  "The task does not explain this change: {0}",
  "These criteria were written on this branch or outside git, and nobody has reviewed them.",
  "This file steers the verifier, git does not hold it, and nobody has accepted it.",
  "Criterion {0} was removed: {1}",
  "Criterion {0} was reworded from {1} to {2}",
  "The check of criterion {0} was changed from {1} to {2}",
  "The task {0} was removed.",
  "Not checked, because there is no work to verify.",
  "This task has no acceptance criteria: add at least one.",
  "This repeats criterion {0}: delete one.",
  '"{0}" is a placeholder: write what must be true.',
  "Nothing here can be observed: say what someone does and what they then see.",
  '"{0}" can be judged either way: name the result, limit or cases that you mean.',
  "This makes two claims that can fail apart: give each a criterion of its own.",
  'The scope "{0}" matches no file: correct it, unless the task creates it.',
  'The out-of-scope "{0}" matches no file: check its spelling.',
];

const LONGEST_TRANSLATED = 1000;
let patterns: RegExp[] | undefined;

/** A message of the core's in the editor's language. One that is not known stays as it is. */
export function inOwnLanguage(message: string): string {
  if (message.length > LONGEST_TRANSLATED) return message;
  patterns ??= CORE_MESSAGES.map(
    (template) => new RegExp(`^${template.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(/\{\d\}/g, "(.+?)")}$`),
  );
  for (const [index, pattern] of patterns.entries()) {
    const match = pattern.exec(message);
    if (match) return t(CORE_MESSAGES[index] ?? message, ...match.slice(1));
  }
  return message;
}
