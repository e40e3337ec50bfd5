// Runs inside the extension host, of code-server or of a desktop build, on the repository that host.test.mjs makes.
const assert = require("node:assert/strict");
const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const vscode = require("vscode");
const { offerModels } = require("./models.cjs");

const { executeCommand } = vscode.commands;
const root = () => vscode.workspace.workspaceFolders[0].uri.fsPath;
const uriOf = (path) => vscode.Uri.file(join(root(), path));
const read = (path) => readFileSync(join(root(), path), "utf8");
const set = (name, value) => vscode.workspace.getConfiguration("taskverify").update(name, value, true);
const complaints = (path) =>
  vscode.languages.getDiagnostics(uriOf(path)).map(({ range, message }) => `${range.start.line + 1}: ${message}`);
const lenses = async (path) =>
  (await executeCommand("vscode.executeCodeLensProvider", uriOf(path))).map(({ command }) => command.title);
const partsOf = ({ messages }) => messages.flatMap(({ content }) => content);

async function eventually(check) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

async function exported() {
  await executeCommand("taskverify.exportMarkdown", "T-1");
  return vscode.window.activeTextEditor.document.getText();
}

const TASK = "tasks/T-1.md";
const LOOK = [
  ["run_command", { command: "node src/greet.js Ada" }],
  ["read_file", { path: "logo.png" }],
];
const verdicts = (second) => [
  "submit_verdicts",
  {
    criteria: [
      {
        id: 1,
        verdict: "pass",
        note: "It greets Ada.",
        evidence: { commands: ["node src/greet.js Ada"], output: "Hello, Ada" },
      },
      { id: 2, ...second },
      { id: 3, verdict: "pass", note: "It is the greeting.", evidence: { files: ["src/greet.js:1"] } },
    ],
  },
];
const SAW_LOGO = verdicts({ verdict: "pass", note: "It is red.", evidence: { screenshots: ["logo.png"] } });

