import type { Mark } from "../model";
import { isChainEnd, type Link, namedValue, readChain } from "../reading/chain";
import { conditionalMark, markAt } from "../reading/flow";
import { child, FUNCTION, STRING, type Syntax, sourceText, toCode, unwrap } from "../reading/syntax";
import type { Declaration, Language } from ".";

const TEST = /^([xf]?it|x?test|x?specify|(it|test)[A-Z_]\w*|\w+(Test|It))$/;
const SUITE = /^([xf]?describe\w*|x?context|suite)$/;
const HOOK = /^(before|after)(Each|All)?$|^(setup|teardown|suiteSetup)$/;
const MODIFIER =
  /^(|only|skip|todo|fixme|fails?|failing|each|for|concurrent|sequential|serial|parallel|skipIf|runIf|if|ignore|describe)$/;

/** What a declaration inherits from the suites round it. */
type Scope = Pick<Declaration, "suite" | "marks"> & { tables: Syntax[]; inRoutine: boolean };

export const javascript: Language = {
  extensions: /\.[cm]?[jt]sx?$/,
  grammar: (path) => (path.endsWith(".tsx") ? "tsx" : /ts$/.test(path) ? "typescript" : "javascript"),
  discovery(path) {
    if (/\.(test|spec)\.\w+$|(^|\/)__tests__\//.test(path)) return "all";
    return /(^|\/)(tests?|specs?|e2e)\/|(^|[/._-])(test|spec|cy|test-d)\.\w+$|(^|\/)test-[^/]+$/.test(path)
      ? "some"
      : "none";
  },
  declarations: ({ root }) =>
    declarationsIn(root, { suite: [], marks: aliasMarks(root), tables: [], inRoutine: false }),
};

function declarationsIn(node: Syntax, scope: Scope): Declaration[] {
  const below = (inner: Scope): Declaration[] => node.children.flatMap((part) => declarationsIn(part, inner));
  const { suite } = scope;
  if (FUNCTION.test(node.type) && !scope.inRoutine) {
    const name = toCode(
      child(node, "name") ??
        child(node.parent, "name") ??
        child(node.parent, "key") ??
        child(child(node.parent, "left"), "property") ??
        child(node.parent, "left"),
    );
    const helper: Declaration = { kind: "helper", name, suite, node, body: child(node, "body"), marks: [] };
    if (name) return [helper, ...below({ ...scope, inRoutine: true })];
  }
  if (node.type !== "call_expression" || !isChainEnd(node)) return below(scope);

  const links = runnerLinks(readChain(node));
  const { args = [] } = links.at(-1) ?? {};
  const callback = args.findLast((arg) => FUNCTION.test(arg.type));
  const opening = links[0]?.name ?? "";
  if (callback && links.some(({ name }) => HOOK.test(name))) {
    return [{ kind: "hook", name: links.at(-1)?.name ?? "", suite, node, body: child(callback, "body"), marks: [] }];
  }
  const isSuite = SUITE.test(opening) || links[1]?.name === "describe";
  const [title] = args;
  if (!title || !(isSuite || TEST.test(opening)) || !links.slice(1).every(({ name }) => MODIFIER.test(name)))
    return below(scope);
  const isStandard =
    /^[xf]?(it|test)$/.test(opening) && STRING.test(title.type) && !(scope.inRoutine && links.length > 1);
  if (!callback && !isStandard) return below(scope);
  // A project's own `runPatchTest({...}, callback)` has data where a test has its title.
  if (/^(object|array|new_expression)$/.test(title.type) && /\w(Test|It)$/.test(opening)) return below(scope);

  const name = STRING.test(title.type) ? toCode(title).slice(1, -1) : title === callback ? "" : sourceText(title);
  const marks = [...scope.marks, ...readMarks(node, links, args)];
  const tables = [
    ...scope.tables,
    ...links.flatMap((link) => (/^(each|for)$/.test(link.name) && link.args?.[0]) || []),
  ];
  if (isSuite) return below({ suite: [...suite, name], marks, tables, inRoutine: false });
  const body = callback ? child(callback, "body") : args.slice(1).find(({ type }) => type !== "object");
  if (!body && marks.length === 0) marks.push({ ...markAt(node, "skip"), text: "it has no body" });
  const subtests = below({ suite: [...suite, name], marks, tables: [], inRoutine: true });
  return [{ kind: "test", name, suite, node, body, marks, tables }, ...subtests];
}

/** Drops what comes before the runner's own name (`t.test`, `Deno.test`) and after the call (`.timeout(50)`). */
function runnerLinks(links: Link[]): Link[] {
  const [first, second] = links;
  const callee = first && unwrap(child(first.node, "function") ?? first.node);
  if (first && callee?.type === "ternary_expression") {
    const name = /\b(it|test|describe)\b/.exec(toCode(child(callee, "consequence")))?.[1] ?? "";
    return [{ ...first, name }, ...links.slice(1)];
  }
  const start = /^(t|Deno|tap|QUnit)$/.test(first?.name ?? "") && second?.name === "test" ? 1 : 0;
  return links.slice(start).filter(({ name }) => !/^(timeout|retries|slow)$/.test(name));
}

function readMarks(call: Syntax, links: Link[], args: Syntax[]): Mark[] {
  const callee = child(call, "function") ?? call;
  const skip = markAt(callee, "skip");
  const named = links.flatMap(({ name, args: [condition] = [] }): Mark[] => {
    if (/^(x(it|test|describe|context|specify)|skip|todo|fixme|ignore)$/.test(name)) return [skip];
    if (/^(fit|fdescribe|only)$/.test(name)) return [markAt(callee, "focus")];
    if (/^fail/.test(name)) return [markAt(callee, "expected-failure")];
    return /^(skipIf|runIf|if)$/.test(name) ? conditionalMark(skip, condition, name === "skipIf") : [];
  });
  const options = args.find(({ type }) => type === "object");
  const option = (names: RegExp, kind: Mark["kind"]): Mark[] => {
    const value = namedValue(options?.children ?? [], names);
    return options && value ? conditionalMark(markAt(options, kind), value) : [];
  };
  const choice = unwrap(callee).type === "ternary_expression" ? [{ ...skip, condition: skip.text }] : [];
  return [
    ...named,
    ...choice,
    ...option(/^(skip|todo|ignore)$/, "skip"),
    ...option(/^(fails|expectFailure)$/, "expected-failure"),
    ...option(/^only$/, "focus"),
  ];
}

/** A runner's name bound to something that runs nothing, as in `const it = test.skip` or `import { xit as it }`. */
function aliasMarks(root: Syntax): Mark[] {
  const alias =
    /(?<![.?] )\b(skip|todo|xit|xtest|xdescribe) (as|:) (it|test|describe)\b|^((const|let|var) |global(This)? \. )?(it|test|describe) = (\w+ \. (skip|todo)$|x(it|test|describe)$|=> \{ \}$)/;
  const bindings = root.children.filter(({ firstToken, endToken }) => endToken - firstToken < 40);
  return bindings.filter((node) => alias.test(toCode(node))).map((node) => markAt(node, "skip"));
}
