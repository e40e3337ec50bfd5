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
  const sites = new Map<Site, number[]>();
  for (const { place, offset } of points) {
    const site = findSite(program, offset, 0);
    sites.set(site, [...(sites.get(site) ?? []), place]);
  }
  // At one offset, inner branches close first, then comes a statement's probe, and then outer branches open.
  const insertions = [...sites].flatMap(([site, places]) => {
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

function findSite(node: AnyNode, offset: number, outer: Site): Site {
  const holds = (inner: AnyNode | null): boolean => !!inner?.type && inner.start <= offset && offset < inner.end;
  if (node.type === "Program" || node.type === "BlockStatement" || node.type === "SwitchCase") {
    const statements: AnyNode[] = node.type === "SwitchCase" ? node.consequent : node.body;
    const code = statements.filter((each) => !("directive" in each));
    const statement = code.find(({ end }) => offset < end) ?? code[code.length - 1];
    // A probe follows what comes before its statement, so in code as people write it no column moves.
    const before = statements[(statement ? statements.indexOf(statement) : statements.length) - 1];
    const site =
      before?.end ?? (node.type === "BlockStatement" ? node.start + 1 : (statement ?? { start: node.end }).start);
    return statement && holds(statement) ? findSite(statement, offset, site) : site;
  }
  if (node.type === "MethodDefinition") return findSite(node.value, offset, outer);
  for (const [field, value] of Object.entries(node)) {
    const inner = HEADED.test(node.type) ? field === "body" && value : [value].flat().find(holds);
    if (inner) return findSite(inner, offset, BRANCH.test(`${node.type} ${field}`) ? inner : outer);
  }
  return outer;
}
