import type { Declaration } from "../languages/language";
import type { Assertion, Mark, Routine, Row } from "../model";
import { mapWithPauses } from "../pauses";
import { isChainEnd, joinNames, type Link, readChain } from "../syntax/chain";
import {
  BLOCK,
  child,
  FUNCTION,
  listItems,
  listTokens,
  type Syntax,
  sourceText,
  toCode,
  unwrap,
  walk,
} from "../syntax/node";
import { claimsAt, failureCondition, isLogging } from "./assertions";
import type { Claim } from "./claim";
import { type Flow, traceFlow } from "./flow";
import { markAt, skipCall } from "./marks";
import { stubFinder } from "./stubs";
import { define, localVariables, resolve, sharedVariables, spansCall, type Variables } from "./variables";

const CHECKING_NAME = /assert|check|verif|expect|ensure|must|should|equal/i;

/** Reads what each declared test and helper asserts, and what keeps it from running. */
export async function readRoutines(file: string, root: Syntax, declarations: Declaration[]): Promise<Routine[]> {
  const bodies = new Set(declarations.flatMap(({ body }) => body ?? []));
  const shared = sharedVariables(root, bodies);
  const stubsOf = stubFinder(root, declarations);
  const routines = await mapWithPauses(declarations, (declaration) => ({
    ...readRoutine(file, declaration, bodies, localVariables(shared)),
    stubs: stubsOf(declaration),
  }));
  const skipping = routines.filter(({ kind, marks }) => kind !== "test" && marks.length > 0);
  for (const test of routines.filter(({ kind }) => kind === "test")) {
    const applies = ({ kind, name, suite }: Routine): boolean =>
      kind === "hook" ? suite.every((part, index) => test.suite[index] === part) : test.calls.has(name);
    test.marks = [...new Set([...test.marks, ...skipping.filter(applies).flatMap(({ marks }) => marks)])];
  }
  return routines;
}

function readRoutine(
  file: string,
  declaration: Declaration,
  bodies: Set<Syntax>,
  variables: Variables,
): Omit<Routine, "stubs"> {
  const { kind, name, suite, node, body } = declaration;
  const around = traceFlow(node);
  const marks = [...declaration.marks, ...(kind === "test" ? flowMarks(node, around) : [])];
  const assertions: Assertion[] = [];
  const calls = new Set<string>();
  const rows = new Set(declaration.rows);
  const addRows = (table: Syntax): void => {
    for (const row of readRows(table, variables)) rows.add(row);
  };
  const add = (at: Syntax, claims: Claim[], flow: Flow): void => {
    assertions.push(...claims.map((claim) => toAssertion(claim, at, flow, variables)));
    if (claims.some(({ form }) => form !== "helper") || flow.loops.length > 0) flow.loops.forEach(addRows);
  };
  [...(declaration.tables ?? []), ...around.loops].forEach(addRows);
  for (const { at, claim } of declaration.claims ?? []) add(at, [claim], { guards: [], loops: [] });

  const visit = (inner: Syntax): boolean => {
    if (inner !== body && bodies.has(inner)) return false;
    define(variables, inner);
    const claims = isStubbedError(inner, declaration) ? [] : claimsAt(inner);
    const links = isChainEnd(inner) ? readChain(inner) : [];
    if (claims.length === 0 && !links.some(({ args }) => args)) return true;

    const own = isFailure(inner, links) ? failureCondition(inner) : undefined;
    const flow = traceFlow(inner, body, own);
    if (flow.unreachable === undefined) for (const link of links) if (link.args) calls.add(link.name);
    const skip = flow.unreachable ? undefined : skipCall(links, flow);
    if (skip) marks.push(skip);
    else add(own ?? inner, claims.length > 0 ? claims : possibleHelperCall(inner, links, body), flow);
    return true;
  };
  if (body) walk(body, visit);
  const toRow = (row: Syntax): Row => ({ line: row.line, text: sourceText(row), code: toCode(row) });
  return {
    kind,
    name,
    suite,
    file,
    line: node.line,
    tokens: listTokens(body),
    assertions,
    marks,
    rows: [...rows].map(toRow),
    hasUnreadRows: declaration.hasUnreadRows,
    calls,
  };
}

/** An error thrown by a callback, or by a helper not named as a check, is usually part of the scene that a test sets up. */
function isStubbedError(node: Syntax, { kind, name, body }: Declaration): boolean {
  if (!/^(throw|raise)_statement$/.test(node.type)) return false;
  if (kind === "helper" && !(CHECKING_NAME.test(name) || /Assertion|[eE]xpected/.test(toCode(node)))) return true;
  for (let outer = node.parent; outer && outer !== body; outer = outer.parent)
    if (FUNCTION.test(outer.type)) return true;
  return false;
}

