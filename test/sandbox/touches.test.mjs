import { beforeEach, describe, expect, test } from "vitest";
import { createRepository } from "../support/repository.mjs";
import { benchFor, needsBubblewrap, sleeper } from "./support.mjs";

beforeEach(needsBubblewrap);

function project() {
  const repository = createRepository(
    { ".gitignore": "dist/\nnode_modules/\n", "src/a.js": "1\n", "gen/api.js": "1\n", "test/a.test.js": "1\n" },
    { "src/a.js": "2\n" },
  );
  repository.write({ "node_modules/lib/index.js": "1\n", "node_modules/.cache/x.js": "1\n" });
  return repository;
}

describe.each(["bubblewrap", "none"])("with isolation %s", (isolation) => {
  test("every way to touch the work is noticed and undone", async () => {
    const sandbox = await benchFor(project(), { isolation });
    const listing = "find . -name .git -prune -o -type f -exec md5sum {} + | sort";
    const clean = (await sandbox.sh(listing)).output;
    const touches = {
      "echo 3 > src/a.js": ["src/a.js"],
      "cp -p src/a.js $SCRATCH/a; echo 3 > src/a.js; cp -p $SCRATCH/a src/a.js": ["src/a.js"],
      "rm test/a.test.js": ["test/a.test.js"],
      "rm -r src": ["src"],
      "mv src aside; mkdir src; rmdir src; sleep 0.02; mv aside src": ["src"],
      "chmod 000 src": ["src"],
      "chmod 500 .": ["."],
      "echo 1 > src/neü.py": ["src/neü.py"],
      "echo 1 > :colon.js": [":colon.js"],
      "echo '*' > src/.gitignore; echo 1 > src/b.js": ["src/b.js"],
      "echo 2 > node_modules/lib/index.js": ["node_modules/lib/index.js"],
    };
    for (const [command, touched] of Object.entries(touches)) {
      expect(await sandbox.sh(command), command).toMatchObject({ touched, rebuilt: true });
      expect(await sandbox.sh(listing), command).toMatchObject({ output: clean, touched: [], rebuilt: false });
    }
  });

  test("output, data, caches, new tests and generated files are no touch", async () => {
    const sandbox = await benchFor(project(), { isolation, generated: ["gen"] });
    const command =
      "mkdir dist; echo 1 | tee dist/a.js src/data.json out.csv test/b.test.js gen/api.js node_modules/.cache/x.js";
    expect(await sandbox.sh(command)).toMatchObject({
      exitCode: 0,
      touched: [],
      regenerated: ["gen/api.js"],
      rebuilt: false,
    });
  });
});

test("what a person's command rewrites is reported and stays", async () => {
  const sandbox = await benchFor(project());
  expect(await sandbox.sh("echo 3 > src/a.js", { exempt: true })).toMatchObject({
    touched: ["src/a.js"],
    rebuilt: false,
  });
  expect(await sandbox.sh("cat src/a.js")).toMatchObject({ output: "3\n", touched: [] });
});

test("a rebuild ends servers, drops output and keeps the scratch folder", async () => {
  const sandbox = await benchFor(project());
  const sleep = sleeper();
  await sandbox.sh(`${sleep.command} & mkdir dist; touch $SCRATCH/kept ~/mine`);
  await expect.poll(sleep.count).toBe(1);
  await sandbox.sh("touch src/a.js");
  expect(sleep.count()).toBe(0);
  expect(await sandbox.sh("ls $SCRATCH; test ! -e dist -a ! -e ~/mine")).toMatchObject({
    output: "kept\n",
    exitCode: 0,
    besideServer: false,
  });
});

test("an edit that a background process makes between commands cannot hide behind a person's command", async () => {
  const sandbox = await benchFor(project());
  await sandbox.sh("(sleep 0.6; echo 3 > src/a.js) >/dev/null 2>&1 &");
  await expect.poll(async () => String(await sandbox.readFile("src/a.js", 9)), { timeout: 10_000 }).toBe("3\n");
  expect(await sandbox.sh("cat src/a.js", { exempt: true })).toMatchObject({ output: "2\n", rebuilt: true });
});

test("setup runs on each side and after a rebuild, and what it installs is watched", async () => {
  const setups = [];
  const sandbox = await benchFor(project(), {
    setup: {
      command: "mkdir dist node_modules/new; cp src/a.js dist; tee gen/api.js node_modules/new/i.js < src/a.js",
      network: false,
      timeoutMs: 30_000,
    },
    onSetup: (side, { exitCode, touched }) => setups.push([side, exitCode, touched]),
  });
  expect((await sandbox.sh("echo 9 > node_modules/new/i.js")).touched).toEqual(["node_modules/new/i.js"]);
  expect(await sandbox.sh("cat dist/a.js node_modules/new/i.js")).toMatchObject({ output: "2\n2\n", touched: [] });
  expect((await sandbox.sh("cat dist/a.js", { on: "base" })).output).toBe("1\n");
  expect(setups).toEqual(["branch", "branch", "base"].map((side) => [side, 0, ["gen/api.js"]]));
});

test("a command that ends the supervisor costs a rebuild, not the run", async () => {
  const sandbox = await benchFor(project());
  expect(await sandbox.sh("kill -9 $PPID; sleep 5")).toMatchObject({ exitCode: null, rebuilt: true });
  expect((await sandbox.sh("cat src/a.js")).output).toBe("2\n");
});
