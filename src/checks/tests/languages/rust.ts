import { isTestPath } from "../../../domain/paths";
import type { Mark } from "../model";
import { markAt } from "../reading/flow";
import { child, type Syntax, sourceText, toCode } from "../reading/syntax";
import type { Declaration, Language } from ".";

type Scope = Pick<Declaration, "suite" | "marks"> & { amongTests: boolean };

const TEST_ATTRIBUTE = /^(\w+ :: )*(test|rstest|test_case|quickcheck|\w+_test)\b/;

export const rust: Language = {
  extensions: /\.rs$/,
  grammar: () => "rust",
  discovery: () => "all",
  inlineTests: /#\[[\w:]*test|cfg\((all\()?test\b|\bmod tests?\b/,
  declarations: ({ root }, path) => declarationsIn(root, { suite: [], marks: [], amongTests: isTestPath(path) }),
};

function declarationsIn(block: Syntax, outer: Scope): Declaration[] {
  const inner = block.children
    .filter(({ type }) => type === "inner_attribute_item")
    .flatMap(({ children }) => children);
  const scope = { ...outer, marks: [...outer.marks, ...inner.flatMap(readMarks)] };
  let attributes: Syntax[] = [];
  return block.children.flatMap((statement) => {
    if (statement.type === "attribute_item") {
      attributes.push(...statement.children);
      return [];
    }
    const node = (statement.type === "expression_statement" && statement.children[0]) || statement;
    const declarations = item(node, attributes, scope);
    attributes = [];
    return declarations;
  });
}

function item(node: Syntax, attributes: Syntax[], scope: Scope): Declaration[] {
  const { suite } = scope;
  const name = toCode(child(node, "name"));
  const body = child(node, "body");
  const having = (pattern: RegExp): Syntax[] => attributes.filter((attribute) => pattern.test(toCode(attribute)));
  const marks = [...scope.marks, ...attributes.flatMap(readMarks)];
  const isForTests = having(/^cfg \(.*\btest\b/).length > 0 || /^tests?$/.test(name);
  const amongTests = scope.amongTests || isForTests;

  if (node.type === "function_item") {
    if (having(TEST_ATTRIBUTE).length === 0)
      return amongTests ? [{ kind: "helper", name, suite, node, body, marks: [] }] : [];
    const claims = having(/^should_panic/).map((at) => ({
      at,
      claim: { form: "throws" as const, expected: at.children.slice(1) },
    }));
    return [{ kind: "test", name, suite, node, body, marks, claims, rows: having(/^(case|test_case)\b/) }];
  }
  if (/^(mod|impl)_item$/.test(node.type)) {
    if (body) return declarationsIn(body, { suite: name ? [...suite, name] : suite, marks, amongTests });
    // Another file's tests run only while this line declares its module.
    return amongTests ? [{ kind: "test", name: `mod ${name}`, suite, node, body: node, marks }] : [];
  }
  if (node.type === "macro_definition" && amongTests) {
    const blocks = node.children.flatMap(({ children }) => children.filter(({ type }) => type === "block"));
    // Not every definition parses, but its words still show that vanished tests may have moved into it.
    const whole: Declaration = { kind: "helper", name, suite, node, body: node, marks: [] };
    return [whole, ...blocks.flatMap((block) => declarationsIn(block, { suite: [...suite, name], marks, amongTests }))];
  }
  if (node.type !== "macro_invocation") return [];
  const list = child(node, "arguments") ?? node.children[1];
  if (list?.type === "block") return declarationsIn(list, { ...scope, marks });
  // Projects declare tests with macros of their own, nearly always with the test's name first.
  const [first, second] = list?.children ?? [];
  const isTest = amongTests && first?.type === "identifier" && second !== undefined;
  return isTest ? [{ kind: "test", name: toCode(first), suite, node, body: node, marks }] : [];
}

function readMarks(attribute: Syntax): Mark[] {
  const code = toCode(attribute);
  const mark = { ...markAt(attribute, "skip"), text: sourceText(attribute.parent) };
  if (/^ignore\b|^cfg \(.*\b(any \( \)|false|not \( test \))/.test(code)) return [mark];
  const isConditional = /^cfg_attr \(.*\bignore\b/.test(code) || (/^cfg \(/.test(code) && code !== "cfg ( test )");
  return isConditional ? [{ ...mark, condition: mark.text }] : [];
}
