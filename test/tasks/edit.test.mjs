import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { editTask, newTaskTemplate, nextTaskId, TASK_SETTINGS_FILE } from "../../src/tasks";
import { testTool } from "../agents/support.mjs";
import { createRepository } from "../support/repository.mjs";
import { FIXTURES, filesOf, WORDINGS } from "./fixtures.mjs";
import { edited, firstTask, read, textsOf } from "./support.mjs";

const add = (text, after) => ({ kind: "add", text, after });
const section = (body) => `# A\n## Acceptance criteria\n${body}`;
const native = (body) => `---\nid: a\n${body}\n---\n`;

test.each([
  ["a.md", section("* [x] One\n\n* [x] Two"), add("Three"), section("* [x] One\n\n* [x] Two\n\n* [ ] Three")],
  [
    "a.md",
    section("9. **AC-9:** One\n"),
    add("Two\nmore"),
    section("9. **AC-9:** One\n10. **AC-10:** Two\n    more\n"),
  ],
  ["a.md", section("- One\n"), { kind: "tick", criterion: 1, ticked: true }, section("- [x] One\n")],
  ["a.md", section("1. One\n2. Two\n"), { kind: "move", criterion: 2, to: 1 }, section("1. Two\n2. One\n")],
  ["a.md", section("**Given** a\n"), add("Two"), section("**Given** a\n\nAC2: Two\n")],
  [
    "a.md",
    section("| # | If | Then |\n|-|-|-|\n| 1 | a | b |\n"),
    { kind: "reword", criterion: 1, text: "If: a; Then: b|c" },
    section("| # | If | Then |\n|-|-|-|\n| 1 | a | b\\|c |\n"),
  ],
  ["tasks/a.md", native("acceptance: [One, Two] # c"), add("a, b"), native('acceptance: [One, Two, "a, b"] # c')],
  ["tasks/a.md", native("acceptance: [One, Two]"), { kind: "delete", criterion: 2 }, native("acceptance: [One]")],
  ["tasks/a.md", native("acceptance: One"), add("Two"), native("acceptance:\n  - One\n  - Two")],
  [
    "tasks/a.md",
    native("acceptance:\n\t- One # c"),
    { kind: "reword", criterion: 1, text: "Two" },
    native("acceptance:\n\t- Two # c"),
  ],
  [
    "tasks/tasks.json",
    '{"tasks": [{"id": 1, "description": "One"}]}',
    add("Two"),
    '{"tasks": [{"id": 1, "description": "One", "testStrategy": "1. One\\n2. Two"}]}',
  ],
  [
    "prd.json",
    '{"stories": [{"id": 1, "acceptanceCriteria": []}]}',
    add("One"),
    '{"stories": [{"id": 1, "acceptanceCriteria": ["One"]}]}',
  ],
])("%s: %j with %j", async (file, before, edit, after) => {
  expect(await edited({ [file]: before }, edit)).toEqual({ [file]: after });
});

test("an edit covers only the characters that change", async () => {
  const files = filesOf(FIXTURES.backlog);
  const edit = { kind: "reword", criterion: 1, text: "A loan lasts 28 days" };
  const start = FIXTURES.backlog.text.indexOf("1 days");
  expect(await editTask(await firstTask(files), edit, async (file) => files[file])).toEqual([
    { file: FIXTURES.backlog.file, start, end: start + 1, text: "8" },
  ]);
});

test.each([
  ["a.md", section("- One"), { kind: "delete", criterion: 1 }, /last criterion/],
  ["a.md", section("- One"), { kind: "delete", criterion: 2 }, /no criterion 2/],
  ["a.md", section("- One"), add(" "), /cannot be empty/],
  ["a.md", section("### X\n- One\n### Y\n- Two"), { kind: "move", criterion: 1, to: 2 }, /own requirement or group/],
  [FIXTURES.ralph.file, FIXTURES.ralph.text, { kind: "tick", criterion: 1, ticked: true }, /no place for a tick/],
])("refuses in %s: %j with %j", async (file, text, edit, message) => {
  await expect(edited({ [file]: text }, edit)).rejects.toThrow(message);
});

