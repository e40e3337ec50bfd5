import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { cacheFolder, openRepository } from "../../src/git";
import { fingerprint } from "../git/support.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { benchFor, needsBubblewrap, sleeper } from "./support.mjs";

beforeEach(needsBubblewrap);

const cacheOf = async ({ root }) => cacheFolder(await openRepository(root));

function age(path, days) {
  const then = new Date(Date.now() - days * 86_400_000);
  utimesSync(path, then, then);
}

test("runs at once get their own snapshots, and a fourth waits", async () => {
  const project = createRepository({ a: "0" });
  const benches = [];
  for (const content of ["1", "2", "3"]) {
    project.write({ a: content });
    benches.push(await benchFor(project));
  }
  project.git("checkout", "-q", "-f", "-b", "other");
  expect(await Promise.all(benches.map(async (sandbox) => (await sandbox.sh("cat a")).output))).toEqual([
    "1",
    "2",
    "3",
  ]);
  await benches[0].sh("echo x > a; touch left $SCRATCH/left /tmp/left ~/left", { exempt: true });
  const fourth = await benchFor(project, { onWait: () => benches[0].close() });
  expect((await fourth.sh("cat a; ls left $SCRATCH/left /tmp/left ~/left 2>/dev/null")).output).toBe("0");
});

test.for(["bubblewrap", "none"])(
  "a killed run (%s) leaves no process, no change and a usable slot",
  async (isolation) => {
    const project = createRepository({ a: "1" }, { a: "2" });
    const before = fingerprint(project.root);
    const sleep = sleeper();
    const contents = `
    import { captureWork, detectBase, openRepository } from "./src/git";
    import { openSandbox } from "./src/sandbox";
    openRepository(".").then(async (repository) => {
      const work = await captureWork(repository, await detectBase(repository));
      const { signal } = new AbortController();
      const sandbox = await openSandbox({ work, isolation: "${isolation}", sideEffects: "workspace", generated: [], signal });
      await sandbox.run({ command: "echo 3 > a; setsid ${sleep.command} & ${sleep.command}", on: "branch", timeoutMs: 60000 });
    });`;
    const outfile = join(temporaryFolder(), "run.cjs");
    await build({
      stdin: { contents, resolveDir: resolve() },
      outfile,
      bundle: true,
      platform: "node",
      external: ["@anthropic-ai/sandbox-runtime"],
      define: { DIST_DIR: JSON.stringify(resolve("dist")), "import.meta.url": "__filename" },
    });
    const run = spawn(process.execPath, [outfile], { cwd: project.root, stdio: "inherit" });
    onTestFinished(() => run.kill());
    await expect.poll(sleep.count, { timeout: 30_000 }).toBe(2);
    run.kill("SIGKILL");
    await once(run, "exit");
    await expect.poll(sleep.count, { timeout: 10_000 }).toBe(0);
    expect(fingerprint(project.root)).toEqual(before);

    const cache = await cacheOf(project);
    age(join(cache, "slot-1.lock"), 1);
    writeFileSync(join(cache, "slot-1/branch/index.lock"), "");
    expect((await (await benchFor(project, { isolation })).sh("cat a")).output).toBe("2");
    expect(existsSync(join(cache, "slot-2"))).toBe(false);
  },
);

test("idle slots and the caches of idle repositories are dropped", async () => {
  const projects = [1, 2, 3].map(() => createRepository({ a: "1" }));
  for (const project of projects) await (await benchFor(project)).close();
  const [used, idle, forgotten] = await Promise.all(projects.map(cacheOf));
  age(join(idle, "slot-1"), 8);
  for (const path of [join(forgotten, "git"), forgotten]) age(path, 31);
  rmSync(join(used, "pruned"));
  await (await benchFor(projects[0])).close();
  const paths = [join(used, "slot-1"), join(idle, "git"), join(idle, "slot-1"), forgotten];
  expect(paths.map((path) => existsSync(path))).toEqual([true, true, false, false]);
});

test("a helper talks to the host, is no server, and ends with a rebuild", async () => {
  const script = `echo-helper-${process.pid}.js`;
  writeFileSync(resolve("dist", script), 'process.on("message", (got) => process.send({ got, in: process.cwd() }));');
  onTestFinished(() => rmSync(resolve("dist", script)));
  const sandbox = await benchFor(createRepository({ a: "1" }));
  const messages = [];
  const helper = await sandbox.startHelper({ script, onMessage: (message) => messages.push(message) });
  helper.send("hi");
  await expect.poll(() => messages, { timeout: 10_000 }).toEqual([{ got: "hi", in: sandbox.directory }]);
  expect(await sandbox.sh("touch a")).toMatchObject({ besideServer: false, rebuilt: true });
  expect(await helper.ended).toContain("stopped");
  const missing = await sandbox.startHelper({ script: "absent.js", onMessage() {} });
  expect(await missing.ended).toContain("Cannot find module");
});
