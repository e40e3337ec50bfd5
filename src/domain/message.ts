import type { Phrase } from "./phrase";

/** A sentence in English. With a phrase, the editor can show it in another language. */
export interface Message {
  message: string;
  phrase?: Phrase;
}

/** A Message among the arguments is translated too. A string, such as a model's or a user's text, never is. */
type Argument = string | number | Message;

/** The key is the English sentence with {0} for each argument. It must be a literal, so that the tests find it. */
export function say(key: string, ...args: Argument[]): Message {
  const phrase = {
    key,
    args: args.map((each) => (typeof each === "object" ? (each.phrase ?? each.message) : `${each}`)),
  };
  return { message: inEnglish(phrase), phrase };
}

/** Like `say`, for advice that names a flag in a terminal and a command or setting in the editor. */
export function advise(key: string, editorKey: string, ...args: Argument[]): Message {
  const { message, phrase } = say(key, ...args);
  return { message, phrase: phrase && { ...phrase, editorKey } };
}

export function toMessage(text: string | Message): Message {
  return typeof text === "string" ? { message: text } : { message: text.message, phrase: text.phrase };
}

export function inEnglish({ key, args }: Phrase): string {
  const texts = args.map((each) => (typeof each === "string" ? each : inEnglish(each)));
  return key.replace(/\{(\d)\}/g, (_, index) => texts[index] ?? "");
}
