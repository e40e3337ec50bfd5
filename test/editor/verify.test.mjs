import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { eventually, useEditor } from "../support/editor.mjs";
import { fail, pass, run, submit } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { needsSandbox } from "../support/verify.mjs";
import { EXPORT, SAMPLE_SCRIPT, SAMPLE_VERDICTS, sampleRepository } from "./sample.mjs";

const editor = useEditor({ settings: { "comments.openView": "never" } });
beforeEach(needsSandbox);

// These go on in one window, as a person would, since opening one takes longer than any of them.
let window;
let root;
const FORMAT = "src/export/format.js";
const git = (...args) => execFileSync("git", args, { cwd: root, encoding: "utf8" });
const read = (path) => readFileSync(join(root, path), "utf8");
const thread = (text) => window.page.locator(".review-widget", { hasText: text });

test("clicking Verify task gives three verdicts, and clicking evidence lands on its line", async () => {
  root = sampleRepository();
  const [explore, judge] = SAMPLE_SCRIPT;
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const requests = editor.play([explore, () => held.then(() => judge)]);
  window = await editor.open(root);
  await window.sees(/Compared with main/);
  await window.row(/T-12/).getByRole("button", { name: "Verify task" }).waitFor();
  await window.shoot("first-sight");
  await window.widenSidebar(520);
  await window.sees(/totals\.js, out of scope/);
  expect(requests()).toEqual([]);

  await window.act(/T-12: Export invoices as CSV/, "Verify task");
  await window.sees(/Paid by the API key in ANTHROPIC_API_KEY, at 127\.0\.0\.1/);
  await window.sees(/under \$0\.01 · Thinking/);
  await window.shoot("verifying");
  release();
  await window.sees(/T-12.*Needs work/);
  await window.sees("Criterion 1, pass: Prints a header and one row per invoice");
  await window.sees("Criterion 2, fail: Names containing commas are quoted");
  await window.sees("Criterion 3, unverifiable: The file imports into");
  await eventually(window.status).toBe("T-12: Needs work");

  await window.row("Evidence at src/export/format.js:7").click();
  await eventually(window.tab).toBe("format.js");
  await eventually(window.cursor).toMatch(/^Ln 7,/);
  await thread("its row has four columns").waitFor();
  await window.shoot("verdicts");
  if (process.env.TASKVERIFY_TEST_SCREENSHOT) await window.page.screenshot({ path: "media/screenshot.png" });
  expect(editor.model().invalid).toEqual([]);
  expect(git("status", "--porcelain")).toBe("");
});

test("the thread holds criterion, verdict and output, and cited lines are marked and can be stepped through", async () => {
  const text = await thread("its row has four columns").innerText();
  for (const part of ["T-12 · Criterion 2", "Fail", "Names containing commas are quoted", `$ ${EXPORT}`, "Acme, Inc."])
    expect(text).toContain(part);
  const marks = () =>
    window.page
      .locator(".glyph-margin-widgets > div")
      .evaluateAll((all) =>
        all
          .flatMap((each) => /marks(?:\/|%2F)(\w+)\.svg/.exec(getComputedStyle(each).backgroundImage)?.[1] ?? [])
          .sort(),
      );
  await eventually(marks).toEqual(["bad", "good", "good"]);
  await window.press("Control+K", "[");
  await eventually(window.cursor).toMatch(/^Ln 5,/);
  await window.press("Control+K", "]");
  await eventually(window.cursor).toMatch(/^Ln 7,/);
});

test("it can be read in the light, dark and high-contrast themes", async () => {
  for (const [colorScheme, isHighContrast] of [
    ["light", false],
    ["dark", true],
    ["light", true],
    ["dark", false],
  ]) {
    await window.setTheme(colorScheme, { isHighContrast });
    await window.shoot(`theme ${colorScheme}${isHighContrast ? " high contrast" : ""}`);
    expect(await window.row("Criterion 2").innerText()).toContain("2. Fail");
  }
});

test("a command row opens its recorded output, whose file:line is a link", async () => {
  await window.row("Command node --test test/quoting.test.js, exit 1").click();
  await eventually(window.code).toContain("not ok 1 - quotes a name that contains a comma");
  await window.shoot("output");
  await window.page
    .locator(".detected-link")
    .first()
    .click({ modifiers: ["Control"], position: { x: 20, y: 8 } });
  await eventually(window.tab).toBe("quoting.test.js");
  await eventually(window.cursor).toMatch(/^Ln 5,/);
});

