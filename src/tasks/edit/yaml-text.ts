import { stringify } from "yaml";

/** Ways to write a text as a YAML value, plainest first. `indent` is for the lines after the first. */
export function yamlForms(text: string, indent: string, isInFlow = false): string[] {
  const quoted = quote(text);
  if (isInFlow) return [quoted];
  const block = ["|-", ...text.split("\n").map((line) => line && indent + line)].join("\n");
  return text.includes("\n") ? [block, quoted] : [yamlLine(text), quoted, block];
}

/** A text on one line, in quotes only where YAML needs them. */
export function yamlLine(text: string): string {
  return stringify(text, { lineWidth: 0 }) === `${text}\n` && !/^\[|: |#/.test(text) ? text : quote(text);
}

/** A JSON string is a YAML string, once the characters that editors take for line breaks are escaped too. */
function quote(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
