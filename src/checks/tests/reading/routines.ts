import { createHash } from "node:crypto";
import { mapWithPauses } from "../../../domain/lists";
import type { Declaration } from "../languages";
import type { Assertion, Mark, Routine, Row, Stub } from "../model";
import { claimsAt, failureCondition, isLogging } from "./assertions";
import { isChainEnd, joinNames, type Link, readChain } from "./chain";
import type { Claim } from "./claims";
import { type Flow, markAt, skipCall, traceFlow } from "./flow";
import type { Syntax } from "./syntax";
import {
  BLOCK,
  child,
  FUNCTION,
  listItems,
  listTokens,
  STRING,
  sourceText,
  toCode,
  unwrap,
  walk,
  withDecorators,
} from "./syntax";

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
  const identity = { kind, name, suite, file, line: node.line };
  return { ...identity, tokens: listTokens(body), assertions, marks, rows: [...rows].map(toRow), calls };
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
    (/^(Errorf?|Fatalf?|[fF]ail\w*|flunk|panic|unreachable)$/.test(links.at(-1)?.name ?? "") &&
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
  const subject = receiver && !/^(self|\$?this)$/.test(receiver.name) ? receiver.node : undefined;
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
    const whole = { start: 0, end: text.length, firstToken: 0, endToken: text.length };
    return text.includes("${") ? [{ ...table, ...whole, source, line: table.line + index }] : [];
  });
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
    guards: flow.guards,
  };
}

/** Calls that name what they replace in a string, and those that name it in the keys of an object. */
const BY_STRING =
  /\b(spyOn\.mock(Return|Resolved|Impl)\w+|stub\.(returns|resolves)|patch(\.object)?|monkeypatch\.setattr)$/;
const BY_KEYS = /^((vi|jest|mock)\.(mock|doMock|module|unstable_mockModule)|expect\.extend)$/;

/** Makes a function that gives the stubs in force during a test: its own, its hooks' and its file's. */
function stubFinder(root: Syntax, declarations: Declaration[]): (test: Declaration) => Stub[] {
  const owners = new Map(declarations.map((owner) => [withDecorators(owner.node), owner]));
  const own = new Map<Declaration, Stub[]>();
  const shared: { suite: string[]; stub: Stub }[] = [];
  walk(root, (node) => {
    for (const name of replacedNames(node)) {
      const stub = { name, line: node.line, text: sourceText(node) };
      let outer: Syntax | undefined = node;
      while (outer && !owners.has(outer)) outer = outer.parent;
      const owner = outer && owners.get(outer);
      if (owner && owner.kind !== "hook") own.set(owner, [...(own.get(owner) ?? []), stub]);
      else shared.push({ suite: owner?.suite ?? [], stub });
    }
  });
  return (test) => [
    ...(own.get(test) ?? []),
    ...shared.filter(({ suite }) => suite.every((part, index) => test.suite[index] === part)).map(({ stub }) => stub),
  ];
}

function replacedNames(node: Syntax): string[] {
  if (!node.type.startsWith("call") || !isChainEnd(node)) return [];
  const links = readChain(node);
  const args = links.find((link) => link.args)?.args ?? [];
  if (BY_STRING.test(joinNames(links)) && !/\b(wraps|json|data) =/.test(toCode(node))) {
    const target = args.slice(0, 2).find(({ type }) => STRING.test(type));
    return /[".](\w+)"$/.exec(toCode(target))?.slice(1) ?? [];
  }
  const keys: string[] = [];
  for (const arg of BY_KEYS.test(joinNames(links)) ? args : []) {
    walk(arg, (inner) => {
      const key = child(inner, "key") ?? (inner.type === "method_definition" ? child(inner, "name") : undefined);
      if (key) keys.push(toCode(key));
      return !key;
    });
  }
  return keys;
}

/** What each name in scope was last set to. */
type Variables = Pick<Map<string, { value: Syntax; resolved: string }>, "get" | "set">;

const DEFINITION =
  /^(variable_declarator|assignment(_expression|_statement)?|short_var_declaration|(var|const)_spec|let_declaration|(const|static)_item)$/;
const LONGEST_RESOLVED = 600;

/** The variables that a file defines outside its tests and helpers. */
function sharedVariables(root: Syntax, bodies: Set<Syntax>): Variables {
  const variables: Variables = new Map();
  walk(root, (node) => {
    define(variables, node);
    return !bodies.has(node);
  });
  return variables;
}

/** A scope that sees the shared variables, and whose own stay its own. */
function localVariables(shared: Variables): Variables {
  const own: Variables = new Map();
  return { get: (name) => own.get(name) ?? shared.get(name), set: (name, variable) => own.set(name, variable) };
}

/** Records a node if it sets variables. */
function define(variables: Variables, node: Syntax): void {
  if (!DEFINITION.test(node.type)) return;
  const right = child(node, "value") ?? child(node, "right");
  const left = child(node, "name") ?? child(node, "left") ?? child(node, "pattern");
  const value = right?.type === "expression_list" && right.children.length === 1 ? right.children[0] : right;
  if (!left || !value || FUNCTION.test(value.type)) return;
  const names = /list|pattern/.test(left.type) ? left.children : [left];
  const resolved = resolve(variables, listTokens(unwrap(value)));
  for (const [index, name] of names.entries()) {
    variables.set(toCode(name), { value, resolved: names.length > 1 ? `${resolved} #${index}` : resolved });
  }
}

/** Code with its variables written out. Long results become a hash, since definitions built on each other double in size. */
function resolve(variables: Variables, tokens: string[]): string {
  const field = tokens.length > 1 && variables.get(tokens.join(" "));
  if (field) return field.resolved;
  const isUse = (index: number): boolean => tokens[index - 1] !== "." && !/^[:=]$/.test(tokens[index + 1] ?? "");
  const code = tokens.map((token, index) => (isUse(index) && variables.get(token)?.resolved) || token).join(" ");
  return code.length > LONGEST_RESOLVED ? createHash("sha256").update(code).digest("hex") : code;
}

/** Whether something is called after one side of an assertion is computed, and before the other is. */
function spansCall(variables: Variables, assertion: Syntax, ...sides: string[][]): boolean {
  const [first = assertion, second = assertion] = sides
    .map((tokens) => variables.get(tokens.join(" "))?.value ?? assertion)
    .sort((one, other) => one.firstToken - other.firstToken);
  const isCopy = [first, second].some((value) => listTokens(value).length === 1);
  return !isCopy && assertion.source.tokens.slice(first.endToken, second.firstToken).includes("(");
}
