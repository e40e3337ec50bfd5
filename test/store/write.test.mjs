import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DISK_FULL } from "../../src/domain/errors";
import { writeTogether, writeWhole } from "../../src/store/write";
import { onSmallDisk } from "../support/disk.mjs";
import { createRepository } from "../support/repository.mjs";

test("a file keeps its mode and owner, and a link stays a link, also one to a file that is not there yet", async () => {
  const { root, read } = createRepository({ "real/notes.md": "old" });
  const real = join(root, "real/notes.md");
  chmodSync(real, 0o640);
  if (process.getuid() === 0) chownSync(real, 1234, 4321);
  const { mode, uid, gid } = statSync(real);
  symlinkSync("real/notes.md", join(root, "link"));
  symlinkSync("later/new.md", join(root, "dangling"));
  await writeWhole(join(root, "link"), "new");
  await writeWhole(join(root, "dangling"), "first");
  expect([read("real/notes.md"), read("later/new.md")]).toEqual(["new", "first"]);
  expect(statSync(real)).toMatchObject({ mode, uid, gid });
  expect(["link", "dangling"].map((name) => lstatSync(join(root, name)).isSymbolicLink())).toEqual([true, true]);
  expect(readdirSync(join(root, "real"))).toEqual(["notes.md"]);
});

test("when the last of several files does not fit on the disk, none changes", async (context) => {
  const { root, read } = createRepository({ a: "old a", b: "old b" });
  const disk = onSmallDisk(context, root);
  const files = Object.entries({ a: "new a", c: "new c", b: "b".repeat(50_000) }).map(([name, content]) => ({
    path: join(root, name),
    content,
  }));
  disk.leave(20_000);
  await expect(writeTogether(files)).rejects.toThrow(DISK_FULL);
  expect([read("a"), read("b"), readdirSync(root).sort()]).toEqual(["old a", "old b", [".git", "a", "b"]]);
  disk.free();
  await writeTogether(files);
  expect([read("a"), read("b").length, read("c")]).toEqual(["new a", 50_000, "new c"]);
});

test("when a file cannot be put in its place, those before it are put back", async () => {
  const { root, read, git } = createRepository({ a: "old a" });
  // The folder that the last file needs takes the place of the one before it.
  const files = ["a", "new", "taken", "taken/below"].map((name) => ({ path: join(root, name), content: "new" }));
  await expect(writeTogether(files)).rejects.toThrow(/taken cannot be written/);
  expect([read("a"), git("status", "--porcelain")]).toEqual(["old a", ""]);
});

test("what is no regular file is not replaced", async () => {
  const { root } = createRepository({});
  execFileSync("mkfifo", [join(root, "pipe")]);
  await expect(writeWhole(join(root, "pipe"), "text")).rejects.toThrow("not a regular file");
  expect(statSync(join(root, "pipe")).isFIFO()).toBe(true);
});

test("the next write clears away an old draft, and leaves one that may be in use", async () => {
  const { root } = createRepository({});
  for (const name of ["old", "busy"]) mkdirSync(join(root, `.taskverify-draft-${name}/.git`), { recursive: true });
  utimesSync(join(root, ".taskverify-draft-old"), 1, 1);
  await writeWhole(join(root, "a"), "text");
  expect(readdirSync(root).sort()).toEqual([".git", ".taskverify-draft-busy", "a"]);
});
