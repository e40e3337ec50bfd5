import { expect, test } from "vitest";
import { lintTask, renderNativeTask } from "../../src/tasks";
import { firstTask } from "./support.mjs";

async function lint(criteria, scope = [], options = {}) {
  const text = renderNativeTask({ id: "a", title: "", why: "", description: "", scope, outOfScope: [], criteria });
  return lintTask(await firstTask({ "tasks/a.md": text }), options);
}

test.each([
  ["The page is fast and user-friendly", "vague"],
  ["Errors are handled gracefully", "vague"],
  ["Exports CSV, JSON, etc.", "vague"],
  ["エラーを適切に処理する", "vague"],
  ["The export has a header and also sends an email", "two-claims"],
  ["The list must be sorted and the footer must show a total", "two-claims"],
  ["CSVを出力できる。また、管理者にメールが届く。", "two-claims"],
  ["The limit is TBD", "placeholder"],
  ["[Describe the outcome]", "placeholder"],
  ["上限は未定", "placeholder"],
  ["It works", "unobservable"],
  ["Improve the caching", "unobservable"],
  ["正しく動作すること", "unobservable"],
])("%s is %s", async (text, rule) => {
  expect(await lint([text])).toMatchObject([{ rule, criterion: 1, file: "tasks/a.md", line: 4 }]);
});

test("good criteria pass in silence", async () => {
  const good = [
    "A renewal adds 21 days and clears the reminder",
    "Search is fast: 10,000 titles answer within 200 ms",
    'An empty shelf shows "TBD" and `works correctly` in the log',
    "未定義の会員番号では404を返す",
    "「適切に入力してください」と表示される",
  ];
  expect(await lint(good)).toEqual([]);
});

test("finds a repeated criterion, a task without any, and a glob that matches nothing", async () => {
  expect(await lint(["Prints a header.", "prints a  header"])).toMatchObject([{ rule: "duplicate", criterion: 2 }]);
  expect(await lint([])).toMatchObject([{ rule: "no-criteria" }]);
  const findings = await lint(["Prints a header"], ["src/**", "scr/**", "the export code"], { files: ["src/a.ts"] });
  expect(findings).toMatchObject([{ rule: "empty-scope", message: expect.stringContaining('"scr/**"') }]);
});
