import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { needs } from "../checks/regressions/support.mjs";
import { createRepository } from "../support/repository.mjs";
import { lines, recording, TOOLS } from "./support.mjs";

const tools = process.env.TASKVERIFY_TEST_TOOLS ?? "";
const [loaders, runners] = ["loaders", "runners"].map((name) => join(tools, name, "node_modules"));

/** `sign(1)` runs the lines 2 and 5. */
const sign = (head) => lines(`${head} {`, "  if (value < 0) {", "    return -1;", "  }", "  return 1;", "}");
const WORK = {
  "common.js": sign("exports.sign = function (value)"),
  "module.mjs": sign("export function sign(value)"),
  "typed.mts": sign("export function sign(value: number)"),
  "typed.cts": sign("exports.sign = function (value: number)"),
  "page.js": sign("function sign(value)"),
};
const BASE = {
  ".gitignore": "node_modules/\n",
  "package.json": "{}",
  "common.test.js": 'test("sign", () => expect(require("./common.js").sign(1)).toBe(1));\n',
  "hooks.mjs": "export const load = (url, context, next) => next(url, context);\n",
  "vite.mjs": `import { createServer } from "${TOOLS}/vite/dist/node/index.js";
const server = await createServer({ server: { middlewareMode: true, ws: false, watch: null } });
(await server.ssrLoadModule("/typed.mts")).sign(1);
await server.close();`,
};
const mock = 'require("node:test").mock.module("node:os"); import("./module.mjs").then((m) => m.sign(1))';
const imported = (file) => `-e 'import("./${file}").then((m) => m.sign(1))'`;

describe.for([
  ["the oldest Node", process.execPath],
  ["a current Node", join(tools, "node", "bin", "node")],
])("in %s", ([, node]) => {
  async function open(context, work) {
    for (const path of [node, loaders, runners]) needs(context, path);
    const sandbox = await recording(createRepository(BASE, work), { readablePaths: [TOOLS, tools] });
    const inNode = (run) => (command) => run(`PATH=${dirname(node)}:$PATH; ${command}`);
    return { record: inNode(sandbox.record), plain: inNode(sandbox.sh) };
  }

  test("each way of loading code is recorded", async (context) => {
    const { record } = await open(context, WORK);
    const ways = [
      ["common.js", `node -e 'require("./common.js").sign(1)'`],
      ["common.js", `node ${imported("common.js")}`],
      ["module.mjs", `node ${imported("module.mjs")}`],
      ["module.mjs", `node -e 'require("./module.mjs").sign(1)'`],
      ["module.mjs", `node --loader ./hooks.mjs ${imported("module.mjs")}`],
      ["typed.mts", `node --import ${loaders}/tsx/dist/loader.mjs ${imported("typed.mts")}`],
      ["typed.cts", `node --require ${loaders}/tsx/dist/cjs/index.cjs -e 'require("./typed.cts").sign(1)'`],
      ["module.mjs", `node --experimental-test-module-mocks -e '${mock}'`],
      ["typed.mts", "node vite.mjs"],
      ["page.js", `node -e 'vm.runInNewContext(fs.readFileSync("page.js") + ";sign(1)")'`],
      ["common.js", `node ${runners}/jest/bin/jest.js`],
      ["common.js", `node ${loaders}/jest/bin/jest.js`],
      ["common.js", `node ${loaders}/jest/bin/jest.js --coverage --coverageProvider v8`],
    ];
    if (node !== process.execPath)
      ways.push(
        ["typed.mts", `node ${imported("typed.mts")}`],
        ["typed.cts", `node -e 'require("./typed.cts").sign(1)'`],
      );
    for (const [file, command] of ways)
      expect.soft((await record(command)).reach, command).toEqual({ ran: { [file]: [1, 2, 5] }, unmapped: [] });
  });

  test("a program cannot tell that it is recorded", async (context) => {
    const source = lines(
      "export const twice = (value) => (value ? value * 2 : 0);",
      "export function fail(value) {",
      "  if (value) {",
      "    value.missing.name;",
      "    return value;",
      "  }",
      "}",
    );
    const { record, plain } = await open(context, { "m.mjs": source });
    for (const code of [
      "console.log(String(m.twice), m.fail.toString(), m.twice.name, m.twice(1))",
      'console.log(vm.runInNewContext("(" + m.twice + ")(2)"), Object.getOwnPropertyNames(globalThis).join(""))',
      'console.log(fs.readFileSync(url.pathToFileURL("m.mjs")).length, m.twice(1))',
      "m.fail(1)",
    ]) {
      const command = `node -e 'import("./m.mjs").then((m) => { ${code} })'; echo $?`;
      const { output, reach } = await record(command);
      expect(output).toBe((await plain(command)).output);
      expect(reach.ran["m.mjs"]?.length > 0, code).toBe(!code.includes("runInNewContext"));
    }
  });
});
