import { chmodSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { onSmallDisk } from "../support/disk.mjs";
import { eventually, useEditor } from "../support/editor.mjs";
import { fail, newText, pass, run, submit } from "../support/model.mjs";
import { createRepository, temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, nativeTask, needsSandbox } from "../support/verify.mjs";

// A test puts a bwrap that refuses into this folder, which leads the editor's PATH.
const programs = temporaryFolder("programs");
const editor = useEditor({
  hasKey: false,
  isTrusting: false,
  firstOnPath: programs,
  settings: { "comments.openView": "never", "security.workspace.trust.enabled": false },
});
beforeEach(needsSandbox);

const GREET = "node src/greet.js Ada";
const GREETED = pass(1, { commands: [GREET], output: "Hello, Ada" });
const IN_SCOPE = (id) => pass(id, { files: ["src/greet.js:1"] });

let window;

describe("one task, from trust to hand-off", () => {
  let repository;
  const TASK = "tasks/T-1.md";

  test("before the workspace is trusted its tasks are listed, and git is not run", async () => {
    repository = greeterRepository({ scope: ["src/**"] });
    // Git runs this filter on any look at the working tree.
    const witness = join(temporaryFolder("witness"), "ran");
    repository.git("config", "filter.witness.clean", `tee ${witness}`);
    repository.write({ ".git/info/attributes": "*.js filter=witness\n", "src/other.js": "// Changed\n" });
    editor.server().configure({ "security.workspace.trust.enabled": true });
    window = await editor.open(repository.root);
    await window.sees("Criterion 2, not verified: Refuses an empty name");
    // The workbench reads extensions' welcome texts once it is idle, and loses them if trust is granted before that.
    await window.command("Task Verifier: Filter tasks");
    await window.answer("Filter tasks", "nothing");
    await window.sidebar.getByText("No task matches “nothing”.").waitFor();
    await window.command("Task Verifier: Clear filter");
    await window.act(/T-1/, "Verify task");
    await window.toast("Trust this workspace").waitFor();
    await window.shoot("untrusted");
    expect(() => readFileSync(witness)).toThrow("ENOENT");

    await window.toast("Trust this workspace").getByRole("button", { name: "Manage trust" }).click();
    await window.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await window.sees(/Compared with main/);
    expect(readFileSync(witness, "utf8")).not.toBe("");
    editor.server().configure();
    await window.command("View: Close All Editors");
  });

  test("with no model it still verifies, and offers one; the key goes into secret storage", async () => {
    await window.widenSidebar(480);
    await window.act(/T-1/, "Verify task");
    await window.sees("Criterion 1, unverifiable");
    await window.shoot("no-model");
    await window.sidebar.getByRole("button", { name: "Set API Key" }).click();
    await window.answer("Anthropic API key", "sk-dummy-stored-key");
    await window.sidebar.getByRole("button", { name: "Set API Key" }).waitFor({ state: "hidden" });
  });

  test("a criterion is added, reworded and undone as minimal edits, all counted as accepted", async () => {
    const original = repository.read(TASK);
    const added = original.replace("an empty name\n", "an empty name\n  - Exits with 0\n");
    await window.menu(/T-1/, "Add criterion");
    await window.answer("Add a criterion to T-1", "Exits with 0");
    await eventually(() => repository.read(TASK)).toBe(added);
    await window.sees("Criterion 3, not verified: Exits with 0");

    await window.page.locator(".codelens-decoration").nth(3).getByText("Reword").click();
    await window.answer("Reword criterion 3", "Exits with 0 after greeting");
    await eventually(() => repository.read(TASK)).toBe(added.replace("Exits with 0", "Exits with 0 after greeting"));
    await window.sees("Exits with 0 after greeting");
    await window.sees("Contract · Pass");

    await window.command("View: Focus Active Editor Group");
    await window.press("Control+Z");
    await eventually(() => repository.read(TASK)).toBe(added);
    await eventually(window.rows).toMatch(/: Exits with 0\n[\s\S]*Contract · Pass/);
    await window.press("Control+Z");
    await eventually(() => repository.read(TASK)).toBe(original);
    await eventually(window.rows).toMatch(/Criterion 3, [^\n]*The diff really lies[\s\S]*Contract · Pass/);
  });

  test("after a hand-off a softened criterion fails the contract check, and the agreed wording is verified", async () => {
    await window.menu(/T-1/, "Hand off");
    await window.pick("The clipboard");
    await eventually(window.clipboard).toContain("2. Refuses an empty name");
    await window.sees(/pinned at hand-off/);

    repository.commit({ [TASK]: repository.read(TASK).replace("Refuses an empty name", "Accepts an empty name") });
    await window.sees("Contract · Fail");
    await eventually(() => window.row(/^Edited from/).innerText()).toBe("[-Refuses-]{+Accepts+} an empty name");

    const empty = "node src/greet.js ''";
    const requests = editor.play([
      [run(GREET), run(empty)],
      [submit([GREETED, fail(2, { commands: [empty] }), IN_SCOPE(3)])],
    ]);
    await window.act(/T-1/, "Verify task");
    await eventually(() => window.dialog.innerText()).toContain(
      'from "Refuses an empty name" to "Accepts an empty name"',
    );
    await window.shoot("which-wording");
    await window.dialog.getByRole("button", { name: "Keep the agreed wording" }).click();
    await window.sees("Criterion 2, fail: Refuses an empty name");
    await window.sees(/T-1: Greet by name, Needs work/);
    await window.sees("Contract · Fail");
    await window.shoot("softened");
    expect(newText(requests()[0])).toContain("2. Refuses an empty name");
    expect(editor.model().headers.at(-1).authorization).toBe("Bearer sk-dummy-stored-key");
  });

  test("that is asked once, and accepting the edit takes a person's yes", async () => {
    await window.act(/T-1/, "Verify task");
    await window.toast("verified before, so nothing was spent").waitFor();
    await window.sees(/T-1: Greet by name, Needs work/);
    await window.act(/^Edited from/, "Accept these criteria");
    await window.dialog.getByRole("button", { name: "Accept" }).click();
    await window.sees("Criterion 2, stale (fail): Accepts an empty name");
    await window.sees("Contract · Pass");
  });

  test("Sharpen shows a diff, and writes only what the person applies", async () => {
    const before = repository.read(TASK);
    const tasks = [{ title: "Greet by name", criteria: ["Given Ada, prints Hello, Ada"] }];
    editor.play([[{ name: "submit_plan", input: { tasks } }]]);
    await window.menu("Criterion 1", "Sharpen criterion");
    await eventually(window.tab).toBe("T-1.md (proposed)");
    await eventually(window.code).toContain("Given Ada, prints Hello, Ada");
    await window.shoot("proposal");
    expect(repository.read(TASK)).toBe(before);
    await window.page.getByRole("button", { name: "Apply proposal" }).click();
    await eventually(() => repository.read(TASK)).toBe(
      before.replace("Greets the person named", "Given Ada, prints Hello, Ada"),
    );
    await eventually(window.rows).toMatch(/Given Ada[\s\S]*Contract · Pass/);
  });

  test("with no sandbox, a model's commands wait for consent", async () => {
    writeFiles(programs, { bwrap: "#!/bin/sh\necho 'No namespaces here' >&2\nexit 1\n" });
    chmodSync(join(programs, "bwrap"), 0o755);
    try {
      const requests = editor.play([[run(GREET)], [submit([GREETED, pass(2, { commands: [GREET] }), IN_SCOPE(3)])]]);
      await window.act(/T-1/, "Verify task");
      await eventually(() => window.dialog.innerText()).toContain("No namespaces here");
      expect(requests()).toEqual([]);
      await window.dialog.getByRole("button", { name: "Run without a sandbox" }).click();
      await window.sees(/^There was no sandbox/);
      await window.sees(/T-1: Greet by name, Pass/);
    } finally {
      writeFiles(programs, { bwrap: null });
    }
  });
});

describe("a workspace of two repositories", () => {
  const backlogTask = (id, title, status, mark = " ") =>
    `---\nid: ${id}\ntitle: ${title}\nstatus: ${status}\n---\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [${mark}] #1 Prints the total\n<!-- AC:END -->\n`;
  let shop;
  let notes;

  test("a task that the diff marks done comes first, finished ones are folded, and a broken file is located", async () => {
    shop = createRepository(
      {
        "backlog/tasks/task-1.md": backlogTask("task-1", "Open cart", "To Do"),
        "backlog/tasks/task-2.md": backlogTask("task-2", "Old checkout", "Done", "x"),
        "backlog/tasks/task-3.md": backlogTask("task-3", "Sum prices", "To Do"),
        "tasks/broken.md": "---\nid: B\nacceptance: [unclosed\n---\n",
        "test/sum.test.js": 'test("sums", () => {\n  expect(sum(1, 2)).toBe(3);\n});\n',
      },
      { "backlog/tasks/task-3.md": backlogTask("task-3", "Sum prices", "Done", "x"), "src/sum.js": "sum\n" },
    );
    notes = createRepository({
      "tasks/N-1.md": nativeTask({
        id: "N-1",
        title: "Keep notes",
        acceptance: ["Saves a note"],
        verification_commands: ["true"],
      }),
    });
    notes.commit({ "notes.js": "save\n", ".taskverify/config.json": '{ "setup": "true" }' }, "Save notes");
    const folder = temporaryFolder("workspace");
    writeFiles(folder, {
      "two.code-workspace": JSON.stringify({ folders: [{ path: shop.root }, { path: notes.root }] }),
    });
    editor.server().configure({ "taskverify.verifier": "none" });
    window = await editor.open(join(folder, "two.code-workspace"));
    await window.widenSidebar(480);
    await window.sees("Criterion 1, not verified: Prints the total");
    await eventually(window.rows).toMatch(
      new RegExp(
        `^${basename(shop.root)}\ntask-3: Sum prices, Claimed done, not verified\n[^]*\ntask-1: Open cart[^]*\nFinished, 1\nProblems in task files, 1\n${basename(notes.root)}\nN-1: Keep notes`,
      ),
    );
    expect(await window.rows()).not.toContain("Old checkout");
    await window.shoot("two-repositories");
    await window.expand("Problems in task files");
    await window.row(/tasks\/broken\.md:\d+, The front matter is not valid YAML/).click();
    await eventually(window.tab).toBe("broken.md");
  });

  test("the checks follow the files with no model, and one click takes the scope from the diff", async () => {
    shop.write({ "test/sum.test.js": shop.read("test/sum.test.js").replace("test(", "test.skip(") });
    await window.sees("Tests · Fail");
    await window.row(/^Fail: .*test\/sum\.test\.js:1/).click();
    await eventually(window.tab).toBe("sum.test.js (base ↔ work)");
    await window.act("Scope · Skipped", "Take the scope from the diff");
    await window.sees("Scope · Pass");
    expect(JSON.parse(shop.read(".taskverify/task-settings.json"))["task-3"].scope).toEqual(["src/**", "test/**"]);
  });

  test("the filter narrows the list, finished tasks included", async () => {
    await window.command("Task Verifier: Filter tasks");
    await window.answer("Filter tasks", "checkout");
    await window.sees("task-2: Old checkout");
    expect(await window.rows()).not.toMatch(/task-1|task-3|N-1/);
    await window.command("Task Verifier: Clear filter");
    await window.sees("task-1: Open cart");
  });

  test("with no diff it asks which commits, and the network is the person's to grant", async () => {
    await window.act("N-1: Keep notes", "Verify task");
    await window.page.getByText("Nothing differs from HEAD. Which commits hold the work?").waitFor();
    await window.shoot("which-commits");
    // The config is new in that commit, so it steers nothing until it is accepted.
    await window.pick(/The last commit: \w+ Save notes/);
    await window.dialog.getByRole("button", { name: "Use the new wording" }).click();
    await eventually(() => window.dialog.innerText()).toContain("Its setup command would use it: true");
    await window.dialog.getByRole("button", { name: "Keep it offline" }).click();
    await window.sees(/N-1: Keep notes, Needs a person/);
  });
});

test("a yes for the setup command is no yes for the verifier's commands, and a full disk cuts no task short", async (context) => {
  const CONFIG = ".taskverify/config.json";
  const check = `${GREET} | grep Ada && test "$(readlink /proc/self/ns/net)" != "${readlinkSync("/proc/self/ns/net")}"`;
  const notes = "A note that is nowhere else.\n".repeat(1000);
  const task = nativeTask({ acceptance: [{ text: "Runs offline", check }] }, notes);
  const repository = greeterRepository({}, { base: { [CONFIG]: '{"setup":"true"}', "tasks/T-1.md": task } });
  const disk = onSmallDisk(context, repository.root);
  editor.server().configure({ "taskverify.verifier": "none" });
  window = await editor.open(repository.root);
  await window.widenSidebar(480);
  await window.act(/T-1/, "Verify task");
  await eventually(() => window.dialog.innerText()).toContain("Its setup command would use it: true");
  await window.dialog.getByRole("button", { name: "Allow" }).click();
  await window.sees("Criterion 1, pass");

  repository.git("checkout", "--quiet", "main");
  repository.commit({ [CONFIG]: '{"setup":"true","side_effects":"network"}' });
  repository.git("checkout", "--quiet", "work");
  repository.git("merge", "--quiet", "main");
  await window.act(/T-1/, "Verify task");
  await eventually(() => window.dialog.innerText()).toContain("The verifier's commands would use it");
  expect(await window.dialog.innerText()).not.toContain("Its setup command");
  await window.shoot("network-asked-anew");
  await window.dialog.getByRole("button", { name: "Keep it offline" }).click();
  const history = async () => (await cli(repository.root, ["report", "T-1", "--history", "--json"])).json().runs;
  await eventually(history).toHaveLength(2);
  expect((await history())[0].criteria[0].verdict).toBe("pass");

  disk.leave(8192);
  await window.menu(/T-1/, "Add criterion");
  await window.answer("Add a criterion to T-1", "Says goodbye");
  await window.toast("The disk is full").waitFor();
  expect(repository.read("tasks/T-1.md")).toBe(task);
});

test("an empty repository offers a new task, whose criteria are not reviewed until one click", async () => {
  const repository = createRepository({ "README.md": "Hello\n" });
  editor.server().configure();
  window = await editor.open(repository.root);
  await window.sidebar.getByText("No task file is needed.").waitFor();
  await window.shoot("no-tasks");
  await window.sidebar.getByText("write a task file").click();
  await window.answer("New task", "Say goodbye");
  await window.sees(/^No criteria yet/);
  repository.write({ "tasks/T-1.md": nativeTask({ title: "Say goodbye", acceptance: ["Prints Goodbye"] }) });
  await window.sees("Criterion 1, not verified: Prints Goodbye");
  await window.act(/^Not reviewed/, "Accept these criteria");
  await window.sees("Contract · Pass");

  writeFiles(repository.root, { tasks: null, ".git": null });
  await window.sidebar.getByText("This folder is not a git repository").waitFor();
});

test("it speaks Japanese", async () => {
  // Only a language pack would set this, and the workbench's own words stay English without one.
  const prepare = (page) => page.addInitScript(() => Object.assign(globalThis, { _VSCODE_NLS_LANGUAGE: "ja" }));
  const repository = greeterRepository({
    title: "名前で挨拶する",
    acceptance: ["名前を渡すと挨拶が表示される"],
    scope: ["src/**"],
  });
  editor.server().configure({ "taskverify.verifier": "none" });
  window = await editor.open(repository.root, { prepare });
  await window.widenSidebar(480);
  await window.act(/T-1/, "タスクを検証");
  await window.sees("基準 1、検証不能: 名前を渡すと挨拶が表示される");
  await window.sees("スコープ · 合格, 変更されたファイルはすべてスコープ内です。");
  await window.shoot("japanese");
});
