import type { Mark } from "../model";
import { claimsAt } from "./assertions";
import { isChainEnd, joinNames, type Link, readChain } from "./chain";
import { type Claim, constantValue } from "./claims";
import { BLOCK, child, FUNCTION, listItems, STRING, type Syntax, sourceText, toCode, walk } from "./syntax";

/** What decides whether a node runs, and whether its failure is noticed. */
export interface Flow {
  /** Why it never runs, as the end of a sentence. */
  unreachable?: string;
  /** Why its failure is lost, as the end of a sentence. */
  swallowed?: string;
  guards: string[];
  /** The opening of the `except` or `catch` that it stands in. */
  handler?: string;
  /** What each loop round it iterates over. */
  loops: Syntax[];
}

interface Exit {
  statement: Syntax;
  condition?: string;
}

const IF = /^(if_statement|if_expression|elif_clause|while_statement|while_expression|ternary_expression)$/;
const LOOP = /^(for_statement|for_in_statement|for_expression|enhanced_for_statement)$/;
const LEAVES = /^(return|continue|break)_(statement|expression)$/;
const ENDS_PROCESS = /^((std\.)?process\.exit|sys\.exit|os\.(_exit|Exit)|System\.exit|runtime\.Goexit|Assert\.Pass)$/;
const exitsByBlock = new WeakMap<Syntax, Exit[]>();

/** Looks outward from a node as far as `limit`, leaving out the `if` that is the assertion itself. */
export function traceFlow(node: Syntax, limit?: Syntax, own?: Syntax): Flow {
  const flow: Flow = { guards: [], loops: [] };
  for (let inner = node; inner !== limit && inner.parent; inner = inner.parent) {
    const outer = inner.parent;
    if (BLOCK.test(outer.type)) noteExits(flow, outer, inner);
    if (IF.test(outer.type) && outer !== own) noteBranch(flow, child(outer, "condition"), inner.field);
    if (/^(&&|and|\|\||or)$/.test(outer.operator) && inner.field === "right") {
      noteBranch(flow, outer.children[0], /^(&&|and)$/.test(outer.operator) ? "consequence" : "alternative");
    }
    if (/^(expression|default)_case$/.test(outer.type) && outer.parent?.type === "expression_switch_statement")
      flow.guards.push(sourceText(child(outer.parent, "value") ?? child(outer, "value")) || "default");
    const items = iterated(outer, inner);
    if (items) flow.loops.push(items);
    if (items && (listItems(items)?.length === 0 || toCode(items) === "range ( 0 )")) {
      flow.unreachable = "it is in a loop over nothing";
    }
    if (outer !== limit && isNeverCalled(outer)) flow.unreachable = "it is in a function that is never called";
    noteHandlers(flow, outer, inner);
  }
  return flow;
}

function noteBranch(flow: Flow, condition: Syntax | undefined, field: string): void {
  if (!condition || !/^(consequence|body|alternative)$/.test(field)) return;
  const value = constantValue(condition);
  if (value === undefined) flow.guards.push(sourceText(condition));
  else if (value === (field === "alternative")) flow.unreachable = "it is in a branch that never runs";
}

function noteExits(flow: Flow, block: Syntax, statement: Syntax): void {
  const exits = exitsByBlock.get(block) ?? block.children.flatMap(findExits);
  exitsByBlock.set(block, exits);
  for (const exit of exits) {
    if (exit.statement.start >= statement.start || /^function_(declaration|item)$/.test(statement.type)) return;
    if (exit.condition) flow.guards.push(exit.condition);
    else flow.unreachable = `line ${exit.statement.line} leaves before it`;
  }
}

function findExits(statement: Syntax): Exit[] {
  const node = (statement.type === "expression_statement" && statement.children[0]) || statement;
  if (LEAVES.test(node.type) || (isChainEnd(node) && ENDS_PROCESS.test(joinNames(readChain(node)))))
    return [{ statement }];
  const [condition, branch] = [child(node, "condition"), child(node, "consequence")];
  if (!condition || !branch) return [];
  let last = branch;
  while (BLOCK.test(last.type) && last.children.length > 0) last = last.children.at(-1) ?? last;
  if (findExits(last).length === 0 || reportsFailure(branch) || constantValue(condition) === false) return [];
  return [{ statement, condition: constantValue(condition) ? undefined : sourceText(condition) }];
}

function iterated(outer: Syntax, inner: Syntax): Syntax | undefined {
  if (LOOP.test(outer.type) && inner.field === "body") {
    const header = outer.children.find(({ type }) => type === "range_clause") ?? outer;
    return child(header, "right") ?? child(header, "value") ?? child(header, "condition") ?? header.children[0];
  }
  if (!/^(arguments|block)$/.test(inner.field)) return undefined;
  const links = readChain(outer);
  return /^(forEach|for_each|each|map)$/.test(links.at(-1)?.name ?? "") ? links.at(-2)?.node : undefined;
}

