// Faults of the machine, through the built CLI. None may touch the user's repository, lose a run or leave a process.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CLI, cli, DUMMY_KEY, startCli } from "../support/cli.mjs";
import { newText, pass, run, startModel, submit } from "../support/model.mjs";
import { temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, needsSandbox, SANDBOX_FLAGS } from "../support/verify.mjs";

const VERIFY = ["verify", "T-1", "--json", "--force", ...SANDBOX_FLAGS];
const LINES = { files: ["src/greet.js:2"] };
const ALL_PASS = [submit([pass(1, LINES), pass(2, LINES), pass(3, LINES)])];
const VANDAL = run("echo x > src/greet.js; rm -f draft.txt; git stash; git branch -f evil; git config user.name Evil");

/** Work in every state: stashed, staged, edited, untracked and ignored, with a hook that must not fire. */
function busyRepository() {
  const repository = greeterRepository({ verification_commands: ["echo x >> src/other.js"] });
  repository.write({ "src/other.js": "// Stashed\n" });
  repository.git("stash");
  repository.write({ "staged.txt": "staged\n", ".gitignore": ".env\n", ".env": "SECRET=1\n" });
  repository.git("add", "staged.txt");
  repository.write({ "staged.txt": "edited\n", "draft.txt": "draft\n" });
  repository.git("config", "core.fsmonitor", "touch fired; false");
  return repository;
}

function filesIn(root) {
  return readdirSync(root, { recursive: true }).filter((path) => lstatSync(join(root, path)).isFile());
}

/** Every byte of the tree and of git's folder, apart from our own records. */
function stateOf({ root }) {
  const digest = (path) =>
    createHash("sha1")
      .update(readFileSync(join(root, path)))
      .digest("hex");
  const theirs = filesIn(root).filter((path) => !path.startsWith(join(".git", "taskverify")));
  return theirs.sort().map((path) => `${path} ${digest(path)}`);
}

function isRunning(marker) {
  const [program, ...args] =
    process.platform === "win32"
      ? ["powershell", "-Command", "(Get-CimInstance Win32_Process).CommandLine"]
      : ["ps", "-axww", "-o", "args"];
  return execFileSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 26 }).includes(marker);
}

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

test("a run leaves the tree and git's state byte for byte as they were", async () => {
  const repository = busyRepository();
  const before = stateOf(repository);
  const { code } = await cli(repository.root, VERIFY, { model: await startModel([[VANDAL], ALL_PASS]) });
  expect(code).toBe(0);
  expect(stateOf(repository)).toEqual(before);
});

test.for(["SIGINT", "SIGTERM", "SIGKILL"])(
  "%s in mid-command changes nothing, leaves no process, and the next run works",
  async (signal) => {
    const repository = busyRepository();
    const before = stateOf(repository);
    const marker = randomUUID();
    const hang = (name) => `node -e "setInterval(() => {}, 1000)" ${name}-${marker}`;
    const model = await startModel([[VANDAL, run(hang("server"), { background: true }), run(hang("command"))]]);
    const { child, ended } = startCli(repository.root, VERIFY, { model });
    await eventually(() => expect(isRunning(`command-${marker}`)).toBe(true));
    child.kill(signal);
    const result = await ended;
    if (signal !== "SIGKILL" && process.platform !== "win32") {
      expect(result.code).toBe(2);
      expect(result.json()).toMatchObject({ outcome: "ERROR", stopped: { reason: "cancelled" } });
    }
    await eventually(() => expect(isRunning(marker)).toBe(false));
    expect(stateOf(repository)).toEqual(before);
    expect((await cli(repository.root, VERIFY, { model: await startModel([ALL_PASS]) })).code).toBe(0);
  },
);

test("a kill at any point loses no stored run and leaves none half written", async () => {
  const repository = busyRepository();
  const before = stateOf(repository);
  const model = await startModel([ALL_PASS]);
  const started = Date.now();
  const { id } = (await cli(repository.root, VERIFY, { model })).json();
  const duration = Date.now() - started;
  for (const share of [0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 0.97]) {
    const { child, ended } = startCli(repository.root, VERIFY, { model });
    setTimeout(() => child.kill("SIGKILL"), duration * share);
    await ended;
  }
  const { runs } = (await cli(repository.root, ["report", "T-1", "--history", "--json"])).json();
  expect(runs.at(-1).id).toBe(id);
  for (const each of runs) expect((await cli(repository.root, ["report", "T-1", "--run", each.id])).code).toBe(0);
  expect(stateOf(repository)).toEqual(before);
  expect((await cli(repository.root, VERIFY, { model })).code).toBe(0);
}, 240_000);

test("two runs at once each judge their own snapshot, and both are stored", async () => {
  const repository = greeterRepository();
  const waiting = [];
  const together = () => new Promise((resolve) => waiting.push(resolve) === 2 && waiting.map((go) => go()));
  const script = [() => together().then(() => [run("mkdir out && echo mine > out/a.txt")]), ALL_PASS];
  const models = [await startModel(script), await startModel(script)];
  const results = await Promise.all(models.map((model) => cli(repository.root, VERIFY, { model })));
  expect(results.map((result) => [result.code, result.json().uncitedFailures])).toEqual([
    [0, []],
    [0, []],
  ]);
  expect((await cli(repository.root, ["report", "T-1", "--history", "--json"])).json().runs).toHaveLength(2);
});

