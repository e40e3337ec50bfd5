import type { Mark } from "../model";
import { namedValue } from "../reading/chain";
import { conditionalMark, markAt } from "../reading/flow";
import { child, listItems, type Syntax, toCode, walk } from "../reading/syntax";
import type { Declaration, Language } from ".";

interface Annotation {
  name: string;
  args: Syntax[];
  node: Syntax;
}

export const java: Language = {
  extensions: /\.java$/,
  grammar: () => "java",
  discovery(path) {
    if (/(^|\/)src\/main\//.test(path)) return "none";
    // Gradle finds a test class by its annotations, but Maven by its name.
    return /(^|\/)Test[^/]*$|(Tests?|TestCase|IT)\.java$/.test(path) ? "all" : /test/i.test(path) ? "some" : "none";
  },
  declarations: ({ root }) => root.children.flatMap((node) => classDeclarations(node, [], [])),
};

function classDeclarations(type: Syntax, outerSuite: string[], outerMarks: Mark[]): Declaration[] {
  if (!/^(class|interface|enum|record)_declaration$/.test(type.type)) return [];
  const suite = [...outerSuite, toCode(child(type, "name"))];
  const annotations = readAnnotations(type);
  const marks = [...outerMarks, ...annotations.flatMap(readMarks)];
  if (outerSuite.length > 0 && !hasModifier(type, "static") && !annotations.some(({ name }) => name === "Nested")) {
    marks.push({ ...markAt(type, "skip"), text: "its inner class is not @Nested" });
  }
  if (hasModifier(type, "abstract"))
    marks.push({ ...markAt(type, "skip"), text: "its class is abstract", condition: "abstract" });
  const members = child(type, "body")?.children ?? [];
  return members.flatMap((node) =>
    node.type === "method_declaration" ? [method(node, type, suite, marks)] : classDeclarations(node, suite, marks),
  );
}

function method(node: Syntax, type: Syntax, suite: string[], inherited: Mark[]): Declaration {
  const name = toCode(child(node, "name"));
  const annotations = readAnnotations(node);
  const common = { name, suite, node, body: child(node, "body") };
  const test = annotations.find((annotation) =>
    /Test$|^(TestFactory|TestTemplate|Theory|Property)$/.test(annotation.name),
  );
  // A class that extends anything may be a JUnit 3 case, unless its file uses annotations.
  const usesAnnotations = (): boolean => /@Test\b|import org\.junit\.(jupiter\.api\.)?Test;/.test(node.source.text);
  const isJUnit3 =
    !test && name.startsWith("test") && hasModifier(node, "public") && child(type, "superclass") && !usesAnnotations();
  if (!(test || isJUnit3) || hasModifier(node, "private") || hasModifier(node, "static")) {
    const isHook = name === "setUp" || annotations.some((annotation) => annotation.name.startsWith("Before"));
    return { kind: isHook ? "hook" : "helper", ...common, marks: [] };
  }
  const expected = namedValue(test?.args ?? [], /^expected(Exceptions)?$/);
  const claims = test && expected ? [{ at: test.node, claim: { form: "throws" as const, expected: [expected] } }] : [];
  const rows = annotations.flatMap((annotation) => readRows(annotation, name, type));
  const marks = [...inherited, ...annotations.flatMap(readMarks)];
  return { kind: "test", ...common, marks, claims, rows };
}

function readAnnotations(node: Syntax): Annotation[] {
  const modifiers = node.children.find(({ type }) => type === "modifiers")?.children ?? [];
  return modifiers.map((annotation) => ({
    name: toCode(child(annotation, "name")).replace(/.* /, ""),
    args: child(annotation, "arguments")?.children ?? [],
    node: annotation,
  }));
}

function hasModifier(node: Syntax, modifier: string): boolean {
  const modifiers = node.children.find(({ type }) => type === "modifiers");
  return toCode(modifiers).replace(/".*"/s, "").split(" ").includes(modifier);
}

function readMarks({ name, args, node }: Annotation): Mark[] {
  const skip = markAt(node, "skip");
  if (/^(Disabled|Ignore)$/.test(name)) return [skip];
  if (/^(Disabled|Enabled)/.test(name)) return [{ ...skip, condition: skip.text }];
  const enabled = name === "Test" && namedValue(args, /^enabled$/);
  return enabled ? conditionalMark(skip, enabled, false) : [];
}

function readRows({ name, args }: Annotation, test: string, type: Syntax): Syntax[] {
  const rows: Syntax[] = [];
  const provider = name === "MethodSource" ? toCode(args[0]).slice(1, -1) || test : undefined;
  const providers = child(type, "body")?.children.filter(
    (member) => toCode(child(member, "name")) === provider && hasModifier(member, "static"),
  );
  for (const holder of /^(Csv|Value)Source$/.test(name) ? args : (providers ?? [])) {
    walk(holder, (node) => {
      const items = node.type === "element_value_array_initializer" ? node.children : listItems(node);
      rows.push(...(items ?? []));
      return !items;
    });
  }
  return rows;
}
