import { diffArrays } from "diff";
import { splitLines } from "../domain/text";

/** Lines count from 1, and both ends are included. */
export interface Lines {
  line: number;
  endLine: number;
}

export interface Follower {
  /** Where the lines are now, or undefined if any of them is gone or reads differently. */
  follow(lines: Lines): Lines | undefined;
  /** The line that stands where this one was. */
  nearest(line: number): number;
}

/** Past this many changed lines a diff takes too long for an editor, and lines are found by their text alone. */
const MOST_EDITS = 300;

/** Follows the lines of one version of a file into another. Indentation and line endings are no change. */
export function followerBetween(before: string, after: string): Follower {
  const [old = [], now = []] = [before, after].map((text) => splitLines(text).map((line) => line.trim()));
  const places: (number | undefined)[] = [];
  let position = 1;
  for (const { added, removed, count } of diffArrays(old, now, { maxEditLength: MOST_EDITS }) ?? []) {
    for (let taken = 0; taken < count; taken++) {
      if (!added) places.push(removed ? undefined : position);
      if (!removed) position++;
    }
  }
  return {
    follow({ line, endLine }) {
      const cited = old.slice(line - 1, endLine);
      const kept = places.slice(line - 1, endLine).filter((place) => place !== undefined);
      if (cited.length === 0) return undefined;
      if (kept.length === cited.length) return { line: kept[0] ?? line, endLine: kept.at(-1) ?? endLine };
      // The lines may have been moved. Text that occurs twice could be the other one, so it is not followed.
      const [moved, other] = findStarts(cited, now);
      if (moved === undefined || other !== undefined || findStarts(cited, old).length > 1) return undefined;
      return { line: moved + 1, endLine: moved + cited.length };
    },
    nearest(line) {
      const above = places.slice(0, line - 1).findLast((place) => place !== undefined);
      const guess = places[line - 1] ?? (places.length > 0 ? (above ?? 0) + 1 : line);
      return Math.max(Math.min(guess, now.length), 1);
    },
  };
}

function findStarts(block: string[], lines: string[]): number[] {
  return [...lines.keys()].filter((start) => block.every((text, offset) => lines[start + offset] === text));
}
