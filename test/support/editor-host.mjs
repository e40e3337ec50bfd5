// Runs a module inside a real extension host: code-server's where there is one, and else a desktop build's.
import { join, resolve } from "node:path";
import { downloadAndUnzipVSCode, runTests } from "@vscode/test-electron";
import manifest from "../../package.json" with { type: "json" };
import { NO_EDITOR, packageExtension, runModule, startEditor } from "./editor-server.mjs";

/**
 * `helper` is the folder of an extension of the test's own, and `module` exports `run`. The profile goes in `folder`.
 * Resolves to why no editor could be had, or to undefined once the module has run.
 */
export function runInHost(options) {
  return NO_EDITOR ? onDesktop(options) : inCodeServer(options);
}

async function inCodeServer(options) {
  const editor = await startEditor(options.folder, { install: [await packageExtension(options.folder)] });
  await runModule(editor, options).finally(editor.stop);
}

/** The oldest version that the manifest claims, downloaded once into .vscode-test/. */
async function onDesktop({ folder, workspace, helper, module }) {
  if (process.platform === "linux" && !process.env.DISPLAY)
    return "There is no code-server on the PATH, and no display for a desktop VS Code; try xvfb-run npm test.";
  let vscodeExecutablePath;
  try {
    vscodeExecutablePath = await downloadAndUnzipVSCode({ version: manifest.engines.vscode.slice(1), timeout: 15_000 });
  } catch (error) {
    return `There is no code-server on the PATH, and VS Code could not be downloaded (${error.message ?? error}).`;
  }
  await runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: [resolve("."), helper],
    extensionTestsPath: module,
    launchArgs: [
      workspace,
      "--use-inmemory-secretstorage",
      `--user-data-dir=${join(folder, "d")}`,
      `--extensions-dir=${join(folder, "e")}`,
    ],
  });
}
