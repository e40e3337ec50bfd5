export interface Entry {
  section: string;
  key: string;
  /** Everything up to the next key, continuation lines included. */
  value: string;
  line: number;
}

/** The keys of an INI or TOML file. Only their words are needed, so the two formats are read alike. */
export function sectionEntries(text: string): Entry[] {
  const entries: Entry[] = [];
  let section = "";
  for (const [index, raw] of text.split("\n").entries()) {
    const line = raw.replace(/(^|\s)#.*|^\s*;.*/, "");
    const [, heading] = /^\[+([^\]]+)\]+\s*$/.exec(line) ?? [];
    const [, key, value = ""] = /^([\w.-]+)\s*[=:]\s*(.*)/.exec(line) ?? [];
    const last = entries.at(-1);
    if (heading) section = heading;
    else if (key) entries.push({ section, key, value, line: index + 1 });
    else if (last) last.value += `\n${line}`;
  }
  return entries;
}

export function lineFinder(text: string): (offset: number) => number {
  return (offset) => text.slice(0, offset).split("\n").length;
}

/** The quoted strings in some text or, if it has none, its words. */
export function valuesIn(text: string): string[] {
  const quoted = [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map((match) => match[1] ?? match[2] ?? "");
  return (quoted.length > 0 ? quoted : text.split(/[\s,[\]]+/)).filter((value) => value !== "" && value !== "-");
}
