import type { Mark } from "../model";
import { type Link, namedValue, readChain } from "../reading/chain";
import { type Claim, matcherClaims, readNumber, xUnitClaims } from "../reading/claims";
import { conditionalMark, markAt } from "../reading/flow";
import { BLOCK, child, STRING, type Syntax, sourceText, toCode, translate } from "../reading/syntax";
import type { Declaration, Language } from ".";

const TYPES = {
  call: "call_expression",
  constant: "identifier",
  do_block: "lambda",
  block: "lambda",
  body_statement: "block",
  block_body: "block",
  begin: "block",
  else: "block",
  if: "if_statement",
  elsif: "if_statement",
  if_modifier: "if_statement",
  unless: "if_statement",
  unless_modifier: "if_statement",
  return: "return_statement",
  next: "continue_statement",
};
const SUITE = /^[xf]?(describe|context|feature|shared_(examples(_for)?|context))$/;
const TEST = /^([xf]?(it|specify|example|scenario)|its|test|should|skip|pending|focus)$/;
const SHARED_TESTS = /^(it_(should_)?behaves?_like|include_examples)$/;
const HOOK = /^(before|around|setup)$/;
/** A failed assertion is no StandardError, so a plain `rescue` lets it through. */
const FAILURE = /\b(Exception|Assertion|Expectation\w+)\b/;

type Scope = Pick<Declaration, "suite" | "marks">;

/** RSpec and minitest. */
export const ruby: Language = {
  extensions: /\.rb$/,
  grammar: () => "ruby",
  discovery(path) {
    if (/_(spec|test)\.rb$|(^|\/)test_[^/]*$/.test(path)) return "all";
    return /(^|\/)(spec|tc)_[^/]*$/.test(path) ? "some" : "none";
  },
  declarations({ root }) {
    translate(root, TYPES, adapt, readClaims);
    return declarationsIn(root, { suite: [], marks: [] });
  },
};

function adapt(node: Syntax): void {
  const { type, parent } = node;
  if (type === "then") node.type = "block_body";
  if (node.field === "receiver") node.field = "object";
  if (node.field === "method") node.field = "name";
  if (node.field === "body" && /^(if|unless)_modifier$/.test(parent?.type ?? "")) node.field = "consequence";
  const condition = child(node, "condition");
  if (condition && type.startsWith("unless"))
    node.children[node.children.indexOf(condition)] = {
      ...condition,
      type: "unary",
      operator: "!",
      children: [condition],
    };
  // A call with no arguments looks like a variable.
  if (type === "identifier" && node.field !== "name" && /^(skip|pending|flunk)$/.test(toCode(node))) {
    const isStatement =
      node.field === "consequence" || /^(then|else|body_statement|block_body)$/.test(parent?.type ?? "");
    if (isStatement) Object.assign(node, { type: "call", children: [{ ...node, field: "name", parent: node }] });
  }
  const rescue = node.children.find(
    (inner) => inner.type === "rescue" && FAILURE.test(toCode(child(inner, "exceptions"))),
  );
  if (!rescue) return;
  node.type = "try_statement";
  for (const inner of node.children) if (!/^(rescue|ensure)$/.test(inner.type)) inner.field = "body";
  rescue.type = "except_clause";
}

function declarationsIn(node: Syntax, scope: Scope): Declaration[] {
  const below = (inner: Scope): Declaration[] => node.children.flatMap((part) => declarationsIn(part, inner));
  const { suite } = scope;
  const word = toCode(child(node, "name"));
  if (node.type === "class") return below({ ...scope, suite: [...suite, word] });
  if (node.type === "method") {
    const kind = word.startsWith("test_") ? "test" : word === "setup" ? "hook" : "helper";
    return [{ kind, name: word, suite, node, body: child(node, "body"), marks: kind === "test" ? scope.marks : [] }];
  }
  if (node.type !== "call_expression" || !/^(RSpec)?$/.test(toCode(child(node, "object")))) return below(scope);

  const args = child(node, "arguments")?.children ?? [];
  const block = child(node, "block");
  const body = child(block, "body");
  const [title] = args;
  const name = title && STRING.test(title.type) ? toCode(title).slice(1, -1) : sourceText(title);
  const marks = [...scope.marks, ...readMarks(node, word, args)];
  if (HOOK.test(word)) return [{ kind: "hook", name: word, suite, node, body, marks: [] }];
  if (SUITE.test(word)) return below({ suite: [...suite, name], marks });
  if (SHARED_TESTS.test(word)) return [{ kind: "test", name, suite, node, body: child(node, "arguments"), marks }];
  if (!TEST.test(word) || !(block || title) || !BLOCK.test(node.parent?.type ?? "")) return below(scope);
  if (!block && marks.length === 0) marks.push({ ...markAt(node, "skip"), text: "it has no body" });
  return [{ kind: "test", name, suite, node, body, marks }];
}

function readMarks(call: Syntax, word: string, args: Syntax[]): Mark[] {
  const opening = child(call, "name") ?? call;
  if (/^(x\w+|skip|pending)$/.test(word)) return [markAt(opening, "skip")];
  if (/^f(it|specify|example|scenario|describe|context|ocus)$/.test(word)) return [markAt(opening, "focus")];
  const tag = (names: RegExp, kind: Mark["kind"], when = true): Mark[] => {
    const symbol = args.slice(1).find((arg) => arg.type === "simple_symbol" && names.test(toCode(arg).slice(1)));
    const value = namedValue(args, names);
    if (symbol) return [markAt(symbol, kind)];
    return value ? conditionalMark(markAt(value.parent ?? value, kind), value, when) : [];
  };
  return [...tag(/^(skip|pending|unless)$/, "skip"), ...tag(/^if$/, "skip", false), ...tag(/^focus$/, "focus")];
}

function readClaims(links: Link[]): Claim[] {
  const { name = "", args = [] } = links.at(-1) ?? {};
  const holder = links.at(-2);
  const isWrapped = holder && /^(expect|_|value)$/.test(holder.name);
  const subject = isWrapped ? (holder.args?.[0] ?? child(holder.node, "block")) : holder?.node;
  const [, prefix, word = ""] = /^(assert|refute|must|wont)(?:_|$)(.*)/.exec(name) ?? [];
  if (/^raises?$/.test(word)) return [{ form: "throws", expected: args }];
  if (prefix === "must" || prefix === "wont") return matcherClaims(word, subject, args, prefix === "wont");
  if (prefix) return holder ? [] : xUnitClaims(word.replace(/^(not)?$/, "$1_true"), args, prefix === "refute");

  const [matcher] = args;
  if (!matcher || !/^(to|not_to|to_not|should(_not)?)$/.test(name)) return [];
  const chain = readChain(matcher);
  const values = chain.flatMap((link) => link.args ?? []);
  const opening = chain[0]?.name ?? "";
  if (opening === "be_within")
    return [{ form: "near", subject, expected: values.slice(1), tolerance: readNumber(values[0]) }];
  if (opening === "") return [{ form: "other", relation: name, subject, expected: [matcher] }];
  return matcherClaims(opening.replace(/^raise_(error|exception)$/, "raises"), subject, values, name.includes("not"));
}
