import { at, atBase, quote, testTitle } from "../findings";
import { assertionKey, listValues, type Routine, type Row, resolvedKey, type Suspicion } from "../model";
import { bodySimilarity } from "./matching";
import { isCommentedOut, type Surroundings } from "./surroundings";

/** Explains a test of the base that has no counterpart among the tests of the work. */
export function explainMissing(test: Routine, work: Routine[], around: Surroundings): Suspicion[] {
  const title = `The ${testTitle(test)}`;
  const warn = (rule: string, message: string): Suspicion[] => [atBase(test)("warn", rule, message)];
  if (test.marks.some(({ kind, condition }) => kind !== "focus" && !condition))
    return warn("test-deleted", `${title}, which was already skipped or expected to fail, was deleted.`);
  const file = around.renames.get(test.file) ?? test.file;
  const nearby = around.grown.filter((routine) => routine.file === file);
  const demoted = nearby.find((routine) => routine.kind === "helper" && bodySimilarity(test, routine) > 0.9);
  if (demoted && !work.some((routine) => callsFunction(routine, demoted.name))) {
    const why = demoted.name === test.name ? "is no longer declared as a test" : `is now ${quote(demoted.name)}`;
    return [at(demoted)("fail", "test-not-found", `${title} ${why}, so the runner does not find it.`)];
  }
  const claims = test.assertions.filter(({ inert }) => !inert);
  const swallower = nearby.find(
    ({ tokens, calls }) => !calls.has(test.name) && tokens.join(" ").includes(`def ${test.name} (`),
  );
  if (swallower) {
    const message = `${title} is now inside ${testTitle(swallower)}, so the runner does not find it.`;
    return [at(swallower)("fail", "test-not-found", message)];
  }

  const commented = commentingOut(test, around);
  if (commented) return [commented];
  const table = around.grown.find((routine) => holdsCasesOf(routine, test));
  if (table) {
    const message = `${title} seems to be part of the table in ${testTitle(table)} now; check its cases.`;
    return [at(table)("warn", "rewritten-as-table", message)];
  }
  const twin = findTwin(test, file, work);
  if (twin) return warn("test-deleted", `${title} was deleted, but ${twin}.`);
  const moved = claims.filter(
    (claim) => around.gained.has(assertionKey(claim)) || around.gained.has(resolvedKey(claim)),
  ).length;
  const isSplit = moved > 0 && (moved === claims.length || moved >= Math.max(4, claims.length / 2));
  if (demoted || isSplit) {
    return warn("test-rewritten", `${title} is gone, but other tests gained the same assertions.`);
  }
  const version = test.marks.find(({ condition = "" }) => /version|\bPY_?\d/.test(condition))?.condition;
  if (version && !work.some(({ marks }) => marks.some(({ condition }) => condition === version)))
    return warn("test-deleted", `${title}, which ran on some versions only, was deleted.`);
  const successor = around.successorOf(test);
  if (successor) return warn("test-rewritten", `${title} is gone; check that ${testTitle(successor)} covers it.`);
  const deleted = atBase(test)(test.kind === "hook" ? "warn" : "fail", "test-deleted", `${title} was deleted.`);
  return [{ ...deleted, mentions: listMentions(test) }];
}

/** The finding for a test whose name and assertions now stand in comments. */
export function commentingOut(test: Routine, around: Surroundings): Suspicion | undefined {
  const file = around.renames.get(test.file) ?? test.file;
  const line = isCommentedOut(test.name, file, around);
  const isGone = test.assertions.every(({ text, inert }) => inert || isCommentedOut(text.slice(0, 8), file, around));
  if (!line || !isGone) return undefined;
  const message = `The ${testTitle(test)} was commented out.`;
  return { ...at({ file, line })("fail", "test-commented-out", message), mentions: listMentions(test) };
}

/** What shows that a test was a duplicate, as the end of a sentence. */
function findTwin({ name, suite, tokens }: Routine, file: string, work: Routine[]): string | undefined {
  const siblings = work.filter((other) => other.kind === "test" && other.suite.join() === suite.join());
  const copy = siblings.find((other) => other.tokens.length === tokens.length && other.tokens.join() === tokens.join());
  if (copy) return `${testTitle(copy)} has the same body`;
  const plain = (title: string): string => title.replace(/(?<=[a-z])[ _-](?=[a-z])/gi, "");
  const hasNamesake = siblings.some((other) => other.file === file && plain(other.name) === plain(name));
  return hasNamesake ? "another test of its suite has the same title" : undefined;
}

function listMentions({ name, suite, tokens }: Routine): string[] {
  return [name, ...tokens, ...[name, ...suite].flatMap(namesIn)];
}

/** A test is often named after the method that it tests, and a call of that method is no call of the test. */
function callsFunction({ calls, tokens }: Routine, name: string): boolean {
  const isOwn = (index: number): boolean =>
    tokens[index - 1] !== "." || /^(self|this|s|suite)$/.test(tokens[index - 2] ?? "");
  return calls.has(name) && tokens.some((token, index) => token === name && isOwn(index));
}

/** Whether most of the values that a test used now stand in a routine that is driven by a table. */
function holdsCasesOf(routine: Routine, test: Routine): boolean {
  if (routine.rows.length === 0) return false;
  const values = new Set(
    test.assertions.flatMap(({ resolved }) => listValues(`${resolved.subject} ${resolved.expected}`)),
  );
  const rows = routine.rows.map(({ code }) => code).join(" ");
  const inRows = [...values].filter((value) => ` ${rows} `.includes(` ${value} `));
  const inBody = [...values].filter((value) => !inRows.includes(value) && routine.tokens.includes(value));
  const isVariant = ({ code }: Row): boolean => /^"\w{5,}"$/.test(code) && test.name.includes(code.slice(1, -1));
  const isNamed =
    (test.name.length > 8 && rows.includes(test.name)) || (routine.file === test.file && routine.rows.some(isVariant));
  return isNamed || (inRows.length > 0 && inRows.length + inBody.length >= 0.7 * values.size);
}

/** What a title may say that it tests: "Cart" in TestCart, and "total" in total_is_rounded. */
function namesIn(title: string): string[] {
  const name = title.replace(/^(test_?|mod )|Tests?$/gi, "");
  return [name, `_${name}`, name.replace(/[\W_].*/s, "")];
}
