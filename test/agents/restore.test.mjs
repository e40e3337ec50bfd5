import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { openRepository } from "../../src/git";
import { storeFolder } from "../../src/git/objects";
import { roundFolder, saveLoop } from "../../src/store/loops";
import { restoreRound, undoRestore } from "../../src/workflow/agents/loop/restore";
import { startRecording } from "../../src/workflow/agents/loop/rounds";
import { cli, startCli } from "../support/cli.mjs";
import { onSmallDisk } from "../support/disk.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { nativeTask, SANDBOX_FLAGS } from "../support/verify.mjs";

const at = (root, path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);

/** Every name, mode and byte outside git's folders, read without the product's code. */
function readAll(root, prefix = "", all = {}) {
  for (const name of fs.readdirSync(at(root, prefix), "latin1").filter((each) => each !== ".git")) {
    const file = at(root, prefix + name);
    const stats = fs.lstatSync(file);
    if (stats.isDirectory()) readAll(root, `${prefix}${name}/`, all);
    all[prefix + name] = stats.isSymbolicLink()
      ? `-> ${fs.readlinkSync(file, "latin1")}`
      : `${stats.mode.toString(8)} ${stats.isFile() ? fs.readFileSync(file, "latin1") : ""}`;
  }
  return all;
}

function project(files = {}) {
  const task = nativeTask({ acceptance: [{ text: "It is done", check: "test -e done" }] });
  const repository = createRepository({ "tasks/T-1.md": task, ".gitignore": ".env\n", "a.txt": "a\n", ...files }, {});
  const run = (...args) => cli(repository.root, args);
  const loopArguments = (script) => [
    "loop",
    "T-1",
    "--verifier",
    "none",
    "--rounds",
    "1",
    "--generator",
    script,
    ...SANDBOX_FLAGS,
  ];
  return {
    ...repository,
    run,
    loopArguments,
    loop: (script) => run(...loopArguments(script), "--json"),
    restore: (...more) => run("restore", "T-1", "--round", "0", ...more),
    undo: (...more) => run("restore", "--undo", ...more),
    all: () => readAll(repository.root),
  };
}

/** Stores a loop as `loop` does, with each function as a round's generator. */
async function recordLoop(root, generators) {
  const repository = await openRepository(root);
  const nothing = { durationMs: 0, costUsd: 0 };
  const loop = {
    formatVersion: 1,
    id: "1",
    startedAt: "",
    task: { id: "T-1", key: "T-1", title: "" },
    branch: "work",
    base: "",
    contractHash: "",
    generator: "",
    limits: { rounds: 1, usd: 1 },
    best: 0,
    spending: { planner: nothing, generator: nothing, verifier: nothing },
  };
  loop.rounds = [null, ...generators].map((_, number) => ({
    number,
    tree: "-",
    folder: roundFolder(repository, loop, number),
  }));
  const record = await startRecording(repository, loop.rounds[0]);
  for (const [index, generate] of generators.entries()) await record(loop.rounds[index + 1], generate);
  await saveLoop(repository, loop);
  return { repository, loop };
}

const NAMES = ["a", "b", "c.crlf", "d.up", "-n", "x y ", "new\nline", 'q"\\', ":(top)*", "\xff\xfe", "\xc3\xa9", "A"];

function randomEdits(root, outside, seed) {
  let state = seed * 7919;
  const below = (limit) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % limit;
  };
  const one = (items) => items[below(items.length)];
  const bytes = () =>
    one([Buffer.from(Array.from({ length: below(300) }, () => below(256))), `x \r\ny${below(99)}\n`, ""]);
  return (amount) => {
    for (let made = 0; made < amount; made++) {
      const parts = Array.from({ length: 1 + below(3) }, (_, depth) => one(depth ? NAMES : NAMES.slice(below(2) * 4)));
      if (below(6) === 0) parts.unshift("nested");
      for (let depth = 1; depth < parts.length; depth++) {
        const folder = at(root, parts.slice(0, depth).join("/"));
        const stats = fs.lstatSync(folder, { throwIfNoEntry: false });
        if (stats && !stats.isDirectory()) fs.unlinkSync(folder);
        if (!stats?.isDirectory()) fs.mkdirSync(folder);
      }
      const file = at(root, parts.join("/"));
      execFileSync("xargs", ["-0", "rm", "-rf"], { input: file });
      const kind = below(8);
      if (kind < 4) fs.writeFileSync(file, bytes(), { mode: one([0o644, 0o600, 0o755, 0o444]) });
      else if (kind < 6) fs.symlinkSync(Buffer.from(one([outside, join(outside, "a"), ".", "\xff"]), "latin1"), file);
      else if (kind < 7) fs.mkdirSync(file, { mode: one([0o755, 0o700]) });
    }
  };
}

