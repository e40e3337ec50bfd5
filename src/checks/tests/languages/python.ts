import type { Mark } from "../model";
import { namedValue, readChain } from "../reading/chain";
import { conditionalMark, markAt, skipCall, traceFlow } from "../reading/flow";
import { child, listItems, STRING, type Syntax, sourceText, toCode, walk, withDecorators } from "../reading/syntax";
import type { Declaration, Language } from ".";

type Scope = Pick<Declaration, "suite" | "marks"> & {
  tables: Syntax[];
  isCollected: boolean;
  aliases: Map<string, Syntax>;
};

export const python: Language = {
  extensions: /\.py$/,
  grammar: () => "python",
  discovery(path) {
    if (/(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path)) return "all";
    return /(^|\/)(test[^/]*|[^/]*_tests)\.py$/.test(path) ? "some" : "none";
  },
  declarations: ({ root }) =>
    declarationsIn(root, { suite: [], marks: [], tables: [], isCollected: true, aliases: new Map() }),
};

function declarationsIn(block: Syntax, outer: Scope): Declaration[] {
  const scope = { ...outer, marks: [...outer.marks, ...blockMarks(block, outer.aliases)] };
  const declarations: Declaration[] = [];
  walk(block, (node) => {
    if (!/^(function|class)_definition$/.test(node.type)) return true;
    declarations.push(...definition(node, scope));
    return false;
  });
  // A later function of the same name in the same block replaces an earlier one.
  const own = declarations.filter(({ kind, node }) => kind === "test" && withDecorators(node).parent === block);
  const latest = new Map(own.map(({ name, node }) => [name, node]));
  for (const { name, node, marks } of own) {
    const winner = latest.get(name) ?? node;
    if (winner !== node) marks.push({ ...markAt(winner, "skip"), text: "a later function has the same name" });
  }
  return declarations;
}

function definition(node: Syntax, scope: Scope): Declaration[] {
  const name = toCode(child(node, "name"));
  const body = child(node, "body");
  const whole = withDecorators(node);
  const decorators = whole === node ? [] : whole.children.slice(0, -1).flatMap(({ children }) => children);
  const marks = [...scope.marks, ...decorators.flatMap((decorator) => readMarks(decorator, scope.aliases))];
  const tables = [...scope.tables, ...decorators.flatMap(readTable)];
  const { suite } = scope;
  if (node.type === "class_definition") {
    const { tokens } = node.source;
    const isInherited = tokens.indexOf(name) !== tokens.lastIndexOf(name);
    const isCollected =
      name.startsWith("Test") || /Test|Base|Case/.test(toCode(child(node, "superclasses"))) || isInherited;
    const init = body?.children.find((member) => toCode(child(member, "name")) === "__init__");
    if (init && !isInherited && !child(node, "superclasses"))
      marks.push({ ...markAt(init, "skip"), text: "pytest does not collect a class with __init__" });
    return body ? declarationsIn(body, { ...scope, suite: [...suite, name], marks, tables, isCollected }) : [];
  }
  const decoration = decorators.map(toCode).join(" ");
  if (name.startsWith("test") && scope.isCollected && !/\bfixture\b/.test(decoration.replace(/\(.*/s, ""))) {
    return [{ kind: "test", name, suite, node, body, marks, tables }];
  }
  const isHook = /^set_?up/i.test(name) || /autouse = True/.test(decoration);
  return [{ kind: isHook ? "hook" : "helper", name, suite, node, body, marks: [] }];
}

/** What a module or class body does to all its tests: `pytestmark`, `__test__ = False`, or a skip on import. */
function blockMarks(block: Syntax, aliases: Map<string, Syntax>): Mark[] {
  const marks: Mark[] = [];
  walk(block, (node) => {
    const [name, value] = [toCode(child(node, "left")), child(node, "right")];
    if (node.type === "assignment" && value) {
      aliases.set(name, value);
      if (name === "pytestmark")
        marks.push(...(listItems(value) ?? [value]).flatMap((item) => readMarks(item, aliases)));
      if (name === "__test__") marks.push(...conditionalMark(markAt(node, "skip"), value, false));
    }
    const skip = node.type === "call" && skipCall(readChain(node), traceFlow(node, block));
    if (skip) marks.push(skip);
    return !node.type.endsWith("_definition");
  });
  return marks;
}

function readMarks(decorator: Syntax, aliases: Map<string, Syntax>): Mark[] {
  const { name = "", args = [] } = readChain(aliases.get(toCode(decorator)) ?? decorator).at(-1) ?? {};
  const condition = namedValue(args, /^condition$/) ?? args.find(({ type }) => type !== "keyword_argument");
  const skip = markAt(decorator, "skip");
  if (name === "skip") return [skip];
  if (/^(xfail|expectedFailure)$/.test(name)) return conditionalMark(markAt(decorator, "expected-failure"), condition);
  if (/^skip(if|If|Unless)$/.test(name)) {
    return condition && STRING.test(condition.type)
      ? [{ ...skip, condition: sourceText(condition) }]
      : conditionalMark(skip, condition, name !== "skipUnless");
  }
  return /^skip/i.test(name) ? [{ ...skip, condition: name }] : [];
}

function readTable(decorator: Syntax): Syntax[] {
  const { name, args = [] } = readChain(decorator).at(-1) ?? {};
  const table =
    name === "parametrize" ? (namedValue(args, /^argvalues$/) ?? args[1]) : name === "expand" ? args[0] : undefined;
  return table ? [table] : [];
}
