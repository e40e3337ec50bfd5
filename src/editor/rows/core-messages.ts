import { t } from "@vscode/l10n";
import { inEnglish } from "../../domain/message";
import type { Phrase } from "../../domain/phrase";

/**
 * A text of the core's in the editor's language and terms. One with no phrase, such as a model's note, stays as it is.
 * Code that copies a record and rewrites its text leaves the old phrase behind, so a phrase counts only while it still
 * says that text.
 */
export function inOwnLanguage(text: string, phrase: Phrase | undefined): string {
  return phrase && inEnglish(phrase) === text ? translate(phrase) : text;
}

function translate({ key, editorKey, args }: Phrase): string {
  return t(editorKey ?? key, ...args.map((each) => (typeof each === "string" ? each : translate(each))));
}
