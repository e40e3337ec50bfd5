import { groupBy } from "../../../domain/lists";
import { type Assertion, assertionKey, type Routine, resolvedKey, type TestFile } from "../model";
import { collectWords, type Matching } from "./matching";

/** What the rest of the change can say about one test. */
export interface Surroundings {
  /** The keys of the working assertions that are new to their routine, and so may have moved there. */
  gained: Set<string>;
  /** The routines of the work that are new, or have new assertions or rows. */
  grown: Routine[];
  /** The helpers of the work that a routine calls, directly or through one another. */
  helpersOf(routine: Routine): Routine[];
  /** The routine of the work into which a vanished test was probably rewritten. */
  successorOf(test: Routine): Routine | undefined;
  /** The comments that the work added, by file and without white space. */
  comments: Map<string, { line: number; text: string }[]>;
  renames: Map<string, string>;
}

export function helperFinder(routines: Routine[]): Surroundings["helpersOf"] {
  const helpers = routines.filter(({ kind }) => kind === "helper");
  const byName = groupBy(helpers, ({ name }) => name);
  return (routine) => {
    const reached = new Set([routine]);
    for (const { calls } of reached) {
      for (const name of calls) for (const helper of byName.get(name) ?? []) reached.add(helper);
    }
    return [...reached].slice(1);
  };
}

export function addedComments(before: TestFile[], after: TestFile[]): Surroundings["comments"] {
  const old = new Set(before.flatMap(({ comments }) => comments.map(({ text }) => text)));
  const added = ({ comments }: TestFile): TestFile["comments"] =>
    comments.filter(({ text }) => !old.has(text)).map(({ line, text }) => ({ line, text: text.replace(/\s+/g, "") }));
  return new Map(after.map((file) => [file.path, added(file)]));
}

/** The line of a new comment that holds the start of some code. */
export function isCommentedOut(code: string, file: string, around: Surroundings): number | undefined {
  const opening = code.replace(/\s+/g, "").slice(0, 30);
  return around.comments.get(file)?.find(({ text }) => text.includes(opening))?.line;
}

/** A routine on both sides, with its unchanged assertions matched. */
export interface Pair {
  before: Routine;
  after: Routine;
  assertions: Matching<Assertion>;
}

/** What the work added to its tests, which is where anything that they lost may have gone. */
export function measureGrowth(
  pairs: Pair[],
  { after: added }: Matching<Routine>,
  base: Routine[],
  work: Routine[],
): Pick<Surroundings, "gained" | "grown" | "successorOf"> {
  const called = new Set(work.flatMap(({ calls }) => [...calls]));
  const runs = ({ kind, name, marks }: Routine): boolean =>
    (kind !== "helper" || called.has(name)) && marks.every((mark) => mark.kind === "focus" || mark.condition);
  const growth = [
    ...added.map((routine) => ({ routine, assertions: routine.assertions, rows: routine.rows })),
    ...pairs.map(({ before, after, assertions }) => {
      const known = new Set(before.rows.map(({ code }) => code));
      return { routine: after, assertions: assertions.after, rows: after.rows.filter(({ code }) => !known.has(code)) };
    }),
  ].filter(({ assertions, rows }, index) => index < added.length || assertions.length + rows.length > 0);
  const keys = growth
    .filter(({ routine }) => runs(routine))
    .flatMap(({ assertions, rows }) => [
      ...assertions
        .filter(({ inert }) => !inert)
        .flatMap((assertion) => [assertionKey(assertion), resolvedKey(assertion)]),
      ...rows.map(({ code }) => code),
    ]);
  const grown = growth.map(({ routine }) => routine);
  const formerly = new Map(pairs.map(({ before, after }) => [after, before]));
  // A helper that asserts nothing may be a provider of cases, which the runner calls.
  const novelties = grown
    .filter((routine) => runs(routine) || (routine.kind === "helper" && routine.assertions.length === 0))
    .map((routine) => {
      const former = formerly.get(routine);
      const known = former?.name === routine.name ? collectVocabulary(former) : new Set();
      return { routine, words: new Set([...collectVocabulary(routine)].filter((word) => !known.has(word))) };
    });
  return { gained: new Set(keys), grown, successorOf: successorFinder(base, novelties) };
}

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
interface Novelty {
  routine: Routine;
  words: Set<string>;
}

function collectVocabulary({ name, tokens, rows }: Routine): Set<string> {
  return collectWords(`${name} ${tokens.join(" ")} ${rows.map(({ code }) => code).join(" ")}`);
}

/**
 * Makes a function that finds the test into which a vanished one was probably rewritten or merged. Words count by their
 * rarity among the base's tests, so a new test that merely shares the file's boilerplate is no successor.
 */
function successorFinder(base: Routine[], novelties: Novelty[]): (test: Routine) => Routine | undefined {
  const uses = new Map<string, number>();
  const occurrences = novelties.flatMap((novelty) => [...novelty.words].map((word) => ({ word, novelty })));
  const holders = groupBy(occurrences, ({ word }) => word);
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
    const found = words.flatMap((word) => holders.get(word)?.slice(0, CANDIDATES_FOR_A_WORD) ?? []);
    const candidates = new Set(found.map(({ novelty }) => novelty));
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
