import { describe, expect, test } from "vitest";
import { findTask, isTaskPath, TASK_SETTINGS_FILE } from "../../src/tasks";
import { FIXTURES, filesOf, WORDINGS } from "./fixtures.mjs";
import { read } from "./support.mjs";

const { ralph, native } = FIXTURES;
const TWO_PACKAGES = { "api/prd.json": ralph.text, "web/prd.json": ralph.text };

test("colliding ids get keys from what tells them apart", async () => {
  const tagged = JSON.stringify({ master: { tasks: [{ id: 1 }] }, fix: { tasks: [{ id: 1 }] } });
  const files = {
    ...TWO_PACKAGES,
    "tasks/tasks.json": tagged,
    "tasks/a.md": native.text,
    "tasks/done/a.md": native.text,
  };
  const keys = (await read(files)).tasks.map((task) => task.key);
  expect(keys).toEqual(["api:US-004", "master:1", "fix:1", "LIB-4", "done:LIB-4", "web:US-004"]);
});

test("a task is found by key, id or path, and a miss says what to type", async () => {
  const { tasks } = await read({ ...TWO_PACKAGES, ...filesOf(native) });
  for (const name of ["lib-4", "./tasks/LIB-4.md", "tasks\\LIB-4.md"]) expect(findTask(tasks, name).id).toBe("LIB-4");
  expect(findTask(tasks, "web:us-004").file).toBe("web/prd.json");
  expect(() => findTask(tasks, "US-004")).toThrow("use one of api:US-004, web:US-004");
  expect(() => findTask(tasks, "LIB-5")).toThrow("did you mean LIB-4?");
  expect(() => findTask(tasks, "nothing like it")).toThrow(expect.objectContaining({ code: "unknown-task" }));
});

test.each([
  ["docs/a.md", true],
  [".kiro/specs/build/requirements.md", true],
  [TASK_SETTINGS_FILE, true],
  ["out/plans/a.md", true],
  ["out/a.ts", false],
  ["dist/a.md", false],
  ["tasks/node_modules/a/tasks/a.md", false],
  ["test/fixtures/prd.json", false],
  ["package.json", false],
])("%s is a task path: %s", (path, expected) => {
  expect(isTaskPath(path, { folders: ["out/plans/"] })).toBe(expected);
});

describe("task settings", () => {
  const withSettings = (files, settings, options) =>
    read({ ...files, [TASK_SETTINGS_FILE]: JSON.stringify(settings, null, 1) }, options);

  test("give scope and checks, the more exact name winning", async () => {
    const { tasks, problems } = await withSettings(TWO_PACKAGES, {
      "web/prd.json#US-004": { scope: "web/**" },
      "us-004": { scope: ["api/**"], checks: { [WORDINGS[1]]: "npm test" } },
    });
    expect(problems).toEqual([]);
    expect(tasks.map((task) => task.scope)).toEqual([["api/**"], ["web/**"]]);
    expect(tasks[0].criteria.map((criterion) => criterion.check)).toEqual([undefined, "npm test", undefined]);
  });

  test.each([
    [{ "US-004": { checks: { "Old wording": "npm test" } } }, 4, /no criterion "Old wording"/],
    [{ "US-004": { scopes: [] } }, 2, /scopes/],
    [{ "US-005": {} }, 2, /No task has the id "US-005"/],
  ])("that cannot be used are a problem: %j", async (settings, line, message) => {
    const { problems } = await withSettings(filesOf(ralph), settings, { isComplete: true });
    expect(problems).toEqual([{ file: TASK_SETTINGS_FILE, line, message: expect.stringMatching(message) }]);
  });
});
