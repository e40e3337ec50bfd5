import { normalizeWording } from "./contract";

const ALIKE = 0.4;

/**
 * For each criterion of `before`, its position in `after`, or undefined if it is gone. The same words pair first, then
 * the most alike, then whatever stands in the same place. Pairing decides how an edit is shown, never whether it is one.
 */
export function pairCriteria(before: { text: string }[], after: { text: string }[]): (number | undefined)[] {
  const oldWords = before.map(({ text }) => normalizeWording(text));
  const newWords = after.map(({ text }) => normalizeWording(text));
  const free = new Set(newWords.keys());
  const pairs = oldWords.map((words) => {
    const same = [...free].find((index) => newWords[index] === words);
    if (same !== undefined) free.delete(same);
    return same;
  });

  const unpaired = [...pairs.keys()].filter((index) => pairs[index] === undefined);
  const candidates = unpaired.flatMap((from) =>
    [...free].map((to) => ({ from, to, likeness: likeness(oldWords[from] ?? "", newWords[to] ?? "") })),
  );
  for (const { from, to, likeness } of candidates.sort((a, b) => b.likeness - a.likeness)) {
    if (pairs[from] === undefined && (likeness >= ALIKE || from === to) && free.delete(to)) pairs[from] = to;
  }
  return pairs;
}

/** The share of letter pairs in common, which works without spaces between words. */
function likeness(a: string, b: string): number {
  const pairsOf = (text: string): Set<string> =>
    new Set([...text].slice(1).map((_, index) => text.slice(index, index + 2)));
  const [first, second] = [pairsOf(a.toLowerCase()), pairsOf(b.toLowerCase())];
  return (2 * [...first].filter((pair) => second.has(pair)).length) / Math.max(first.size + second.size, 1);
}