test("a branch switch in mid-run changes nothing that is verified, and the result stays with its branch", async () => {
  const repository = greeterRepository();
  const switchBranch = () => {
    repository.git("checkout", "main");
    return [run("node src/greet.js Ada | grep Ada")];
  };
  const model = await startModel([switchBranch, [submit([1, 2, 3].map((id) => pass(id, { commands: ["#1"] })))]]);
  const report = (await cli(repository.root, VERIFY, { model })).json();
  expect(report).toMatchObject({ subject: { branch: "work" }, criteria: [{ strength: "red-green" }, {}, {}] });
  const onMain = await cli(repository.root, ["report", "T-1", "--json"]);
  expect([onMain.code, onMain.stderr]).toEqual([2, expect.stringContaining("has not been verified")]);
  repository.git("checkout", "work");
  const back = await cli(repository.root, ["report", "T-1", "--json"]);
  expect([back.code, back.json().id]).toEqual([0, report.id]);
});

test("endless output is bounded for the model and for the report", async () => {
  const model = await startModel([[run("yes", { timeout_s: 2 })], ALL_PASS]);
  const { stdout } = await cli(greeterRepository().root, VERIFY, { model });
  expect(newText(model.requests[1]).length).toBeLessThan(15_000);
  expect(stdout.length).toBeLessThan(1_000_000);
});

test("the key reaches no command, output or stored file", async (context) => {
  needsSandbox(context);
  const repository = greeterRepository({ verification_commands: ["env"] });
  const model = await startModel([
    [run("env; cat /proc/*/environ /proc/*/cmdline; true")],
    { status: 401, message: DUMMY_KEY },
  ]);
  const { stdout, stderr } = await cli(repository.root, VERIFY, { model });
  expect(model.headers[0].authorization).toContain(DUMMY_KEY);
  expect(newText(model.requests[1])).toContain("SCRATCH=");
  const stored = [repository.root, process.env.HOME].flatMap((root) =>
    filesIn(root).map((path) => readFileSync(join(root, path), "latin1")),
  );
  expect(
    [stdout, stderr, JSON.stringify(model.requests), ...stored].filter((text) => text.includes(DUMMY_KEY)),
  ).toEqual([]);
});

/** Runs the CLI with a small disk mounted at `folder`. */
function withDisk(folder, kilobytes, root, context) {
  const mount = ["--dev-bind", "/", "/", "--size", String(kilobytes * 1024), "--tmpfs", folder];
  if (spawnSync("bwrap", [...mount, "true"]).status !== 0) context.skip("A small disk is made with bubblewrap.");
  const args = [...mount, process.execPath, CLI, "verify", "T-1", "--verifier", "none", "--no-sandbox"];
  return spawnSync("bwrap", args, { cwd: root, encoding: "utf8" });
}

const PROVABLE = { acceptance: [{ text: "Greets", check: "node src/greet.js Ada | grep Ada" }] };

test("a run that a full disk cannot store is still shown, and earlier ones remain", async (context) => {
  const repository = greeterRepository(PROVABLE);
  const { id } = (await cli(repository.root, [...VERIFY, "--verifier", "none"])).json();
  const { stdout } = withDisk(join(repository.root, ".git/taskverify"), 4, repository.root, context);
  expect(stdout).toMatch(/could not be stored. The disk is full[\s\S]*PASS/);
  expect((await cli(repository.root, ["report", "T-1", "--json"])).json().id).toBe(id);
});

test("a disk too full for the snapshot is an error that says so", (context) => {
  const repository = greeterRepository(PROVABLE, { base: { "big.txt": "0123456789\n".repeat(100_000) } });
  const cache = temporaryFolder();
  vi.stubEnv("XDG_CACHE_HOME", cache);
  for (const kilobytes of [4, 512, 1800]) {
    const { status, stdout, stderr } = withDisk(cache, kilobytes, repository.root, context);
    expect([status, stdout + stderr]).toEqual([2, expect.stringMatching(/disk is full/)]);
  }
  vi.unstubAllEnvs();
});

const CHECK = ["check", "T-1", "--json"];

test("a checkout of another user's is trusted through git's own variables, as CI does it", async (context) => {
  if (process.platform === "win32") context.skip("It puts a shell script in git's place.");
  const { root } = greeterRepository();
  const folder = temporaryFolder();
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const asStranger = `#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec "${git}" "$@"\n`;
  writeFileSync(join(folder, "git"), asStranger, { mode: 0o755 });
  const PATH = `${folder}:${process.env.PATH}`;
  expect((await cli(root, CHECK, { env: { PATH } })).stderr).toContain("safe.directory");
  writeFileSync(join(folder, "config"), "[safe]\ndirectory = *\n");
  expect((await cli(root, CHECK, { env: { PATH, GIT_CONFIG_GLOBAL: join(folder, "config") } })).code).toBe(0);
});

test("a cache inside the checkout is not work, and one that cannot be written is named", async () => {
  const { root } = greeterRepository();
  const cachedIn = (folder) => ({ env: { XDG_CACHE_HOME: folder, HOME: folder, LOCALAPPDATA: folder } });
  const { changes } = (await cli(root, CHECK, cachedIn(join(root, ".cache")))).json();
  expect(changes.map(({ path }) => path)).toEqual(["src/greet.js"]);
  expect((await cli(root, CHECK, cachedIn(join(root, "src/greet.js")))).stderr).toContain("make it writable");
});
