import type { Declaration } from "../languages/language";
import type { Stub } from "../model";
import { isChainEnd, joinNames, readChain } from "../syntax/chain";
import { child, STRING, type Syntax, sourceText, toCode, walk } from "../syntax/node";

/** Calls that name what they replace in a string, and those that name it in the keys of an object. */
const BY_STRING =
  /\b(spyOn\.mock(Return|Resolved|Impl)\w+|stub\.(returns|resolves)|patch(\.object)?|monkeypatch\.setattr)$/;
const BY_KEYS = /^((vi|jest|mock)\.(mock|doMock|module|unstable_mockModule)|expect\.extend)$/;

/** Makes a function that gives the stubs in force during a test: its own, its hooks' and its file's. */
export function stubFinder(root: Syntax, declarations: Declaration[]): (test: Declaration) => Stub[] {
  const owners = new Map(
    declarations.map((owner) => [
      owner.node.parent?.type === "decorated_definition" ? owner.node.parent : owner.node,
      owner,
    ]),
  );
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
