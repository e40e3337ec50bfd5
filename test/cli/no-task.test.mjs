import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { createRepository } from "../support/repository.mjs";
import { nativeTask } from "../support/verify.mjs";

const TEST = 'test("adds", () => {\n  expect(add(2, 3)).toBe(5);\n});\n';
const base = { "src/add.js": "exports.add = (a, b) => a + b;\n", "test/add.test.js": TEST };
const task = (id, fields) => ({ [`tasks/${id}.md`]: nativeTask({ id, acceptance: [`${id} works`], ...fields }) });
const statuses = ({ checks }) => checks.map(({ id, status }) => `${id} ${status}`).join(", ");

test("with no task a deleted test fails the check, until a reviewer waives it for that work", async () => {
  const { root } = createRepository(base, { "test/add.test.js": null, ".taskverify/config.json": '{"test": false}' });
  const checked = await cli(root, ["check", "--json"]);
  const { task, contract, checks } = checked.json();
  expect([checked.code, task, statuses({ checks })]).toEqual([1, null, "scope skipped, tests fail, contract warn"]);

  const waive = (hash) =>
    cli(root, ["waive", "HEAD", checks[1].findings[0].id, "--reason", "Obsolete", "--hash", hash], {
      env: { CI: "true" },
    });
  expect([(await waive("other")).code, (await cli(root, ["check"])).code]).toEqual([2, 1]);
  expect((await waive(contract.proposedHash)).code).toBe(0);
  expect(await cli(root, ["check"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("waived by Test: Obsolete"),
  });
});

test("a backlog that the branch leaves alone is no task, and one that it touches must be named", async () => {
  const repository = createRepository({ ...base, ...task("T-1"), ...task("T-2") }, { "README.md": "Hello\n" });
  const checked = await cli(repository.root, ["check", "--json"]);
  expect([checked.code, statuses(checked.json())]).toEqual([0, "scope skipped, tests pass, contract skipped"]);

  repository.write({ ...task("T-1", { status: "doing" }), ...task("T-2", { status: "doing" }) });
  expect(await cli(repository.root, ["check"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("name one of"),
  });
  expect((await cli(repository.root, ["check", "HEAD"])).stdout).toContain("HEAD, with no task, against main");
});
