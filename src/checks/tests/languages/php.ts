import type { Mark } from "../model";
import { isChainEnd, type Link, readChain } from "../reading/chain";
import { type Claim, xUnitClaims } from "../reading/claims";
import { conditionalMark, markAt } from "../reading/flow";
import type { Parsed } from "../reading/parse";
import {
  child,
  FUNCTION,
  liftArguments,
  STRING,
  type Syntax,
  sourceText,
  toCode,
  translate,
  walk,
} from "../reading/syntax";
import type { Declaration, Language } from ".";

const TYPES = {
  function_call_expression: "call_expression",
  member_call_expression: "call_expression",
  scoped_call_expression: "call_expression",
  member_access_expression: "member_expression",
  name: "identifier",
  variable_name: "identifier",
  relative_scope: "identifier",
  anonymous_function: "function_expression",
  compound_statement: "block",
  foreach_statement: "for_in_statement",
  array_creation_expression: "array",
  catch_clause: "except_clause",
};

type Scope = Pick<Declaration, "suite" | "marks"> & Pick<Parsed, "comments">;

/** PHPUnit and Pest. */
export const php: Language = {
  extensions: /\.php$/,
  grammar: () => "php",
  discovery: (path) => (path.endsWith("Test.php") ? "all" : /([._]test|Cest|Spec)\.php$/.test(path) ? "some" : "none"),
  declarations({ root, comments }) {
    translate(root, TYPES, adapt, readClaims);
    return declarationsIn(root, { suite: [], marks: [], comments });
  },
};

function adapt(node: Syntax): void {
  if (node.type === "arguments") liftArguments(node);
  if (node.field === "scope") node.field = "object";
  if (node.field === "body" && node.parent?.type === "if_statement") node.field = "consequence";
}

function declarationsIn(node: Syntax, scope: Scope): Declaration[] {
  const below = (inner: Scope): Declaration[] => node.children.flatMap((part) => declarationsIn(part, inner));
  const { suite } = scope;
  if (/^(class|trait)_declaration$/.test(node.type)) {
    const marks = readRequirements(node, readAnnotations(node, scope));
    return below({ ...scope, suite: [...suite, toCode(child(node, "name"))], marks });
  }
  if (/^(method_declaration|function_definition)$/.test(node.type)) return [readMethod(node, scope)];
  if (node.type !== "call_expression" || !isChainEnd(node)) return below(scope);

  const [opening, ...modifiers] = readChain(node);
  if (!opening?.args || !/^(it|test|todo|describe|beforeEach)$/.test(opening.name)) return below(scope);
  const callback = opening.args.find(({ type }) => FUNCTION.test(type));
  const body = child(callback, "body");
  const own = [opening, ...modifiers].flatMap(readPestMarks);
  if (opening.name === "beforeEach") return [{ kind: "hook", name: opening.name, suite, node, body, marks: own }];
  const name = toCode(opening.args[0]).replace(/^"|"$/g, "");
  const marks = [...scope.marks, ...own];
  if (opening.name === "describe")
    return body ? declarationsIn(body, { ...scope, suite: [...suite, name], marks }) : [];
  const tables = modifiers.flatMap((link) => (link.name === "with" && link.args) || []);
  const claims = modifiers
    .filter((link) => link.name === "throws")
    .map(({ node: at, args = [] }) => ({ at, claim: { form: "throws" as const, expected: args } }));
  return [{ kind: "test", name, suite, node, body: body ?? node, marks, tables, claims }];
}

function readMethod(node: Syntax, scope: Scope): Declaration {
  const name = toCode(child(node, "name"));
  const common = { name, suite: scope.suite, node, body: child(node, "body") };
  const annotations = readAnnotations(node, scope);
  const isPublic = !node.children.some((part) => part.type === "visibility_modifier" && toCode(part) !== "public");
  const isTest = name.startsWith("test") || /@test\b|[[,\\ ]Test[\],]/.test(annotations);
  if (!isTest || !isPublic) return { kind: name.startsWith("setUp") ? "hook" : "helper", ...common, marks: [] };
  const providers = [...annotations.matchAll(/dataProvider\W+(\w+)/gi)].map(([, provider]) => provider);
  const [tables, rows]: [Syntax[], Syntax[]] = [[], []];
  const sources = node.parent?.children.filter((member) => providers.includes(toCode(child(member, "name")))) ?? [];
  for (const source of [...sources, child(node, "attributes") ?? []].flat()) {
    walk(source, (inner) => {
      if (inner.type === "return_statement") tables.push(...inner.children);
      if (inner.type === "yield_expression" || toCode(child(inner, "parameters") && inner).startsWith("TestWith ("))
        rows.push(inner);
      return inner.type !== "return_statement";
    });
  }
  return { kind: "test", ...common, marks: [...scope.marks, ...readRequirements(node, annotations)], tables, rows };
}

/** The text of a declaration's attributes, and of the comment above it, where older versions of PHPUnit have them. */
function readAnnotations(node: Syntax, { comments }: Scope): string {
  const above = comments.find(
    ({ line, text }) => text.startsWith("/**") && line + text.split("\n").length === node.line,
  );
  return `${above?.text ?? ""}\n${sourceText(child(node, "attributes"))}`;
}

function readRequirements(node: Syntax, annotations: string): Mark[] {
  const requirements = annotations.match(/@requires .*|\bRequires\w+\([^)]*\)/g) ?? [];
  return requirements.map((text) => ({ kind: "skip", line: node.line, text, condition: text }));
}

function readPestMarks({ name, args = [], node }: Link): Mark[] {
  const mark = { ...markAt(node, name === "only" ? "focus" : "skip"), text: `${name}()` };
  if (/^(skip|only)[A-Z]/.test(name)) return [{ ...mark, condition: name }];
  const condition = args.find(({ type }) => !STRING.test(type));
  return /^(skip|todo|only)$/.test(name) ? conditionalMark(mark, condition) : [];
}

/** Pest's `expect` is left to the shared reader, since it reads like Jest's. */
function readClaims(links: Link[]): Claim[] | undefined {
  const { name = "", args } = links.at(-1) ?? {};
  if (!args) return undefined;
  if (name.startsWith("expectException"))
    return [
      name === "expectException"
        ? { form: "throws", expected: args }
        : { form: "other", relation: name, expected: args },
    ];
  // Laravel's `$response->assertStatus(200)` has its subject in front.
  const holder = links.at(-2);
  if (!name.startsWith("assert")) return undefined;
  if (!holder || /^(\$this|self|static|Assert)$/.test(holder.name)) return xUnitClaims(name, args);
  return [{ form: "other", relation: name, subject: holder.node, expected: args }];
}
