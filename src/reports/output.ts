import { plainText } from "../domain/text";
import { lastLines } from "./markup";

/** A frame of Node, the JVM or .NET; of node:test's TAP; of Vitest; of Python; of Ruby. */
const FRAME =
  /^\s+(at .*(:\d+\)?|:line \d+|\((<anonymous>|Native Method|Unknown Source|index \d+)\))( \{)?|stack: \|-|([\w.<> [\]]+ \()?(node:|file:|\/)?[^\s()]+:\d+:\d+\)?|❯ .*:\d+:\d+|File ".*", line \d+, in .*|from \S+:\d+:in .*)$/;
const COMPLAINT = /^\s*(error:|[\w.]*(Error|Exception)\b|E {3}|FAIL\b|(thread .* )?panicked|--- FAIL)/;
const LONGEST_FRAME = 500;

/** The lines from the first complaint on, or else the last ones, without stack frames. */
export function telling(output: string, most = 6): string {
  const lines = withoutFrames(output).filter((line) => line.trim());
  const first = lines.findIndex((line) => COMPLAINT.test(line));
  if (first < 0) return lastLines(lines.join("\n"), most);
  // TAP holds a message of several lines as a YAML block, which ends where the indent does.
  const indent = /^(\s*)error: \|-$/.exec(lines[first] ?? "")?.[1];
  if (indent === undefined) return lastLines(lines.slice(first, first + most).join("\n"), most);
  const block = lines.slice(first + 1, first + 1 + most);
  const end = block.findIndex((line) => !line.startsWith(`${indent}  `));
  const message = block.slice(0, end < 0 ? most : end).map((line) => line.slice(indent.length + 2));
  return lastLines(message.join("\n"), most);
}

export function withoutFrames(output: string): string[] {
  return plainText(output)
    .split("\n")
    .filter((line) => line.length > LONGEST_FRAME || !FRAME.test(line));
}
