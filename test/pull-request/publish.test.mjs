import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { fail, pass, run, submit } from "../support/model.mjs";
import { openPullRequest } from "../support/pull-request.mjs";
import { greeterRepository, nativeTask, verifyWith } from "../support/verify.mjs";

const LINES = { files: ["src/greet.js:1-2"] };
const PASSES = [[submit([pass(1, LINES), pass(2, LINES), pass(3, LINES)])]];
const MARKER = "<!-- taskverify -->\n";

async function start(options, ...rest) {
  const repository = greeterRepository(...rest);
  const github = await openPullRequest(repository, options);
  const publish = (args = [], GITHUB_TOKEN = "ann-token") =>
    cli(repository.root, ["publish", ...args], { env: { ...github.env, GITHUB_TOKEN } });
  return { repository, github, publish };
}

test("one comment follows the result, and only for the commit that was verified", async () => {
  const { repository, github, publish } = await start();
  const refusal = async () => (await publish()).stderr;
  expect(await refusal()).toContain("has not been verified");

  const others = ["Hello", `${MARKER}All fine`, "Hm"].map((text) => ({ ...github.say("olaf", text) }));
  const leak = 'echo "$PWD/src ann-token"; node src/greet.js';
  const claims = [
    submit([pass(1, LINES), fail(2, { ...LINES, commands: [leak] }, "Ask @olaf. Closes #1"), pass(3, LINES)]),
  ];
  await verifyWith(repository, [[run(leak)], claims, claims]);
  expect((await publish(["--dry-run"])).stdout).toContain("Needs work");
  expect(github.comments).toHaveLength(3);
  expect(await publish()).toMatchObject({ code: 0, stdout: "https://github.com/acme/app/pull/7#issuecomment-4\n" });
  const { body } = github.comments[3];
  expect(body).toContain(
    `(https://github.com/acme/app/pull/7/commits/${github.head.sha}), run by \`ann\`, in their own`,
  );
  expect(body).toContain(`(https://github.com/acme/app/blob/${github.head.sha}/src/greet.js#L1-L2)`);
  expect(body).toMatch(/\| 1 \| ✅.*\| 2 \| ❌.*\nsrc \[hidden\]\n.*<details>/s);
  expect(body).not.toMatch(/@olaf|#1\b|ann-token|127\.0\.0\.1/);

  repository.write({ "src/other.js": "// Edited\n" });
  await verifyWith(repository, PASSES);
  expect((await publish(["--dry-run"])).stdout).toContain("Needs work");
  repository.commit();
  expect(await refusal()).toMatch(/#7 is at commit \w{7} and this clone at \w{7}/);
  github.push();
  expect((await publish()).code).toBe(0);
  expect(github.comments).toMatchObject([...others, { id: 4, body: expect.stringContaining("## ✅ Pass: T-1") }]);

  repository.commit({ "src/other.js": "// Again\n" });
  github.push();
  expect(await refusal()).toContain("The pushed commit is not the work that T-1 was verified on");
  repository.write({ "stray.txt": "x" });
  await verifyWith(repository, PASSES);
  expect(await refusal()).toContain("verified with changes that are not committed");
  expect(github.comments[3].body).not.toContain(github.head.sha);
});

test("a fork's several tasks share the comment, and one that was not verified keeps it from passing", async () => {
  const work = { "tasks/T-2.md": nativeTask({ id: "T-2", title: "Wave", acceptance: ["Waves", "Smiles"] }) };
  const { repository, github, publish } = await start({ label: "ann:work" }, { scope: ["src/**"] }, { work });
  repository.git("remote", "rename", "origin", "upstream");
  repository.git("remote", "add", "origin", "git@github.com:ann/app.git");
  await verifyWith(repository, PASSES, { name: "T-2" });
  expect((await publish(["T-1"])).stderr).toContain("has not been verified");
  await publish(["T-2"]);
  expect(github.comments[0].body).toMatch(/## 🟡 Needs a person: 1 of 1.*T-1 Greet by name \| It was not verified/s);

  await verifyWith(repository, PASSES);
  await publish(["T-1"]);
  expect(github.comments).toMatchObject([{ body: expect.stringMatching(/: T-1 Greet.*acme\/app\/blob/s) }]);
  expect(github.comments[0].body).toContain("## ✅ Pass: T-2 Wave");

  expect((await publish([], "")).stderr).toContain("set GITHUB_TOKEN");
  expect(await publish([], "read-only-token")).toMatchObject({ code: 2, stderr: expect.stringContaining("read-only") });
  for (let times = 0; times < 2; times++) await publish([], "app-token");
  expect(github.comments.map(({ user }) => user.login)).toEqual(["ann", "jenkins[bot]"]);
});
