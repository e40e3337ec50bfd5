import { stripVTControlCharacters } from "node:util";
import { countLeading } from "./lists";

/** Controls, and the marks that reverse the direction of text. Tabs and line feeds are kept. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Makes foreign text safe to print: it can no longer move the cursor, set a title, hide a link or reorder itself. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(UNPRINTABLE, "");
}

/** Plain text on one line, cut to `limit` characters. */
export function oneLine(text: string, limit = Number.POSITIVE_INFINITY): string {
  const line = plainText(text).replace(/\s+/g, " ").trim();
  return line.length > limit ? `${cut(line, limit - 1)}…` : line;
}

/** The start of a text, never ending in half a character. */
export function cut(text: string, limit: number): string {
  return text.slice(0, limit).replace(/[\ud800-\udbff]$/, "");
}

/** The lines of a file, as an editor numbers them. */
export function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  // Locale data is slow to load, and small numbers need none.
  const digits = Number.isInteger(amount) && amount < 1000 ? amount : amount.toLocaleString("en");
  return `${digits} ${amount === 1 ? noun : plural}`;
}

/** Names the first few items and counts the rest. */
export function listSome(items: string[], limit = 5): string {
  const rest = items.length - limit;
  return items.slice(0, limit).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** The offset at which each line begins. */
export function lineStarts(text: string, lineBreak = /\r\n|\r|\n/g): number[] {
  const starts = [0];
  for (const match of text.matchAll(lineBreak)) starts.push(match.index + match[0].length);
  return starts;
}

/** Returns a function that gives the line, counted from 1, which holds an offset. */
export function lineFinder(text: string): (offset: number) => number {
  const starts = lineStarts(text);
  return (offset) => countLeading(starts, (start) => start <= offset);
}

const LONGEST_QUOTE = 600;

/** What a program printed, on one line: from its first error, or else the end. */
export function quoteLog(output: string): string {
  const text = plainText(output);
  const error = /^.*(error|fatal)\b/im.exec(text);
  return oneLine(text.slice(error?.index ?? -LONGEST_QUOTE), LONGEST_QUOTE);
}

export function paragraphs(parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
