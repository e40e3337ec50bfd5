import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { TASK_SETTINGS_FILE } from "../../src/tasks";
import { discoverTasks } from "../../src/workflow/project/discover";
import { createRepository, temporaryFolder, writeFiles } from "../support/repository.mjs";
import { FIXTURES, filesOf } from "./fixtures.mjs";

const taskText = (id) => `---\nid: ${id}\nacceptance: One\n---\n`;
const idsOf = ({ tasks }) => tasks.map((task) => task.id);

test("finds ignored and untracked tasks in packages, but none in dependencies or other worktrees", async () => {
  const repository = createRepository({ ".gitignore": "backlog\n", "packages/api/tasks/a.md": taskText("tracked") });
  repository.git("worktree", "add", "--quiet", "agents/one");
  repository.write({
    "backlog/b.md": taskText("ignored"),
    ".taskverify/tasks/c.md": taskText("untracked"),
    "node_modules/x/tasks/d.md": taskText("dependency"),
    "env/pyvenv.cfg": "",
    "env/tasks/e.md": taskText("environment"),
  });
  expect(idsOf(await discoverTasks(repository.root, { folders: [] }))).toEqual(["untracked", "ignored", "tracked"]);
});

test("reads a backlog outside the root, with no git, and reports a folder that is missing", async () => {
  const parent = temporaryFolder().replaceAll("\\", "/");
  writeFiles(parent, { "shop/index.js": "", "plan/backlog/lend.md": FIXTURES["agent-project"].text });
  const { tasks, problems } = await discoverTasks(join(parent, "shop"), { folders: ["../plan/backlog", "gone"] });
  expect(tasks).toMatchObject([
    {
      file: `${parent}/plan/backlog/lend.md`,
      steeringFiles: { rules: [`${parent}/plan/rules.md`], context: [`${parent}/plan/context/shop.md`] },
    },
  ]);
  expect(problems).toMatchObject([{ file: "gone", message: expect.stringContaining("does not exist") }]);
});

test("follows a linked backlog, but not a link that loops", async () => {
  const [root, shared] = [temporaryFolder(), temporaryFolder()];
  writeFiles(shared, { "a.md": taskText("linked") });
  symlinkSync(shared, join(root, "backlog"), "junction");
  symlinkSync(shared, join(shared, "again"), "junction");
  expect(idsOf(await discoverTasks(root, { folders: [] }))).toEqual(["linked"]);
});

test("parses only what changed, and keeps no trace of settings that are gone", async () => {
  const root = temporaryFolder();
  const settings = JSON.stringify({ "US-004": { scope: "a/**", checks: { "A loan lasts 21 days": "true" } } });
  writeFiles(root, { ...filesOf(FIXTURES.ralph), "tasks/a.md": taskText("one"), [TASK_SETTINGS_FILE]: settings });
  await setTimeout(60);
  const before = await discoverTasks(root, { folders: [] });
  expect(before.tasks[0].criteria[0].check).toBe("true");
  writeFiles(root, { "tasks/a.md": taskText("two"), [TASK_SETTINGS_FILE]: null });
  const after = await discoverTasks(root, { folders: [] });
  expect(idsOf(after)).toEqual(["US-004", "two"]);
  expect([after.tasks[0].scope, after.tasks[0].criteria[0].check]).toEqual([[], undefined]);
  expect(after.tasks[0].criteria[1]).toBe(before.tasks[0].criteria[1]);
});

test("a new process uses the cache on disk, and does without one that is damaged", async () => {
  const [root, cacheFolder] = [temporaryFolder(), temporaryFolder()];
  writeFiles(root, { "tasks/a.md": taskText("one") });
  await setTimeout(60);
  const discoverAfresh = async () => {
    vi.resetModules();
    return idsOf(
      await (await import("../../src/workflow/project/discover")).discoverTasks(root, { folders: [], cacheFolder }),
    );
  };
  expect(await discoverAfresh()).toEqual(["one"]);
  const cache = join(cacheFolder, readdirSync(cacheFolder)[0]);
  writeFileSync(cache, readFileSync(cache, "utf8").replaceAll('"one"', '"cached"'));
  expect(await discoverAfresh()).toEqual(["cached"]);
  writeFileSync(cache, "{broken");
  expect(await discoverAfresh()).toEqual(["one"]);
});
