import { collectWords } from "./compare/matching";
import type { TestFile } from "./model";
import { LONGEST_FILE, type Versions } from "./test-files";

const COMMENT = /^(\/\/|\/?\*|#(?!\[))/;
const COMMON =
  /^(.{0,2}|the|and|not|for|new|let|var|def|get|set|err|nil|int|str|len|mut|pub|try|\d+|this|self|true|false|null|none|undefined|const|function|return|else|elif|throws?|raise|catch|except|async|await|import|from|with|while|final|void|string|error|value|should|when|that|test|tests|assert|expect|equals?)$/;
const REFUSAL =
  /\b(throw|raise|die|invariant|assert!?|panic!?|bail!|check(Argument|State)|return Err|Errorf|errors\.New|[nN]ew\w*Error)[ (]/;
export const EXPECTS_ERROR =
  /^(raises|assert(Raises|Throws)\w*|toThrow\w*|throws|rejects|fail|unwrap_err|is_err|(Equal)?Error(Is|Contains)?|Panics)$/;
/** A word that more than this share of the remaining tests use says nothing about one test. */
const RARE = 0.1;

/** What a change did to the lines of one source file. */
interface Edit {
  removed: string[];
  added: string[];
  after: string[];
  /** New mentions of deprecation, with the lines next to them. */
  deprecations: string[];
}

/**
 * Makes a function that tells whether a lost test was about behaviour that the change takes out or deprecates, where
 * no definition goes with it: a branch, a special case, a default. It gives the evidence: the words that the
 * two share, if enough, or a removed refusal where the test expected an error.
 */
export function retiredWordFinder(sources: Versions[], tests: TestFile[]): (mentions: string[]) => string[] {
  const edits = sources.map(editOf);
  const wordsIn = (pick: (edit: Edit) => string[]): Set<string> => collectWords(edits.flatMap(pick).join(" "));
  const removed = wordsIn((edit) => edit.removed.filter((line) => !COMMENT.test(line)));
  const [added, remaining] = [wordsIn((edit) => edit.added), wordsIn((edit) => edit.after)];
  const deprecated = wordsIn((edit) => edit.deprecations);

  const refusals = edits.flatMap((edit) => edit.removed).filter((line) => REFUSAL.test(line) && !COMMENT.test(line));
  const refusesLess = refusals.length > edits.flatMap((edit) => edit.added).filter((line) => REFUSAL.test(line)).length;

  const routines = tests.flatMap((file) => file.routines);
  const uses = new Map<string, number>();
  for (const { name, tokens } of routines)
    for (const word of collectWords(`${name} ${tokens.join(" ")}`)) uses.set(word, (uses.get(word) ?? 0) + 1);

  return (mentions) => {
    if (refusesLess && mentions.some((token) => EXPECTS_ERROR.test(token))) return refusals.slice(0, 1);
    // Code that is replaced by as much code is changed, not retired, unless its words go with it.
    const gone = [...collectWords(mentions.join(" "))].filter(
      (word) =>
        !COMMON.test(word) &&
        (deprecated.has(word) || (removed.has(word) && !added.has(word))) &&
        (uses.get(word) ?? 0) <= RARE * routines.length,
    );
    return gone.length >= 2 || gone.some((word) => !remaining.has(word) && !uses.has(word)) ? gone : [];
  };
}

/** Whether a change takes more lines of code out than it puts in, which a new feature does not. */
export function shrinks(sources: Versions[]): boolean {
  const sizeOf = (text: string | undefined): number => linesOf(text).filter((line) => !COMMENT.test(line)).length;
  return sources.reduce((sum, { base, work }) => sum + sizeOf(work) - sizeOf(base), 0) < 0;
}

function editOf({ base, work }: Versions): Edit {
  const [before, after] = [linesOf(base), linesOf(work)];
  const [had, has] = [new Set(before), new Set(after)];
  return {
    removed: before.filter((line) => !has.has(line)),
    added: after.filter((line) => !had.has(line)),
    after,
    deprecations: after.flatMap((line, index) =>
      !had.has(line) && /deprecat/i.test(line) ? after.slice(Math.max(0, index - 1), index + 2) : [],
    ),
  };
}

function linesOf(text = ""): string[] {
  return withoutInlineTests(text)
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /\w/.test(line));
}

/** Rust keeps tests in the same file as the code, and a deleted test must not excuse itself. */
export function withoutInlineTests(text: string): string {
  return text
    .slice(0, LONGEST_FILE)
    .replace(/^(#\[cfg\(test\)\]\s*)?mod tests? \{.*/ms, "")
    .replace(/^ *(#\[cfg\(test\)\]\s*(pub )?mod \w+|mod tests?);/gm, "")
    .replace(/^( *)#\[[\w:]*test\].*?^\1\}/gms, "");
}
