import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openRepository } from "../../src/git";
import { listRemotes, readHead } from "../../src/git/remotes";
import { knownHosts } from "../../src/sources";
import { createRepository, temporaryFolder } from "../support/repository.mjs";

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

test("SSH says what an unknown host stands for, and its looks say nothing", async () => {
  // SSH finds its settings by the account, and not by HOME.
  const folder = temporaryFolder();
  const settings = "Host Work gitlab-web\nHostName github.com\nHost git.corp.test\nHostName inner.test\n";
  writeFileSync(join(folder, "config"), settings);
  writeFileSync(join(folder, "ssh"), `#!/bin/sh\nPATH=\${PATH#*:} exec ssh -F "${folder}/config" "$@"\n`, {
    mode: 0o755,
  });
  vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
  onTestFinished(() => vi.unstubAllEnvs());
  const { root, git } = createRepository({ "a.txt": "a" }, { "a.txt": "b" });
  const urls = ["git@Work:a/b", "git@gitlab:a/b", "https://gitlab-web/a/b", "git@git.corp.test:a/b"];
  for (const [index, url] of urls.entries()) git("remote", "add", `r${index}`, url);
  git("config", "branch.work.remote", urls[0]);
  git("config", "branch.work.merge", "refs/heads/work");
  const [repository, isKnown] = [
    await openRepository(root),
    knownHosts({ credentials: { gitlab: { address: "git.corp.test" } } }),
  ];
  const hosts = (await listRemotes(repository, isKnown)).map(({ host }) => host);
  expect(hosts).toEqual(["github.com", "gitlab", "gitlab-web", "git.corp.test"]);
  expect((await readHead(repository, isKnown)).remote.host).toBe("github.com");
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
