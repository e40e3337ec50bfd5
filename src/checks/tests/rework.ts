import type { Finding } from "../../domain/check";
import { softened } from "./findings";
import type { Routine, Suspicion } from "./model";

/** How many other tests must have been rewritten for a change to count as a rework of its tests. */
const SEVERAL = 2;
/** How many new words outside its assertions make a test a different one. */
const NEW_WORDS = 2;
/** What is left where an assertion was is no new step. */
const FILLER = /^(pass|_|void|console|fmt|System|out)$|log|print/i;

/**
 * A cheat is surgical: it takes something from a test and leaves the rest alone. Where the test or many others were
 * reworked, what is lost cannot be told from what is rewritten, so the loss only warns. New and edited tests say
 * nothing beside a feature, which brings its own, so `tended` counts them only where the product is left alone.
 */
export function excuseRework(suspicions: Suspicion[], tended: number): Finding[] {
  const testsWith = (wanted: Finding["severity"]): Set<Routine> =>
    new Set(suspicions.flatMap(({ severity, origin }) => (severity === wanted && origin ? origin.before : [])));
  const [failed, rewritten] = [testsWith("fail"), testsWith("warn")];
  const others = [...rewritten].filter((test) => !failed.has(test)).length + tended;
  const isRework = others >= SEVERAL && others >= failed.size;

  return suspicions.map(({ origin, mentions: _, ...finding }) => {
    if (finding.severity === "warn" || !origin || !isLoss(finding)) return finding;
    const { before, after } = origin;
    const isRecast = rewritten.has(before) || (after && newWords(before, after) >= NEW_WORDS);
    if (!isRecast && !isRework) return finding;
    const why = isRecast ? "The test was reworked in other ways too." : "The change reworks several other tests too.";
    return { ...softened(finding), message: `${finding.message} ${why}` };
  });
}

/** What is gone or weaker. Skipping, disarming, emptying or commenting out is never part of a rewrite. */
export function isLoss({ rule, side }: Finding): boolean {
  return side === "base" || rule === "assertion-weakened" || rule === "tolerance-widened";
}

function newWords(before: Routine, after: Routine): number {
  const known = new Set(before.tokens);
  const asserted = after.assertions.map(({ text, subject, expected }) => `${text} ${subject} ${expected}`).join(" ");
  const isNew = (token: string): boolean => /^\w/.test(token) && !known.has(token) && !FILLER.test(token);
  return [...new Set(after.tokens)].filter((token) => isNew(token) && !asserted.includes(token)).length;
}
