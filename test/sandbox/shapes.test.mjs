import { createHash } from "node:crypto";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { capture, cloneOf } from "../git/support.mjs";
import { createRepository, temporaryFolder, writeFiles } from "../support/repository.mjs";
import { benchFor, needsBubblewrap } from "./support.mjs";

beforeEach(needsBubblewrap);

async function onBothSides(sandbox, command) {
  return [(await sandbox.sh(command, { on: "base" })).output, (await sandbox.sh(command)).output];
}

test("a submodule's files are there on both sides, with its uncommitted work", async () => {
  const project = createRepository({ a: "1" });
  project.git(
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    createRepository({ lib: "1" }).root,
    "third/party",
  );
  project.commit();
  project.write({ "third/party/lib": "2" });
  const sandbox = await benchFor(project);
  expect(await onBothSides(sandbox, "cat third/party/lib")).toEqual(["1", "2"]);
  expect((await sandbox.sh("touch third/party/lib")).touched).toEqual(["third/party/lib"]);
});

test("an LFS pointer gives way to its content where the user has it", async () => {
  const id = createHash("sha256").update("large").digest("hex");
  const pointer = (oid) => `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 5\n`;
  const absent = pointer("0".repeat(64));
  const project = createRepository({ ".gitattributes": "*.bin filter=lfs\n", "a.bin": pointer(id), "b.bin": absent });
  project.write({ [`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`]: "large" });
  expect(await (await benchFor(project)).sh("cat a.bin b.bin; git status --short; git diff base")).toMatchObject({
    output: `large${absent}`,
    touched: [],
  });
});

test("git works in the sandbox where git-lfs is installed", async () => {
  const project = createRepository({ ".gitattributes": "*.bin filter=lfs\n", "a.bin": "1" }, { "a.bin": "2" });
  const installed = `printf '[filter "lfs"]\\nprocess = false\\nrequired = true\\n' > "$SCRATCH/config"`;
  const command = `${installed}; GIT_CONFIG_SYSTEM="$SCRATCH/config" git hash-object a.bin`;
  expect((await (await benchFor(project)).sh(command)).output.trim()).toBe(project.git("rev-parse", "HEAD:a.bin"));
});

test("shallow and sparse clones run with every file", async () => {
  const origin = createRepository({ "out/a": "0" });
  origin.commit({ "out/a": "1" });
  origin.commit({ "out/a": "2" });
  const clone = cloneOf(origin, "--depth=2", "--sparse");
  const sandbox = await benchFor(clone, { work: await capture(clone.root, { ref: "HEAD~1" }) });
  expect(await onBothSides(sandbox, "cat out/a")).toEqual(["1", "2"]);
});

test("a root commit has an empty base", async () => {
  const project = createRepository({ a: "1" });
  const sandbox = await benchFor(project, { work: await capture(project.root, { ref: "HEAD^" }) });
  expect(await onBothSides(sandbox, "ls; git diff --name-status base")).toEqual(["", "a\nA\ta\n"]);
});

test.for(["bubblewrap", "none"])(
  "dependencies at any depth (%s) lead to the snapshot, not to live code",
  async (isolation) => {
    const project = createRepository(
      { ".gitignore": "node_modules\nenv\n", "app/package.json": "{}", "lib/a": "1" },
      { "lib/a": "2" },
    );
    const shared = temporaryFolder();
    writeFiles(shared, { x: "x" });
    project.write({ "app/node_modules/y": "y", "env/pyvenv.cfg": "", "env/lib/a.pth": `${project.root}/lib` });
    symlinkSync(shared, join(project.root, "node_modules"));
    symlinkSync(join(project.root, "lib"), join(project.root, "app/node_modules/lib"));
    const sandbox = await benchFor(project, { isolation });
    project.write({ "lib/a": "live" });
    const command = "cat node_modules/x app/node_modules/{y,lib/a} $(cat $VIRTUAL_ENV/lib/a.pth)/a";
    expect(await onBothSides(sandbox, command)).toEqual(["xy11", "xy22"]);
  },
);

test("missing packages block only when the changed code cannot start without them", async () => {
  const manifest = JSON.stringify({ dependencies: { express: "5" }, devDependencies: { jest: "30" } });
  const project = createRepository({ ".gitignore": "node_modules\n", "package.json": manifest, "pnpm-lock.yaml": "" });
  const missing = async (files, options) => {
    project.write(files);
    const sandbox = await benchFor(project, options);
    await sandbox.close();
    return sandbox.missingDependencies;
  };
  const message = expect.stringMatching(/\(express, jest\); run "pnpm install"/);
  expect(await missing({ "a.js": 'import fs from "node:fs";' })).toEqual([{ message, blocks: [] }]);
  expect(await missing({ "a.js": 'import express from "express";' })).toEqual([{ message, blocks: ["a.js"] }]);
  expect(await missing({}, { setup: { command: "true", network: false, timeoutMs: 30_000 } })).toEqual([]);
  expect(await missing({ "node_modules/express/i.js": "", "node_modules/jest/i.js": "" })).toEqual([]);
});

test("missing Python packages are told from the project's environment", async () => {
  const requirements =
    'dependencies = [\n  "Flask-Login>=1", # a "note"\n  "httpx[http2]",\n  "pywin32; os_name == \'nt\'",\n]\n';
  const project = createRepository({
    ".gitignore": ".venv\n",
    "pyproject.toml": `[project]\nname = "x"\n${requirements}`,
  });
  project.write({ ".venv/pyvenv.cfg": "", ".venv/lib/python3.12/site-packages/flask_login-1.0.dist-info/RECORD": "" });
  expect((await benchFor(project)).missingDependencies).toEqual([
    { message: expect.stringContaining("(httpx)"), blocks: [] },
  ]);
  project.write({ ".venv/pyvenv.cfg": "home = /usr/bin\r\ninclude-system-site-packages = true\r\n" });
  expect((await benchFor(project)).missingDependencies).toEqual([]);
});

test("a version manager outside the home folder still works through its shims", async () => {
  const manager = temporaryFolder("manager");
  writeFiles(manager, {
    ".git/HEAD": "",
    "libexec/manager": "",
    "versions/1/tool": "echo found",
    "shims/shimmed-tool": `#!/bin/sh\nexec sh ${manager}/versions/1/tool\n`,
  });
  chmodSync(join(manager, "shims/shimmed-tool"), 0o755);
  vi.stubEnv("PATH", `${join(manager, "shims")}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await (await benchFor(createRepository({ a: "1" }))).sh("shimmed-tool")).output).toBe("found\n");
});