test("refuses to edit criteria that have changed since they were listed", async () => {
  const task = await firstTask({ "a.md": section("- One\n- Two") });
  const readText = async (file) => (file === "a.md" ? section("- New\n- One\n- Two") : undefined);
  await expect(editTask(task, { kind: "delete", criterion: 1 }, readText)).rejects.toThrow(/has changed/);
});

test("a pinned check follows its criterion's new wording, and goes when it is deleted", async () => {
  const settings = JSON.stringify({ "US-004": { checks: { [WORDINGS[0]]: "npm test" } } });
  const files = { ...filesOf(FIXTURES.ralph), [TASK_SETTINGS_FILE]: settings };
  const reworded = await edited(files, { kind: "reword", criterion: 1, text: 'Says "due"' });
  expect((await firstTask(reworded)).criteria[0]).toMatchObject({ text: 'Says "due"', check: "npm test" });
  expect((await read(await edited(reworded, { kind: "delete", criterion: 1 }))).problems).toEqual([]);
});

test("the scope of a task with a shared id is its own", async () => {
  const files = { "api/prd.json": FIXTURES.ralph.text, "web/prd.json": FIXTURES.ralph.text };
  const { tasks } = await read(await edited(files, { kind: "set-scope", scope: ["api/**"], outOfScope: [] }));
  expect(tasks.map((task) => task.scope)).toEqual([["api/**"], []]);
});

test("Backlog.md's own CLI reads the files that we edited", async (context) => {
  const cli = testTool(context, "backlog/node_modules/backlog.md/cli.js");
  let files = filesOf(FIXTURES.backlog);
  for (const edit of [
    add('Prints "a: b" and `#3`', 1),
    { kind: "reword", criterion: 3, text: "延滞料は1日50円" },
    { kind: "move", criterion: 4, to: 1 },
    { kind: "tick", criterion: 1, ticked: true },
    { kind: "delete", criterion: 2 },
  ]) {
    files = await edited(files, edit);
  }
  const bare = { "backlog/tasks/task-5 - Bare.md": "---\nid: TASK-5\ntitle: Bare\nstatus: To Do\n---\n" };
  const config = 'project_name: "Library"\nremote_operations: false\n';
  const { root } = createRepository({ ...files, ...(await edited(bare, add("First"))), "backlog/config.yml": config });
  const criteriaOf = (id) =>
    execFileSync(process.execPath, [cli, "task", id, "--plain"], { cwd: root, encoding: "utf8" })
      .split("Definition of Done")[0]
      .match(/^- \[.\] .*/gm);
  expect(criteriaOf("4")).toEqual([
    `- [x] #1 ${WORDINGS[2]}`,
    '- [ ] #2 Prints "a: b" and `#3`',
    "- [ ] #3 延滞料は1日50円",
  ]);
  expect(criteriaOf("5")).toEqual(["- [ ] #1 First"]);
});

test("the template is a task with no criteria until one is added", async () => {
  const files = { "tasks/T-1.md": newTaskTemplate("T-1", "Fix: #3") };
  expect(await read(files)).toMatchObject({
    tasks: [{ id: "T-1", title: "Fix: #3", description: "", criteria: [] }],
    problems: [],
  });
  const scoped = await edited(await edited(files, add("One")), { kind: "set-scope", scope: ["*.md"], outOfScope: [] });
  expect([textsOf(await firstTask(scoped)), (await firstTask(scoped)).scope]).toEqual([["One"], ["*.md"]]);
});

test("the next id continues the native series past every id in use", () => {
  const tasks = (format, ...ids) => ids.map((id) => ({ id, format }));
  expect(nextTaskId([])).toBe("T-1");
  expect(nextTaskId([...tasks("native", "LIB-008", "LIB-002", "X-40"), ...tasks("markdown", "lib-009")])).toBe(
    "LIB-010",
  );
});
