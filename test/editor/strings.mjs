import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";

export const sourceOf = (patterns) =>
  globSync(patterns)
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");

export const EDITOR_SOURCE = ["src/extension.ts", "src/editor/**/*.ts"];

const LITERAL = String.raw`"(?:[^"\\]|\\.)*"|'[^'\\]*'`;

/** Every text that the editor can show in another language: its own, and the keys of the core's messages. */
export function translatableStrings() {
  const own = sourceOf(EDITOR_SOURCE).matchAll(new RegExp(String.raw`\bt\(\s*(${LITERAL})`, "g"));
  const core = sourceOf(["src/**/*.ts"]).matchAll(
    new RegExp(String.raw`\b(?:(?:say|activity)\(|advise\(\s*(?:${LITERAL}),)\s*(${LITERAL})`, "g"),
  );
  const keys = [...own, ...core].map(([, text]) => (text.startsWith("'") ? text.slice(1, -1) : JSON.parse(text)));
  return [...new Set(keys)].sort();
}
