import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test, vi } from "vitest";
import { startProgram } from "../../src/sandbox/user-program";
import { generate } from "../../src/workflow/agents/loop/generator";
import { isRunning } from "../agents/support.mjs";
import { temporaryFolder } from "../support/repository.mjs";

/** Itself, a child that drops its environment, and a daemon in a session of its own. */
const FAMILY = `trap "" TERM HUP; env -i sleep 600 & a=$!; setsid sh -c 'echo $$ > daemon; exec sleep 600' &
until [ -s daemon ]; do sleep .05; done; echo $$ $a $(cat daemon) > new; mv new pids`;
const pidsIn = (folder) => readFileSync(join(folder, "pids"), "utf8").trim().split(" ").map(Number);
const allEnd = (folder) => vi.waitUntil(() => !pidsIn(folder).some(isRunning), { timeout: 30_000 });

test("a program and all that it started end when we are killed with -9", async () => {
  const cwd = temporaryFolder();
  const contents = `require("./src/sandbox/user-program").startProgram(process.argv[2], [], { cwd: ".", env: process.env, shell: true })`;
  const outfile = join(cwd, "host.cjs");
  buildSync({ stdin: { contents, resolveDir: "." }, bundle: true, platform: "node", outfile, logLevel: "error" });
  const host = spawn(process.execPath, [outfile, `${FAMILY}; wait`], { cwd, detached: true });
  await vi.waitUntil(() => existsSync(join(cwd, "pids")), { timeout: 60_000 });
  expect(pidsIn(cwd).map(isRunning)).toEqual([true, true, true]);
  process.kill(-host.pid, "SIGKILL");
  await allEnd(cwd);
});

test("what a program started ends with it, and one that cannot start ends at once", async () => {
  const cwd = temporaryFolder();
  expect(await startProgram(FAMILY, [], { cwd, env: process.env, shell: true }).ended).toBe(0);
  await allEnd(cwd);
  expect(await startProgram(join(cwd, "absent"), [], { cwd, env: {} }).ended).not.toBe(0);
});

test.each([
  ["a line longer than a string can be", "head -c 600000000 /dev/zero | tr '\\0' ."],
  ["a flood of lines", "yes | head -n 300000"],
  ["random bytes", "head -c 2000000 /dev/urandom"],
  ["deeply nested JSON", `printf '{"a":'; head -c 1000000 /dev/zero | tr '\\0' [`],
])("a generator that prints %s still reports its cost", async (_, command) => {
  const shown = [];
  const { exitCode, costUsd, log, durationMs } = await generate({
    generator: `${command}; echo; printf '{"total_cost_usd": 0.5}'`,
    directory: temporaryFolder(),
    brief: "",
    minutes: 5,
    onLine: (text) => shown.push(text),
  });
  expect([exitCode, costUsd]).toEqual([0, 0.5]);
  expect(log.length).toBeLessThanOrEqual(4_000_000);
  expect(shown.join("").length).toBeLessThan((durationMs / 1000 + 2) * 100 * 200);
});
