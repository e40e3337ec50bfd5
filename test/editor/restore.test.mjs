import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { eventually, useEditor } from "../support/editor.mjs";
import { createRepository } from "../support/repository.mjs";
import { nativeTask, SANDBOX_FLAGS } from "../support/verify.mjs";

const editor = useEditor();

test("going back names what will go, has an Undo that stays, and works from an earlier loop", async () => {
  const task = nativeTask({ acceptance: [{ text: "It is done", check: "test -e done" }] });
  const { root, git, read, write } = createRepository({ "tasks/T-1.md": task, "a.txt": "a\n" });
  git("checkout", "--quiet", "-b", "T-1");
  for (const generator of ["echo loop >> a.txt; echo new > new.txt", "true"])
    await cli(root, ["loop", "T-1", "--verifier", "none", "--rounds", "1", "--generator", generator, ...SANDBOX_FLAGS]);
  write({ "note.txt": "A note", "a.txt": "Mine" });
  const before = git("status", "--porcelain");

  const window = await editor.open(root);
  const dialog = async (text, button) => {
    await window.dialog.getByText(text).waitFor();
    await window.shoot(`restore ${button}`);
    await window.dialog.getByRole("button", { name: button }).click();
  };
  await window.widenSidebar(520);
  await window.expand(/^Earlier loops/);
  await window.expand(/^\d{4}-\d\d-\d\d .*→/);
  await window.act(/^Start · /, "Go back to this round");
  await dialog(/be replaced: a\.txt\s*Will be removed: new\.txt\s*Left alone.*: note\.txt/, "Include my other changes");
  await dialog("Edited since, and will be removed: note.txt", "Go back");
  await window.toast("The files are restored").getByRole("button", { name: "Undo" }).waitFor();
  expect(git("status", "--porcelain")).toBe("");

  await window.command("Notifications: Clear All Notifications");
  await window.act(/Went back to the start/, "Undo");
  await dialog("Will be brought back: new.txt, note.txt", "Undo");
  await eventually(window.rows).not.toContain("Went back");
  expect([git("status", "--porcelain"), read("note.txt"), read("a.txt")]).toEqual([before, "A note", "Mine"]);
});
