import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { CORE_ACTIVITIES, CORE_MESSAGES } from "../../src/editor/rows/core-messages";

export const sourceOf = (patterns) =>
  globSync(patterns)
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");

export const EDITOR_SOURCE = ["src/extension.ts", "src/editor/**/*.ts"];

/** Every text that the editor can show in another language. */
export function translatableStrings() {
  const calls = sourceOf(EDITOR_SOURCE).matchAll(/\bt\(\s*("(?:[^"\\]|\\.)*")/g);
  return [
    ...new Set([...[...calls].map(([, literal]) => JSON.parse(literal)), ...CORE_MESSAGES, ...CORE_ACTIVITIES]),
  ].sort();
}
