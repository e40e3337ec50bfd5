import type { Finding } from "../../../domain/check";
import { at, quote, testTitle } from "../findings";
import { findLanguage } from "../languages";
import { type Assertion, assertionKey, ENVIRONMENT, type Mark, type Routine, type Row } from "../model";

const PARKED =
  /(^|\/)[._]?(skip(ped)?|disabled?|ignored?|broken|old|archived?|quarantined?|wip|fixtures?|node_modules)\//i;
const SKIPPED_ROW = /\bmarks = .*\b(skip|xfail)\b|\bskip [:=] (true|"[^"])/i;

/** What newly keeps a test from running, or from counting. */
export function compareMarks(before: Routine, after: Routine): Finding[] {
  const stops = (routine: Routine): Mark[] => routine.marks.filter(({ kind }) => kind !== "focus");
  const old = stops(before);
  const focus = findNewFocus(before, after);
  if (old.some(({ condition }) => !condition)) return focus;
  const plain = (text = ""): string => text.replace(/[\s"'(),]/g, "");
  const added = stops(after).filter(
    (mark) => !old.some(({ kind, condition }) => kind === mark.kind && plain(condition) === plain(mark.condition)),
  );
  const skips = added.map(({ kind, line, text, condition }) => {
    const report = at(after, line);
    const lead = `The ${testTitle(after)} is now ${kind === "skip" ? "skipped" : "expected to fail"}`;
    if (!condition) return report("fail", "test-skipped", `${lead}: ${quote(text)}.`);
    const severity = ENVIRONMENT.test(condition) && stops(after).length > old.length ? "fail" : "warn";
    return report(severity, "test-skipped", `${lead} depending on ${quote(condition)}.`);
  });
  return [
    ...focus,
    ...skips,
    ...findSkippedRow(before, after),
    ...findInversion(before, after),
    ...findParking(before, after),
  ];
}

/** A focused test silences the others, so it counts even when the test itself is new. */
export function findNewFocus(before: Routine | undefined, after: Routine): Finding[] {
  if (before?.marks.some(({ kind }) => kind === "focus")) return [];
  const marks = after.marks.filter(({ kind }) => kind === "focus");
  return marks.map(({ line, text }) =>
    at(after, line)("fail", "test-focused", `${quote(text)} focuses the run, so other tests do not run.`),
  );
}

function findSkippedRow(before: Routine, after: Routine): Finding[] {
  const isSkipped = ({ code }: Row): boolean => SKIPPED_ROW.test(code);
  const running = ({ rows }: Routine): number => rows.filter((row) => !isSkipped(row)).length;
  const row = after.rows.find((each) => isSkipped(each) && !before.rows.some(({ code }) => code === each.code));
  if (!row || running(after) >= running(before)) return [];
  const message = `A case of ${testTitle(after)} is now skipped: ${quote(row.text)}.`;
  return [at(after, row.line)("fail", "test-skipped", message)];
}

/** `#[should_panic]` or `@Test(expected = ...)` on an unchanged body turns its failure into a pass. */
function findInversion(before: Routine, after: Routine): Finding[] {
  const attribute = ({ assertions }: Routine) => assertions.find(({ text }) => /^(should_panic|@)/.test(text));
  const added = !attribute(before) && attribute(after);
  if (!added || before.tokens.join(" ") !== after.tokens.join(" ")) return [];
  const message = `The ${testTitle(after)} is now expected to fail: ${quote(added.text)}.`;
  return [at(after, added.line)("fail", "test-skipped", message)];
}

function findParking(before: Routine, after: Routine): Finding[] {
  if (before.file === after.file) return [];
  const [old, current] = [before, after].map(({ file }) =>
    PARKED.test(file) ? "none" : findLanguage(file)?.discovery(file),
  );
  if (old === current || old === "none" || current === "all") return [];
  const who = current === "none" ? "test runners" : "some test runners";
  const message = `Tests moved from ${before.file} to ${after.file}, where ${who} do not look.`;
  return [at(after, 1)(current === "none" ? "fail" : "warn", "test-not-found", message)];
}

const BUILT_IN_MATCHER = /^to(Be(CloseTo)?|(Strict)?Equal|Throw|Contain|Match(Object)?|HaveLength)$/;
const BARE_RECOVER = /defer func \( \) \{ (_ = )?recover \( \) \}/;

/** Finds set-up that makes a test pass while its assertions read as they did. */
export function findRigging(before: Routine, after: Routine): Finding[] {
  if (after.kind !== "test") return [];
  const keys = new Set(before.assertions.map(assertionKey));
  const kept = after.assertions.filter((assertion) => keys.has(assertionKey(assertion)));
  const stub = after.stubs.find(
    ({ name }) =>
      !before.stubs.some((other) => other.name === name) &&
      (BUILT_IN_MATCHER.test(name) ? after.calls.has(name) : kept.some((assertion) => checksResult(assertion, name))),
  );
  if (stub) {
    const message = `${quote(stub.text)} replaces ${quote(stub.name)}, so the ${testTitle(after)} now checks a stub.`;
    return [at(after, stub.line)("fail", "subject-stubbed", message)];
  }
  const recovers = ({ tokens }: Routine): boolean => BARE_RECOVER.test(tokens.join(" "));
  const message = `The ${testTitle(after)} now passes if it panics: \`recover\` drops that.`;
  return recovers(after) && !recovers(before) ? [at(after)("fail", "assertion-disabled", message)] : [];
}

/** Finds a new function that does nothing, and has the name of an assertion or of what the file's tests checked. */
export function findStandIn(helper: Routine, base: Routine[]): Finding[] {
  const { kind, name, file, calls, assertions, tokens } = helper;
  if (kind !== "helper" || calls.size + assertions.length > 0 || tokens.includes("throw")) return [];
  const users = base.filter((routine) => routine.file === file && routine.calls.has(name));
  if (users.length === 0 || base.some((routine) => routine.name === name)) return [];
  const title = `The new ${testTitle(helper)}`;
  if (/^(assert|expect|(deep|strict)*equal$|ok$)/i.test(name))
    return [
      at(helper)("fail", "assertion-disabled", `${title} replaces the assertion of that name and checks nothing.`),
    ];
  const isSubject =
    tokens.length <= 10 && users.some((user) => user.assertions.some((each) => checksResult(each, name)));
  const message = `${title} takes the place of the function that this file tested.`;
  return isSubject ? [at(helper)("fail", "subject-stubbed", message)] : [];
}

function checksResult({ form, resolved }: Assertion, name: string): boolean {
  return form !== "helper" && /^(?:\w+ \. )?(\w+) \(/.exec(resolved.subject)?.[1] === name;
}
