import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { placeProbes } from "../../src/sandbox/reach/placing";
import { withoutProbes } from "../../src/sandbox/reach/probes";

const everywhere = (source, step = 1) =>
  Array.from({ length: source.length / step }, (_, place) => ({ place, offset: place * step }));

/** Each `at(N)` tells whether it ran, and its probe has to say the same. */
test.for([
  "if (at(0)) at(1); else if (at(2)) at(3); else at(4)",
  "if (!at(0)) if (at(1)) at(2); else at(3)\nat(4)",
  "outer: for (const a of [1, 2]) for (;;) { at(0); continue outer; at(1) }\nwhile (!at(2)) at(3); do at(4); while (false)",
  "switch (2) { case 1: at(0); case 2: case 3: at(1); break; default: at(2) }",
  "try { at(0); throw 1; at(1) } catch { at(2) } finally { at(3) } try { at(4) } catch { at(5) }",
  "at(0) ? (at(1) || (at(2))) : at(3) && at(4); null ?? at(5)",
  "const f = () => at(0), g = (a) => (b) => ({ c: at(1) }), h = async () => at(2); g(1); f()",
  'function f() { "use strict"; if (this) at(0); return at(1); at(2) } f(); function* g() { at(3) } g()',
  "class A { constructor() { at(0) } get a() { return at(1) } static b() { at(2) } c = () => at(3) } new A(); A.b()",
  "#!/usr/bin/env node\nconst a = /a/\nat(0)\n;[1].map(() => at(1))",
])("probes count what runs in %s", (source) => {
  const points = Array.from(source.matchAll(/at\((\d)\)/g), (match) => ({ place: +match[1], offset: match.index }));
  const run = (code) => {
    const [called, __reach] = [points.map(() => 0), points.map(() => 0)];
    runInNewContext(code, { at: (place) => ++called[place], __reach });
    return { called, counted: __reach };
  };
  const { called } = run(source);
  expect(run(placeProbes(source, points))).toEqual({ called, counted: called });
  expect(run(placeProbes(source, everywhere(source))).called).toEqual(called);
});

test("a library with probes everywhere works as before, and has its lines and its text", () => {
  const source = readFileSync("node_modules/acorn/dist/acorn.js", "utf8");
  const points = everywhere(source, 41);
  const probed = placeProbes(source, points);
  const __reach = new Float64Array(points.length);
  const parse = (code) => runInNewContext(`${code};JSON.stringify(acorn.parse(text, options))`, { ...given });
  const given = {
    __reach,
    text: String(placeProbes),
    options: { ecmaVersion: 2020 },
  };

  expect(parse(probed)).toBe(parse(source));
  expect(__reach.filter(Boolean).length).toBeGreaterThan(points.length / 10);
  expect(probed.split("\n").length).toBe(source.split("\n").length);
  expect(withoutProbes(probed)).toBe(source);
});

test("the work grows with a script's length, not with its length times its changed lines", () => {
  const time = (lines) => {
    const source = `${"run();\n".repeat(lines)}[${"run(),\n".repeat(lines)}]`;
    const started = process.cpuUsage();
    const probed = placeProbes(source, everywhere(source, 7));
    const { user } = process.cpuUsage(started);
    expect(probed.match(/\+\+/g)).toHaveLength(2 * lines);
    return user;
  };

  expect(time(20_000) / time(2_000)).toBeLessThan(40);
});
