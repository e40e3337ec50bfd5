// Windows Node and the bash of MSYS2, from which Git Bash is made, under Wine. PowerShell is the build for Linux.
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { execa } from "execa";
import { expect, test } from "vitest";
import { writeHookCommand } from "../../src/cli/hook-command";
import { testTool } from "../agents/support.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";

const onWindows = (path) => `Z:${resolve(path).replaceAll("/", "\\")}`;
const PATIENCE = { timeout: 30_000 };

function bundle(contents, folder, dist = resolve("dist")) {
  const outfile = join(folder, "host.cjs");
  const define = { DIST_DIR: JSON.stringify(dist), "import.meta.url": '"file:///"' };
  buildSync({ stdin: { contents, resolveDir: resolve() }, bundle: true, platform: "node", outfile, define });
  return outfile;
}

/** Runs a script in Windows Node, and gives what it printed as JSON. `lingering()` counts the programs that are left. */
function wine(context) {
  const node = testTool(context, "windows/node.exe");
  const cwd = temporaryFolder("Ann Lee");
  writeFiles(cwd, {
    "linger.js": 'require("fs").mkdirSync("started"); setTimeout(() => {}, 100_000);',
  });
  copyFileSync("test/support/wine-gaps.cjs", join(cwd, "wine-gaps.cjs"));
  const env = {
    WINEPREFIX: testTool(context, "wine"),
    WINEDEBUG: "-all",
    WINEPATH: onWindows(join(node, "..")),
    NODE_OPTIONS: "--require ./wine-gaps.cjs",
  };
  const isLingering = (pid) => {
    try {
      const isOurs = /^[^\0]*(node|bash)(\.exe)?\0/i.test(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
      return isOurs && realpathSync(`/proc/${pid}/cwd`) === cwd;
    } catch {
      return false;
    }
  };
  const read = (name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), "utf8") : "");
  return {
    cwd,
    read,
    lingering: () => readdirSync("/proc").filter(isLingering).length,
    async run(script) {
      bundle(script, cwd, onWindows("dist"));
      // Windows Node cannot use a pipe of Linux.
      await execa("sh", ["-c", 'exec wine "$0" host.cjs >out 2>errors </dev/null', node], {
        cwd,
        env,
        reject: false,
        timeout: 90_000,
      });
      expect(read("errors")).toBe("");
      return JSON.parse(read("out"));
    },
  };
}

test("Git Bash gets backslashes as typed, and servers end with the run, each by one taskkill", async (context) => {
  const windows = wine(context);
  const bash = onWindows(testTool(context, "windows/Library/usr/bin/bash.exe"));
  const typed = String.raw`echo 'a\\b' "c\\\\d" '日本"'; echo 2 >&2; echo 3; exit 1`;
  // Under Wine, bash can neither wait for a fork of itself nor start a program from one. So the server is a fork that idles.
  const replies = await windows.run(`
    const settings = { contained: false, shell: [${JSON.stringify(bash)}, "-o", "pipefail", "-c"], temporary: process.cwd(), limits: require("./src/sandbox/limits").readLimits() };
    const argv = [process.execPath, require("./src/domain/assets").assetPath("supervisor.js"), JSON.stringify(settings)];
    require("./src/sandbox/connection").connect({ argv, directory: ".", environment: process.env }, new AbortController().signal)
      .then(async ({ call, stop }) => {
        const run = (command, timeoutMs = 30_000) => call("run", { command, timeoutMs });
        const replies = [await run(${JSON.stringify(typed)}), await run("read -t 100 < /dev/ptmx &")];
        replies.push(await run("exec node linger.js", 3000));
        await stop();
        console.log(JSON.stringify(replies));
      });`);
  expect(replies).toMatchObject([
    { exitCode: 1, output: expect.stringContaining(`${String.raw`a\\b c\\d 日本"`}\n2\n3\n`) },
    { exitCode: 0, besideServer: false },
    { timedOut: true, besideServer: true },
  ]);
  await expect.poll(windows.lingering, PATIENCE).toBe(0);
  expect(windows.read("taskkill.log").trim().split("\n")).toHaveLength(2);
});

test("a user's program has its input, output and exit code, and ends when we are killed", async (context) => {
  const windows = wine(context);
  writeFiles(windows.cwd, { "echo.js": "process.stdin.pipe(process.stdout); process.exitCode = 3;" });
  const answer = await windows.run(`
    const { startProgram } = require("./src/sandbox/user-program");
    const start = (command) => startProgram(command, [], { cwd: ".", env: process.env, shell: true });
    const echo = start('node "echo.js"');
    echo.stdin.end("the brief");
    Promise.all([require("stream/consumers").text(echo.stdout), echo.ended]).then(async (answer) => {
      require("fs").writeSync(1, JSON.stringify(answer));
      start("node linger.js");
      while (!require("fs").existsSync("started")) await new Promise((go) => setTimeout(go, 50));
      require("child_process").execFileSync("taskkill", ["/f", "/pid", String(process.pid)]);
    });`);
  expect(answer).toEqual(["the brief", 3]);
  await expect.poll(windows.lingering, PATIENCE).toBe(0);
});

// Wine has no links, so this is Node for Linux with the rights of an ordinary Windows user.
test("junctions among the dependencies are copied as junctions, and lead into the snapshot", async () => {
  const folder = temporaryFolder();
  const [root, tree] = [join(folder, "root"), join(folder, "tree")];
  writeFiles(folder, { "root/lib/a": "user's", "root/node_modules/real/a": "installed", "tree/lib/a": "snapshot" });
  const links = { absolute: join(root, "lib"), relative: "../lib", file: "real/a", dangling: join(root, "gone") };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, "node_modules", name));
  const script = `const promises = require("fs/promises"), { symlink } = promises;
    promises.symlink = (target, path, type) => type === "junction" ? symlink(target, path) : Promise.reject(new Error("EPERM"));
    const { copyAnew, relocateDependency } = require("./src/sandbox/dependencies");
    Object.defineProperty(process, "platform", { value: "win32" });
    const [root, tree] = process.argv.slice(2);
    copyAnew(root + "/node_modules", tree + "/node_modules").then(() => relocateDependency({ path: "node_modules" }, root, tree));`;
  await execa(process.execPath, [bundle(script, folder), root, tree]);
  const read = (path) => readFileSync(join(tree, "node_modules", path), "utf8");
  expect(["absolute/a", "relative/a", "file"].map(read)).toEqual(["snapshot", "snapshot", "installed"]);
});

test("the hook for Codex runs in PowerShell, with its input and its words as they are", async (context) => {
  const powershell = testTool(context, "powershell/bin/pwsh");
  const folder = join(temporaryFolder(), "Program Files", "O’Neil's $HOME");
  mkdirSync(folder, { recursive: true });
  symlinkSync(process.execPath, join(folder, "node"));
  writeFiles(folder, {
    "cli.js": 'console.log(process.argv.slice(2).join("|"), require("fs").readFileSync(0, "utf8"));',
  });
  const line = writeHookCommand("codex", [join(folder, "node"), join(folder, "cli.js"), "--base", "a b"], "win32");
  const env = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
  expect((await execa(powershell, ["-NoProfile", "-Command", line], { env, input: "{}" })).stdout).toBe(
    "--base|a b {}",
  );
});
