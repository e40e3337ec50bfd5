// Real VS Code without a desktop: code-server, which is the same workbench and extension host, shown in Chromium.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { quote } from "shell-quote";

const tools = process.env.TASKVERIFY_TEST_TOOLS;
const SEARCH_PATH = [tools && join(tools, "bin"), process.env.PATH].filter(Boolean).join(delimiter);
const find = (names) =>
  SEARCH_PATH.split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);
const CODE_SERVER = find(["code-server"]);
const CHROMIUM = find(["chromium", "chromium-browser", "google-chrome"]);

/** How long anything in the editor may take before a test gives up on it. */
export const PATIENCE_MS = Number(process.env.TASKVERIFY_TEST_PATIENCE_MS ?? 90_000);

/** Why no editor can be driven here, or undefined if one can. */
export const NO_EDITOR =
  CODE_SERVER && CHROMIUM
    ? undefined
    : "Clicking through the editor needs code-server and Chromium on the PATH; .ci/run installs them.";

export const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  // The theme follows the browser's, which a test can change while a picker or a dialog is open.
  "window.autoDetectColorScheme": true,
  "workbench.preferredDarkColorTheme": "Dark Modern",
  "workbench.preferredLightColorTheme": "Light Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.editor.useModal": "off",
  "workbench.hover.delay": 600_000,
  // An editor that finishes opening takes the focus, which would close a picker that a test has just opened.
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.reduceMotion": "on",
  "workbench.tips.enabled": false,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "typescript.validate.enable": false,
  "javascript.validate.enable": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "always",
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "never",
};

/**
 * Starts an editor whose profile and home are in `folder`. Nothing of this process's environment reaches it but PATH.
 * `install` names .vsix files. `isTrusting: false` leaves Workspace Trust on.
 */
export async function startEditor(folder, { install = [], settings, env, isTrusting = true, firstOnPath } = {}) {
  const home = join(folder, "home");
  const [data, extensions] = [join(folder, "data"), join(folder, "extensions")];
  for (const each of [home, join(data, "User"), join(data, "Machine")]) mkdirSync(each, { recursive: true });
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  const configure = (user = {}, machine = {}) => {
    writeFileSync(join(data, "User", "settings.json"), JSON.stringify({ ...QUIET_SETTINGS, ...settings, ...user }));
    writeFileSync(join(data, "Machine", "settings.json"), JSON.stringify(machine));
  };
  configure();
  const profile = ["--user-data-dir", data, "--extensions-dir", extensions];
  const path = [firstOnPath, SEARCH_PATH].filter(Boolean).join(delimiter);
  // The editor takes its PATH from a login shell.
  writeFileSync(join(home, ".profile"), `export PATH=${quote([path])}\n`);
  const options = { env: { PATH: path, HOME: home, GIT_CONFIG_NOSYSTEM: "1", EXTENSIONS_GALLERY: "{}", ...env } };
  for (const vsix of install)
    await promisify(execFile)(CODE_SERVER, [...profile, "--install-extension", vsix], options);

  const flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
  const server = spawn(CODE_SERVER, [...profile, ...flags, ...(isTrusting ? ["--disable-workspace-trust"] : [])], {
    ...options,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(server, "exit");
  // Its extension hosts and their engines are in its process group.
  const kill = () => {
    try {
      process.kill(-server.pid, "SIGKILL");
    } catch {}
  };
  process.once("exit", kill);
  const [host, browser] = await Promise.all([addressOf(server), chromium.launch({ executablePath: CHROMIUM })]).catch(
    (error) => {
      kill();
      throw error;
    },
  );

  return {
    home,
    data,
    extensions,
    configure,
    remote: (path) => `vscode-remote://${host}${path}`,
    /** A window on a folder or a .code-workspace file, with nothing remembered from any other. */
    async open(path, { payload = [], prepare } = {}) {
      const context = await browser.newContext({
        viewport: { width: 1360, height: 820 },
        colorScheme: "dark",
        permissions: ["clipboard-read", "clipboard-write"],
      });
      await context.route(
        (url) => url.host !== host,
        (route) => route.abort(),
      );
      const page = await context.newPage();
      page.setDefaultTimeout(PATIENCE_MS);
      await prepare?.(page);

      const query = new URLSearchParams({
        [path.endsWith(".code-workspace") ? "workspace" : "folder"]: path,
        payload: JSON.stringify(payload),
      });
      await page.goto(`http://${host}/?${query}`);
      return page;
    },
    async stop() {
      await browser.close();
      kill();
      process.off("exit", kill);
      await ended;
    },
  };
}

function addressOf(server) {
  return new Promise((resolve, reject) => {
    server.once("exit", (code) => reject(new Error(`code-server ended with ${code}.`)));
    createInterface({ input: server.stdout }).on("line", (line) => {
      const host = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (host) resolve(host);
    });
  });
}

/** Packages what is built, as `npm run package` does. */
export async function packageExtension(folder) {
  const vsix = join(folder, "taskverify.vsix");
  await promisify(execFile)(process.execPath, ["scripts/package.mjs", vsix]);
  return vsix;
}

/** Opens a window in which `module`, a part of the extension in the folder `helper`, has its `run` called. */
export async function runModule(editor, { workspace, helper, module }) {
  let exit;
  const exited = new Promise((resolve) => {
    exit = resolve;
  });
  const log = [];
  const page = await editor.open(workspace, {
    payload: [
      ["extensionDevelopmentPath", editor.remote(helper)],
      ["extensionTestsPath", editor.remote(module)],
    ],
    async prepare(opening) {
      await opening.exposeFunction("codeAutomationLog", (_, args) => log.push(args.join(" ")));
      await opening.exposeFunction("codeAutomationExit", exit);
    },
  });
  const code = await exited;
  await page.context().close();
  if (code !== 0) throw new Error(`The module failed in the editor:\n${log.join("\n")}`);
}
