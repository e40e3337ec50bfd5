import { execFileSync } from "node:child_process";
import { beforeEach, expect, test } from "vitest";
import { eventually, useEditor } from "../support/editor.mjs";
import { needsSandbox } from "../support/verify.mjs";
import { SAMPLE_SCRIPT, sampleRepository } from "./sample.mjs";

const editor = useEditor({ settings: { "comments.openView": "never" } });
beforeEach(needsSandbox);

// These go on in one window, as a person would, since opening one takes longer than any of them.
let window;
let root;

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
  await window.page.locator(".review-widget", { hasText: "its row has four columns" }).waitFor();
  await window.shoot("verdicts");
  if (process.env.TASKVERIFY_TEST_SCREENSHOT) await window.page.screenshot({ path: "media/screenshot.png" });
  expect(editor.model().invalid).toEqual([]);
  expect(execFileSync("git", ["status", "--porcelain"], { cwd: root, encoding: "utf8" })).toBe("");
});
