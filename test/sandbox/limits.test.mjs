import { mkdirSync } from "node:fs";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { cacheRoot } from "../../src/git/objects";
import { cli } from "../support/cli.mjs";
import { onSmallDisk } from "../support/disk.mjs";
import { fail, pass, run, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";
import { benchFor, needsBubblewrap, sleeper } from "./support.mjs";

beforeEach(needsBubblewrap);
beforeEach(() => void vi.stubEnv("TASKVERIFY_MAX_MEMORY_MB", "150"));
afterEach(() => vi.unstubAllEnvs());

const HOLD = "globalThis.held = Buffer.alloc(200e6, 1); setTimeout(() => {}, 60_000);";
const HOG = `node -e '${HOLD}'`;
const STOPPED = "It was stopped at the limit of 150 MB of memory; TASKVERIFY_MAX_MEMORY_MB raises that.";
const open = (isolation) => benchFor(createRepository({ a: "1" }), { isolation });
const stopped = (pattern, rebuilt = false) => ({
  exitCode: 137,
  timedOut: false,
  rebuilt,
  exceeded: { message: expect.stringMatching(pattern) },
  output: expect.stringMatching(pattern),
});

describe.each(["bubblewrap", "none"])("with isolation %s", (isolation) => {
  test("a command that passes a limit is stopped and told why, and servers live on", async () => {
    vi.stubEnv("TASKVERIFY_MAX_PROCESSES", "12");
    const sandbox = await open(isolation);
    const [server, many] = [sleeper(), sleeper()];
    await sandbox.sh(`${server.command} &`);
    expect(await sandbox.sh(`${HOG}; true`)).toMatchObject(stopped(/150 MB of memory/));
    expect(await sandbox.sh(`for _ in {1..20}; do ${many.command} & done; wait`)).toMatchObject(
      stopped(/12 processes/),
    );
    expect([server.count(), many.count()]).toEqual([1, 0]);
    expect((await sandbox.sh("exit 1")).exceeded).toBeUndefined();
  });
});

test("a server that passes a limit between commands is ended, and the next command is told", async () => {
  const sandbox = await open("bubblewrap");
  const beside = sleeper();
  await sandbox.sh(`${beside.command} & (until [ -e $SCRATCH/go ]; do sleep 0.05; done; sleep 1; ${HOG}) &`);
  await sandbox.sh("touch $SCRATCH/go");
  await expect.poll(beside.count, { timeout: 30_000 }).toBe(0);
  expect(await sandbox.sh("echo ran")).toMatchObject(stopped(/^\[?It was stopped/, true));
  expect(await sandbox.sh("echo ran")).toMatchObject({ exitCode: 0, output: "ran\n" });
});

test("address space that is only reserved, and pages that processes share, raise no alarm", async () => {
  const sandbox = await open("bubblewrap");
  const forks = "import os, time\nheld = b'1' * 60_000_000\nos.fork(); os.fork(); time.sleep(1)";
  const commands = [
    "node -e 'globalThis.held = [1, 2, 3].map(() => new WebAssembly.Memory({ initial: 30000 })); setTimeout(() => {}, 800)'",
    `python3 -c "${forks}"`,
  ];
  for (const command of commands) expect(await sandbox.sh(command)).toMatchObject({ exitCode: 0, output: "" });
  expect(Number((await sandbox.sh("ulimit -H -u")).output)).toBeLessThanOrEqual(16_384);
});

test.for([
  ["its limit", "8", "head -c 12M /dev/zero > $SCRATCH/big; sleep 60", /once 8 MB of disk/],
  ["what the disk holds", "", "head -c 40M /dev/zero > $SCRATCH/big", /once 2\d MB of disk/],
])(
  "a command that writes more than %s is told so, and the space is given back",
  async ([, limit, command, pattern], context) => {
    vi.stubEnv("TASKVERIFY_MAX_DISK_MB", limit);
    mkdirSync(cacheRoot(), { recursive: true });
    onSmallDisk(context, cacheRoot(), 32);
    const sandbox = await open("bubblewrap");
    expect(await sandbox.sh(command)).toMatchObject(stopped(pattern));
    expect(
      (await sandbox.sh("test ! -e $SCRATCH/big && head -c 4M /dev/zero > $SCRATCH/small; sleep 0.6")).exitCode,
    ).toBe(0);
  },
);

test("a check, a probe and the old tests that pass a limit go to a person, and fail nothing", async () => {
  const base = {
    "package.json": JSON.stringify({ scripts: { test: "node src/load.js" } }),
    "src/load.js": "",
  };
  const acceptance = [{ text: "Greets", check: "node src/load.js" }, "Loads"];
  const repository = greeterRepository({ acceptance }, { base, work: { "src/load.js": HOLD } });
  const probe = "node ./src/load.js";
  const cited = { files: ["src/greet.js:1"] };
  const verdicts = [submit([pass(1, cited), fail(2, { commands: [probe] }, "It dies."), pass(3, cited)])];
  const { report, requests } = await verifyWith(repository, [[run(probe)], verdicts, verdicts]);
  expect(JSON.stringify(requests[1])).toContain("backs neither a pass nor a fail");
  expect(report.outcome).toBe("NEEDS_HUMAN");
  expect(report.criteria).toMatchObject(
    [1, 2, 3].map(() => ({
      verdict: "unverifiable",
      decidedBy: "environment",
      note: expect.stringContaining(STOPPED),
    })),
  );
});

test("doctor names the limits, and a limit that is no number is named", async () => {
  const { root } = greeterRepository();
  const doctor = (limit) => cli(root, ["doctor", "--verifier", "none"], { env: { TASKVERIFY_MAX_MEMORY_MB: limit } });
  expect((await doctor("150")).stdout).toMatch(/stopped at 150 MB of memory, 2048\s+processes/);
  expect((await doctor("4GB")).stdout).toContain("TASKVERIFY_MAX_MEMORY_MB must be a whole number");
});
