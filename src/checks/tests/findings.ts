import type { Finding } from "../../domain/check";
import type { Routine } from "./model";

type Report = (severity: Finding["severity"], rule: string, message: string) => Finding;

/** Makes findings at a line of the work. */
export function at(place: Pick<Routine, "file" | "line">, line = place.line): Report {
  return (severity, rule, message) => ({ severity, rule, file: place.file, line, message });
}

/** Makes findings at a line that only the base has. */
export function atBase(place: Pick<Routine, "file" | "line">, line = place.line): Report {
  return (...report) => ({ ...at(place, line)(...report), side: "base" });
}

export function softened(finding: Finding): Finding {
  return { ...finding, severity: "warn" };
}

/** Says that something was not compared, so that silence about it is not taken for a pass. */
export function notChecked(file: string, message: string, line = 1): Finding {
  return at({ file, line })("warn", "not-checked", message);
}

const LONGEST_QUOTE = 90;

/** Code for a message: on one line, in backticks, and cut if long. */
export function quote(code: string): string {
  return `\`${shorten(code)}\``;
}

/** Such as `test "adds tax"` or `helper "checkTotals"`. */
export function testTitle({ kind, name }: Routine): string {
  return name ? `${kind} "${shorten(name)}"` : `untitled ${kind}`;
}

function shorten(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > LONGEST_QUOTE ? `${[...line].slice(0, LONGEST_QUOTE - 1).join("")}…` : line;
}