test("a changed file opens its diff, fails are in Problems, and the task file shows its verdicts", async () => {
  await window.row("totals.js, out of scope").click();
  await eventually(window.tab).toBe("totals.js (base ↔ work)");
  await window.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await window.command("View: Focus Problems");
  const problems = window.page.locator(".markers-panel");
  await problems.getByRole("treeitem", { name: /Fail: Names containing commas are quoted.* at line 7/ }).waitFor();
  await problems.getByRole("treeitem", { name: /File modified in the task's out_of_scope/ }).waitFor();
  await window.row("Criterion 1").click();
  await eventually(window.lenses).toEqual([
    "Verify task | Add criterion | Draft criteria | Edit scope | Hand off",
    "Pass | Reword | More…",
    "Fail | Reword | More…",
    "Unverifiable | Reword | More…",
  ]);
  await window.shoot("task-file");
  await window.command("View: Close Editors in Other Groups");
  await window.command("View: Toggle Panel Visibility");
});

test("the report can be read and exported, and one finding sent to an agent", async () => {
  await window.act(/T-12/, "Show report");
  const report = window.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await report.getByRole("heading", { name: /Needs work: T-12/ }).waitFor();
  await report.getByRole("heading", { name: "Steps" }).waitFor();
  await window.shoot("report");
  await window.menu(/T-12/, "Export as Markdown");
  await eventually(window.clipboard).toMatch(/^## ❌ Needs work: T-12/);

  await window.act("Criterion 2", "Send findings to agent");
  await window.pick("The clipboard");
  await eventually(window.clipboard).toContain("Criterion 2 fails");
  expect(await window.clipboard()).toContain(`Place: ${FORMAT}:7`);
  expect(await window.clipboard()).not.toContain("scope check");
});

test("a sign-off and a waiver need a reason, and never show as a pass", async () => {
  await window.act("Criterion 3", "Sign off");
  await window.answer("Sign off: The file imports", " ");
  await window.page.getByText("Type something, or press Escape.").first().waitFor();
  await window.answer("Sign off: The file imports", "Imported it at the office");
  await window.sees("Criterion 3, signed off");
  await window.expand("Criterion 3");
  await window.sees(/Test on \d{4}-\d\d-\d\d: Imported it at the office/);

  await window.act("totals.js, out of scope", "Waive");
  await window.answer("Waive this finding", "Billing agreed to the rounding");
  await window.sees("Scope · Waived");
  await window.sees(/T-12.*Needs work · 1 fail, 1 pass, 1 signed off/);
});

test("evidence follows its line as the file is edited, and saving makes the result stale", async () => {
  await window.row(`Evidence at ${FORMAT}:7`).click();
  await eventually(window.tab).toBe("format.js");
  await window.press("Control+Home");
  await window.page.keyboard.insertText("// One\n// Two\n");
  await window.row(`Evidence at ${FORMAT}:9`).click();
  await eventually(window.cursor).toBe("Ln 9, Col 1");
  await thread("its row has four columns").waitFor();

  await window.press("Control+S");
  await window.sees("Criterion 1, stale (pass)");
  await window.sees(/Stale: the files changed after this run/);
  await eventually(window.status).toBe("T-12: Stale");
  expect(await window.rows()).not.toMatch(/Criterion \d, (pass|signed off)/);
  await window.shoot("stale");
});

test("staleness is by content: the same files in a new commit are the same work", async () => {
  git("checkout", "--", FORMAT);
  git("commit", "--allow-empty", "--message", "Nothing");
  await window.sees("Criterion 1, pass");
  await window.sees("Criterion 3, signed off");
});

test("once the cited text is gone, evidence opens the verified copy, read-only", async () => {
  writeFiles(root, { [FORMAT]: read(FORMAT).replace('cells.join(",")', 'cells.join(";")') });
  await window.sees("Criterion 2, stale (fail)");
  await eventually(window.code).toContain('cells.join(";")');
  await window.row(`Evidence at ${FORMAT}:7, as verified`).click();
  await eventually(window.tab).toBe("format (as verified).js");
  await eventually(window.cursor).toMatch(/^Ln 7,/);
  await thread("Stale (fail)").waitFor();
  await window.page.keyboard.type("x");
  await window.page
    .getByText(/read-only/)
    .first()
    .waitFor();
  expect(await window.code()).toContain('  return [HEADER, ...rows].map((cells) => cells.join(","))');
});

test("a replay reveals a break with no model", async () => {
  const requests = editor.play([{ status: 400 }]);
  await window.menu(/T-12/, "Replay evidence");
  await eventually(window.code).toContain("=== Broke: node --test test/rows.test.js (#1, exit 0 → exit 1)");
  await window.shoot("replay");
  expect(requests()).toEqual([]);
  await window.sees("Criterion 1, stale (pass)");
});

const QUOTING = 'cells.map((cell) => (String(cell).includes(",") ? JSON.stringify(cell) : cell)).join(",")';
const QUOTED = pass(2, { commands: ["node --test test/quoting.test.js"], files: [`${FORMAT}:7`] });

test("Verify failures is a partial run, and the history shows what flipped", async () => {
  writeFiles(root, { [FORMAT]: read(FORMAT).replace('cells.join(";")', QUOTING) });
  editor.play([[submit([QUOTED])]]);
  await window.menu(/T-12/, "Verify failures");
  await window.sees("Criterion 2, pass");
  await window.sees(/Partial run of #2\. It cannot pass the task/);
  await window.sees("Criterion 1, not run");
  await window.expand(/^History/);
  await window.expand(/^Partial run · .*, 1 flipped/);
  await window.sees("2. Fail → Pass · Names containing commas are quoted");
});

test("Cancel ends the verifier's command and the run", async () => {
  const marker = `taskverify-cancel-${crypto.randomUUID()}`;
  const isRunning = () => execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).includes(marker);
  const requests = editor.play([[run(`node -e "setInterval(() => {}, 1000)" ${marker}`)]]);
  await window.act(/T-12/, "Verify task");
  await eventually(isRunning).toBe(true);
  await window.sees(/Running node -e/);
  await window.act(/T-12/, "Cancel");
  await window.sees(/^The run was cancelled/);
  await eventually(isRunning).toBe(false);
  expect(requests()).toHaveLength(1);
});

test("a model's words stay text, and a wrong verdict can be overruled", async () => {
  const note =
    "See [this](command:workbench.action.closeWindow) ![x](http://127.0.0.1:1/x.png) <b>bold</b> \u001b[31mred";
  const [header, , open, standing] = SAMPLE_VERDICTS;
  editor.play([[submit([header, QUOTED, open, fail(4, standing.evidence, note)])]]);
  await window.act(/T-12/, "Verify task");
  await window.sees(/T-12.*Needs work/);
  await window.row(`Evidence at ${FORMAT}:5`).click();
  const body = thread("See [this]").locator(".comment-body");
  await eventually(() => body.innerText()).toContain("<b>bold</b> red");
  expect(await body.locator("a, img, b").count()).toBe(0);

  await window.menu("Criterion 4", "This verdict is wrong");
  await window.pick(/Pass/);
  await window.answer("What did the verifier miss", "The diff is the export");
  await window.pick("Only correct this verdict");
  await window.sees("Criterion 4, signed off");
});

test("a loop runs the person's agent until only a person is needed, and can go back a round", async () => {
  git("checkout", "--", FORMAT);
  const agent = join(temporaryFolder("agent"), "agent.cjs");
  const fix = `fs.writeFileSync("${FORMAT}", fs.readFileSync("${FORMAT}", "utf8").replace('cells.join(",")', ${JSON.stringify(QUOTING)}))`;
  writeFiles("/", {
    [agent]: `const fs = require("fs"); if (fs.readFileSync(0, "utf8").includes("Criterion 2 fails")) ${fix};`,
  });
  const [header, , open, standing] = SAMPLE_VERDICTS;
  editor.play([[submit([header, QUOTED, open, standing])]]);
  // The first verification is answered from the run of this same work above.
  await window.menu(/T-12/, "Loop with a coding agent");
  await window.pick("Another command");
  await window.answer("A shell command", `node ${agent}`);
  await window.answer("At most how many rounds?", "2");
  await window.sees(/^Round 1 of 2/);
  await window.toast("what is left takes a person").waitFor();
  expect(read(FORMAT)).toContain(QUOTING);
  await window.sees(/T-12.*Needs a person/);

  await window.expand(/^Loop, 1\/3 → 2\/3/);
  await window.sees(/Round 1 · 2 of 3 pass · best, Agent: .*cost unknown · Verifier: /);
  await window.shoot("loop");
  await window.act(/Start · 1 of 3 pass/, "Go back to this round");
  await window.dialog.getByRole("button", { name: "Go back" }).click();
  await eventually(() => git("status", "--porcelain")).toBe("");
});

test("the editor's chat can start the MCP server, and is given a brief without sending it", async () => {
  await window.command("MCP: List Servers");
  await window.pick(/Task Verifier/);
  await window.pick(/Start Server/);

  await window.page
    .locator(".part.panel")
    .getByText(/Discovered\s\d\stools/)
    .waitFor();

  await window.menu(/T-12/, "Hand off");
  await window.pick("The editor's chat");
  await window.page
    .locator(".interactive-input-part")
    .getByText(/independent\sverifier|Export\sinvoices/)
    .first()
    .waitFor();
  await window.shoot("chat");
});
