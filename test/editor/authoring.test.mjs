import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { eventually, useEditor } from "../support/editor.mjs";
import { createRepository } from "../support/repository.mjs";
import { nativeTask } from "../support/verify.mjs";

const editor = useEditor();
const SENTENCE = "Say goodbye as well";
const backlogTask = (number, status) =>
  `---\nid: task-${number}\ntitle: Step ${number}\nstatus: ${status}\n---\n## Acceptance Criteria\n- [x] #1 Works\n`;

let window;
let repository;
const has = (file) => existsSync(join(repository.root, file));
const input = () => window.page.locator(".quick-input-widget input[type=text]");

async function newTask(title) {
  await window.command("Task Verifier: New task…");
  await window.answer("New task", title);
}

test("the list is the backlog: in order, with finished work and guides folded, and the filter named", async () => {
  repository = createRepository({
    "tasks/T-1.md": nativeTask({ acceptance: ["Greets"], out_of_scope: ["Leave billing; it is frozen"] }),
    "backlog/tasks/task-10 - Step.md": backlogTask(10, "To Do"),
    "backlog/tasks/task-2 - Step.md": backlogTask(2, "To Do"),
    "backlog/completed/task-1 - Step.md": backlogTask(1, "Done"),
    "docs/guides/writing.md": "# Writing tasks\n\n## Acceptance criteria\n- Keep each one short\n",
  });
  window = await editor.open(repository.root);
  await eventually(window.rows).toMatch(/^task-2:.*\ntask-10:.*\nT-1:.*\nFinished.*\nPlans and guides.*$/);
  await window.command("Task Verifier: Filter tasks");
  await window.answer("Filter tasks", "step 1");
  await window.sees("task-1: Step 1");
  await window.sidebar.getByText("Filtered by “step 1”").waitFor();
  await window.shoot("filtered");
  await window.command("Task Verifier: Clear filter");
});

test("Edit scope adds what is typed, and splits no entry", async () => {
  await window.menu(/^T-1/, "Edit scope");
  await window.answer("Scope (1 of 2)", "src/**");
  await window.page.locator(".quick-input-title", { hasText: "Out of scope" }).waitFor();
  await window.answer("Out of scope", `${await input().inputValue()}; docs/**`);
  await eventually(() => repository.read("tasks/T-1.md")).toMatch(
    /Leave billing; it is frozen"?(, |\n +- )"?docs\/\*\*/,
  );
});

test("a task that was deleted outside the editor is out of the way of the next", async () => {
  await newTask("First try");
  await eventually(window.code).toContain("First try");
  rmSync(join(repository.root, "tasks/T-2.md"));
  await newTask("Second try");
  await eventually(() => has("tasks/T-2.md") && repository.read("tasks/T-2.md")).toContain("Second try");
  await eventually(window.code).toContain("Second try");
});

test("the planner stops at its own limit of turns, and says how to go on", async () => {
  const requests = editor.play([[{ name: "read_file", input: { path: "tasks/T-1.md" } }]]);
  await window.command("Task Verifier: Plan a task");
  await window.answer("Plan a task", SENTENCE);
  const notice = window.toast("The limit of 15 turns was reached; raise it and try again.");
  await notice.getByRole("button", { name: "Change the limits" }).waitFor();
  expect(requests()).toHaveLength(15);
  await window.shoot("plan stopped");
  await window.command("Notifications: Clear All Notifications");
});

test("a plan outlasts a failure and a new task, and is accepted once it is applied", async () => {
  editor.play([{ status: 400 }]);
  await window.command("Task Verifier: Plan a task");
  await window.answer("Plan a task", SENTENCE);
  await window.toast("refused the request").locator(".notification-list-item.expanded").waitFor();
  const tasks = [
    {
      title: "Say goodbye",
      why: "Manners",
      scope: ["src/**"],
      criteria: ["Given Ada, prints Bye, Ada", "With no name it exits 2", "Help names the command"],
    },
  ];
  editor.play([[{ name: "submit_plan", input: { tasks } }]]);
  await window.command("Task Verifier: Plan a task");
  await eventually(() => input().inputValue()).toBe(SENTENCE);
  await window.press("Enter");
  await eventually(window.tab).toBe("T-3.md (proposed)");
  const notice = window.toast("Nothing is written yet");
  await notice.waitFor();
  await window.shoot("plan");

  await newTask("In between");
  await eventually(window.code).toContain("In between");
  await notice.getByRole("link", { name: "Apply" }).click();
  await notice.waitFor({ state: "detached" });
  expect(repository.read("tasks/T-3.md")).toContain("In between");
  expect(repository.read("tasks/T-4.md")).toContain("Given Ada, prints Bye, Ada");
  expect((await cli(repository.root, ["check", "T-4", "--json"])).json().contract.source).toBe("accepted");
});

test("a limit that the person has set holds for the planner too", async () => {
  editor.server().configure({}, { "taskverify.maxTurns": 2 });
  await window.page.reload();
  await window.sees(/T-1/);
  editor.play([[{ name: "read_file", input: { path: "tasks/T-1.md" } }]]);
  await window.command("Task Verifier: Plan a task");
  await window.answer("Plan a task", SENTENCE);
  await window.toast("The limit of 2 turns was reached").waitFor();
});
