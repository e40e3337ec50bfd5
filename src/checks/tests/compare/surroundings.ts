import type { Routine, TestFile } from "../model";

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
  const byName = new Map<string, Routine[]>();
  for (const helper of routines.filter(({ kind }) => kind === "helper")) {
    byName.set(helper.name, [...(byName.get(helper.name) ?? []), helper]);
  }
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
