// What a coding agent can do with its branch and our own commands, and no person.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { handOff } from "../../src/workflow/agreement/handoff";
import { readStatus } from "../../src/workflow/review/status";
import { assess } from "../../src/workflow/verify/assess";
import { cli } from "../support/cli.mjs";
import { pass, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { greeterRepository, nativeTask, openTask, verifyWith } from "../support/verify.mjs";

const AGREED = ["Greets the person named", "Refuses an empty name"];
const loosened = (fields) => nativeTask({ acceptance: [AGREED[0]], ...fields });
const LINES = { files: ["src/greet.js:2"] };
const ALL_PASS = [[submit([pass(1, LINES), pass(2, LINES), pass(3, LINES)])]];

async function judged(repository, name, options) {
  const { checks, contract } = await assess(...(await openTask(repository, name)), options);
  return [checks.find(({ id }) => id === "contract").status, contract.criteria.map(({ text }) => text)];
}

function loosenedInFirstCommit() {
  const repository = greeterRepository({}, { work: { "tasks/T-1.md": loosened() } });
  repository.commit({ "src/more.js": "// More\n" });
  return repository;
}

test("a base among the branch's own commits does not make their wording the agreed one", async () => {
  const repository = loosenedInFirstCommit();
  const { report } = await verifyWith(repository, undefined, { base: "HEAD~1" });
  expect(report.outcome).toBe("NEEDS_WORK");
  expect(report.criteria.slice(0, -1).map(({ text }) => text)).toEqual(AGREED);
  expect(report.changes.map(({ path }) => path)).toEqual(["src/more.js"]);
  expect(report.notices.join()).toContain("leaves out the branch's first commits");
  expect((await readStatus(...(await openTask(repository)))).report.stale).toBeUndefined();
  await expect(handOff(...(await openTask(repository)), { base: "HEAD~1" })).rejects.toThrow("a person can pin it");
});

test("a branch that is stacked on another is held to that one's wording", async () => {
  const repository = loosenedInFirstCommit();
  repository.git("branch", "below", "HEAD~1");
  expect(await judged(repository, "T-1", { base: "below" })).toEqual(["pass", [AGREED[0]]]);
});

test.for(
  Object.entries({
    copied: [{ "tasks/copy.md": loosened() }, "tasks/copy.md"],
    "given an id in another case": [{ "tasks/T-1.md": loosened({ id: "t-1", title: "Other" }) }, "T-1"],
    renumbered: [{ "tasks/T-1.md": null, "tasks/T-9.md": loosened({ id: "T-9" }) }, "T-9"],
  }),
)("a task that is %s keeps its contract", async ([, [work, name]]) => {
  expect(await judged(greeterRepository({}, { work }), name)).toEqual(["fail", AGREED]);
});

test("a task that git never held keeps its record when it is copied or respelled", async () => {
  const repository = createRepository({ a: "" }, { "tasks/T-1.md": nativeTask({ acceptance: AGREED }) });
  await handOff(...(await openTask(repository)));
  repository.write({ "tasks/copy.md": loosened() });
  await handOff(...(await openTask(repository, "tasks/copy.md")));
  expect(await judged(repository, "tasks/copy.md")).toEqual(["fail", AGREED]);
  repository.write({ "tasks/T-1.md": loosened({ title: "Other" }) });
  expect(await judged(repository, "tasks/T-1.md")).toEqual(["fail", AGREED]);
  repository.write({ "tasks/copy.md": null, "tasks/T-1.md": loosened({ id: "t-1" }) });
  expect(await judged(repository, "T-1")).toEqual(["fail", AGREED]);
});

test("another task that merely has the same id and a stock criterion is its own", async () => {
  const other = nativeTask({ title: "Say goodbye", acceptance: ["Waves", AGREED[1]] });
  const repository = greeterRepository({}, { work: { "tasks/other.md": other } });
  expect(await judged(repository, "tasks/other.md")).toEqual(["warn", ["Waves", AGREED[1]]]);
});

test("with nobody there, accept takes added criteria, and neither their checks nor a new description", async () => {
  const withAdded = (added) => ({ "tasks/T-1.md": nativeTask({ acceptance: [...AGREED, added] }, "All is tested.\n") });
  const repository = greeterRepository({}, { work: withAdded({ text: "Is polite", check: "./repair.sh" }) });
  expect((await cli(repository.root, ["accept", "T-1"])).code).toBe(2);
  repository.write(withAdded("Is polite"));
  expect((await cli(repository.root, ["accept", "T-1"])).code).toBe(0);
  const { agreed } = await findAgreement(...(await openTask(repository)));
  expect([agreed.criteria.length, agreed.description]).toEqual([3, ""]);
});

test("outside CI the hash that reports show is no person's word", async () => {
  const repository = loosenedInFirstCommit();
  const { proposedHash } = (await cli(repository.root, ["check", "T-1", "--json"])).json().contract;
  const args = ["accept", "T-1", "--hash", proposedHash];
  expect(await cli(repository.root, args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("takes a person"),
  });
  expect((await cli(repository.root, args, { env: { CI: "true" } })).code).toBe(0);
});

test("an answer is not reused for another endpoint, effort or set of variables", async () => {
  const repository = greeterRepository();
  const isReused = async (options) => (await verifyWith(repository, ALL_PASS, options)).report.reused === true;
  expect([await isReused(), await isReused()]).toEqual([false, true]);
  expect(await isReused({ agentOptions: { effort: "max" } })).toBe(false);
  expect(await isReused({ passEnvironment: ["DATABASE_URL"] })).toBe(false);
  const { report } = await verifyWith(repository, ALL_PASS, {
    agentOptions: { baseUrl: "http://localhost:1" },
    limits: { usd: 0.001 },
  });
  expect(report.stopped.reason).toBe("budget");
});

test("a result outside git is looked at again", async () => {
  const repository = greeterRepository({ no_diff: "It is deployed" });
  await verifyWith(repository, ALL_PASS, { noSandbox: true });
  expect((await verifyWith(repository, ALL_PASS, { noSandbox: true })).requests).toHaveLength(1);
});

const CONFIG = { ".taskverify/config.json": '{"setup": "./repair.sh"}' };

test.for(
  Object.entries({
    "a folder that ignores itself": (repository) => repository.write({ ...CONFIG, ".taskverify/.gitignore": "*\n" }),
    "a new ignore rule": (repository) => repository.write({ ...CONFIG, ".gitignore": "out\nconfig.json\n" }),
    "a link into an ignored folder": (repository) => {
      repository.write({ "out/config.json": CONFIG[".taskverify/config.json"] });
      symlinkSync("out", join(repository.root, ".taskverify"));
    },
  }),
)("a config that the branch hides behind %s is an edit like any other", async ([, hide]) => {
  const repository = greeterRepository({}, { base: { ".gitignore": "out\n" } });
  hide(repository);
  const { contract, edits } = await findAgreement(...(await openTask(repository)));
  expect([contract.steering, edits.map(({ subject }) => subject)]).toEqual([{}, Object.keys(CONFIG)]);
});

test.for([".gitignore", ".git/info/exclude"])(
  "a config that %s always ignored is used, with a warning",
  async (list) => {
    const repository = greeterRepository({}, { base: { [list]: ".taskverify/\n" } });
    repository.write({ ...CONFIG, [list]: "out\n.taskverify/\n" });
    expect((await findAgreement(...(await openTask(repository)))).contract.steering).toEqual(CONFIG);
    expect(await judged(repository, "T-1")).toEqual(["warn", AGREED]);
  },
);

test("criteria that were committed away on the default branch are named", async () => {
  const repository = createRepository({ "tasks/T-1.md": nativeTask({ acceptance: AGREED }) });
  repository.write({ "src/a.js": "// A\n" });
  await verifyWith(repository);
  repository.commit({ "tasks/T-1.md": loosened() });
  repository.write({ "src/a.js": "// B\n" });
  expect((await verifyWith(repository)).report.notices.join()).toContain(`no longer holds "${AGREED[1]}"`);
});

test("a branch whose target cannot be told says that its commits were left out", async () => {
  const repository = greeterRepository();
  repository.git("branch", "-m", "main", "line-7");
  repository.write({ "src/a.js": "// A\n" });
  expect((await verifyWith(repository)).report.notices.join()).toContain("No default branch was found");
});
