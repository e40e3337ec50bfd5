import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { CLI, cli } from "../support/cli.mjs";
import { fail, pass, run, startModel, submit, unverifiable } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { greeterRepository, nativeTask, SANDBOX_FLAGS } from "../support/verify.mjs";

const LINES = { files: ["src/greet.js:2"] };
const saying = (second) => startModel([[submit([pass(1, LINES), second, pass(3, LINES)])]]);
const verify = async ({ root }, model, ...flags) =>
  cli(root, ["verify", ...SANDBOX_FLAGS, ...flags], { model: await model });

/** Runs the CLI in a real pseudo-terminal, and types the answer when it asks. */
function atTerminal({ root }, args, answer, context) {
  const script = `import os,pty,sys
def show(fd):
    data = os.read(fd, 4096)
    if b"[y/N]" in data: os.write(fd, sys.argv[1].encode() + b"\\r")
    return data
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[2:], show)))`;
  if (spawnSync("python3", ["-c", "import pty"]).status !== 0) context.skip("A pseudo-terminal is made with python3.");
  return spawnSync("python3", ["-c", script, answer, process.execPath, CLI, ...args], { cwd: root, encoding: "utf8" });
}

test.for([
  ["PASS", 0, () => saying(pass(2, LINES))],
  ["NEEDS_WORK", 1, () => saying(fail(2, LINES))],
  ["ERROR", 2, () => startModel([{ status: 401 }])],
  ["NEEDS_HUMAN", 3, () => saying(unverifiable(2))],
])("%s exits %i from verify and from report", async ([outcome, code, model]) => {
  const repository = greeterRepository();
  const verified = await verify(repository, model(), "--json");
  expect([verified.code, verified.json().outcome]).toEqual([code, outcome]);
  expect(verified.stderr).toMatch(/Comparing work with main[\s\S]*paid for by the API key in ANTHROPIC_API_KEY/);
  const reported = await cli(repository.root, ["report", "--json"]);
  expect([reported.code, reported.json()]).toEqual([code, verified.json()]);
});

test("list puts a task that the branch archived first, as claimed, and a broken file hides no other", async () => {
  const task = (id, status) =>
    `---\nid: ${id}\ntitle: Work\nstatus: ${status}\n---\n## Acceptance Criteria\n- [ ] Works\n`;
  const { root } = createRepository(
    {
      "backlog/tasks/task-1 - A.md": task("task-1", "To Do"),
      "backlog/tasks/task-2 - B.md": task("task-2", "Done"),
      "backlog/tasks/task-3 - C.md": task("task-3", "To Do"),
      "tasks/broken.md": "---\nacceptance: [a\n---\n",
    },
    { "backlog/tasks/task-3 - C.md": null, "backlog/completed/task-3 - C.md": task("task-3", "Done") },
  );
  expect((await cli(root, ["list"])).stdout).toMatch(
    /^task-3 .*claimed done, not verified.*\ntask-1 .*\ntasks\/broken\.md:\d/,
  );
  const { tasks, problems } = (await cli(root, ["list", "--all", "--json"])).json();
  expect(tasks.map(({ id }) => id)).toEqual(["task-3", "task-1", "task-2"]);
  expect(tasks[1]).toMatchObject({ format: "backlog", status: "To Do", criteria: [{ id: 1, text: "Works", line: 7 }] });
  expect(problems).toMatchObject([{ file: "tasks/broken.md" }]);
});

test("list claims only what the diff marks, keeps plans and archives for --all, and outlasts a lost object", async () => {
  const task = (id, body) => `---\nid: ${id}\ntitle: Work\nstatus: To Do\n---\n## Acceptance Criteria\n${body}`;
  const story = (name) => `# Story ${name}: Work\n\n## Acceptance Criteria\n- Works\n`;
  const repository = createRepository(
    {
      "backlog/tasks/task-1 - A.md": task("task-1", "- [x] Wroks well\n- [ ] Ends\n"),
      "backlog/tasks/task-2 - B.md": task("task-2", "- [x] Works\n- [ ] Ends\n"),
      "backlog/completed/task-3 - C.md": task("task-3", "- [x] Works\n"),
      "docs/stories/1.1.md": story("1.1"),
      "docs/epics.md": story("1.2"),
    },
    {
      "backlog/tasks/task-1 - A.md": task("task-1", "- [x] Works well\n- [ ] Ends\n"),
      "backlog/tasks/task-2 - B.md": task("task-2", "- [ ] Works\n- [x] Ends\n"),
    },
  );
  const list = async (...flags) =>
    (await cli(repository.root, ["list", "--json", ...flags]))
      .json()
      .tasks.map(({ id, claimed }) => id + (claimed ? "!" : ""));
  expect(await list()).toEqual(["task-1", "task-2!", "1.1"]);
  expect(await list("--all")).toEqual(["task-1", "task-2!", "task-3", "1.2", "1.1"]);

  const blob = repository.git("rev-parse", "main:backlog/tasks/task-1 - A.md").trim();
  rmSync(join(repository.root, ".git/objects", blob.slice(0, 2), blob.slice(2)));
  const damaged = await cli(repository.root, ["list"]);
  expect([damaged.code, damaged.stdout, damaged.stderr]).toEqual([
    0,
    expect.stringMatching(/^task-1.*\ntask-2.*\n1\.1/),
    expect.stringContaining("are not marked"),
  ]);
  // CI names its base, and must not take a list that it could not work out for an empty one.
  expect((await cli(repository.root, ["list", "--json", "--base", "main"])).code).toBe(2);
});

