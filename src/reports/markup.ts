import { cut, oneLine, plainText } from "../domain/text";

/** Foreign text as Markdown that shows just that text: no link, image, HTML, mention, table cell or formula. */
export function escaped(text: string): string {
  return (
    plainText(text)
      .replace(/[\\`*_[\]<>|~$&!#]/g, "\\$&")
      .replace(/^([ \t]*\d*)([-+=.)])/gm, "$1\\$2")
      .replace(/^[ \t]+/gm, "")
      // A bare address or a name after @ becomes a link however it is escaped, so an invisible joiner goes into it.
      .replace(/(:(?=\/\/)|\bwww(?=\.)|@(?=\w))/gi, "$1\u2060")
  );
}

export function inlineCode(text: string): string {
  const line = oneLine(text);
  const ticks = "`".repeat(longestRun(line) + 1);
  return line.includes("`") ? `${ticks} ${line} ${ticks}` : `${ticks}${line || " "}${ticks}`;
}

/** A code block that its content cannot close. */
export function codeBlock(text: string, language = "text"): string {
  const body = plainText(text).trimEnd();
  const fence = "`".repeat(Math.max(longestRun(body) + 1, 3));
  return `${fence}${language}\n${body}\n${fence}`;
}

/** The end of an output, where runners put what matters. */
export function lastLines(output: string, lines: number): string {
  const all = plainText(output)
    .trimEnd()
    .split("\n")
    .map((line) => cut(line, 400));
  return all.length <= lines
    ? all.join("\n")
    : [`[${all.length - lines} earlier lines]`, ...all.slice(-lines)].join("\n");
}

function longestRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

export function columns(rows: string[][]): string[] {
  const widthOf = (column: number): number => Math.max(...rows.map((cells) => cells[column]?.length ?? 0));
  return rows.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join("   ")
      .trimEnd(),
  );
}
