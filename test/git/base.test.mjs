import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { currentBranch, detectBase, isAncestor, openRepository, suggestBases, userName } from "../../src/git";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { capture, cloneOf } from "./support.mjs";

const baseOf = async ({ root }, hints) => detectBase(await openRepository(root), hints);

function divergedRepository() {
  const project = createRepository({ a: "1" }, { b: "1" });
  const fork = project.git("rev-parse", "main");
  project.git("checkout", "-q", "main");
  project.commit({ later: "1" });
  project.git("checkout", "-q", "work");
  return { project, fork };
}

test("opens a repository from a folder inside it and answers questions", async () => {
  const project = createRepository({ "src/a": "1" }, { b: "1" });
  const repository = await openRepository(join(project.root, "src"));
  const gitDirectory = join(project.root, ".git");
  expect(repository).toEqual({ root: project.root, gitDirectory, commonDirectory: gitDirectory });
  expect(await currentBranch(repository)).toBe("work");
  expect(await userName(repository)).toBe("Test");
  expect(await isAncestor(repository, "main", "work")).toBe(true);
  expect(await isAncestor(repository, "work", "main")).toBe(false);
});

test("names what is missing: git, a repository, a commit", async () => {
  await expect(openRepository(temporaryFolder())).rejects.toMatchObject({ code: "no-repository" });
  const empty = createRepository();
  await expect(baseOf(empty)).rejects.toMatchObject({ code: "no-commit" });
  vi.stubEnv("PATH", temporaryFolder());
  const error = await openRepository(empty.root).catch((caught) => caught);
  vi.unstubAllEnvs();
  expect(error.code).toBe("no-git");
});

test("a folder of another user gets git's own fix", async () => {
  const { root } = createRepository({ a: "1" });
  // Only root can give a folder away, so anyone else is served by a stand-in that words the refusal as git does.
  if (process.getuid?.() === 0) chownSync(root, 4321, 4321);
  else {
    const bin = temporaryFolder();
    const refusal = `#!/bin/sh\necho "git config --global --add safe.directory ${root}" >&2; exit 128\n`;
    writeFileSync(join(bin, "git"), refusal, { mode: 0o755 });
    vi.stubEnv("PATH", bin);
  }
  const error = await openRepository(root).catch((caught) => caught);
  vi.unstubAllEnvs();
  expect(error.message).toMatch(/another user owns it.*safe\.directory/);
});

test("a branch is compared with where it left the target, also when that is named and has moved on", async () => {
  const { project, fork } = divergedRepository();
  expect(await baseOf(project)).toEqual({ commit: fork, label: "main", how: "merge-base" });
  expect(await baseOf(project, { ref: "main" })).toEqual({ commit: fork, label: "main", how: "explicit" });
  project.git("branch", "release");
  project.commit({ c: "1" });
  expect((await baseOf(project, { target: "release" })).commit).toBe(project.git("rev-parse", "release"));
});

test("a pinned commit counts only while it is an ancestor", async () => {
  const { project, fork } = divergedRepository();
  expect((await baseOf(project, { pin: { commit: project.git("rev-parse", "HEAD") } })).how).toBe("pinned");
  expect((await baseOf(project, { pin: { commit: project.git("rev-parse", "main") } })).commit).toBe(fork);
});

test("a pin gives way to what the work took in from the remote's target, but not to its own pushed commits", async () => {
  const origin = createRepository({ a: "1" });
  const clone = cloneOf(origin);
  const pin = { commit: clone.git("rev-parse", "HEAD") };
  const commit = origin.commit({ theirs: "1" });
  clone.git("pull", "-q");
  clone.git("commit", "-q", "--allow-empty", "-m", "Ours");
  expect(await baseOf(clone, { pin })).toMatchObject({ commit, how: "pinned" });
  expect((await baseOf(clone, { pin: { ...pin, own: new Set([commit]) } })).commit).toBe(pin.commit);
  clone.git("checkout", "-q", "-b", "work");
  expect(await baseOf(clone, { pin })).toEqual({ commit, label: "origin/main", how: "merge-base" });
  expect((await baseOf(clone, { pin: { ...pin, head: clone.git("rev-parse", "HEAD") } })).commit).toBe(pin.commit);
});

test("the later of the local and the remote merge base wins", async () => {
  const origin = createRepository({ a: "1" });
  const clone = cloneOf(origin);
  const commit = origin.commit({ a: "2" });
  clone.git("fetch", "-q");
  clone.git("checkout", "-q", "-b", "work", "origin/main");
  expect(await baseOf(clone)).toEqual({ commit, label: "origin/main", how: "merge-base" });
});

test("on the target branch the work is what is unpushed, or uncommitted with no remote", async () => {
  const origin = createRepository({ a: "1" });
  expect((await baseOf(origin)).how).toBe("head");
  const clone = cloneOf(origin);
  clone.git("commit", "--allow-empty", "-m", "Local");
  expect(await baseOf(clone)).toEqual({
    commit: origin.git("rev-parse", "HEAD"),
    label: "origin/main",
    how: "unpushed",
  });
});

test("a detached pull-request checkout finds origin/main", async () => {
  const { project, fork } = divergedRepository();
  const clone = cloneOf(project);
  clone.git("checkout", "-q", "--detach");
  clone.git("remote", "set-head", "origin", "--delete");
  expect((await baseOf(clone)).commit).toBe(fork);
  expect((await baseOf(clone, { ref: "main" })).commit).toBe(fork);
});

test("a shallow clone without the base says how to deepen it", async () => {
  const clone = cloneOf(divergedRepository().project, "--depth=1");
  clone.git("remote", "set-head", "origin", "--delete");
  for (const ref of [undefined, "main", "HEAD~1"]) {
    await expect(baseOf(clone, { ref })).rejects.toMatchObject({ code: "shallow-clone" });
  }
});

test.each(["nowhere", "--all", "--output=x", "^HEAD", "HEAD~5", "main..work"])("refuses the base %s", async (ref) => {
  await expect(baseOf(createRepository({ a: "1" }, { b: "1" }), { ref })).rejects.toMatchObject({
    code: "unknown-base",
  });
});

test("suggests the last commit and those of the task, down to the root commit", async () => {
  const project = createRepository({ "tasks/T-1.md": "task" });
  project.commit({ a: "1" }, "Start t-1");
  project.commit({ b: "1" }, "Finish T-12");
  project.commit({ c: "1" }, "Tidy");
  const suggestions = await suggestBases(await openRepository(project.root), { id: "T-1", files: ["tasks/T-1.md"] });
  expect(suggestions.map(({ label }) => label.replace(/.*: \w+ /, ""))).toEqual(["Tidy", "Start t-1", "Base"]);
  for (const ref of [suggestions[2].ref, "HEAD~4"]) {
    expect((await capture(project.root, { ref })).changes).toHaveLength(4);
  }
});
