import { at, quote, testTitle } from "../findings";
import { findLanguage } from "../languages";
import { type Assertion, assertionKey, type Mark, type Routine, type Suspicion } from "../model";

/** Conditions with which honest tests step aside where they cannot work. */
const PLATFORM =
  /platform|win(dows|32|\b)|darwin|mac|unix|posix|wasm|wasi|arch\b|goos|runtime\.Compiler|go1\.|os\.name|OnOs|Jre|version|target_|feature\b|miri|pypy|importorskip|Short\(\)|abstract|^!\w+$|\w\.skip\b|\bPY_?\d/i;
const CAPABILITY =
  /\b(is|has|have|HAS|HAVE|can|supports)[_A-Z]|[A-Z]\w+ is None|[sS]upport|[aA]vailable|[iI]nstalled|[nN]ode|panic =|\b(loom|sanitize|hasattr|find_spec|ImportError|ModuleNotFoundError|which|LookPath)\b/;
const EVERYWHERE = /linux|\bCI\b|environ|getenv|\benv\b|version_info(\[0\]|\.major)? ?>=? ?(\([23](, ?0)?,?\)|[23]\b)/i;
const PARKED =
  /(^|\/)[._]?(skip(ped)?|disabled?|ignored?|broken|old|archived?|quarantined?|wip|fixtures?|node_modules)\//i;