function isFailure(node: Syntax, links: Link[]): boolean {
  return (
    /^(throw|raise)/.test(node.type) ||
    (/^(Errorf?|Fatalf?|[fF]ail\w*|panic|unreachable)$/.test(links.at(-1)?.name ?? "") &&
      !/^(assert|require)\.Error/.test(joinNames(links)))
  );
}

function flowMarks(node: Syntax, { unreachable, guards }: Flow): Mark[] {
  if (unreachable) return [{ ...markAt(node, "skip"), text: unreachable }];
  return guards.map((condition) => ({ ...markAt(node, "skip"), text: `if ${condition}`, condition }));
}

/** Any call whose result is unused may be a helper that asserts. That is settled once every file has been read. */
function possibleHelperCall(node: Syntax, links: Link[], body: Syntax | undefined): Claim[] {
  const call = links.at(-1);
  const holder = /^await/.test(node.parent?.type ?? "") ? node.parent?.parent : node.parent;
  // A formatter adds and drops the braces round a closure's only call.
  const isBody = node === body || FUNCTION.test(holder?.type ?? "");
  const isStatement = isBody || holder?.type === "expression_statement" || BLOCK.test(holder?.type ?? "");
  if (!call?.args || !isStatement || isLogging(node) || /^(expect|assertThat)$/.test(call.name)) return [];
  const receiver = links.at(-2);
  const subject = receiver && !/^(self|this)$/.test(receiver.name) ? receiver.node : undefined;
  return [{ form: "helper", relation: call.name, subject, expected: call.args }];
}

function readRows(table: Syntax, variables: Variables): Syntax[] {
  if (table.type === "template_string") return templateRows(table);
  const links = readChain(table);
  if (links.some(({ name }) => /^(slice|filter|take|skip|limit)$/.test(name))) return [];
  const named = [table, links[0]?.node, links.at(-1)?.args?.[0]].flatMap((node) => node ?? []);
  return named.map((node) => listItems(variables.get(toCode(node))?.value ?? node)).find(Boolean) ?? [];
}

/** The lines of a tagged-template table, as in test.each`...`. */
function templateRows(table: Syntax): Syntax[] {
  const lines = table.source.text.slice(table.start + 1, table.end - 1).split("\n");
  return lines.flatMap((text, index) => {
    const source = { text: text.trim(), tokens: text.match(/[^\s|${}]+/g) ?? [] };
    const row = {
      ...table,
      source,
      line: table.line + index,
      start: 0,
      end: text.length,
      firstToken: 0,
      endToken: text.length,
    };
    return text.includes("${") ? [row] : [];
  });
}

function wrappedCall(assertion: Syntax): string | undefined {
  if (/^(attribute|annotation)$/.test(assertion.type)) return "";
  let statement: Syntax | undefined = assertion.parent;
  while (statement && /^(as_pattern|with_item|with_clause)$/.test(statement.type)) statement = statement.parent;
  let body = statement?.type === "with_statement" ? child(statement, "body") : undefined;
  walk(assertion, (node) => {
    body ??= FUNCTION.test(node.type) ? child(node, "body") : undefined;
    return !body;
  });
  const code = toCode(body);
  return /\w+ \(/.exec(code)?.[0] ?? (code.replace(/^\{ | \}$/g, "") || undefined);
}

function toAssertion(claim: Claim, node: Syntax, flow: Flow, variables: Variables): Assertion {
  const { form, relation = "", tolerance, strict } = claim;
  const subject = [...listTokens(claim.subject && unwrap(claim.subject)), ...(claim.aspect ? [".", claim.aspect] : [])];
  const expected = claim.expected.flatMap((value) => (typeof value === "string" ? [value] : listTokens(unwrap(value))));
  const condition = child(node, "condition");
  const isForgotten =
    node.parent?.type === "expression_statement" &&
    /^(expect \(.*\) \. (rejects|resolves)|assert \. rejects) /s.test(toCode(node));
  return {
    line: node.line,
    text: condition ? `if ${sourceText(condition)}` : sourceText(node),
    form,
    relation,
    subject: subject.join(" "),
    expected: expected.join(" "),
    resolved: { subject: resolve(variables, subject), expected: resolve(variables, expected) },
    spansCall: spansCall(variables, node, subject, expected),
    tolerance,
    strict,
    inert:
      flow.unreachable ??
      flow.swallowed ??
      (claim.trivial ? "it is always true" : isForgotten ? "nothing awaits it" : undefined),
    wraps: form === "throws" || /throw|panic/.test(relation) ? wrappedCall(node) : undefined,
    guards: flow.guards,
    repeated: flow.loops.length > 0,
  };
}
