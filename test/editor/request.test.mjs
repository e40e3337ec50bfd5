import { beforeEach, expect, test } from "vitest";
import { eventually, useEditor } from "../support/editor.mjs";
import { startGitHub } from "../support/github.mjs";
import { pass, run, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { needsSandbox } from "../support/verify.mjs";

const editor = useEditor({ settings: { "comments.openView": "never" } });
beforeEach(needsSandbox);

const GREET = "node greet.js Ada";
const PASSES = [[run(GREET)], [submit([1, 2].map((id) => pass(id, { commands: [GREET], files: ["greet.js:1"] })))]];
const PASTED = "# Greet by name\n\nIt is rude not to.\n\n## Success criteria\n\n- Prints Hello, Ada\n";
const repository = createRepository({ "greet.js": 'console.log("Hello");\n' });
const greetOn = (branch) => {
  repository.git("checkout", "--quiet", "-b", branch, "main");
  repository.commit({ "greet.js": `console.log("Hello, " + process.argv[2]); // ${branch}\n` });
};
let window;
const welcomeButton = () => window.sidebar.getByRole("button", { name: "Verify This Branch", exact: true });

test("a repository with no task and no config gets from a pasted request to a verdict in three clicks", async () => {
  greetOn("work");
  editor.play(PASSES);
  // The first click, on the activity bar.
  window = await editor.open(repository.root);
  await window.page.evaluate((text) => navigator.clipboard.writeText(text), PASTED);
  await welcomeButton().waitFor();
  await window.shoot("request-welcome");
  await welcomeButton().click();
  await window.page.getByRole("option", { name: "The text on the clipboard" }).waitFor();
  await window.press("Control+v");
  await window.page.getByRole("option", { name: "Greet by name" }).waitFor();
  await window.shoot("request-pasted");
  await window.pick("Greet by name");
  await window.sees(/Criterion 1, pass.*Prints Hello, Ada/i);
  await window.sees(/Greet by name.*Pass/);
  await window.shoot("request-verdict");
  expect(repository.git("status", "--porcelain", "--ignored")).toBe("");
});

test("its criteria are edited and accepted like any task's, and stay with their branch", async () => {
  await window.menu(/Criterion 1/, "Reword");
  await window.answer("Reword criterion 1", "Prints Hello and the name");
  await eventually(window.code).toContain("- Prints Hello and the name");
  await eventually(window.lenses).toContainEqual(expect.stringContaining("Reword"));
  await window.act(/^Not reviewed/, "Accept these criteria");
  await window.dialog.getByText("1. Prints Hello and the name").waitFor();
  await window.shoot("request-accept");
  await window.dialog.getByRole("button", { name: "Accept", exact: true }).click();
  await window.sees("Contract · Pass");
  await window.command("View: Close All Editors");
  greetOn("next");
  await welcomeButton().waitFor();
});

test("with a token in secret storage, the issue that the branch's pull request closes is offered and drafted", async () => {
  const github = await startGitHub({
    token: "dummy-token",
    issues: { "acme/shop#4": { title: "Say the name", body: "It only says hello." } },
    pulls: { "acme/shop#5": { title: "Greet", body: "Fixes #4", head: { ref: "next" } } },
  });
  await window.command("Task Verifier: Connect an issue tracker");
  await window.pick("Enter credentials for GitHub");
  await window.answer("GitHub", github.address);
  await window.page.locator(".quick-input-widget input[type=password]").waitFor();
  await window.answer("GitHub", "dummy-token");
  await window.page.locator(".quick-input-widget").waitFor({ state: "hidden" });
  repository.git("remote", "add", "origin", `${github.url}/acme/shop.git`);
  const drafted = { name: "submit_plan", input: { tasks: [{ title: "Name", criteria: ["Greets Ada"] }] } };
  editor.play([[drafted], ...PASSES]);
  await welcomeButton().click();
  await window.page.getByRole("option", { name: /#4 Say the name/ }).waitFor();
  await window.shoot("request-pull-request");
  await window.pick(/#4 Say the name/);
  await window.sees(/issue-4: Say the name.*Pass/);
  await window.sees(/A model drafted these criteria from #4/);
  await window.shoot("request-drafted");

  await window.menu(/issue-4/, "Forget this request");
  await window.dialog.getByRole("button", { name: "Forget" }).click();
  await welcomeButton().waitFor();
});
