import { chmodSync, rmSync, statSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { patchFromBase } from "../../src/git";
import { createRepository, temporaryFolder, writeFiles } from "../support/repository.mjs";
import { capture, cloneOf, fingerprint } from "./support.mjs";

const summary = (work) => work.changes.map((change) => `${change.status} ${change.kind} ${change.path}`);
const changesIn = async (root, options) => summary(await capture(root, options));
const LONG = "one\ntwo\nthree\nfour\nfive\n";

test("captures every kind of change and leaves the repository byte for byte", async () => {
  const project = createRepository(
    { ".gitignore": ".env\n", old: LONG, gone: "x", link: "y", edit: "1\n" },
    { c: "1" },
  );
  project.write({
    old: null,
    "neü 名.txt": LONG,
    gone: null,
    link: null,
    edit: "2\ndiff --git a/x b/x\n",
    ".env": "s",
  });
  project.write({ image: Buffer.from([0, 1, 2]), ".git/hooks/post-index-change": "#!/bin/sh\ntouch fired\n" });
  chmodSync(join(project.root, ".git/hooks/post-index-change"), 0o755);
  symlinkSync("/etc/passwd", join(project.root, "link"));
  const before = fingerprint(project.root);
  const work = await capture(project.root);

  expect(summary(work)).toEqual([
    "added text c",
    "modified text edit",
    "deleted text gone",
    "added binary image",
    "modified symlink link",
    "renamed text neü 名.txt",
  ]);
  expect(work.changes[1]).toMatchObject({ additions: 2, deletions: 1 });
  const patches = await work.patches();
  expect(patches.get("neü 名.txt")).toContain("rename from old");
  expect(patches.get("link")).toMatch(/-y[\s\S]*\+\/etc\/passwd/);
  expect([...(await work.files.read(["link", "gone", "neü 名.txt"])).keys()]).toEqual(["neü 名.txt"]);
  expect(String((await work.baseFiles.read(["edit"])).get("edit"))).toBe("1\n");
  expect(await changesIn(project.root, { committed: true })).toEqual(["added text c"]);
  expect(fingerprint(project.root)).toEqual(before);
});

test("the patch rebuilds the same tree", async () => {
  const project = createRepository({ "src/a": "1\n" });
  project.write({ "src/a": "2\n", image: Buffer.from([0, 255]) });
  const work = await capture(project.root);
  const folder = temporaryFolder();
  writeFiles(folder, { "work.patch": await patchFromBase(work) });
  const clone = cloneOf(project);
  clone.git("apply", "--index", join(folder, "work.patch"));
  expect(clone.git("write-tree")).toBe(work.tree);
});

test("sees edits that git was told to overlook or that keep size and time", async () => {
  const project = createRepository({ assumed: "1", skipped: "1", quick: "1" });
  project.git("update-index", "--assume-unchanged", "assumed");
  project.git("update-index", "--skip-worktree", "skipped");
  const { atime, mtime } = statSync(join(project.root, "quick"));
  project.write({ assumed: "2", skipped: "2", quick: "2" });
  utimesSync(join(project.root, "quick"), atime, mtime);
  expect((await capture(project.root)).changes.map(({ path }) => path)).toEqual(["assumed", "quick", "skipped"]);
});

test("settings, attributes and replace refs cannot hide a change", async () => {
  const project = createRepository({ "a.js": "old\n" }, { "a.js": "new\n", ".gitattributes": "*.js -diff\n" });
  for (const setting of ["diff.external=true", "diff.noprefix=true", "core.splitIndex=true", "color.ui=always"]) {
    project.git("config", ...setting.split("="));
  }
  project.git("replace", project.git("rev-parse", "main:a.js"), project.git("rev-parse", "work:a.js"));
  project.git("update-index", "--split-index");
  const before = fingerprint(project.root);
  const work = await capture(project.root);
  expect((await work.patches(["a.js"])).get("a.js")).toContain("+++ b/a.js\n@@ -1 +1 @@\n-old\n+new\n");
  expect(await work.search({ pattern: "NEW", ignoreCase: true, limit: 5 })).toHaveLength(1);
  expect(fingerprint(project.root)).toEqual(before);
});

test("searches a folder, a file or a glob, up to a limit", async () => {
  const work = await capture(createRepository({ "app/[id]/a.js": "x\nhit\r\n", "b.ts": "hit\nhit\n" }).root);
  const search = (query) => work.search({ pattern: "hit|-e", limit: 9, ...query });
  for (const path of ["app/[id]", "*.js", "./app/", "app/**/*.js"]) {
    expect(await search({ path })).toEqual([{ path: "app/[id]/a.js", line: 2, text: "hit" }]);
  }
  expect(await search({ limit: 2 })).toHaveLength(2);
  expect(await search({ pattern: "absent" })).toEqual([]);
  await expect(search({ pattern: "(" })).rejects.toThrow(/\(/);
});

test("a nested repository counts as files, and a nested worktree not at all", async () => {
  const project = createRepository({ a: "1" });
  project.git("init", "-q", "app");
  project.write({ "app/main.js": "1" });
  project.git("worktree", "add", "-q", "trees/other");
  expect(await changesIn(project.root)).toEqual(["added text app/main.js"]);
  project.write({ "trees/other/a": "2" });
  expect(await changesIn(join(project.root, "trees/other"))).toEqual(["modified text a"]);
});

test("a file that became a folder, and the reverse", async () => {
  const project = createRepository({ a: "1", "b/c": "2" });
  project.write({ a: null, "b/c": null, b: null });
  project.write({ "a/x": "3", b: "4" });
  expect(await (await capture(project.root)).files.list()).toEqual(["a/x", "b"]);
});

test("uncommitted work in a submodule changes the tree", async () => {
  const project = createRepository({ a: "1" });
  project.git("-c", "protocol.file.allow=always", "submodule", "add", createRepository({ lib: "1" }).root, "vendor");
  project.commit();
  expect(await changesIn(project.root)).toEqual([]);
  project.write({ "vendor/lib": "2" });
  const before = fingerprint(project.root);
  const dirty = await capture(project.root);
  expect(summary(dirty)).toEqual(["modified submodule vendor"]);
  expect((await capture(project.root)).tree).toBe(dirty.tree);
  expect(fingerprint(project.root)).toEqual(before);
});

test.each(["--sparse-index", "--no-sparse-index"])("a sparse checkout (%s) deletes nothing", async (option) => {
  const project = createRepository({ "in/a": "1", "out/b": "1" });
  project.git("sparse-checkout", "set", option, "in");
  project.write({ "in/a": "2", "elsewhere/c": "3" });
  expect(await changesIn(project.root)).toEqual(["added text elsewhere/c", "modified text in/a"]);
});

test("a partial clone fetches the base's content without changing", async () => {
  const origin = createRepository({ a: "old\n" }, { a: "new\n" });
  origin.git("config", "uploadpack.allowFilter", "true");
  const clone = cloneOf(origin, "--filter=blob:none");
  const before = fingerprint(clone.root);
  expect((await (await capture(clone.root, { ref: "main" })).patches()).get("a")).toContain("-old");
  expect(fingerprint(clone.root)).toEqual(before);
});

test("a merge in progress shows its conflict, and not the target's own commits", async () => {
  const project = createRepository({ a: "1\n" }, { a: "work\n" });
  project.git("checkout", "-q", "main");
  project.commit({ a: "main\n", theirs: "1" });
  project.git("checkout", "-q", "work");
  expect(() => project.git("merge", "main")).toThrow();
  const work = await capture(project.root);
  expect(summary(work)).toEqual(["modified text a"]);
  expect((await work.patches()).get("a")).toContain("+<<<<<<<");
});

test("captures at once need no lock, in a SHA-256 repository too", async () => {
  const project = createRepository();
  rmSync(join(project.root, ".git"), { recursive: true });
  project.git("init", "-q", "--object-format=sha256");
  project.commit({ a: "1" });
  project.write({ a: "2" });
  const results = await Promise.all([1, 2, 3].map(() => changesIn(project.root)));
  expect(results).toEqual(Array(3).fill(["modified text a"]));
});

test("more than a gigabyte of untracked files is refused by name", async () => {
  const project = createRepository({ a: "1" });
  project.write({ small: "1", "dümp.sql": "" });
  truncateSync(join(project.root, "dümp.sql"), 1_100_000_000);
  await expect(capture(project.root)).rejects.toMatchObject({
    code: "too-large",
    message: expect.stringContaining("dümp.sql"),
  });
  expect(await changesIn(project.root, { committed: true })).toEqual([]);
});
