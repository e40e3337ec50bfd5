import type { Routine } from "../model";
import { collectWords, type Matching, matchByKey, matchByScore, similarity, toMatching } from "./matching";

interface Traits {
  name: Set<string>;
  body: Set<string>;
}

/** Finds what each routine of the base has become, wherever it moved and whatever it is now called. */
export function pairRoutines(before: Routine[], after: Routine[], renames: Map<string, string>): Matching<Routine> {
  const matching = toMatching(before, after);
  const fileOf = (routine: Routine, side: string): string =>
    (side === "before" && renames.get(routine.file)) || routine.file;
  const body = (routine: Routine): string => routine.tokens.join(" ");
  const by = (parts: (routine: Routine, file: string) => unknown[] | false): void =>
    matchByKey(matching, (routine, side) => {
      const key = parts(routine, fileOf(routine, side));
      return key ? JSON.stringify([routine.kind, key]) : undefined;
    });
  by((routine, file) => [file, routine.suite, routine.name, body(routine)]);
  by((routine, file) => [file, routine.name, body(routine)]);
  by((routine) => [routine.name, body(routine)]);
  by((routine, file) => [file, routine.suite, routine.name]);
  by((routine) => routine.tokens.length > 2 && [body(routine)]);

  const traits = new Map([...matching.before, ...matching.after].map((routine) => [routine, collectTraits(routine)]));
  matchByScore(matching, (old, current) => {
    const [first, second] = [traits.get(old), traits.get(current)];
    if (!first || !second || old.kind !== current.kind) return 0;
    const isSameFile = fileOf(old, "before") === current.file;
    const [name, code] = [similarity(first.name, second.name), similarity(first.body, second.body)];
    if (old.kind !== "test") return old.name === current.name && code > 0.5 ? code : 0;
    const isSame =
      old.name === current.name ? isSameFile || code > 0.3 : code > 0.8 || name + code > (isSameFile ? 1.1 : 1.3);
    return isSame ? name + 2 * code + (isSameFile ? 0.2 : 0) : 0;
  });
  return matching;
}

/** How alike two bodies are, from 0 to 1. */
export function bodySimilarity(first: Routine, second: Routine): number {
  return similarity(collectTraits(first).body, collectTraits(second).body);
}

function collectTraits({ name, tokens }: Routine): Traits {
  const words = tokens.filter((token) => /[\w"]/.test(token));
  const neighbours = words.slice(1).map((word, index) => `${words[index]} ${word}`);
  return { name: collectWords(name.replace(/^(test|should)/i, "")), body: new Set([...words, ...neighbours]) };
}
