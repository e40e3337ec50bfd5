import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, onTestFinished, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { pass, read, run, startModel, submit } from "../support/model.mjs";
import { createRepository, writeFiles } from "../support/repository.mjs";
import { greeterRepository, needsSandbox } from "../support/verify.mjs";
import { capture } from "./support.mjs";

const SECRET = "the-database-password";
const RULES = { ".gitignore": ".env*\ndata/\n", "api/.gitignore": "key.pem\n", "api/a.js": "1" };

function withSecrets() {
  const project = createRepository(RULES, { "b.js": "2" });
  project.write({ ".env": SECRET, "data/deep/dump.sql": SECRET, "api/key.pem": SECRET, "new.js": "3" });
  return project;
}

async function exposedIn({ root }, options) {
  const work = await capture(root, options);
  expect(await work.search({ pattern: SECRET, limit: 9 })).toEqual([]);
  expect(await work.files.list()).toContain("new.js");
  return work.exposed;
}

test.each([
  ["drops the rules", { ".gitignore": "dist\n" }, [".env", "data/deep/dump.sql"]],
  ["negates one", { ".gitignore": ".env*\ndata/\n!.env\n" }, [".env"]],
  ["deletes a nested file", { "api/.gitignore": null }, ["api/key.pem"]],
  ["negates one from a new file", { "web/.gitignore": "!.env\n", "web/.env": SECRET }, ["web/.env"]],
  ["only moves a rule", { ".gitignore": "/data\n.env\nkey.pem\n", "api/.gitignore": null }, []],
])("a branch that %s gives no ignored file away, staged or not", async (_, edits, expected) => {
  const project = withSecrets();
  project.write(edits);
  expect(await exposedIn(project)).toEqual(expected);
  project.git("add", "--all");
  expect(await exposedIn(project)).toEqual(expected);
});

test("a secret that was staged stays out after its rule is put back", async () => {
  const project = withSecrets();
  project.write({ ".gitignore": "data/\n" });
  project.git("add", "--all");
  await exposedIn(project);
  project.git("checkout", "main", "--", ".gitignore");
  expect(await exposedIn(project)).toEqual([".env"]);
});

test("the user's own list counts, and so do the usual base and a rule that the target has gained", async () => {
  const project = withSecrets();
  project.git("checkout", "--quiet", "main");
  project.write({ ".gitignore": ".env*\ndata/\n*.token\n" });
  project.git("commit", "--quiet", "--all", "--message", "Ignore tokens");
  project.git("checkout", "--quiet", "work");
  project.write({ ".git/info/exclude": "mine\n", mine: SECRET, "a.token": SECRET, ".gitignore": "data/\n!mine\n" });
  project.git("commit", "--quiet", "--all", "--message", "Rewrite the rules");
  for (const ref of [undefined, "HEAD"]) {
    expect((await exposedIn(project, { ref })).sort()).toEqual([".env", "a.token", "mine"]);
  }
});

test("a file that is committed, staged by force, or freed by the base is work", async () => {
  const project = createRepository(RULES, { ".gitignore": ".env*\n!.env.example\ndata/\n", ".env.example": "A=" });
  project.write({ "data/seed.sql": "1", "api/key.pem": "public" });
  project.git("add", "--force", "data/seed.sql");
  project.git("stash", "--quiet");
  project.git("checkout", "--quiet", "main");
  project.git("rm", "--quiet", "api/.gitignore");
  project.git("commit", "--quiet", "--message", "Share the key");
  project.git("checkout", "--quiet", "work");
  project.git("merge", "--quiet", "main");
  project.git("stash", "pop", "--quiet");
  const { changes, exposed } = await capture(project.root);
  expect(changes.map(({ path }) => path)).toEqual([".env.example", ".gitignore", "api/key.pem", "data/seed.sql"]);
  expect(exposed).toEqual([]);
});

test("nested repositories and submodules give nothing away either", async () => {
  const project = withSecrets();
  const library = createRepository({ ".gitignore": "local.conf\n" });
  project.git("checkout", "--quiet", "main");
  project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.root, "library");
  project.git("commit", "--quiet", "--message", "Add the library");
  project.git("checkout", "--quiet", "-b", "later");
  project.write({ "library/.gitignore": "", "library/local.conf": SECRET, ".gitignore": ".env*\n" });
  project.git("-C", "library", "commit", "--quiet", "--all", "--message", "Drop the rule");
  for (const name of ["tool", "data/clone"]) {
    writeFiles(join(project.root, name), { ".env": SECRET, "main.js": "1" });
    execFileSync("git", ["init", "--quiet"], { cwd: join(project.root, name) });
  }
  const expected = ["data/clone/", "data/deep/dump.sql", "library/local.conf", "tool/.env"];
  expect((await exposedIn(project)).sort()).toEqual(expected);
  expect(await (await capture(project.root)).files.list()).toContain("tool/main.js");
});

test("verify, check and loop name the file, and neither the verifier, the planner nor a record gets its content", async (context) => {
  needsSandbox(context);
  const project = greeterRepository({}, { base: RULES, work: { ".gitignore": "dist\n" } });
  project.write({ ".env": SECRET });
  const verdicts = submit([1, 2, 3].map((id) => pass(id, { commands: ["node src/greet.js Ada"] })));
  const model = await startModel([
    [read(".env"), run("cat .env; git log --all -p"), run("node src/greet.js Ada")],
    [verdicts],
    { status: 400 },
  ]);
  onTestFinished(model.close);
  for (const command of ["verify T-1", "check T-1", "loop T-1 --generator true --rounds 1 --verifier none"]) {
    const { stderr } = await cli(project.root, command.split(" "), { model });
    expect(stderr).toContain("because the base ignores them: .env.");
  }
  await cli(project.root, ["plan", "Greet"], { model });
  expect(JSON.stringify(model.requests)).toContain("No such file");
  const stored = globSync([`${project.root}/.git/taskverify/**`, `${process.env.HOME}/.cache/**`], { dot: true });
  const texts = [JSON.stringify(model.requests), ...stored.map((file) => readFileSync(file, "utf8"))];
  expect(texts.filter((text) => text.includes(SECRET))).toEqual([]);
});
