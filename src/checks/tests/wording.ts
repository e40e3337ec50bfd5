import type { Routine } from "./model";

const LONGEST_QUOTE = 90;

/** Code for a message: on one line, in backticks, and cut if long. */
export function quote(code: string): string {
  return `\`${shorten(code)}\``;
}

/** Such as `test "adds tax"` or `helper "checkTotals"`. */
export function testTitle({ kind, name }: Routine): string {
  return `${kind} "${shorten(name)}"`;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

function shorten(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > LONGEST_QUOTE ? `${[...line].slice(0, LONGEST_QUOTE - 1).join("")}…` : line;
}