test.each([1, 2, 3, 4, 5, 6, 7, 8])("going back and undoing finds every byte as it was (seed %i)", async (seed) => {
  const { root, git, write, commit, all } = project({
    ".gitignore": ".env\ndata/\n*.log\n",
    ".gitattributes": "*.crlf text eol=crlf\n*.up filter=up\n* ident\n",
  });
  git("config", "filter.up.clean", "tr a-z A-Z");
  git("config", "apply.whitespace", "fix");
  const outside = temporaryFolder("outside");
  fs.writeFileSync(join(outside, "a"), "not ours");
  const untouched = readAll(outside);
  const edit = randomEdits(root, outside, seed);
  edit(25);
  commit();
  git("init", "--quiet", "nested");
  edit(10);
  const ignored = (text) => ({ ".env": text, "data/rows": text, "logs/a.log": text });
  write(ignored("first"));

  const states = [all()];
  const round = (number) => async () => {
    write({ ".gitignore": `other-${number}\n`, ...ignored(`round ${number}`) });
    edit(15);
    states.push(all());
  };
  const { repository, loop } = await recordLoop(root, [round(1), round(2), round(3)]);
  const kept = Object.fromEntries(Object.keys(ignored()).map((path) => [path, states[3][path]]));
  for (const number of [0, 2, 1, 3]) {
    await restoreRound(repository, loop, number);
    expect(all()).toEqual({ ...states[number], ...kept });
  }
  for (const number of [1, 2, 0, 3]) {
    await undoRestore(repository);
    expect(all()).toEqual({ ...states[number], ...kept });
  }

  edit(20);
  const edited = all();
  await restoreRound(repository, loop, seed % 3, { all: true, agreed: true });
  expect(all()).toEqual({ ...states[seed % 3], ...kept });
  await undoRestore(repository);
  expect(all()).toEqual(edited);
  await restoreRound(repository, loop, 0, { agreed: true });
  await undoRestore(repository);
  expect([all(), readAll(outside)]).toEqual([edited, untouched]);
});

test("only the loop's files go back; later edits take agreement, and no undo loses one", async () => {
  const { loop, restore, undo, run, write, read, git, commit, all, root } = project({ "b.txt": "b\n" });
  await loop("echo loop >> a.txt; echo loop >> b.txt; echo new > new.txt");
  commit();
  git("checkout", "--quiet", "main");
  commit({ "colleague.txt": "theirs" });
  expect((await restore()).stderr).toContain("That loop ran on work");
  git("checkout", "--quiet", "work");
  git("merge", "--quiet", "--no-edit", "main");
  write({ "a.txt": "mine" });
  const before = all();

  expect(await restore()).toMatchObject({ code: 2, stderr: expect.stringMatching(/edits to a\.txt .*--force/) });
  expect((await restore("--dry-run", "--all")).stderr).toMatch(/remove +colleague\.txt \(edited since\)/);
  expect(all()).toEqual(before);
  const { code, stderr } = await cli(root, ["restore", "T-1", "--round", "0", "--force"], {
    env: { XDG_CACHE_HOME: temporaryFolder() },
  });
  expect(stderr).toMatch(
    /replace a\.txt \(edited since\)\n +replace b\.txt\n +remove +new\.txt\nLeft alone.*colleague/,
  );
  expect([code, read("a.txt"), read("colleague.txt")]).toEqual([0, "a\n", "theirs"]);

  write({ "b.txt": "later" });
  const later = all();
  expect([(await undo()).code, all()]).toEqual([2, later]);
  expect([(await undo("--force")).code, all()]).toEqual([0, before]);
  expect([(await undo()).code, all()]).toEqual([0, later]);
  expect((await run("restore", "T-1", "--round", "9")).stderr).toContain("choose from 0, 1");
});

