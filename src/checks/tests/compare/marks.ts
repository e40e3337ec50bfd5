import { findLanguage } from "../languages";
import type { Mark, Routine, Suspicion } from "../model";
import { quote, testTitle } from "../wording";
import { at } from "./findings";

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
  return [
    at(after, added.line)(
      isUnchanged ? "fail" : "warn",
      "test-skipped",
      `The ${testTitle(after)} is now expected to fail: ${quote(added.text)}.`,
    ),
  ];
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
