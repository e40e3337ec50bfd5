import { readFileSync } from "node:fs";
import { listFiles, PackageManager } from "@vscode/vsce";
import { expect, test } from "vitest";

test("the extension ships the licence of each package that it includes", async () => {
  const file = "dist/ThirdPartyNotices.txt";
  expect(await listFiles({ packageManager: PackageManager.None })).toContain(file);
  const notices = readFileSync(file, "utf8");
  // Bundled into each face, loaded on demand, needed only by another package, and copied whole.
  const names = ["zod", "commander", "@vscode/l10n", "@anthropic-ai/sandbox-runtime", "cross-spawn", "playwright-core"];
  expect(names.filter((name) => !notices.includes(`=\n${name} `))).toEqual([]);
  expect(notices).toContain(readFileSync("node_modules/zod/LICENSE", "utf8"));
  expect(notices).not.toContain("=\nvitest ");
});
