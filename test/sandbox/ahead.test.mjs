import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { openRepository } from "../../src/git";
import { cacheFolder } from "../../src/git/objects";
import { createRepository } from "../support/repository.mjs";
import { benchFor, needsBubblewrap } from "./support.mjs";

beforeEach(needsBubblewrap);

const create = () => createRepository({ "a.txt": "old\n", ".gitignore": "node_modules\n" }, { "a.txt": "new\n" });

async function hasLaidOutBase({ root }) {
  return existsSync(join(cacheFolder(await openRepository(root)), "slot-1/base/holds"));
}

test("sandboxes that were started ahead see nothing of what the branch's commands did meanwhile", async () => {
  const project = create();
  const sandbox = await benchFor(project, { expectsTrials: true });
  await expect.poll(() => hasLaidOutBase(project), { timeout: 60_000 }).toBe(true);
  await sandbox.sh("echo x > made.log; echo x > /tmp/made.log; echo probe > $SCRATCH/probe");
  const command = "ls -A . /tmp | grep made; cat a.txt $SCRATCH/probe 2>/dev/null";
  expect(await sandbox.sh(command, { on: "base" })).toMatchObject({ output: "old\nprobe\n", touched: [] });
  expect(await sandbox.runWithoutProject({ command, timeoutMs: 30_000 })).toMatchObject({ output: "" });
});

test("a setup command does not run on a base that is never used", async () => {
  const project = create();
  const setup = { command: "true", network: false, timeoutMs: 30_000 };
  await (await benchFor(project, { expectsTrials: true, setup })).close();
  expect(await hasLaidOutBase(project)).toBe(false);
});

test("an untouched snapshot loses the mount point of a dependency that is gone", async () => {
  const project = create();
  project.write({ "node_modules/x/index.js": "" });
  const list = async () => {
    const sandbox = await benchFor(project);
    return sandbox.ask("ls; cat a.txt", 30_000).finally(sandbox.close);
  };
  expect(await list()).toBe("a.txt\nnode_modules\nnew\n");
  project.write({ "a.txt": "newer\n" });
  expect(await list()).toBe("a.txt\nnode_modules\nnewer\n");
  rmSync(join(project.root, "node_modules"), { recursive: true });
  expect(await list()).toBe("a.txt\nnewer\n");
});
