import { expect, test } from "vitest";
import { openRepository } from "../../src/git";
import { listRemotes, readHead } from "../../src/git/remotes";
import { createRepository } from "../support/repository.mjs";

function fork() {
  const repository = createRepository({ "a.txt": "a" }, { "a.txt": "b" });
  repository.git("remote", "add", "backup", "/srv/app.git");
  repository.git("remote", "add", "origin", "https://me:secret@GitHub.com/me/app.git/");
  repository.git("remote", "add", "upstream", "git@github.com:acme/app");
  return repository;
}

test("remotes are listed without their logins, a fork's upstream first", async () => {
  expect(await listRemotes(await openRepository(fork().root))).toEqual([
    { name: "upstream", host: "github.com", path: "acme/app" },
    { name: "origin", host: "github.com", path: "me/app" },
  ]);
});

test.each([
  ["is pushed", "origin", "refs/heads/work", "simple", ["work", "me/app", undefined]],
  ["is pushed under another name", "origin", "refs/heads/fix/a", "upstream", ["fix/a", "me/app", undefined]],
  ["only started from a remote's", "upstream", "refs/heads/main", "simple", ["work", undefined, undefined]],
  ["follows a pull request", "upstream", "refs/pull/7/head", "simple", ["work", "acme/app", 7]],
  ["is a stranger's", "git@github.com:other/app.git", "refs/heads/work", "simple", ["work", "other/app", undefined]],
])("the head of a branch that %s", async (_, remoteName, merge, mode, expected) => {
  const repository = fork();
  repository.git("config", "branch.work.remote", remoteName);
  repository.git("config", "branch.work.merge", merge);
  repository.git("config", "push.default", mode);
  const { branch, remote, pullRequest } = await readHead(await openRepository(repository.root));
  expect([branch, remote?.path, pullRequest]).toEqual(expected);
});
