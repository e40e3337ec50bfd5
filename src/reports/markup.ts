import { cut, oneLine, plainText } from "../domain/text";

/** Foreign text as Markdown that shows just that text: no link, image, HTML, mention, table cell or formula. */
export function escaped(text: string): string {
  return (
    plainText(text)
      .replace(/[\\`*_[\]<>|~$&!#]/g, "\\$&")
      .replace(/^([ \t]*\d*)([-+=.)])/gm, "$1\\$2")
      .replace(/^[ \t]+/gm, "")
      // A bare address or a name after @ becomes a link however it is escaped, so an invisible joiner goes into it.
      .replace(/(:(?=\/\/)|www(?=\.)|\S(?=@)|@(?=[\w\\.-]))/gi, "$1\u2060")
  );
}

const CODE_SPAN = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/g;
/** Only around words, so that a glob or a power keeps its stars. */
const BOLD = /(?<=^|[\s(])\*\*([\p{L}\d`][^*\n]{0,200}?)(?<![\s/])\*\*(?![\w/*])/gu;
const CODE_OR_BOLD = new RegExp(`${CODE_SPAN.source}|${BOLD.source}`, "gmu");

/**
 * A criterion or a note, which people and models write in Markdown, for GitHub. Its code spans stay code, its bold
 * marks go, its bullets become dots, and the rest is text that names no issue, emoji or formula.
 */
export function prose(text: string): string {
  const inert = (words: string): string =>
    `${/^\s/.test(words) ? " " : ""}${escaped(words)}`
      .replace(/(?<=[\p{L}\d])\\_(?=[\p{L}\d])/gu, "_")
      .replace(/(#(?=\d)|GH(?=-\d)|:(?=[\w\\+-]+:)|(?=\\\$))/gi, "$1\u2060");
  const convert = (piece: string, index: number): string =>
    index % 3 === 0 ? inert(piece) : index % 3 === 2 ? inlineCode(piece) : "";
  return unmarkLines(text)
    .map((line) => line.split(CODE_SPAN).map(convert).join(""))
    .join("  \n");
}

/** The same on one line of plain text, for a label, where Markdown's marks would show as they are typed. */
export function asWords(text: string, limit?: number): string {
  return oneLine(unmarkLines(text).join("\n").replace(CODE_SPAN, "$2"), limit);
}

function unmarkLines(text: string): string[] {
  return plainText(text)
    .replace(CODE_OR_BOLD, (whole, _ticks, _code, words) => words ?? whole)
    .split("\n")
    .filter((line) => !/^\s*(```+\w*\s*)?$/.test(line))
    .map((line) => line.trim().replace(/^[-*+] +/, "• "));
}

/** Markdown that is shown once its summary, which is HTML, has been clicked. */
export function folded(summary: string, body: string, isOpen = false): string {
  return `<details${isOpen ? " open" : ""}><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function htmlCode(text: string): string {
  return `<code>${oneLine(text).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</code>`;
}

export function table(headings: string[], rows: string[][]): string {
  // A bar ends a cell even inside a code span. Those outside one are escaped already.
  const cell = (text: string): string =>
    text.replace(/\\.|(`+)(?!`).+?(?<!`)\1(?!`)/g, (part, ticks) => (ticks ? part.replaceAll("|", "\\|") : part));
  return [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.map(cell).join(" | ")} |`).join("\n");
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

export function shorten(text: string, limit: number): string {
  return text.length > limit ? `${cut(text, limit)}…` : text;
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