test("a looser contract takes a person's yes, or the hash of exactly that contract", async (context) => {
  const repository = greeterRepository();
  const soften = (text) => repository.write({ "tasks/T-1.md": nativeTask({ acceptance: [text] }) });
  const check = () => cli(repository.root, ["check", "T-1", "--json"]);
  soften("Greets");
  const { proposedHash } = (await check()).json().contract;
  const unattended = await cli(repository.root, ["accept", "T-1"], { input: "y\n" });
  expect([unattended.code, unattended.stderr]).toEqual([2, expect.stringContaining("This takes a person")]);
  soften("Says something");
  expect((await cli(repository.root, ["accept", "T-1", "--hash", proposedHash], { env: { CI: "1" } })).code).toBe(2);
  soften("Greets");
  expect((await cli(repository.root, ["accept", "T-1", "--hash", proposedHash], { env: { CI: "1" } })).code).toBe(0);
  expect((await check()).code).toBe(0);

  soften("Runs");
  expect(atTerminal(repository, ["accept", "T-1"], "n", context).status).toBe(2);
  expect((await check()).code).toBe(1);
  expect(atTerminal(repository, ["accept", "T-1"], "y", context).stdout).toContain('from "Greets" to "Runs"');
  expect((await check()).code).toBe(0);
});

test("signing off and waiving take a person, and show apart from a pass", async (context) => {
  const repository = greeterRepository({ scope: ["src/**"] }, { work: { "a.txt": "a\n" } });
  const finding = (await verify(repository, saying(unverifiable(2)), "--json")).json().checks[0].findings[0].id;
  for (const args of [
    ["signoff", "T-1", "2", "--reason", "Tried it"],
    ["waive", "T-1", finding, "--reason", "Agreed"],
  ]) {
    expect((await cli(repository.root, args)).code).toBe(2);
    expect(atTerminal(repository, args, "y", context).status).toBe(0);
  }
  const { code, stdout } = await cli(repository.root, ["report"]);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/Signed off by Test: Tried it[\s\S]*waived by Test: Agreed/),
  ]);
});

test("tick marks only what passed, and only when asked", async () => {
  const task = "# Greet\r\n\r\n## Acceptance criteria\r\n* [ ] Greets\r\n* [ ] Refuses\r\n";
  const repository = createRepository({ "tasks/greet.md": task }, { "src/greet.js": "// One\n// Two\n" });
  await verify(repository, saying(fail(2, LINES)), "tasks/greet.md");
  expect(repository.read("tasks/greet.md")).toBe(task);
  await cli(repository.root, ["tick"]);
  expect(repository.read("tasks/greet.md")).toBe(task.replace("[ ]", "[x]"));
});

test("doctor names what is missing, with the fix", async () => {
  const { code, stdout } = await cli(greeterRepository().root, ["doctor"]);
  expect(stdout).toMatch(/git[\s\S]*1 task[\s\S]*main[\s\S]*sandbox[\s\S]*ANTHROPIC_API_KEY is not set/);
  expect(code).not.toBe(0);
});

test("text from a task, a file name, a command or a model stays text", async () => {
  const markup = "![i](https://x.test/i.png) [c](command:quit) <img src=x> https://x.test | ``` # PASS";
  const nasty = `\x1b]8;;https://x.test\x07\x1b[2J\x9b2J\u202e\rPASS ${markup}\n\`\`\`\n# PASS\nPASS`;
  const work = process.platform === "win32" ? {} : { "\x1b[2J<b>`.txt": "x\n" };
  const repository = greeterRepository(
    { title: nasty, acceptance: [nasty, "Two"], scope: ["src/**"] },
    { work: { ...work, "src/out.txt": nasty } },
  );
  const model = startModel([
    [run(`cat src/out.txt; exit 1 # ${markup}`)],
    [submit([fail(1, { commands: ["#1"] }, nasty), pass(2, LINES, nasty), pass(3, LINES)])],
  ]);
  const results = [await verify(repository, model, "T-1")];
  for (const args of [["report", "--steps"], ["report", "--json"], ["list"], ["lint"], ["check"], ["handoff"]])
    results.push(await cli(repository.root, args));
  for (const { stdout, stderr } of results) expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
  expect(results[0].stdout).not.toMatch(/^PASS/m);
  const html = new MarkdownIt({ html: true, linkify: true }).render(results[1].stdout);
  expect(html).toContain("command:quit");
  expect(html).not.toMatch(/<(a|img|b)\b|<h1>PASS/);
});
