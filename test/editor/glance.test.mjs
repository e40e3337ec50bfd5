// What a person reads and takes back in the sidebar at its default width, where only a real editor can show it.
import { beforeEach, expect, test } from "vitest";
import { eventually, useEditor } from "../support/editor.mjs";
import { fail, pass, submit, unverifiable } from "../support/model.mjs";
import { greeterRepository, needsSandbox } from "../support/verify.mjs";

const editor = useEditor({ settings: { "comments.openView": "never" } });
beforeEach(needsSandbox);

const LINE = { files: ["src/greet.js:2"] };
const TASK = /T-1: Greet/;
let repository;
let window;

const report = () => window.page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
const isError = (text) => window.toast(text).locator(".codicon-error").isVisible();

async function ticked() {
  const steps = window.page.locator(".getting-started-step");
  await steps.first().waitFor();
  return steps.evaluateAll((all) =>
    all.filter((step) => step.querySelector(".codicon.complete")).map((step) => step.dataset.stepId.split("#").at(-1)),
  );
}

test("a walkthrough step ticks when its command has done its work, and the verdict fits the sidebar", async () => {
  const acceptance = [
    { text: "Greets the person named", context: "Requirement 1: Greeting" },
    { text: "Refuses an empty name\n- **WHEN** `greet` gets none\n- **THEN** it exits 1", context: "Requirement 2" },
  ];
  const files = { base: { "README.md": "# Greeter\n" }, work: { "notes.txt": "Stray\n" } };
  repository = greeterRepository({ acceptance, scope: ["src/**"] }, files);
  window = await editor.open(repository.root);
  await window.sees("Regressions · Not run");
  await window.command("Welcome: Open Walkthrough");
  await window.pick("Get started with Task Verifier");

  await window.command("Task Verifier: Choose verifier");
  await window.page.getByText("Who should verify?").waitFor();
  await window.press("Escape");
  editor.play([[submit([unverifiable(1), fail(2, LINE, "It greets nobody."), pass(3, LINE)])]]);
  await window.act(TASK, "Verify task");
  await window.sees(/T-1.*Needs work · 1 fail, 1 unverifiable$/);
  await eventually(ticked).toContain("verify");
  await window.command("Task Verifier: Send findings");
  await window.page.getByText("Send the findings to…").waitFor();
  await window.press("Escape");
  await window.shoot("glance verdict");
  expect(await ticked()).toEqual(["tasks", "verify"]);
  await window.command("Task Verifier: Send findings");
  await window.pick("The clipboard");
  await eventually(ticked).toContain("findings");

  // The row is selected, so its buttons take their room.
  const spare = await window.row(TASK).evaluate((row) => {
    const text = document.createTreeWalker(row.querySelector(".label-name"), NodeFilter.SHOW_TEXT).nextNode();
    const range = new Range();
    range.setStart(text, 0);
    range.setEnd(text, "Needs work · T-1".length);
    const room = row.querySelector(".monaco-icon-label-container").getBoundingClientRect();
    return [range.toString(), room.right > range.getBoundingClientRect().right];
  });
  expect(spare).toEqual(["Needs work · T-1", true]);
});

test("the waiver's box names its finding, and a waiver and a sign-off are undone on their rows", async () => {
  await window.act("notes.txt, out of scope", "Waive");
  await window.page.locator(".quick-input-message", { hasText: /outside .*scope/ }).waitFor();
  await window.shoot("glance waive");
  await window.answer("Waive this finding in notes.txt:1", "Agreed");
  await window.sees("Scope · Waived");
  await window.act("notes.txt, waived", "Undo waiver");
  await window.sees("Scope · Fail");

  await window.act("Criterion 1, unverifiable", "Sign off");
  await window.answer("Sign off: Greets", "Tried it");
  await window.act("Criterion 1, signed off", "Undo sign-off");
  await window.sees("Criterion 1, unverifiable");
});

test("after a fix the failed row is still open, with its link on today's line", async () => {
  repository.write({ "notes.txt": null, "src/greet.js": `// Fixed\n${repository.read("src/greet.js")}` });
  await window.sees("Criterion 2, stale (fail)");
  await window.sees("Evidence at src/greet.js:3");
  await window.shoot("glance stale");
});

test("a row's tooltip is made when it is asked for", async () => {
  await window.row(TASK).click();
  // A row that is redrawn loses its tooltip.
  await eventually(async () => {
    await window.press("Control+k", "Control+i");
    const hover = window.page.locator(".monaco-hover:visible", { hasText: "tasks/T-1.md" });
    return hover.innerText({ timeout: 5000 });
  }).toContain("Stale");
  await window.press("Escape");
});

test("after a pass there is nothing to send, which is no error", async () => {
  editor.play([[submit([1, 2, 3].map((id) => pass(id, LINE)))]]);
  await window.act(TASK, "Verify task");
  await window.sees(/T-1.*Pass · 2 pass$/);
  await window.command("Task Verifier: Send findings");
  await window.toast("nothing to send").waitFor();
  expect(await isError("nothing to send")).toBe(false);
});

test("an earlier run's report stays in its tab, also over a reload, and is what Export copies", async () => {
  await window.command("View: Close All Editors");
  await window.expand(/^History, 2 runs · .* in all/);
  await window.row(/^Needs work · \d{4}-/).click();
  const heading = () => report().getByText("It greets nobody.").first();
  await heading().waitFor();
  await window.openFile("README.md");
  await window.page.getByRole("tab", { name: /T-1 run of/ }).click();
  await heading().waitFor();
  await window.shoot("glance report");
  // The browser's own reload may bring back tabs as they were some seconds ago. The command saves them first.
  await Promise.all([window.page.waitForEvent("load"), window.command("Developer: Reload Window")]);
  await heading().waitFor();
  await window.sees(TASK);
  await window.command("Task Verifier: Export as Markdown");
  await eventually(window.clipboard).toContain("It greets nobody.");
});

test("Set network access says the present answer and the new one", async () => {
  for (const [now, button, after] of [
    ["Offline now.", "Allow", "may reach the network now"],
    ["Allowed now.", "Take it offline", "are offline now"],
  ]) {
    await window.command("Task Verifier: Set network access");
    await window.dialog.getByText(now).waitFor();
    await window.shoot(`glance network ${button}`);
    await window.dialog.getByRole("button", { name: button }).click();
    await window.toast(after).waitFor();
  }
});

test("Another command… starts from the last one", async () => {
  const askCommand = async () => {
    await window.menu(TASK, "Loop with a coding agent");
    await window.page.getByRole("option", { name: "Another command" }).waitFor();
    await window.shoot("glance agents");
    await window.pick("Another command");
    await window.page.getByText("A shell command").first().waitFor();
  };
  await askCommand();
  await window.answer("A shell command", "my-agent --yes");
  await window.page.getByText("At most how many rounds?").first().waitFor();
  await window.press("Escape");
  await askCommand();
  await window.shoot("glance another command");
  expect(await window.page.locator(".quick-input-widget input[type=text]").inputValue()).toBe("my-agent --yes");
});
