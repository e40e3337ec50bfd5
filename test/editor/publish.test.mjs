import { expect, test } from "vitest";
import { useEditor } from "../support/editor.mjs";
import { pass, submit } from "../support/model.mjs";
import { openPullRequest } from "../support/pull-request.mjs";
import { greeterRepository, needsSandbox, verifyWith } from "../support/verify.mjs";

const repository = greeterRepository({ scope: ["src/**"] });
const github = await openPullRequest(repository);
// code-server keeps GITHUB_TOKEN for itself.
const editor = useEditor({ env: { ...github.env, GH_TOKEN: "ann-token" } });

test("the task's button publishes once the person has agreed, and refuses work that is not pushed", async (context) => {
  needsSandbox(context);
  await verifyWith(repository, [[submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:1"] })))]]);
  const window = await editor.open(repository.root);
  await window.sees(/T-1.*Pass/);
  const answer = (name) => window.dialog.getByRole("button", { name }).click();

  await window.act(/T-1: Greet/, "Publish to the pull request");
  await window.dialog.waitFor();
  await window.shoot("publish-question");
  await answer("Preview");
  const preview = window.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await preview.getByRole("heading", { name: /Pass: T-1/ }).waitFor();
  expect(await window.tab()).toBe("T-1 comment.md");
  await window.shoot("publish-preview");
  expect(github.comments).toEqual([]);

  await window.act(/T-1: Greet/, "Publish to the pull request");
  await answer("Publish");
  await window.toast("Published on acme/app#7.").waitFor();
  await window.shoot("published");
  expect(github.comments).toMatchObject([{ body: expect.stringContaining("run by `ann`") }]);

  repository.commit();
  await window.command("Task Verifier: Publish to the pull request");
  await window.toast("push or pull first").waitFor();
});
