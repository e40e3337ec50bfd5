// A list on the one line of an input box. Globs hold commas and prose holds spaces, so semicolons divide the entries.

/** A line break has no key in an input box, so this sign stands for one, as in agent-project files. */
export const BREAK = " ⏎ ";

const ENTRY = /\s*"((?:[^"]|"")*)"\s*(?=[;；]|$)|[^;；]+/g;
/** People divide globs by commas all the same, and "a/**, b/**" would then be one sentence of prose. */
const GLOBS = /^\S*[*/.]\S*(, +\S*[*/.]\S*)+$/;

/** An entry that could be taken for several stands in quotes. */
export function joinEntries(entries: string[]): string {
  return entries
    .map((entry) => (/[;；]|^"/.test(entry) || GLOBS.test(entry) ? `"${entry.replaceAll('"', '""')}"` : entry))
    .join("; ")
    .replaceAll("\n", BREAK);
}

export function splitEntries(typed: string): string[] {
  return [...typed.replaceAll(BREAK, "\n").matchAll(ENTRY)]
    .flatMap(([written, quoted]) => {
      const entry = written.trim();
      return quoted?.replaceAll('""', '"') ?? (GLOBS.test(entry) ? entry.split(/, +/) : entry);
    })
    .filter(Boolean);
}
