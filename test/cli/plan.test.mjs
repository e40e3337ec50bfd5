import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { newText, read, startModel } from "../support/model.mjs";
import { greeterRepository } from "../support/verify.mjs";

const CRITERIA = ["`bye Ada` prints: Bye, Ada", "With no name it exits 2", "#1 of the README's commands is `bye`"];
const propose = (...tasks) => [{ name: "submit_plan", input: { tasks } }];
const draft = (title, criteria = CRITERIA) => ({ title, why: "Manners", scope: ["src/**"], criteria });
const listed = async ({ root }) =>
  (await cli(root, ["list", "--json"]))
    .json()
    .tasks.map(({ title, criteria }) => [title, ...criteria.map(({ text }) => text)]);

test("the planner only reads, shows a diff that git can apply, writes nothing unasked and records its cost", async () => {
  const repository = greeterRepository();
  const model = await startModel([
    [read("src/greet.js")],
    propose(draft("Say bye", ["One"])),
    propose(draft("Say bye")),
  ]);
  const { stdout, stderr } = await cli(repository.root, ["plan", "say goodbye too"], { model });
  expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["read_file", "search", "submit_plan"]);
  expect(newText(model.requests[2])).toContain("3 to 7 criteria");
  expect(stderr).toMatch(/paid for by[\s\S]*Planned in .*\$0\.0/);
  expect(repository.git("status", "--porcelain")).toBe("");
  const [record] = readdirSync(join(repository.root, ".git/taskverify/plans"));
  expect(JSON.parse(repository.read(`.git/taskverify/plans/${record}`)).usage.costUsd).toBeCloseTo(0.009);

  repository.write({ ".git/plan.patch": stdout });
  repository.git("apply", ".git/plan.patch");
  expect(await listed(repository)).toContainEqual(["Say bye", ...CRITERIA]);
});

test("a large request becomes several tasks with ids of their own", async () => {
  const repository = greeterRepository();
  const model = await startModel([propose(draft("First"), draft("Second"))]);
  await cli(repository.root, ["plan", "do much", "--write"], { model });
  const { tasks } = (await cli(repository.root, ["list", "--json"])).json();
  expect(tasks.map(({ id, title }) => `${id} ${title}`).sort()).toEqual([
    "T-1 Greet by name",
    "T-2 First",
    "T-3 Second",
  ]);
});

test("sharpening replaces one criterion, and drafting all of them", async () => {
  const repository = greeterRepository();
  const plan = async (criteria, ...flags) =>
    cli(repository.root, ["plan", "--task", "T-1", "--write", ...flags], {
      model: await startModel([propose(draft("Greet by name", criteria))]),
    });
  await plan(["Prints Hello, Ada", "Exits 0"], "--criterion", "1");
  expect(await listed(repository)).toEqual([
    ["Greet by name", "Prints Hello, Ada", "Exits 0", "Refuses an empty name"],
  ]);
  await plan(CRITERIA);
  expect(await listed(repository)).toEqual([["Greet by name", ...CRITERIA]]);
});

test("a draft leaves each tick and check with its claim, and brings its reason", async () => {
  const task = (why, ...items) =>
    `---\nid: T-1\ntitle: Greet\nscope: [src/**]\nacceptance:\n${items.join("")}${why}---\n`;
  const checked = (text) => `  - text: "[x] ${text}"\n    check: node src/greet.js Ada\n`;
  const overlooked = "  - text: Starts in a second\n    check: node src/greet.js\n";
  const repository = greeterRepository();
  repository.write({
    "tasks/T-1.md": task("", checked("Greets the person named"), '  - "[x] Is polite"\n', overlooked),
  });
  const criteria = ["Refuses an empty name", "Greets the person named first", "Exits 0"];
  const model = await startModel([propose({ ...draft("Greet", criteria), why: "Users: feel unseen" })]);
  await cli(repository.root, ["plan", "--task", "T-1", "--write"], { model });
  expect(repository.read("tasks/T-1.md")).toBe(
    task('why: "Users: feel unseen"\n', `  - ${criteria[0]}\n`, checked(criteria[1]), "  - Exits 0\n", overlooked),
  );
});

test("a pasted issue becomes a task", async () => {
  const repository = greeterRepository();
  const input = "# Say bye\n\nIt is rude not to.\n\n## Acceptance criteria\n- [ ] Prints Bye\n- [ ] Exits 0\n";
  await cli(repository.root, ["new", "--stdin"], { input });
  expect(await listed(repository)).toContainEqual(["Say bye", "Prints Bye", "Exits 0"]);
});
