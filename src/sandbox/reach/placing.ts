import { type AnyNode, parse } from "acorn";
import { CLOSING, writeProbe } from "./probes";

/** A changed line, by its number among all of them and by the offset of its code in a script. */
export interface Point {
  place: number;
  offset: number;
}

/** Where a probe goes: at one offset between statements, or around a branch that is no block. */
type Site = number | AnyNode;

/** The parts of a node that do not run whenever it does. */
const BRANCH =
  /^((If|Conditional)\w+ (consequent|alternate)|LogicalExpression right|(For|While|DoWhile|ArrowFunction)\w+ body)$/;
/** These have run when their body has begun. */
const HEADED = /Function|^CatchClause$/;

/** The script with a probe at the innermost statement or branch around each point. Throws if it does not parse. */
export function placeProbes(source: string, points: Point[]): string {
  const program = parse(source, {
    ecmaVersion: "latest",
    // One reading serves scripts, modules and the bodies of functions.
    allowImportExportEverywhere: true,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    preserveParens: true,
  });
  // At one offset, inner branches close first, then comes a statement's probe, and then outer branches open.
  const insertions = [...findSites(program, points)].flatMap(([site, places]) => {
    if (typeof site === "number") return [{ at: site, order: 0, text: `;${writeProbe(places)};` }];
    const [opening, between, closing] = /Statement|Declaration/.test(site.type) ? "{;}" : "(,)";
    return [
      { at: site.start, order: 1 + source.length - site.end, text: `${opening}${writeProbe(places)}${between}` },
      { at: site.end, order: -site.start, text: `${CLOSING}${closing}` },
    ];
  });
  insertions.sort((a, b) => a.at - b.at || a.order - b.order);
  const pieces = insertions.map(({ at, text }, index) => source.slice(insertions[index - 1]?.at ?? 0, at) + text);
  return pieces.join("") + source.slice(insertions[insertions.length - 1]?.at ?? 0);
}

/** The places that each site counts for. One walk serves all points, and enters only the nodes that hold one. */
function findSites(program: AnyNode, points: Point[]): Map<Site, number[]> {
  const sites = new Map<Site, number[]>();
  const sorted = [...points].sort((a, b) => a.offset - b.offset);
  let next = 0;

  function takeUpTo(end: number, site: Site): void {
    for (let point = sorted[next]; point && point.offset < end; point = sorted[++next]) {
      if (!sites.has(site)) sites.set(site, []);
      sites.get(site)?.push(point.place);
    }
  }

  function visit(node: AnyNode, outer: Site, end: number): void {
    if ((sorted[next]?.offset ?? end) >= end) return;
    let site = outer;
    if (node.type === "Program" || node.type === "BlockStatement" || node.type === "SwitchCase") {
      const statements: AnyNode[] = node.type === "SwitchCase" ? node.consequent : node.body;
      // A probe follows what comes before its statement, so in code as people write it no column moves.
      let after = node.type === "BlockStatement" ? node.start + 1 : (statements[0]?.start ?? node.end);
      site = after;
      for (const statement of statements) {
        site = "directive" in statement ? statement.end : after;
        after = statement.end;
        if ("directive" in statement) continue;
        takeUpTo(statement.start, site);
        visit(statement, site, statement.end);
      }
    } else if (node.type === "MethodDefinition") visit(node.value, outer, end);
    else if (HEADED.test(node.type)) enter(node, "body", Reflect.get(node, "body"), outer, end);
    else {
      for (const { field, part } of listParts(node)) {
        takeUpTo(part.start, outer);
        enter(node, field, part, outer, part.end);
      }
    }
    takeUpTo(end, site);
  }

  function enter(node: AnyNode, field: string, part: AnyNode, outer: Site, end: number): void {
    visit(part, BRANCH.test(`${node.type} ${field}`) ? part : outer, end);
  }

  visit(program, 0, Number.POSITIVE_INFINITY);
  return sites;
}

/** In the order of the text. */
function listParts(node: AnyNode): { field: string; part: AnyNode }[] {
  const parts: { field: string; part: AnyNode }[] = [];
  for (const [field, value] of Object.entries(node)) {
    for (const part of Array.isArray(value) ? value : [value]) if (part?.type) parts.push({ field, part });
  }
  return parts.sort((a, b) => a.part.start - b.part.start);
}
