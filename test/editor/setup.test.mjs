// A project with a database, from its first run in the editor.
import { expect, test } from "vitest";
import { eventually, useEditor } from "../support/editor.mjs";
import { pass, run, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { greeterRepository, nativeTask } from "../support/verify.mjs";

const editor = useEditor();
let repository;
let window;

test("the first run offers the config, and one click uses it", async () => {
  repository = createRepository(
    {
      "compose.yml": "services:\n  db:\n    image: postgres:16\n",
      Gemfile: "gem 'pg'\n",
      "package.json": JSON.stringify({ scripts: { migrate: "psql -f schema.sql" } }),
      "schema.sql": "",
      "tasks/T-1.md": nativeTask({ title: "Orders", acceptance: ["An order can be stored"] }),
    },
    { "schema.sql": "CREATE TABLE orders (id int);\n" },
  );
  const stored = run('cat schema.sql && psql -c "INSERT INTO orders VALUES (1)"');
  editor.play([[stored], [submit([pass(1, { commands: ["#2"] }), pass(2, { files: ["schema.sql:1"] })])]]);
  window = await editor.open(repository.root);
  await window.act(/T-1: Orders/, "Verify task");
  await eventually(() => window.dialog.innerText()).toMatch(/uses PostgreSQL.*"setup": "npm run migrate"/s);
  expect(await window.dialog.innerText()).toMatch(/\n\s{2}"services": \[\n\s{4}"postgres"\n/);
  await window.shoot("config-offer");
  await window.dialog.getByRole("button", { name: "Add it and use it" }).click();
  await window.sees(/Criterion 1, pass/i);
  await window.sees("Contract · Pass");
  expect(JSON.parse(repository.read(".taskverify/config.json"))).toEqual({
    services: ["postgres"],
    setup: "npm run migrate",
  });
});

test("the command then has nothing to offer", async () => {
  await window.command("Set up this project");
  await window.toast("name no install, service, build or variable").waitFor();
});

test("a Definition of Done in AGENTS.md is offered before the run, and verified once it is taken", async () => {
  const base = { "AGENTS.md": "## Definition of Done\n\n- No secret is logged\n" };
  repository = greeterRepository({ acceptance: ["Greets"] }, { base });
  editor.play([[submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:1"] })))]]);
  window = await editor.open(repository.root);
  await window.act(/T-1/, "Verify task");
  await eventually(() => window.dialog.innerText()).toMatch(/stated in AGENTS\.md.*No\ssecret\sis\slogged/s);
  await window.shoot("definition-of-done-offer");
  await window.dialog.getByRole("button", { name: "Add it and use it" }).click();
  await window.sees("Criterion 2, pass: No secret is logged");
  await window.sees(/T-1.*Pass/);
  expect(JSON.parse(repository.read(".taskverify/config.json"))).toEqual({
    definition_of_done: ["No secret is logged"],
  });
});
