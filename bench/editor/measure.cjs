// Runs inside the extension host. A block is the longest that a 1 ms timer was kept waiting, whoever was to blame.
const { appendFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { monitorEventLoopDelay } = require("node:perf_hooks");
const { setTimeout: sleep } = require("node:timers/promises");
const vscode = require("vscode");

const { executeCommand } = vscode.commands;
const SETTLE_MS = 1500;

exports.run = async () => {
  const root = vscode.workspace.workspaceFolders[0].uri.fsPath;
  const extension = vscode.extensions.getExtension("taskverify.taskverify");
  const figures = {};
  const measure = async (name, work) => {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await sleep(20);
    const started = performance.now();
    await work();
    if (name !== "idle") figures[`${name}: time`] = performance.now() - started;
    // What the work set off, such as drawing the tree, counts too.
    await sleep(SETTLE_MS);
    delay.disable();
    figures[`${name}: longest block`] = delay.max / 1e6;
  };

  // The editor's own extensions start first, and opening Markdown starts more of them.
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "markdown" }));
  await sleep(8000);
  if (extension.isActive) throw new Error("The extension was active before the measurement.");
  await measure("idle", () => sleep(SETTLE_MS));
  await measure("activate and list", async () => {
    const started = performance.now();
    await extension.activate();
    figures.activation = performance.now() - started;
    await executeCommand("taskverify.showTask");
  });
  await measure("edit a task", async () => {
    await executeCommand("taskverify.openTask", "task-1");
    appendFileSync(join(root, "app/backlog/tasks/task-1.md"), "\nMore.\n");
    await executeCommand("taskverify.refresh");
  });
  await measure("open a folded page", () => executeCommand("taskverify.showTask", "task-999"));
  await measure("verify", async () => {
    const outcome = await executeCommand("taskverify.verifyTask", "task-2");
    if (outcome !== "NEEDS_HUMAN") throw new Error(`The verification gave ${outcome}.`);
  });
  writeFileSync(join(root, "..", "figures.json"), JSON.stringify(figures));
};
