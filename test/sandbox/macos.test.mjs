// Our code and the real sandbox-runtime believe that they are on macOS. Only the system's own programs are stood in for:
// sandbox-exec keeps the profile that it is given, and enforces nothing.
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { findBrowser } from "../../src/browser/find";
import { detectIsolation } from "../../src/sandbox";
import { createRepository, writeFiles } from "../support/repository.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";
import { benchFor, needsBubblewrap } from "./support.mjs";

const system = join(process.env.TASKVERIFY_TEST_ROOT, "system");
const [usersTemporary, usersCaches] = ["T", "C"].map((name) => join(system, name));
const pretend = (name, value) => {
  const before = process[name];
  Object.defineProperty(process, name, { value });
  return () => Object.defineProperty(process, name, { value: before });
};

// The stand-ins are written for Linux.
beforeEach(needsBubblewrap);
beforeAll(() => {
  // The library names sandbox-exec by its full path, but starts it through `env`.
  const programs = {
    getconf: `echo ${usersTemporary}/`,
    env: `while [ "$1" != /usr/bin/sandbox-exec ]; do export "$1"; shift; done
      if [ -s ${system}/refusal ]; then cat ${system}/refusal >&2; exit 71; fi
      printf %s "$3" > ${system}/profile; shift 3; NODE_OPTIONS="-r ${system}/darwin.cjs" exec "$@"`,
  };
  for (const [name, script] of Object.entries(programs)) {
    writeFiles(system, { [`bin/${name}`]: `#!/bin/bash\n${script}\n` });
    chmodSync(join(system, "bin", name), 0o755);
  }
  writeFiles(system, { "darwin.cjs": 'Object.defineProperty(process, "platform", { value: "darwin" });' });
  for (const folder of [usersTemporary, usersCaches]) mkdirSync(folder);
  vi.stubEnv("PATH", `${system}/bin:${process.env.PATH}`);
  return pretend("platform", "darwin");
});
afterEach(() => writeFiles(system, { refusal: "" }));
afterAll(() => vi.unstubAllEnvs());

const open = (options) =>
  benchFor(createRepository({ a: "1" }, { a: "2" }), { isolation: "sandbox-runtime", ...options });