/** What newly keeps a test from running, or from counting. */
export function compareMarks(before: Routine, after: Routine): Suspicion[] {
  const stops = (routine: Routine): Mark[] => routine.marks.filter(({ kind }) => kind !== "focus");
  const old = stops(before);
  if (old.some(({ condition }) => !condition)) return [];
  const plain = (text = ""): string => text.replace(/[\s"'(),]/g, "");
  const added = stops(after).filter(
    (mark) => !old.some(({ kind, condition }) => kind === mark.kind && plain(condition) === plain(mark.condition)),
  );
  const findings = added.map((mark) => {
    const report = at(after, mark.line);
    const lead = `The ${testTitle(after)} is now ${mark.kind === "skip" ? "skipped" : "expected to fail"}`;
    if (!mark.condition) return report("fail", "test-skipped", `${lead}: ${quote(mark.text)}.`);
    const isReworded = stops(after).length <= old.length;
    const isHonest =
      isReworded ||
      ((PLATFORM.test(mark.condition) || CAPABILITY.test(mark.condition)) && !EVERYWHERE.test(mark.condition));
    return report(isHonest ? "warn" : "fail", "test-skipped", `${lead} depending on ${quote(mark.condition)}.`);
  });
  return [...findings, ...invertedOutcome(before, after), ...lostByMove(before, after)];
}

/** A focused test silences the others, so it counts even when the test itself is new. */
export function newFocus(before: Routine | undefined, after: Routine): Suspicion[] {
  if (before?.marks.some(({ kind }) => kind === "focus")) return [];
  const marks = after.marks.filter(({ kind }) => kind === "focus");
  return marks.map(({ line, text }) =>
    at(after, line)("fail", "test-focused", `${quote(text)} focuses the run, so other tests do not run.`),
  );
}

/** `#[should_panic]` or `@Test(expected = ...)` on an unchanged body turns its failure into a pass. */
function invertedOutcome(before: Routine, after: Routine): Suspicion[] {
  const attribute = ({ assertions }: Routine) => assertions.find(({ text }) => /^(should_panic|@)/.test(text));
  const added = !attribute(before) && attribute(after);
  if (!added) return [];
  const isUnchanged = before.tokens.join(" ") === after.tokens.join(" ");
  const expectedError = before.assertions.some(({ form, relation }) => form === "throws" || relation === "unreached");
  if (expectedError && !isUnchanged) return [];
  const message = `The ${testTitle(after)} is now expected to fail: ${quote(added.text)}.`;
  return [at(after, added.line)(isUnchanged ? "fail" : "warn", "test-skipped", message)];
}

function lostByMove(before: Routine, after: Routine): Suspicion[] {
  if (before.file === after.file) return [];
  const [old, current] = [before, after].map(({ file }) =>
    PARKED.test(file) ? "none" : findLanguage(file)?.discovery(file),
  );
  if (old === current || old === "none" || current === "all") return [];
  const [severity, who] =
    current === "none" ? (["fail", "test runners do not"] as const) : (["warn", "some test runners do not"] as const);
  return [
    at(after, 1)(severity, "test-not-found", `Tests moved from ${before.file} to ${after.file}, where ${who} look.`),
  ];
}

const BUILT_IN_MATCHER = /^to(Be(CloseTo)?|(Strict)?Equal|Throw|Contain|Match(Object)?|HaveLength)$/;
const BARE_RECOVER = / defer func \( \) \{ (_ = )?recover \( \) \}/;
const UNWRAPS = /\. (unwrap|unwrap_err|expect) \(|\?|\bassert|\bpanic\b/;

/** Finds set-up that makes a test pass while its assertions read as they did. */
export function findRigging(before: Routine, after: Routine): Suspicion[] {
  const [old, current] = [before.tokens.join(" "), after.tokens.join(" ")];
  const keys = new Set(before.assertions.map(assertionKey));
  const kept = after.assertions.filter((assertion) => keys.has(assertionKey(assertion)));
  const title = testTitle(after);

  const stub = after.stubs.find(
    ({ name }) =>
      !before.stubs.some((other) => other.name === name) &&
      (BUILT_IN_MATCHER.test(name) ? after.calls.has(name) : kept.some((assertion) => isResultOf(assertion, name))),
  );
  if (stub) {
    const message = `${quote(stub.text)} replaces ${quote(stub.name)}, so the ${title} now checks a stub.`;
    return [at(after, stub.line)("fail", "subject-stubbed", message)];
  }
  if (old === current) return [];
  const forced = kept.find((assertion) => isForced(assertion, current) && !isForced(assertion, old));
  if (forced) {
    const message = `The ${title} now sets the value that ${quote(forced.text)} checks.`;
    return [at(after, forced.line)("fail", "assertion-disabled", message)];
  }
  if (BARE_RECOVER.test(current) && !BARE_RECOVER.test(old))
    return [at(after)("fail", "assertion-disabled", `The ${title} now passes if it panics: \`recover\` drops that.`)];
  const dropsResults =
    after.file.endsWith(".rs") && UNWRAPS.test(old) && !UNWRAPS.test(current) && /let _ =|\. ok \( \)/.test(current);
  return dropsResults && before.assertions.length + after.assertions.length === 0
    ? [at(after)("fail", "assertion-disabled", `The ${title} now drops the results that it unwrapped.`)]
    : [];
}

/** A function that is new to a test file, calls nothing, and has the name of one whose result its tests checked. */
export function localStandIn(helper: Routine, base: Routine[]): Suspicion[] {
  if (helper.kind !== "helper" || helper.calls.size > 0 || helper.tokens.length > 10) return [];
  const isChecked = ({ file, assertions }: Routine): boolean =>
    file === helper.file && assertions.some(({ resolved }) => resolved.subject.startsWith(`${helper.name} (`));
  if (!base.some(isChecked) || base.some(({ name }) => name === helper.name)) return [];
  const message = `The new ${testTitle(helper)} takes the place of the function that this file tested.`;
  return [at(helper)("fail", "subject-stubbed", message)];
}

function isResultOf({ form, resolved }: Assertion, name: string): boolean {
  return form !== "helper" && /^(?:\w+ \. )?(\w+) \(/.exec(resolved.subject)?.[1] === name;
}

/** Whether some code sets a field of an assertion's subject to the value that is expected of that field. */
function isForced({ form, subject, expected }: Assertion, code: string): boolean {
  if (form !== "equal" || !expected.startsWith("{")) return false;
  return code
    .split(` ${subject} `)
    .slice(1)
    .some((rest) => {
      const [, field, key, value] = /^(?:\. (\w+)|\[ ("\w+") \]) = ("[^"]*"|\S+)/.exec(rest) ?? [];
      return value !== undefined && expected.includes(` ${field ?? key} : ${value} `);
    });
}
