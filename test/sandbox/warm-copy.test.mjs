import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refreshCopy } from "../../src/sandbox/dependencies";
import { fingerprint } from "../git/support.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";

const CHANGES = [
  "echo 9 > a/x",
  "rm a/x",
  "mkdir -p .cache/deep; echo 1 > .cache/deep/y",
  "sleep 0.02; mv a c; mv b a; mv c b",
  "rm -r a; ln -s ../outside a",
];

test.for(
  CHANGES.flatMap((change) => [
    ["source", change],
    ["copy", change],
  ]),
)("mends a change in the %s: %s", async ([side, change]) => {
  const folder = temporaryFolder();
  writeFiles(folder, { "source/a/x": "1", "source/b/x": "2", "source/kept": "3", "outside/x": "4" });
  const [source, copy] = [join(folder, "source"), join(folder, "copy")];
  const refresh = () => refreshCopy(source, copy, new AbortController().signal);
  await refresh();
  const untouched = () => [statSync(join(copy, "kept")).ctimeMs, statSync(join(folder, "outside/x")).ctimeMs];
  const before = untouched();
  execSync("touch b/x a/x", { cwd: side === "copy" ? source : copy });
  execSync(change, { cwd: join(folder, side) });
  const wanted = fingerprint(source);
  await refresh();
  expect(fingerprint(copy)).toEqual(wanted);
  expect(untouched()).toEqual(before);
});