/** Answers as the system would, for rules that name their subject plainly: the last one that matches decides. */
function isAllowed(operation, subject) {
  const rules = readFileSync(join(system, "profile"), "utf8")
    .replace(/^;.*/gm, "")
    .split(/^(?=\()/m);
  const tests = {
    subpath: (path) => `${subject}/`.startsWith(`${path}/`),
    "remote ip": (address) => [subject, subject.replace(/\d+$/, "*")].includes(address),
    "global-name": (name) => name === subject,
    "global-name-regex": (pattern) => new RegExp(pattern).test(subject),
  };
  const decisive = rules.findLast((rule) => {
    const [, operations = "", rest] = /^\((?:allow|deny)([^()]*)(.*)/s.exec(rule) ?? [];
    const isAbout = operations
      .match(/\S+/g)
      ?.some((name) => new RegExp(`^${name.replace("*", ".*")}$`).test(operation));
    const filters = [...(rest ?? "").matchAll(/\((remote ip|[\w-]+) #?"([^"]*)"\)/g)];
    return isAbout && (rest.trim() === ")" || filters.some(([, kind, value]) => tests[kind]?.(value)));
  });
  return decisive?.startsWith("(allow") ?? false;
}

test("the profile lets browsers, watchers, uv and an editor in the home folder work, and opens no more", async () => {
  const editor = join(homedir(), "Downloads/Code.app");
  const helper = join(editor, "Contents/Frameworks/Code Helper.app/Contents/MacOS/Code Helper");
  writeFiles(editor, { "Contents/Frameworks/Electron": "" });
  mkdirSync(join(helper, ".."), { recursive: true });
  symlinkSync(process.execPath, helper);
  onTestFinished(pretend("execPath", helper));
  const sandbox = await open();
  const own = basename(sandbox.temporary);
  const meetings = ["com.google.Chrome", "org.chromium.Chromium", "com.microsoft.edgemac"].map(
    (name) => `${name}.MachPortRendezvousServer.596`,
  );
  const allowed = [
    ...meetings.flatMap((name) => [
      ["mach-register", name],
      ["mach-lookup", name],
    ]),
    ["mach-lookup", "com.apple.FSEvents"],
    ["mach-lookup", "com.apple.SystemConfiguration.configd"],
    ["file-read-data", join(editor, "Contents/Frameworks/Electron")],
    ["file-write-data", join(usersTemporary, own, "xcrun_db")],
    ["file-write-data", join(usersCaches, own, "clang/module")],
    ["file-write-data", "/dev/fd/2"],
  ];
  const refused = [
    ["mach-register", "com.apple.anything"],
    ["mach-lookup", "com.google.Chrome.apps.0123"],
    ["mach-lookup", "com.apple.trustd.agent"],
    ["file-read-data", join(homedir(), "Downloads/letter")],
    ["file-read-data", join(usersTemporary, "another's")],
    ["file-write-data", join(usersTemporary, "another's")],
    ["file-write-data", join(editor, "Contents/Frameworks/Electron")],
  ];
  expect([...allowed, ...refused].filter((each) => isAllowed(...each))).toEqual(allowed);
  await open({ sideEffects: "network" });
  expect(isAllowed("mach-lookup", "com.apple.trustd.agent")).toBe(true);
});

test("the temporary folder is the one that the system gives out, is short, and goes with a rebuild and the run", async () => {
  const sandbox = await open();
  const { output } = await sandbox.sh("echo $TMPDIR $(getconf)$DIRHELPER_USER_DIR_SUFFIX; touch $TMPDIR/left");
  expect(output).toBe(`${sandbox.temporary} ${sandbox.temporary}\n`);
  expect(sandbox.temporary).toHaveLength(usersTemporary.length + 11);
  expect(await sandbox.sh("echo 3 > a")).toMatchObject({ rebuilt: true });
  expect((await sandbox.sh("ls $TMPDIR")).output).toBe("");
  await sandbox.sh("true", { on: "base" });
  await sandbox.runWithoutProject({ command: "true", timeoutMs: 30_000 });
  expect(readdirSync(usersTemporary)).toHaveLength(3);
  await sandbox.close();
  expect([usersTemporary, usersCaches].flatMap((folder) => readdirSync(folder))).toEqual([]);
});

test("output comes in order through no named pipe, however much is written at once", async () => {
  const sandbox = await open();
  const { output } = await sandbox.sh("test -p /dev/stdout || echo 1 >&2; printf %20000s 2; echo 3 >&2");
  expect(output).toBe(`1\n${"2".padStart(20_000)}3\n`);
});

test("the sandbox is tried, and one that does not start leads to the question of consent", async () => {
  expect(await detectIsolation()).toEqual({ isolation: "sandbox-runtime" });
  writeFiles(system, { refusal: "sandbox-exec: sandbox_apply: Operation not permitted\n" });
  await expect(verifyWith(greeterRepository(), [], { noSandbox: false })).rejects.toMatchObject({
    code: "no-sandbox",
    message: expect.stringMatching(/sandbox_apply: Operation not permitted.*plain terminal.*--no-sandbox/),
  });
});

test("Playwright's headless shell is preferred to a full browser", () => {
  const shell =
    "Library/Caches/ms-playwright/chromium_headless_shell-1228/chrome-headless-shell-mac-arm64/chrome-headless-shell";
  for (const path of [shell, "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"]) {
    writeFiles(homedir(), { [path]: "" });
    chmodSync(join(homedir(), path), 0o755);
  }
  const { PATH } = process.env;
  onTestFinished(() => void vi.stubEnv("PATH", PATH));
  vi.stubEnv("PATH", "");
  expect(findBrowser(undefined).executable).toBe(join(homedir(), shell));
});

test("the profile gives services the shared memory that PostgreSQL needs, and other projects none", async () => {
  for (const services of [[], [{ name: "db", start: "true", ready: "true", ready_timeout_s: 10 }]]) {
    await open({ services });
    expect(isAllowed("ipc-sysv-shm", "")).toBe(services.length > 0);
  }
});

test("the profile keeps commands from the user's own database, whatever address the code has", async () => {
  const listOpen = async (options) => {
    await open(options);
    return [3000, 3306, 5432, 6379].filter((port) => isAllowed("network-outbound", `localhost:${port}`));
  };
  expect(await listOpen({})).toEqual([3000]);
  expect(await listOpen({ sideEffects: "network", services: ["redis"] })).toEqual([3000, 3306, 5432]);
});
