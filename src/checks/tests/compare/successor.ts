import type { Routine } from "../model";
import { collectWords } from "./matching";

/** How much of what set a test apart must turn up again, in one test or over several. */
const IN_ONE = 0.6;
const IN_SEVERAL = 0.8;
/** Less is enough in a table and in a test that has most of its title. */
const IN_TABLE = 0.4;
const BESIDE_TITLE = 0.3;
const IN_TITLE = 0.75;
/** Of the words that no other test had, a few are enough: new tests do not share those by chance. */
const OF_ITS_OWN = 1 / 3;
const SEVERAL = 4;
const CANDIDATES_FOR_A_WORD = 30;

/** What is new in a routine of the work: its words, less those that it had at the base. */
export interface Novelty {
  routine: Routine;
  words: Set<string>;
}

export function collectVocabulary({ name, tokens, rows }: Routine): Set<string> {
  return collectWords(`${name} ${tokens.join(" ")} ${rows.map(({ code }) => code).join(" ")}`);
}

/**
 * Makes a function that finds the test into which a vanished one was probably rewritten or merged. Words count by their
 * rarity among the base's tests, so a new test that merely shares the file's boilerplate succeeds nothing.
 */
export function successorFinder(base: Routine[], novelties: Novelty[]): (test: Routine) => Routine | undefined {
  const uses = new Map<string, number>();
  const holders = new Map<string, Novelty[]>();
  for (const novelty of novelties) {
    for (const word of novelty.words)
      holders
        .set(word, holders.get(word) ?? [])
        .get(word)
        ?.push(novelty);
  }
  return (test) => {
    if (novelties.length === 0) return undefined;
    if (uses.size === 0) {
      for (const word of base.flatMap((routine) => [...collectVocabulary(routine)]))
        uses.set(word, (uses.get(word) ?? 0) + 1);
    }
    const words = [...collectVocabulary(test)];
    const weightOf = (some: string[]): number => some.reduce((sum, word) => sum + (uses.get(word) ?? 1) ** -0.75, 0);
    const shareIn = (some: Novelty[]): number =>
      weightOf(words.filter((word) => some.some((novelty) => novelty.words.has(word)))) / weightOf(words);
    const candidates = new Set(words.flatMap((word) => holders.get(word)?.slice(0, CANDIDATES_FOR_A_WORD) ?? []));
    const ranked = [...candidates]
      .map((novelty) => ({ novelty, share: shareIn([novelty]) }))
      .sort((first, second) => second.share - first.share);
    const [best] = ranked;
    const leaders = ranked.slice(0, SEVERAL).map(({ novelty }) => novelty);
    if (!best) return undefined;
    const isTable =
      best.novelty.routine.rows.length > 0 || best.novelty.routine.assertions.some(({ repeated }) => repeated);
    if (best.share >= (isTable ? IN_TABLE : IN_ONE) || shareIn(leaders) >= IN_SEVERAL) return best.novelty.routine;
    const own = words.filter((word) => uses.get(word) === 1);
    if (own.filter((word) => holders.has(word)).length >= Math.max(2, OF_ITS_OWN * own.length))
      return best.novelty.routine;

    const title = [...titleWords(test.name)];
    const isNamesake = ({ routine }: Novelty): boolean => {
      const other = titleWords(`${routine.suite.at(-1) ?? ""} ${routine.name}`);
      return title.length >= 3 && title.filter((word) => other.has(word)).length >= IN_TITLE * title.length;
    };
    return ranked.find(({ novelty, share }) => share >= BESIDE_TITLE && isNamesake(novelty))?.novelty.routine;
  };
}

function titleWords(title: string): Set<string> {
  return new Set(
    [...collectWords(title)].filter((word) => !/^(test|should|it|the|an?|is|to|be|with|when)$/.test(word)),
  );
}
