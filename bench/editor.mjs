// Activation time, and the longest that the extension host is blocked, in real VS Code with a large backlog.
// Usage: npm run build && node bench/editor.mjs [tasks = 5000] [windows = 3]     It needs code-server and Chromium.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { NO_EDITOR, packageExtension, runModule, startEditor } from "../test/support/editor-server.mjs";
import { git } from "./measure.mjs";

if (NO_EDITOR) throw new Error(NO_EDITOR);
const [tasks = 5000, windows = 3] = process.argv.slice(2).map(Number);
const folder = realpathSync(mkdtempSync(join(tmpdir(), "taskverify-bench-")));
const workspace = join(folder, "workspace");

function write(path, text) {
  mkdirSync(dirname(join(workspace, path)), { recursive: true });
  writeFileSync(join(workspace, path), text);
}

function makeRepository() {
  // In a folder whose name activates nothing, so that the measuring module is running before the extension is.
  for (let id = 1; id <= tasks; id++) {
    const criteria = [1, 2, 3, 4, 5].map((number) => `- [ ] #${number} Report ${id} lists column ${number} in order`);
    const head = `---\nid: task-${id}\ntitle: Export report ${id}\nstatus: To Do\n---\n`;
    write(
      `app/backlog/tasks/task-${id}.md`,
      `${head}\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n${criteria.join("\n")}\n<!-- AC:END -->\n`,
    );
  }
  write("src/report.js", "export const columns = [];\n");
  git(workspace, "init --initial-branch=main");
  git(workspace, "add --all");
  git(workspace, "commit --no-gpg-sign --message Base");
  git(workspace, `checkout -b task-${tasks}-report`);
  write("src/report.js", "export const columns = [1];\n");
}

makeRepository();
const editor = await startEditor(folder, {
  install: [await packageExtension(folder)],
  settings: { "taskverify.verifier": "none" },
});
const runs = [];
try {
  for (let window = 0; window < windows; window++) {
    await runModule(editor, {
      workspace,
      helper: resolve("bench/editor"),
      module: resolve("bench/editor/measure.cjs"),
    });
    runs.push({ ...JSON.parse(readFileSync(join(folder, "figures.json"), "utf8")), load: loadavg()[0] });
  }
} finally {
  await editor.stop();
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

console.log(`${tasks} tasks, ${availableParallelism()} cores. Times are in milliseconds, one column for each window.`);
console.table(
  Object.fromEntries(Object.keys(runs[0]).map((name) => [name, runs.map((run) => Number(run[name].toFixed(1)))])),
);
