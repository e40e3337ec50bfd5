import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const scratch = mkdtempSync(join(tmpdir(), "regressions-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
// A copy, so that a build in the meantime does not change what is measured.
cpSync(fileURLToPath(new URL("../../dist", import.meta.url)), join(scratch, "dist"), { recursive: true });
mkdirSync(join(scratch, "home"));
writeFileSync(join(scratch, "home/.gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n");

export const env = { PATH: process.env.PATH, HOME: join(scratch, "home"), NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };
export const isTest = (path) => /(^|\/)tests?\/|_test\.go$|\.(test|spec)\./.test(path);
export const isCode = (path) =>
  /\.(js|ts|py|go)$/.test(path) && !/^(docs|bench|benchmark|scripts|fuzzer|profiler)\/|^setup|config/.test(path);

/** Opens `FOLDER[@COMMIT][=TEST COMMAND]` in a clone of its own, with the folder's node_modules. */
export function openSample(argument) {
  const [, folder, start = "HEAD", test] = /^([^@=]+)(?:@([^=]+))?(?:=(.+))?$/.exec(argument);
  const root = join(scratch, basename(resolve(folder)));
  execFileSync("git", ["clone", "-q", "--shared", "--no-checkout", resolve(folder), root], { env });
  const git = (...args) => execFileSync("git", args, { cwd: root, env, encoding: "utf8", stdio: "pipe" }).trim();
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  write(".git/info/exclude", "node_modules\n");
  if (existsSync(join(folder, "node_modules")))
    symlinkSync(resolve(folder, "node_modules"), join(root, "node_modules"));

  /** Commits the files of a commit, with a task and the test command, on top of HEAD. */
  function take(commit) {
    git("read-tree", "--reset", "-u", commit);
    write("tasks/T-1.md", "---\nid: T-1\ntitle: Work\nacceptance:\n  - The work is done\n---\n");
    if (test) write(".taskverify/config.json", JSON.stringify({ test }));
    git("add", "--force", "tasks", ...(test ? [".taskverify"] : []));
    git("commit", "-q", "--allow-empty", "-m", "Take");
    return git("rev-parse", "HEAD");
  }

  /** Runs the CLI on the working tree, and gives its checks by id. */
  function checks(base, ...command) {
    const args = [join(scratch, "dist/cli.js"), ...command, "T-1", "--base", base, "--json"];
    const { stdout, stderr } = spawnSync(process.execPath, args, {
      cwd: root,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    if (!stdout) throw new Error(stderr);
    return Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.id, check]));
  }

  const head = git("rev-parse", start);
  return { name: `${basename(root)}@${head.slice(0, 10)}`, root, head, git, write, take, checks };
}
