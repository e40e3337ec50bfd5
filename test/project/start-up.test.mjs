import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

/** The code of a command's module and of all that it imports before it can start. */
function readLoaded(command) {
  const read = (name) => readFileSync(`dist/cli/${name}`, "utf8");
  const names = new Set(readdirSync("dist/cli").filter((name) => new RegExp(`^${command}-\\w+\\.mjs$`).test(name)));
  for (const name of names)
    for (const [, imported] of read(name).matchAll(/(?:from|import)"\.\/([\w-]+\.mjs)"/g)) names.add(imported);
  return [...names].map(read).join("\n");
}

test.for(["tree-sitter", "--unshare-all"])("list starts without the code of verify that holds %s", (mark) => {
  expect([readLoaded("verify").includes(mark), readLoaded("list").includes(mark)]).toEqual([true, false]);
});

test("a sandbox's supervisor starts without zod", () => {
  expect(["engine", "supervisor"].map((name) => readFileSync(`dist/${name}.js`, "utf8").includes("ZodError"))).toEqual([
    true,
    false,
  ]);
});
