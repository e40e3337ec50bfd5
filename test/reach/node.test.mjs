import { expect, test } from "vitest";
import { freePort } from "../browser/support.mjs";
import { createRepository } from "../support/repository.mjs";
import { lines, recording, TOOLS } from "./support.mjs";

const WITH_TOOLS = { readablePaths: [TOOLS] };
const ESBUILD = `${TOOLS}/.bin/esbuild --log-level=error`;

/** `sign(1)` runs the lines 2, 3 and 6, and `sign(-1)` 2, 3 and 4. Loading runs 8, or in CommonJS 9. */
const sign = (typed, exported = "export ") =>
  lines(
    "// 符号 😀",
    `${exported}function sign(value${typed ? ": number" : ""}) {`,
    "  if (value < 0) {",
    '    return "負";',
    "  }",
    '  return "正";',
    "}",
    `${exported}const twice = (value${typed ? ": number" : ""}) => value * 2;`,
  );
const COMMON = `${sign(false, "")}module.exports = { sign, twice };\n`;
const project = (work, base) => createRepository({ ".gitignore": "dist/\ncoverage/\n", ...base }, work);
const call = (code) => `node -e 'const m = require("./m.js"); ${code}'`;

test("it records the branches that ran, in child processes too, and loading enters no function", async () => {
  const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const { ran } = await recording(project({ "m.js": COMMON, "ü w.cjs": saved(COMMON), "e.mjs": saved(sign()) }));
  expect(await ran(call(""))).toEqual({ "m.js": [9] });
  expect(await ran(call("m.sign(-1); m.twice(1); process.exit()"))).toEqual({ "m.js": [2, 3, 4, 8, 9] });
  expect(await ran(`node -e 'require("./ü w.cjs").sign(1)'`)).toEqual({ "ü w.cjs": [2, 3, 6, 9] });
  expect(await ran(`node -e 'import("./e.mjs").then((m) => m.sign(1))'`)).toEqual({ "e.mjs": [2, 3, 6] });
  const child = `require("child_process").execFileSync("node", ["-e", "require(\\"./m.js\\").twice(1)"])`;
  expect(await ran(`NODE_OPTIONS=--no-warnings node -e '${child}'`)).toEqual({ "m.js": [8, 9] });
  expect(await ran("cat m.js")).toEqual({});
});

test("a server's lines go to the command that caused them, and are kept when it is killed", async () => {
  const port = await freePort();
  const server = `require("http").createServer((q, r) => r.end(require("./m.js").sign(+q.url.slice(1)))).listen(${port})`;
  const { ran, record } = await recording(project({ "m.js": COMMON }, { "server.js": server }));
  const get = (value) =>
    `node -e 'const get = () => fetch("http://127.0.0.1:${port}/${value}").catch(() => setTimeout(get, 50)); get()'`;
  const killed = await record(`node server.js & ${get(1)}; kill $!; wait $!; echo $?`);
  expect([killed.reach.ran, killed.output.trim().split("\n").at(-1)]).toEqual([{ "m.js": [2, 3, 6, 9] }, "143"]);

  await ran("node server.js", { background: true });
  expect(await ran(get(-1))).toEqual({ "m.js": [2, 3, 4, 9] });
  expect(await ran(get(1))).toEqual({ "m.js": [2, 3, 6] });
  expect(await ran("true")).toEqual({});
});

test("only much recorded work counts as slowed", async () => {
  const { record } = await recording(project({ "m.js": COMMON }));
  expect((await record(call("m.twice(1)"))).wasSlowed).toBe(false);
  expect((await record(call("for (let n = 0; n < 2e6; n++) m.twice(n)"))).wasSlowed).toBe(true);
});

test("an endless loop can still be ended by a signal", async () => {
  const { sh } = await recording(project({ "m.js": COMMON }));
  const result = await sh(
    `node -e 'require("child_process").spawnSync(process.execPath, ["-e", "for (;;);"], { timeout: 500 })'`,
    { recorded: true },
  );
  expect(result.exitCode).toBe(0);
});

test("built code is followed through its source map, and without one is not measured", async () => {
  const main = 'import { sign } from "./m.js";\nconsole.log(sign(Number(process.argv[2])));\n';
  const { record } = await recording(
    project({ "src/m.ts": sign(true).replaceAll("\n", "\r\n") }, { "src/main.ts": main }),
    WITH_TOOLS,
  );
  const bundle = `${ESBUILD} src/main.ts --bundle --platform=node`;
  const measured = { ran: { "src/m.ts": [2, 3, 4] }, unmapped: [] };
  for (const build of [
    `${TOOLS}/.bin/tsc src/*.ts --outDir dist --sourceMap --module commonjs --noCheck`,
    `${bundle} --outdir=dist --sourcemap`,
    `${bundle} --outdir=dist --sourcemap=inline --sources-content=false --minify-whitespace --minify-identifiers`,
  ])
    expect((await record(`${build} && node dist/main.js -1`)).reach, build).toEqual(measured);
  const unmapped = { ran: {}, unmapped: ["src/m.ts"] };
  expect((await record(`${bundle} --outdir=dist --minify && node dist/main.js -1`)).reach).toEqual(unmapped);
  expect((await record(`${bundle} --outdir=$SCRATCH && node $SCRATCH/main.js -1`)).reach).toEqual(unmapped);
  const asString = `node -p '"eval(" + JSON.stringify(fs.readFileSync(0, "utf8")) + ")"' > dist/eval.js`;
  expect((await record(`${bundle} --sourcemap=inline | ${asString} && node dist/eval.js`)).reach).toEqual(unmapped);
  expect((await record("echo 'console.log(1)' > $SCRATCH/m.js; node $SCRATCH/m.js")).reach.unmapped).toEqual([]);
});

test.for(["forks", "threads"])("Vitest is followed into its %s", async (pool) => {
  const suite = 'import { sign } from "./m";\ntest("sign", () => expect(sign(1)).toBe("正"));\n';
  const oneLine = "export const first = (a: number) => a;\n// A comment.\nexport function second() {}\n";
  const { record } = await recording(
    project(
      { "m.ts": `${sign(true)}import "./one";\n`, "one.ts": oneLine, "m.test.ts": suite },
      { ".gitignore": "node_modules/\n" },
    ),
    WITH_TOOLS,
  );
  const { reach } = await record(`${TOOLS}/.bin/vitest run --globals --pool=${pool}`);
  expect(reach).toEqual({ ran: { "m.ts": [2, 3, 6] }, unmapped: [] });
});

test("the project's own coverage reports what it would have, and reach is still recorded", async () => {
  const suite = 'require("node:test")("sign", () => void require("../m.js").sign(1));\n';
  const own = `const session = new (require("inspector").Session)();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
require("./m.js").sign(-1);
setTimeout(() => session.post("Profiler.takePreciseCoverage", (_, { result }) => {
  console.log(JSON.stringify(result.find(({ url }) => url.endsWith("/m.js")).functions));
  session.post("Profiler.stopPreciseCoverage");
}), 500);`;
  const { record, sh } = await recording(project({ "m.js": COMMON, "test/m.test.js": suite }, { "own.js": own }));
  for (const [command, ran] of [
    ["node --test --experimental-test-coverage test/m.test.js | grep ' | '", [2, 3, 6, 9]],
    ["node own.js", [2, 3, 4, 9]],
  ]) {
    const { output, reach } = await record(command);
    expect([output, reach.ran], command).toEqual([(await sh(command)).output, { "m.js": ran }]);
  }
});
