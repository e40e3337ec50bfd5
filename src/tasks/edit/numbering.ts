// A criterion's number is either a count, which follows its place in the list, or a name, by which plans, code and
// commits cite it. A name stays with its criterion, so that every reference stays right wherever it stands.

import { type Entry, splitCells, TICK, wordingColumns } from "../markdown/entries";
import { applyEdits, lineRanges } from "./edits";

/** The 3 of "3." and of "1.3". */
const NUMBER = /(?<=^\s*(?:\d+\.)*)\d+(?!\.?\d)/;
/** The 4 of "#4" and "AC-4". Such a label is always a name. */
const LABEL = /(?<=[#A-Za-z][ _-]?(?:\d+[.-])*|(?:\*\*|`)(?:\d+\.)+)\d+(?![.-]?\d)/;
const ROW_NUMBER = /(?<=^[^|\d]*\|?[^|\d]*(?:\d+[.-])*)\d+(?=\W*\|)/;

export interface Numbering {
  /** The form of a new, unticked entry after the chosen one. */
  successor: Entry;
  /** The text with the counts below the chosen entry raised or lowered by one. No line is added or lost. */
  shift(text: string, by: 1 | -1): string;
  /** A moved entry as it stands in the place of another. */
  fit(piece: string, replaced: string): string;
}

/** `isCited` says that the format's other files refer to criteria by their plain numbers. */
export function readNumbering(entries: Entry[], entry: Entry, isCited: boolean): Numbering {
  const group = entries.filter(({ context }) => context === entry.context);
  const own = numberIn(entry.prefix);
  const isName = isCited || /^\s*\d+\.\d/.test(entry.prefix);
  const isUniform = group.length > 1 && group.every(({ prefix }) => numberIn(prefix) === own);
  const next = isUniform ? own : isName ? highest(NUMBER, group) + 1 : own + 1;
  const counted = entry.prefix.replace(NUMBER, String(next));
  const below = group.slice(group.indexOf(entry) + 1);
  const gap = below.findIndex(({ prefix }, index) => numberIn(prefix) !== own + index + 1);
  const following = isName ? [] : below.slice(0, gap < 0 ? undefined : gap);
  return {
    successor: {
      ...entry,
      prefix: counted
        .replace(LABEL, String(highest(LABEL, entries) + 1))
        .replace(TICK, entry.kind === "item" ? "[ ]" : ""),
      indent: entry.indent + counted.length - entry.prefix.length,
      suffix: entry.suffix.endsWith("**") ? "**" : "",
    },
    shift(text, by) {
      const edits = lineRanges(text, following).map(([start, end]) => {
        const piece = text.slice(start, end);
        return { start, end, text: withNumber(piece, numberIn(piece) + by) };
      });
      return applyEdits(text, edits);
    },
    fit: (piece, replaced) => (isName || !NUMBER.test(replaced) ? piece : withNumber(piece, numberIn(replaced))),
  };
}

/** A table's first column often names its rows, and then a new row gets a number that none of `rows` has. */
export function numberRow(row: string, header: string, rows: string[]): string {
  if (splitCells(row).length < 2 || wordingColumns(header, row)[0]?.index === 0) return row;
  return row.replace(ROW_NUMBER, String(Math.max(...rows.map((other) => numberIn(other, ROW_NUMBER) || 0)) + 1));
}

function numberIn(text: string, pattern = NUMBER): number {
  return Number(pattern.exec(text)?.[0]);
}

function highest(pattern: RegExp, entries: Entry[]): number {
  return Math.max(...entries.map(({ prefix }) => numberIn(prefix, pattern) || 0));
}

/** The lines under an item are indented to its wording, which a number of another width moves. */
function withNumber(piece: string, number: number): string {
  const renumbered = piece.replace(NUMBER, String(number));
  const wider = renumbered.length - piece.length;
  return renumbered.replace(/(?<=[\r\n]) +(?=\S)/g, ({ length }) => " ".repeat(Math.max(0, length + wider)));
}