const cases = {
  async "registers every command that the manifest declares"() {
    const extension = vscode.extensions.getExtension("taskverify.taskverify");
    await extension.activate();
    // The model is scripted, so a machine with no sandbox can run this too.
    await set("sandbox.allowMissing", true);
    const registered = await vscode.commands.getCommands(true);
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      declared.filter((command) => !registered.includes(command)),
      [],
    );
  },

  async "verifies through vscode.lm by default, whatever the workspace's settings say"({ play }) {
    const requests = play([LOOK, [SAW_LOGO]]);
    assert.equal(await executeCommand("taskverify.verifyTask", "T-1"), "PASS");
    assert.deepEqual(
      requests.map(({ model }) => model),
      ["sighted", "sighted"],
    );
    assert.ok(requests[0].tools.some(({ name }) => name === "submit_verdicts"));
    const parts = partsOf(requests[1]);
    assert.match(
      parts.find((part) => part instanceof vscode.LanguageModelToolResultPart).content[0].value,
      /Hello, Ada/,
    );
    const image = parts.find((part) => part instanceof vscode.LanguageModelDataPart);
    assert.deepEqual([image.mimeType, Buffer.from(image.data).toString("latin1", 1, 4)], ["image/png", "PNG"]);
    assert.match(await exported(), /`sighted`; .*2 requests.*cost unknown/);
  },

  async "ticks the passed criteria only when asked, which leaves the run fresh"() {
    const before = read(TASK);
    await executeCommand("taskverify.tickPassed", "T-1");
    assert.equal(read(TASK), before.replaceAll("[ ]", "[x]"));
    assert.notEqual(read(TASK), before);
    assert.match(await exported(), /^## ✅ Pass/);
  },

  async "sends no image to a model that cannot see, and lets it cite none"({ play }) {
    await set("editorModel", "scripted/blind");
    // On the same work, the pass that the other model proved would outweigh a fail for lack of evidence.
    writeFileSync(join(root(), "src/greet.js"), `${read("src/greet.js")}// Changed\n`);
    const requests = play([LOOK, [SAW_LOGO]]);
    assert.equal(await executeCommand("taskverify.verifyTask", "T-1"), "NEEDS_WORK");
    assert.equal(requests[0].model, "blind");
    assert.ok(!partsOf(requests.at(-1)).some((part) => part instanceof vscode.LanguageModelDataPart));
    await vscode.window.showTextDocument(uriOf(TASK));
    await eventually(async () =>
      assert.ok((await lenses(TASK)).includes("$(circle-slash) Fail (no evidence) · ticked, but failing")),
    );
    await eventually(() => assert.match(complaints(TASK).join(), /Fail \(no evidence\): The logo is red/));
  },

  async "stops, and passes nothing, when the quota is used up"({ play }) {
    const requests = play([() => Promise.reject(vscode.LanguageModelError.Blocked("Out of requests"))]);
    assert.equal(await executeCommand("taskverify.verifyAfresh", "T-1"), "ERROR");
    assert.equal(requests.length, 1);
    assert.match(await exported(), /quota is used up/);
  },

  async "refuses a second run at once, and cancels one whose model never answers"({ play }) {
    const requests = play([() => new Promise(() => {})]);
    const outcome = executeCommand("taskverify.verifyAfresh", "T-1");
    await eventually(() => assert.equal(requests.length, 1));
    assert.equal(await executeCommand("taskverify.verifyAfresh", "T-1"), undefined);
    await executeCommand("taskverify.cancel");
    assert.equal(await outcome, "ERROR");
    assert.equal(requests.length, 1);
  },

  async "lints, validates and completes a task as it is typed"() {
    const editor = await vscode.window.showTextDocument(uriOf("tasks/T-2.md"));
    const type = (line, text) => editor.edit((edit) => edit.insert(new vscode.Position(line, 0), text));
    await type(4, "  - The page is user-friendly\n");
    await eventually(() =>
      assert.match(complaints("tasks/T-2.md").join(), /^5: "user-friendly" can be judged either way/),
    );
    await type(2, "sco\n");
    await eventually(() => assert.match(complaints("tasks/T-2.md").join(), /not valid YAML/));
    const { items } = await executeCommand(
      "vscode.executeCompletionItemProvider",
      editor.document.uri,
      new vscode.Position(2, 3),
    );
    const keys = items.filter(({ kind }) => kind === vscode.CompletionItemKind.Property).map(({ label }) => label);
    assert.ok(keys.includes("scope") && !keys.includes("id"), String(keys));
    await executeCommand("workbench.action.files.revert");
    await eventually(() => assert.deepEqual(complaints("tasks/T-2.md"), []));
  },

  async "validates the config against its schema"() {
    await vscode.window.showTextDocument(uriOf(".taskverify/config.json"));
    await vscode.window.activeTextEditor.edit((edit) =>
      edit.insert(new vscode.Position(0, 1), '"side_effects": "all"'),
    );
    await eventually(() => assert.match(complaints(".taskverify/config.json").join(), /"workspace", "network"/));
    await executeCommand("workbench.action.files.revert");
  },

  async "moves and deletes criteria in a file with a BOM and CRLF, and keeps every other byte"() {
    const path = "tasks/T-3.md";
    const before = read(path);
    const second = { root: root(), key: "T-3", written: { id: 2, text: "Prints two" } };
    await executeCommand("taskverify.moveCriterionUp", second);
    assert.equal(
      read(path),
      before.replace(/one|two/g, (word) => (word === "one" ? "two" : "one")),
    );
    // The row that was clicked is out of date now, so nothing may be deleted in its place.
    await executeCommand("taskverify.deleteCriterion", second);
    await executeCommand("taskverify.deleteCriterion", { ...second, written: { id: 1, text: "Prints two" } });
    assert.equal(read(path), before.replace("  - Prints two\r\n", ""));
  },

  async "makes a task of a selected issue"() {
    const content = "# Say goodbye\n\n## Acceptance criteria\n\n- [ ] Prints Goodbye\n";
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content }));
    vscode.window.activeTextEditor.selection = new vscode.Selection(0, 0, 5, 0);
    await executeCommand("taskverify.newTaskFromSelection");
    assert.equal(read("tasks/T-4.md"), "---\nid: T-4\ntitle: Say goodbye\nacceptance:\n  - Prints Goodbye\n---\n");
  },
};

/** Writes each case's result, "ok" or why not, where the test that started the editor reads it. */
exports.run = async () => {
  const models = offerModels();
  const results = {};
  for (const [name, run] of Object.entries(cases)) {
    results[name] = await run(models).then(
      () => "ok",
      (error) => error.stack,
    );
  }
  models.dispose();
  writeFileSync(join(root(), "..", "results.json"), JSON.stringify(results));
};
