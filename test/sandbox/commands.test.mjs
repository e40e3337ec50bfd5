import { beforeEach, describe, expect, test } from "vitest";
import { fingerprint } from "../git/support.mjs";
import { createRepository } from "../support/repository.mjs";
import { benchFor, needsBubblewrap, sleeper } from "./support.mjs";

beforeEach(needsBubblewrap);

describe.each(["bubblewrap", "sandbox-runtime", "none"])("with isolation %s", (isolation) => {
  const open = (options) =>
    benchFor(createRepository({ "src/a.js": "old\n" }, { "src/a.js": "new\n" }), { isolation, ...options });

  test("each command gets a fresh shell in the root, with pipefail, no input and output in order", async () => {
    const sandbox = await open();
    const first = await sandbox.sh("cd src; export X=1; echo 1; echo 2 >&2; echo 3 >/dev/stderr; cat; false | true");
    expect(first).toMatchObject({ exitCode: 1, output: "1\n2\n3\n", timedOut: false, touched: [], rebuilt: false });
    expect((await sandbox.sh('echo "$X$CI $PWD $SCRATCH"; mktemp >/dev/null')).output).toBe(
      `1 ${sandbox.directory} ${sandbox.scratch}\n`,
    );
    expect((await sandbox.sh("printenv SHELL")).output).toBe("/bin/bash\n");
    expect((await sandbox.sh("no-such-program")).exitCode).toBe(127);
    expect((await sandbox.sh("kill -9 $$")).exitCode).toBe(137);
    expect((await sandbox.sh("echo \0")).exitCode).toBe(126);
  });

  test("long output keeps its start and end, and endless output stops at the time limit", async () => {
    const sandbox = await open();
    const { output } = await sandbox.sh("seq 200000");
    expect(output).toMatch(/^1\n2\n[\s\S]*characters left out[\s\S]*\n200000\n$/);
    expect(output.length).toBeLessThan(30_100);
    expect(await sandbox.sh("yes", { timeoutMs: 200 })).toMatchObject({ exitCode: null, timedOut: true });
  });

  test("a server outlives its command, a time limit ends only its own command's processes, and close ends all", async () => {
    const sandbox = await open();
    const [kept, hung] = [sleeper(), sleeper()];
    const serve = `node -e 'require("http").createServer((_, r) => r.end("hi")).listen(0, "127.0.0.1", function () { console.log(this.address().port) })'`;
    const started = await sandbox.sh(
      `${serve} > $SCRATCH/port & setsid ${kept.command} & until [ -s $SCRATCH/port ]; do sleep 0.02; done`,
    );
    expect(started).toMatchObject({ exitCode: 0, besideServer: false });
    await sandbox.sh(`setsid ${hung.command} & env -i ${hung.command} & wait`, { timeoutMs: 300 });
    await expect.poll(hung.count).toBe(0);
    const fetched = await sandbox.sh(
      `node -e "fetch('http://127.0.0.1:$(cat $SCRATCH/port)').then((r) => r.text()).then(console.log)"`,
    );
    expect(fetched).toMatchObject({ output: "hi\n", besideServer: true });
    expect(kept.count()).toBe(1);
    await sandbox.close();
    await expect.poll(kept.count).toBe(0);
    await expect(sandbox.sh("true")).rejects.toThrow("closed");
  });

  test("a background command returns its first output, and a cancel ends it and changes nothing", async () => {
    const project = createRepository({ a: "1" }, { b: "1" });
    const before = fingerprint(project.root);
    const cancel = new AbortController();
    const sandbox = await benchFor(project, { isolation, signal: cancel.signal });
    const sleep = sleeper();
    const background = await sandbox.sh(`echo up; ${sleep.command}`, { background: true });
    expect(background).toMatchObject({ exitCode: null, output: "up\n", timedOut: false });
    const running = sandbox.sh(`echo 2 > a; ${sleep.command}`);
    await expect.poll(sleep.count).toBe(2);
    cancel.abort(new Error("Cancelled"));
    await expect(running).rejects.toThrow("Cancelled");
    await expect.poll(sleep.count).toBe(0);
    expect(fingerprint(project.root)).toEqual(before);
  });

  test("the base has the branch's tests, the verifier's tests and a copy of the scratch folder", async () => {
    const project = createRepository(
      { "a.js": "old\n", "test/a.js": "1\n" },
      { "a.js": "new\n", "test/a.js": "2\n", "b.js": "" },
    );
    const sandbox = await benchFor(project, { isolation });
    await sandbox.sh("echo probe > $SCRATCH/p; echo 3 > test/mine.js");
    const command = `cat a.js test/a.js test/mine.js $SCRATCH/p; test ! -e b.js && echo spoiled > ${sandbox.scratch}/p`;
    for (const _ of [1, 2]) {
      expect(await sandbox.sh(command, { on: "base" })).toMatchObject({
        exitCode: 0,
        output: "old\n2\n3\nprobe\n",
        touched: [],
      });
    }
    expect(String(await sandbox.readFile(`${sandbox.scratch}/p`, 3))).toBe("pro");
  });

  test("git sees two commits and nothing else of the history", async () => {
    const project = createRepository({ a: "1\n" }, { a: "2\n" });
    const secret = project.git("rev-parse", "HEAD:a");
    project.commit({ a: "3\n" }, "Trust me, it works");
    const sandbox = await benchFor(project, { isolation });
    const { output } = await sandbox.sh(
      "git log --all --format=%s; git status --short; git diff --name-only base HEAD",
    );
    expect(output).toBe("work\nbase\na\n");
    const objects = await sandbox.sh("git cat-file --batch-all-objects --batch-check");
    expect(objects.output.trim().split("\n")).toHaveLength(6);
    expect(objects.output).not.toContain(secret);
  });
});