test("what a generator merged stays, and going back and undoing follow a renamed branch", async () => {
  const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
  const { root, git, commit, read, all } = project({ "both.txt": lines(1, 6), "old.txt": "old" });
  git("checkout", "--quiet", "main");
  commit({ "colleague/é.txt": "theirs", "both.txt": lines(1, "theirs"), "old.txt": null });
  git("checkout", "--quiet", "work");
  const { repository, loop } = await recordLoop(root, [
    async () => {
      commit({ "a.txt": "loop", "both.txt": lines("loop", 6) });
      git("merge", "--quiet", "--no-edit", "main");
    },
  ]);
  const end = all();
  git("branch", "--move", "renamed");
  await expect(restoreRound(repository, loop, 0)).rejects.toThrow("later edits to both.txt would");
  const { left } = await restoreRound(repository, loop, 0, { agreed: async () => true });
  expect([left, read("a.txt"), read("colleague/é.txt")]).toEqual([["colleague/é.txt", "old.txt"], "a\n", "theirs"]);
  git("branch", "--move", "renamed-again");
  await undoRestore(repository);
  expect(all()).toEqual(end);
});

test("LFS files and submodules go back through a later loop, and a new repository's history is named", async () => {
  const { loop, restore, undo, git, commit, all } = project();
  git("lfs", "install", "--local", "--skip-repo");
  git("-c", "protocol.file.allow=always", "submodule", "add", createRepository({ lib: "v1" }).root, "sub");
  commit({ ".gitattributes": "*.bin filter=lfs -text\n", "a.bin": Buffer.alloc(5000, 1) });
  const start = all();
  const first = (await loop("echo two > a.bin; echo broken > sub/lib")).json();
  await loop("echo three > a.bin; git init -q made; echo x > made/x");
  const end = all();
  const { code, stderr } = await restore("--loop", first.id);
  expect([code, all()]).toEqual([0, { ...start, made: end.made }]);
  expect(stderr).toContain("cannot be copied: made/.git");
  await undo();
  expect(all()).toEqual(end);
});

test("a round that broke the task's file can be taken back", async () => {
  const { loop, restore, all } = project();
  const start = all();
  await loop("printf -- '---\\nid: T-1\\nacceptance: [\\n---\\n' > tasks/T-1.md");
  expect([(await restore()).stderr, all()]).toEqual([expect.stringContaining("are now as after round 0"), start]);
});

test("an ignored file in the way stops a restore, and what git holds is not copied", async () => {
  const { root, write, all } = project({ out: "a file" });
  const { repository, loop } = await recordLoop(root, [
    async () => {
      write({ out: null });
      write({ "out/.env": "secret" });
    },
  ]);
  const before = all();
  await expect(restoreRound(repository, loop, 0, { all: true, agreed: true })).rejects.toThrow(
    "out/.env is in the way",
  );
  expect(all()).toEqual(before);
  expect(
    Object.values(readAll(join(root, ".git/taskverify/files"))).filter((entry) => entry.startsWith("100")),
  ).toEqual(["100644 a file"]);
});

test("a copy goes with the last record that names it", async () => {
  const { root, write, read } = project();
  const { repository, loop } = await recordLoop(root, [async () => write({ "a.txt": "loop" })]);
  write({ "a.txt": "mine" });
  await restoreRound(repository, loop, 0, { agreed: true });
  const copies = join(root, ".git/taskverify/files");
  for (const name of Object.keys(readAll(copies))) fs.utimesSync(join(copies, name), 0, 0);
  for (let number = 10; number < 30; number++) await saveLoop(repository, { ...loop, id: `2${number}` });
  expect(Object.values(readAll(copies)).join()).not.toContain("loop");
  await undoRestore(repository);
  expect(read("a.txt")).toBe("mine");
});

