// Agreements as a person meets them in the editor: across branches, deleted files and packages.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, useEditor } from "../support/editor.mjs";
import { createRepository } from "../support/repository.mjs";
import { nativeTask } from "../support/verify.mjs";

const editor = useEditor({ hasKey: false });
const [API, WEB] = ["packages/api/tasks/T-1.md", "packages/web/tasks/T-1.md"];
const serving = (...acceptance) => ({ [API]: nativeTask({ title: "Serve", acceptance }) });
let repository;
let window;

test("with only packages/api open, its tasks are listed and web's are not", async () => {
  repository = createRepository(
    { ...serving("Answers with 200"), [WEB]: nativeTask({ title: "Draw", acceptance: ["Shows a page"] }) },
    { "packages/api/src/a.js": "" },
  );
  repository.git("branch", "-m", "T-1");
  window = await editor.open(join(repository.root, "packages/api"));
  await window.sees("Criterion 1, not verified: Answers with 200");
  expect(await window.rows()).not.toContain("Draw");
});

test("a criterion that is reworded on a branch is as it was on main", async () => {
  await window.menu("Criterion 1, not verified", "Reword");
  await window.answer("Reword criterion 1", "Answers with 204");
  await eventually(window.rows).toMatch(/: Answers with 204\n[\s\S]*Contract · Pass/);
  repository.commit();
  repository.git("checkout", "main");
  await eventually(async () => {
    await window.expand(/T-1: Serve/);
    return window.rows();
  }).toMatch(/: Answers with 200\n/);
  expect(await window.rows()).not.toMatch(/204|Contract · Fail/);
  repository.git("checkout", "T-1");
});

test("a new pinned command is shown before it is handed off or accepted", async () => {
  repository.write(serving("Answers with 204", { text: "Logs each request", check: "./repair.sh" }));
  await window.sees("Logs each request");
  await window.menu(/T-1: Serve/, "Hand off");
  await eventually(() => window.dialog.innerText()).toContain('pins the check "./repair.sh"');
  await window.press("Escape");
  await window.command("Accept these criteria");
  await eventually(() => window.dialog.innerText()).toMatch(/Make these edits[\s\S]*pins the check ".\/repair.sh"/);
  await window.shoot("pinned-command");
  await window.dialog.getByRole("button", { name: "Accept" }).click();
  await window.sees("Contract · Pass");
});

test("after a task's file is deleted, a new task gets another id, in the same package", async () => {
  repository.write({ [API]: null });
  await window.command("New task…");
  await window.answer("New task", "Count requests");
  await eventually(() => existsSync(join(repository.root, "packages/api/tasks/T-2.md"))).toBe(true);
  await window.sees(/T-2: Count requests/);
});
