export const LINE_BREAK = /\r\n|\r|\n/;

export function detectLineEnding(text: string): string {
  return LINE_BREAK.exec(text)?.[0] ?? "\n";
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: Unlike other control sequences, these never span lines.
const COLOUR_CODE = /\x1b\[[\d;:]*m/g;

/** As a reader sees them: text copied from a web page has no-break spaces, and text from a terminal has colour codes. */
export function splitTaskLines(text: string): string[] {
  return text.replaceAll("\u00a0", " ").replace(COLOUR_CODE, "").split(LINE_BREAK);
}

/** Wording with "\n" for line breaks and no white space at its own or its lines' ends. */
export function tidy(text: string): string {
  return splitTaskLines(text)
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();
}

/** Two wordings that differ only in white space or Unicode composition give the same string. */
export function comparable(text: string): string {
  return text.normalize("NFC").replace(/\s+/g, " ").trim();
}

/** A name that is easy to type, from the first words of a title in any script. */
export function slugify(title: string): string {
  const words =
    title
      .normalize("NFC")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...words.slice(0, 6).join("-")].slice(0, 48).join("").replace(/-$/, "");
}

/** Makes `out_of_scope`, `out-of-scope` and `outOfScope` one key. */
export function plainKey(key: string): string {
  return key.toLowerCase().replace(/[\s_-]/g, "");
}
