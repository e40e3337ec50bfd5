import type { Mark } from "../model";
import { type Link, readChain } from "../reading/chain";
import { type Claim, matcherClaims, readNumber, xUnitClaims } from "../reading/claims";
import { markAt } from "../reading/flow";
import { child, liftArguments, type Syntax, toCode, translate, walk } from "../reading/syntax";
import type { Declaration, Language } from ".";

const TYPES = {
  invocation_expression: "call_expression",
  member_access_expression: "member_expression",
  generic_name: "identifier",
  arrow_expression_clause: "block",
  foreach_statement: "for_in_statement",
  initializer_expression: "array",
  catch_clause: "except_clause",
  preproc_if: "if_statement",
};
const TEST = /^(\w*(Fact|Theory)|Test|TestCase(Source)?|(Data)?TestMethod)$/;
const HOOK = /^((OneTime)?SetUp|(Test|Class)Initialize)$/;
const ROW = /^(InlineData|TestCase|DataRow)$/;

/** xUnit, NUnit and MSTest, with their own assertions, FluentAssertions or Shouldly. */
export const csharp: Language = {
  extensions: /\.cs$/,
  grammar: () => "c-sharp",
  discovery: () => "all",
  declarations({ root }) {
    translate(root, TYPES, adapt, readClaims);
    return declarationsIn(root, [], []);
  },
};

function adapt(node: Syntax): void {
  const [first, ...rest] = node.children;
  if (/^(attribute_)?argument_list$/.test(node.type)) liftArguments(node);
  if (node.type === "member_access_expression" && first?.field === "expression") first.field = "object";
  if (node.type === "variable_declarator" && rest[0]) rest[0].field = "value";
  if (node.type === "preproc_if") for (const inner of rest) inner.field ||= "consequence";
}

function declarationsIn(block: Syntax, suite: string[], inherited: Mark[]): Declaration[] {
  const declarations: Declaration[] = [];
  walk(block, (node) => {
    if (!/^(class|record|method)_declaration$/.test(node.type)) return true;
    const [name, body] = [toCode(child(node, "name")), child(node, "body")];
    const attributes = node.children.flatMap(({ type, children }) => (type === "attribute_list" ? children : []));
    const named = (pattern: RegExp): Syntax[] => attributes.filter((each) => pattern.test(attributeName(each)));
    const marks = [...inherited, ...attributes.flatMap(readMarks)];
    if (node.type !== "method_declaration") {
      if (body) declarations.push(...declarationsIn(body, [...suite, name], marks));
    } else if (named(TEST).length > 0)
      declarations.push({ kind: "test", name, suite, node, body, marks, rows: named(ROW) });
    else declarations.push({ kind: named(HOOK).length > 0 ? "hook" : "helper", name, suite, node, body, marks: [] });
    return false;
  });
  return declarations;
}

function attributeName(attribute: Syntax): string {
  return toCode(child(attribute, "name")).replace(/.* |Attribute$/g, "");
}

function readMarks(attribute: Syntax): Mark[] {
  const [name, code, skip] = [attributeName(attribute), toCode(attribute), markAt(attribute, "skip")];
  if (name === "Platform" || /\bSkip(When|Unless) =/.test(code)) return [{ ...skip, condition: skip.text }];
  const isSkip = /\b(Skip = (?!null)|Explicit = true)/.test(code) && !ROW.test(name);
  return isSkip || /^(Ignore|Explicit)$/.test(name) ? [skip] : [];
}

function readClaims(links: Link[]): Claim[] {
  const should = links.findIndex(({ name, args }) => name.startsWith("Should") && args);
  if (should > 0) {
    const subject = links[should - 1]?.node;
    return links.slice(should).flatMap(({ name, args }) => {
      if (!args || name === "Should") return [];
      return readThrows(name) ?? matcherClaims(name.replace(/^Should| <.*/g, ""), subject, args);
    });
  }
  const { name = "", args } = links[links.findIndex((link) => link.name.endsWith("Assert")) + 1] ?? {};
  if (
    !args ||
    !links.some((link) => link.name.endsWith("Assert")) ||
    /^(Multiple|Pass|Ignore|Inconclusive|Skip)/.test(name)
  )
    return [];
  const [first, second, third] = args;
  if (name === "That")
    return second && readChain(second).length > 1 ? readConstraint(first, second) : xUnitClaims("True", args);
  const margin = /^(Are)?Equal$/.test(name) ? readNumber(third) : undefined;
  if (!first || margin === undefined) return readThrows(name) ?? xUnitClaims(name.replace(/^Are| <.*/g, ""), args);
  // To xUnit, a whole number is a count of decimal places.
  const tolerance = name === "Equal" && third?.type === "integer_literal" ? 10 ** -margin / 2 : margin;
  return [{ form: "near", subject: second, expected: [first], tolerance }];
}

function readThrows(name: string): Claim[] | undefined {
  const type = /^(?:Should)?(?:Throw|Catch)\w*(?: < (.*) >)?$/.exec(name);
  return type ? [{ form: "throws", expected: [type[1] ?? ""] }] : undefined;
}

/** NUnit's `Is.Not.EqualTo(3).Within(0.1)`. */
function readConstraint(subject: Syntax | undefined, constraint: Syntax): Claim[] {
  const links = readChain(constraint);
  const { name = "", args = [] } = links.findLast((link) => link.name !== "Within") ?? {};
  const tolerance = readNumber(links.find((link) => link.name === "Within")?.args?.[0]);
  if (tolerance !== undefined) return [{ form: "near", subject, expected: args, tolerance }];
  if (links[0]?.name === "Throws") return [{ form: "throws", expected: [/< (.*) >/.exec(name)?.[1] ?? name] }];
  return matcherClaims(
    name,
    subject,
    args,
    links.some((link) => link.name === "Not"),
  );
}
