import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { createSample } from "../../scripts/sample.mjs";
import { DUMMY_KEY } from "../support/cli.mjs";
import { pass, startModel, submit } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { SANDBOX_FLAGS } from "../support/verify.mjs";

test("the npm tarball installs with no network and verifies a task outside the checkout", async () => {
  const folder = temporaryFolder("a folder");
  writeFiles(folder, { "package.json": "{}" });
  // Packing the checkout itself would build dist/ again while other tests are using it.
  const copy = temporaryFolder();
  for (const path of [".gitignore", ".npmignore", "LICENSE", "README.md", "dist", "schemas", "src", "media"])
    cpSync(path, join(copy, path), { recursive: true });
  writeFiles(copy, { "package.json": JSON.stringify({ ...JSON.parse(readFileSync("package.json")), scripts: {} }) });
  await execa("npm", ["pack", "--pack-destination", folder], { cwd: copy });
  const tarball = readdirSync(folder).find((name) => name.endsWith(".tgz"));
  await execa("npm", ["install", "--offline", "--no-audit", tarball], { cwd: folder });
  expect(readdirSync(join(folder, "node_modules/taskverify")).sort()).toEqual([
    "LICENSE",
    "README.md",
    "dist",
    "package.json",
    "schemas",
  ]);

  const model = await startModel([[submit([1, 3, 4].map((id) => pass(id, { files: ["src/export/format.js:1"] })))]]);
  const { exitCode, stdout } = await execa(
    join(folder, "node_modules/.bin/taskverify"),
    ["verify", "--json", ...SANDBOX_FLAGS],
    {
      cwd: createSample(temporaryFolder()),
      env: { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: DUMMY_KEY },
      reject: false,
    },
  );
  expect([exitCode, ...JSON.parse(stdout).criteria.map(({ verdict }) => verdict)]).toEqual([
    1,
    "pass",
    "fail",
    "pass",
    "pass",
  ]);
});