function isNeverCalled(node: Syntax): boolean {
  const { parent } = node;
  if (!FUNCTION.test(node.type) || !parent) return false;
  if (parent.type === "expression_statement") return true;
  const holder = parent.type === "expression_list" ? parent.parent : parent;
  const isStored = /^(variable_declarator|let_declaration|assignment(_statement)?|short_var_declaration)$/.test(
    holder?.type ?? "",
  );
  const isLocal = BLOCK.test(parent.type) && parent.parent !== undefined && parent.parent.type !== "class_definition";
  const name = toCode(isStored ? holder?.children[0] : isLocal ? child(node, "name") : undefined);
  const { tokens } = node.source;
  if (holder?.parent?.parent?.type === "export_statement") return false;
  return name === "_" || (/^\w+$/.test(name) && tokens.indexOf(name) === tokens.lastIndexOf(name));
}

function noteHandlers(flow: Flow, outer: Syntax, inner: Syntax): void {
  if (/^(catch|except)_clause$/.test(outer.type)) flow.handler ??= sourceText(outer).replace(/ ?[:{].*/, "");
  const handler = /^try_/.test(outer.type) && inner.field === "body" && outer.children.find(catchesAssertions);
  if (handler && !reportsFailure(handler, saysMoreThanPresence))
    flow.swallowed ??= `line ${handler.line} catches its failure`;
  else if (handler && !/\b(throw|raise|fail|done|reject)\b/.test(toCode(handler)))
    flow.guards.push(sourceText(handler));
  const callee = inner.field === "arguments" ? toCode(outer.children[0]) : "";
  if (/^set(Timeout|Immediate|Interval)$/.test(callee)) flow.guards.push(callee);
  flow.swallowed ??= swallower(outer, inner);
}

function swallower(outer: Syntax, inner: Syntax): string | undefined {
  if (outer.type === "with_statement" && inner.field === "body") {
    const hides = /(suppress|raises|assertRaises) \([^)]*\bAssertionError\b|suppress \( (Base)?Exception\b/;
    return hides.test(toCode(outer.children[0])) ? `line ${outer.line} suppresses its failure` : undefined;
  }
  if (!isChainEnd(outer)) return undefined;
  const { name, args = [] } = readChain(outer).at(-1) ?? {};
  const [handler] = args;
  const dropsRejection =
    name === "catch" &&
    inner.field === "function" &&
    handler &&
    FUNCTION.test(handler.type) &&
    !reportsFailure(handler);
  const dropsPanic = name === "catch_unwind" && /^(let _ =|(\w+ :: )*catch_unwind)/.test(toCode(outer.parent));
  return dropsRejection || dropsPanic ? `\`${name}\` drops its failure` : undefined;
}

function catchesAssertions(clause: Syntax): boolean {
  if (!/^(catch|except)_clause$/.test(clause.type)) return false;
  const caught = toCode(clause.children.length > 1 ? clause.children[0] : undefined);
  if (clause.type === "except_clause")
    return caught === "" || /\b(Assert\w+|(Base|Xunit)?Exception|Expectation\w+|Throwable)\b/.test(caught);
  return (
    clause.children[0]?.type !== "catch_formal_parameter" || /\b(Assertion\w*Error|Throwable|Error)\b/.test(caught)
  );
}

/** Every caught failure is defined, so asserting that lets it through. */
function saysMoreThanPresence({ form, expected, trivial }: Claim): boolean {
  return !trivial && !(form === "vague" && expected[0] === "null");
}

function reportsFailure(block: Syntax, counts = (claim: Claim): boolean => !claim.trivial): boolean {
  let reports = /\b(done|reject|next|cb|callback) \( \w/.test(toCode(block));
  walk(block, (node) => {
    reports ||= /^(throw|raise)_statement$/.test(node.type) || claimsAt(node).some(counts);
    return !reports;
  });
  return reports;
}

const SKIPS =
  /^((this|t|tb|b|ctx|context|test|testInfo|pytest)\.(skip|todo|fixme|xfail|Skip|Skipf|SkipNow)|self\.skipTest|(unittest\.)?SkipTest|pending|skip|\S+\.markTest(Skipped|Incomplete)|Assert\.(Ignore|Inconclusive|Skip)|(Assumptions\.)?abort)$/;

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
    const condition = call.args.find(({ type }) => !STRING.test(type));
    return conditionalMark(mark, condition, call.name === "assumeFalse")[0];
  }
  const [, switched] = /^(?:Skip\.|Assert\.Skip|Assume\.)(If|When|IfNot|Unless|That)$/.exec(joinNames(links)) ?? [];
  if (switched) return conditionalMark(mark, first, /^(If|When)$/.test(switched))[0];
  if (!SKIPS.test(joinNames(links))) return undefined;
  const takesCondition =
    /^(test|testInfo|ctx|context)$/.test(links[0]?.name ?? "") && first && !STRING.test(first.type);
  if (call.args.some(({ type }) => /function/.test(type))) return undefined;
  return conditionalMark(mark, takesCondition ? first : undefined)[0];
}