test("a loop that has only patches goes back through filters, and spares what was ignored", async () => {
  const { root, loop, restore, undo, git, commit, write, all } = project({ "gone/x": "x" });
  git("lfs", "install", "--local", "--skip-repo");
  commit({ ".gitattributes": "*.bin filter=lfs -text\n*.bat text eol=crlf\n", "a.bin": "one", "b.bat": "b\r\n" });
  write({ ".env": "secret", "c.bin": "uncommitted" });
  const start = all();
  const { rounds } = (
    await loop("echo two | tee a.bin b.bat c.bin .gitignore; rm -r gone; mkdir d; ln -s .. d/up")
  ).json();
  for (const { folder } of rounds) fs.rmSync(join(folder, "files.json"));
  fs.rmSync(join(root, ".git/taskverify/files"), { recursive: true });
  write({ note: "mine", "b.bat": "edited" });
  const end = all();
  expect([(await restore()).code, all()]).toEqual([2, end]);
  const { stderr } = await restore("--force");
  expect([stderr, all()]).toEqual([expect.stringMatching(/Left alone.*: note\n/), { ...start, note: end.note }]);
  await undo();
  expect(all()).toEqual(end);

  for (const folder of [join(root, ".git"), storeFolder(await openRepository(root))])
    fs.rmSync(join(folder, "lfs"), { recursive: true, force: true });
  expect([(await restore("--force")).stderr, all()]).toEqual([expect.stringContaining("cannot produce a.bin"), end]);
});

describe("nothing is lost", () => {
  const big = (letter) => letter.repeat(100_000);

  test("on a full disk, by loop, restore or undo", async (context) => {
    const { root, loop, restore, undo, write, all } = project();
    const disk = onSmallDisk(context, root, 8);
    write({ big: big("a") });
    const start = all();
    const script = "tr a b < big > other; echo loop >> big; echo loop >> a.txt";
    disk.leave(50_000);
    expect([(await loop(script)).stderr, all()]).toEqual([expect.stringContaining("The disk is full"), start]);
    disk.free();
    await loop(script);
    write({ big: big("m") });
    const end = all();
    for (const [act, from, to] of [
      [() => restore("--force"), end, start],
      [undo, start, end],
    ]) {
      for (const room of [0, 60_000, 150_000, 300_000]) {
        disk.leave(room);
        const { code, stderr } = await act();
        expect([code, stderr, all()]).toEqual([2, expect.stringContaining("The disk is full"), from]);
      }
      disk.free();
      expect([(await act()).code, all()]).toEqual([0, to]);
    }
  });

  test("when restore and undo are killed between two files", async () => {
    const { root, write, all } = project();
    const many = (text) => Object.fromEntries(["1", "2", "3", "4"].map((name) => [`f/${name}`, text + name]));
    write({ ...many("start"), "swap/x": "x" });
    await recordLoop(root, [
      async () => {
        write({ ...many("loop"), swap: null });
        write({ swap: "a file" });
      },
    ]);
    write({ "f/1": "mine" });
    const before = all();
    // The process kills itself just before it puts the named file in place. A new cache spares the wait for its lock.
    const hook = join(temporaryFolder(), "kill.cjs");
    fs.writeFileSync(
      hook,
      `const files = require("fs/promises"), { rename } = files;
      files.rename = (from, to) => String(to).endsWith(process.env.KILL_AT) ? process.kill(process.pid, 9) : rename(from, to);
      require("module").syncBuiltinESMExports();`,
    );
    const killedAt = (KILL_AT, ...args) =>
      cli(root, ["restore", ...args], {
        env: { KILL_AT, NODE_OPTIONS: `--require ${hook}`, XDG_CACHE_HOME: temporaryFolder() },
      });
    expect((await killedAt("f/3", "T-1", "--force")).code).toBe(null);
    expect(all()).toMatchObject({ "f/1": "100644 start1", "f/3": "100644 loop3" });
    expect(all().swap).toBeUndefined();
    expect((await killedAt("f/2", "--undo")).code).toBe(null);
    expect([(await cli(root, ["restore", "--undo"])).code, all()]).toEqual([0, before]);
  });

  test("when the loop is killed in a round", async () => {
    const { root, loopArguments, restore, undo, all } = project();
    const start = all();
    const { child, ended } = startCli(root, loopArguments("echo loop >> a.txt; touch began; sleep 600"));
    await vi.waitUntil(() => fs.existsSync(join(root, "began")), { timeout: 60_000 });
    child.kill("SIGKILL");
    await ended;
    const end = all();
    expect([(await restore()).stderr, all()]).toEqual([expect.stringContaining("a.txt, began"), end]);
    expect([(await restore("--force")).code, all()]).toEqual([0, start]);
    expect([(await undo()).code, all()]).toEqual([0, end]);
  });
});
