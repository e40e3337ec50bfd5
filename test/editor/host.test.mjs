import { readFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runInHost } from "../support/editor-host.mjs";
import { temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, nativeTask } from "../support/verify.mjs";

const helper = resolve("test/editor/host");
const module = join(helper, "suite.cjs");
const names = [...readFileSync(module, "utf8").matchAll(/^ {2}async "(.+)"\(/gm)].map(([, name]) => name);
const RED_DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

let obstacle;
let results;

beforeAll(async () => {
  const base = {
    "logo.png": Buffer.from(RED_DOT, "base64"),
    "tasks/T-2.md": "---\nid: T-2\nacceptance:\n  - Prints a page\n---\n",
    "tasks/T-3.md": `\ufeff${nativeTask({ id: "T-3", acceptance: ["Prints one", "Prints two"] }).replaceAll("\n", "\r\n")}`,
    ".taskverify/config.json": "{}\n",
    // A repository may not choose who pays, or where its code and the user's key are sent.
    ".vscode/settings.json": JSON.stringify({
      "taskverify.verifier": "anthropic",
      "taskverify.baseUrl": "http://127.0.0.1:1",
      "taskverify.model": "theirs",
    }),
  };
  const { root } = greeterRepository({ acceptance: ["[ ] Greets the person named", "[ ] The logo is red"] }, { base });
  const folder = temporaryFolder("host");
  const workspace = join(folder, "workspace");
  renameSync(root, workspace);
  obstacle = await runInHost({ folder, workspace, helper, module });
  results = obstacle ? {} : JSON.parse(readFileSync(join(folder, "results.json"), "utf8"));
}, 900_000);

test.for(names)("in the extension host, it %s", (name, context) => {
  if (obstacle) context.skip(obstacle);
  expect(results[name]).toBe("ok");
});
