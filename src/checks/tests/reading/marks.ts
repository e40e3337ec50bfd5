import type { Mark } from "../model";
import { joinNames, type Link } from "../syntax/chain";
import { STRING, type Syntax, sourceText } from "../syntax/node";
import { constantValue } from "./conditions";
import type { Flow } from "./flow";

const SKIPS =
  /^((this|t|tb|b|ctx|context|test|testInfo|pytest)\.(skip|todo|fixme|xfail|Skip|Skipf|SkipNow)|self\.skipTest|(unittest\.)?SkipTest|pending|skip|(Assumptions\.)?abort)$/;

export function markAt(node: Syntax, kind: Mark["kind"]): Mark {
  return { kind, line: node.line, text: sourceText(node) };
}

/** A mark that applies when `condition` is `when`: none if it never is, and an unconditional one if it always is. */
export function conditionalMark(mark: Mark, condition: Syntax | undefined, when = true): Mark[] {
  const value = condition ? constantValue(condition) : when;
  if (value === undefined) return [{ ...mark, condition: sourceText(condition) }];
  return value === when ? [mark] : [];
}

/** The mark that a call such as `t.Skip()`, `pytest.skip()` or `assumeTrue(x)` makes where it stands. */
export function skipCall(links: Link[], { guards, handler }: Flow): Mark | undefined {
  const call = links.at(-1);
  if (!call?.args) return undefined;
  const mark = { ...markAt(call.node, "skip"), condition: guards.concat(handler ?? []).join(" and ") || undefined };
  const [first] = call.args;
  if (call.name === "importorskip") return { ...mark, condition: mark.text };
  if (/^assume(True|False|That|NotNull)$/.test(call.name)) {
    return conditionalMark(
      mark,
      call.args.find(({ type }) => !STRING.test(type)),
      call.name === "assumeFalse",
    )[0];
  }
  if (!SKIPS.test(joinNames(links))) return undefined;
  const takesCondition =
    /^(test|testInfo|ctx|context)$/.test(links[0]?.name ?? "") && first && !STRING.test(first.type);
  if (call.args.some(({ type }) => /function/.test(type))) return undefined;
  return conditionalMark(mark, takesCondition ? first : undefined)[0];
}
