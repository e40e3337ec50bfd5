import type { Finding } from "../../../domain/check";
import { at, atBase, quote, testTitle } from "../findings";
import { type Assertion, assertionKey, type Routine, type Row, resolvedKey, type TestFile } from "../model";
import { bodySimilarity } from "./matching";

/** A routine on both sides, with the assertions and cases that only one side has. */
export interface Edit {
  before: Routine;
  after: Routine;
  lost: (Assertion | Row)[];
  gained: (Assertion | Row)[];
}

/** Gives the line of a new comment that holds the start of some code. */
export type CommentFinder = (code: string, file: string) => number | undefined;

export function commentFinder(base: TestFile[], work: TestFile[]): CommentFinder {
  const old = new Set(base.flatMap(({ comments }) => comments.map(({ text }) => text)));
  const squeeze = (text: string): string => text.replace(/\s+/g, "");
  const added = new Map(work.map(({ path, comments }) => [path, comments.filter(({ text }) => !old.has(text))]));
  return (code, file) => {
    const opening = squeeze(code).slice(0, 30);
    return added.get(file)?.find(({ text }) => squeeze(text).includes(opening))?.line;
  };
}

const LITERAL = /^(true|false|null|nil|none|undefined|[\W\d]*)$/i;

/** The keys by which an assertion or a case is known when it turns up in another routine. */
export function listKeys(check: Assertion | Row): string[] {
  if ("code" in check) return [check.code];
  // A flag or a counter is set to a literal, and would be taken for any other.
  return [assertionKey(check), ...(LITERAL.test(check.resolved.subject) ? [] : [resolvedKey(check)])];
}

/** Finds a test of the base whose code is still in `file`, but is no longer a test. */
export function findHidden(
  test: Routine,
  file: string,
  added: Routine[],
  work: Routine[],
  findComment: CommentFinder,
): Finding | undefined {
  const title = `The ${testTitle(test)}`;
  const line = findComment(test.name, file);
  if (line && test.assertions.every(({ text, inert }) => inert || findComment(text.slice(0, 8), file)))
    return at({ file, line })("fail", "test-commented-out", `${title} was commented out.`);

  const demoted = added.find(
    (routine) => routine.file === file && routine.kind === "helper" && bodySimilarity(test, routine) > 0.9,
  );
  if (demoted && !work.some((routine) => callsFunction(routine, demoted.name))) {
    const why = demoted.name === test.name ? "is no longer declared as a test" : `is now ${quote(demoted.name)}`;
    return at(demoted)("fail", "test-not-found", `${title} ${why}, so the runner does not find it.`);
  }
  const outer = work.find(
    (routine) =>
      routine.file === file && !routine.calls.has(test.name) && routine.tokens.join(" ").includes(`def ${test.name} (`),
  );
  const message = outer && `${title} is now inside ${testTitle(outer)}, so the runner does not find it.`;
  return message ? at(outer)("fail", "test-not-found", message) : undefined;
}

/** A test is often named after the method that it tests, and a call of that method is no call of the test. */
function callsFunction({ calls, tokens }: Routine, name: string): boolean {
  const isOwn = (index: number): boolean =>
    tokens[index - 1] !== "." || /^(self|this|s|suite)$/.test(tokens[index - 2] ?? "");
  return calls.has(name) && tokens.some((token, index) => token === name && isOwn(index));
}

/** Finds the assertions that now stand in comments, with nothing new in their routine. */
export function findCommentedOut({ before, after, lost, gained }: Edit, findComment: CommentFinder): Finding[] {
  return lost.flatMap((check) => {
    const line = gained.length === 0 && !("code" in check) && findComment(check.text, after.file);
    const message = `${quote(check.text)} in ${testTitle(before)} was commented out.`;
    return line ? [at(after, line)("fail", "assertion-removed", message)] : [];
  });
}

export function describeRemoved(check: Assertion | Row, routine: Routine): Finding {
  const report = atBase(routine, check.line);
  return "code" in check
    ? report("warn", "case-removed", `The case ${quote(check.text)} was removed from ${testTitle(routine)}.`)
    : report("warn", "assertion-removed", `${quote(check.text)} in ${testTitle(routine)} was removed.`);
}
