import type { Assertion, Routine, Suspicion } from "../model";
import { quote, testTitle } from "../wording";
import { at } from "./findings";
import { assertionKey } from "./keys";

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
