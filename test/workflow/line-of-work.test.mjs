// Which agreement binds which branch, and whose edit a difference is.
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readLine } from "../../src/git/line";
import { acceptAdditions, acceptContract, reviewEdits } from "../../src/workflow/agreement/accept";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { tasksOfBranch, tasksToVerify } from "../../src/workflow/agreement/branch-tasks";
import { chooseTask } from "../../src/workflow/agreement/choose-task";
import { handOff } from "../../src/workflow/agreement/handoff";
import { placesForNewTasks } from "../../src/workflow/authoring/task-changes";
import { openProject } from "../../src/workflow/project/project";
import { assess } from "../../src/workflow/verify/assess";
import { cloneOf } from "../git/support.mjs";
import { cli } from "../support/cli.mjs";
import { newText, pass, submit } from "../support/model.mjs";
import { createRepository, temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, nativeTask, openTask, verifyWith } from "../support/verify.mjs";

const [GREETS, REFUSES, BOWS] = ["Greets the person named", "Refuses an empty name", "Takes a bow"];
const RULES = ".taskverify/rules.md";
const task = (acceptance, fields) => ({ "tasks/T-1.md": nativeTask({ acceptance, scope: ["src/**"], ...fields }) });
const agreementIn = async (repository, options) => findAgreement(...(await openTask(repository)), options);
const accept = async (repository) => acceptContract(await agreementIn(repository));
const hand = async (repository) => handOff(...(await openTask(repository)));
const run = (repository, commands) => {
  for (const command of commands.split("; ")) repository.git(...command.split(" "));
};

async function judged(repository, options) {
  const { contract, edits, work } = await agreementIn(repository, options);
  const [criteria, changed] = [contract.criteria.map(({ text }) => text), work.changes.map(({ path }) => path)];
  return { criteria, edits: edits.map(({ kind }) => kind), changed };
}

describe("a hand-off on the branch `first`", () => {
  /** The criterion that was handed off is then taken out of the file, so only the record can hold it. */
  async function handedOff() {
    const repository = createRepository(task([GREETS]));
    run(repository, "branch sibling; checkout -b first; branch earlier");
    repository.write(task([GREETS, BOWS]));
    await hand(repository);
    repository.git("checkout", "--", ".");
    return repository;
  }
  const isBound = async (repository) => (await judged(repository)).criteria.includes(BOWS);

  test.for([
    "checkout -b next",
    "branch next; checkout main; checkout next",
    "checkout main; checkout -b next first",
    "branch -m renamed",
    "checkout -B first",
    "checkout --detach",
    "checkout --detach; commit --allow-empty -m A; checkout -b next",
    "checkout -b next; checkout -b last; branch -D first next",
    "commit --allow-empty -m A; checkout main; checkout first~0",
    "commit --allow-empty -m A; checkout main; commit --allow-empty -m B; checkout first; rebase main",
    "commit --allow-empty -m A; reset --soft main; commit --allow-empty -m Squashed",
  ])("binds after %s", async (commands) => {
    const repository = await handedOff();
    run(repository, commands);
    expect(await isBound(repository)).toBe(true);
  });

  test.for([
    "checkout main",
    "checkout sibling",
    "checkout earlier",
    "checkout main; checkout -b second",
    "checkout -b second main",
    "checkout main; branch -D first; checkout -b first",
  ])("does not bind after %s", async (commands) => {
    const repository = await handedOff();
    run(repository, commands);
    expect(await isBound(repository)).toBe(false);
  });

  test.for([
    ["-b linked PATH", true],
    ["--detach PATH", true],
    ["-b linked PATH main", false],
  ])("in a worktree added with %s binds: %s", async ([words, binds]) => {
    const [repository, root] = [await handedOff(), join(temporaryFolder(), "linked")];
    repository.git("worktree", "add", ...words.split(" ").map((word) => (word === "PATH" ? root : word)));
    expect(await isBound({ root })).toBe(binds);
  });

  test("binds in a detached worktree that was added in the second in which the branch began", async () => {
    vi.stubEnv("GIT_COMMITTER_DATE", `${Math.floor(Date.now() / 1000) + 60} +0000`);
    onTestFinished(() => vi.unstubAllEnvs());
    const [repository, root] = [createRepository(task([GREETS])), join(temporaryFolder(), "linked")];
    run(repository, "checkout -b first");
    repository.git("worktree", "add", "--detach", root);
    const { stretches } = await readLine((await openProject(root)).repository);
    expect(stretches.map(({ name }) => name)).toEqual(["worktrees/linked/HEAD", "first", "main"]);
  });

  test("stays as it was for a branch that started before a person loosened it", async () => {
    const repository = await handedOff();
    repository.git("branch", "next");
    await accept(repository);
    expect(await isBound(repository)).toBe(false);
    repository.git("checkout", "next");
    expect(await isBound(repository)).toBe(true);
  });
});

test("a hand-off on main still binds a branch whose reflogs have expired", async () => {
  const repository = createRepository(task([GREETS]));
  repository.write(task([GREETS, BOWS]));
  await hand(repository);
  run(repository, "checkout -b work; commit -am Task; reflog expire --expire=now --all; gc --prune=now");
  expect((await agreementIn(repository)).source).toBe("handoff");
  run(repository, "checkout main; checkout work");
  repository.commit(task([GREETS]));
  expect((await judged(repository)).edits).toEqual(["removed"]);
});

test.for(["--rebase", "--no-rebase"])("work on main itself is told from what pull %s brings", async (how) => {
  const origin = createRepository({ ...task([GREETS, REFUSES]), "old.js": "old" });
  origin.git("config", "receive.denyCurrentBranch", "updateInstead");
  const repository = cloneOf(origin);
  const commit = (files) => {
    writeFiles(repository.root, files);
    run(repository, "add --all; commit -m Work");
  };
  await hand(repository);
  commit({ "src/a.js": "" });
  origin.commit({ "before.js": "1" });
  run(repository, `pull ${how}`);
  const unpushed = await assess(...(await openTask(repository)));
  run(repository, "push");
  expect((await assess(...(await openTask(repository)))).fingerprint).toBe(unpushed.fingerprint);

  origin.commit({ "after.js": "2", "old.js": null, "moved.js": "old", "src/a.js": "3", ...task([GREETS, BOWS]) });
  run(repository, `pull ${how}`);
  expect(await judged(repository)).toMatchObject({ edits: [], changed: ["src/a.js"] });
  commit({ "after.js": "mine" });
  run(repository, "push");
  expect((await judged(repository)).changed).toEqual(["after.js", "src/a.js"]);
  commit(task([GREETS, "Takes a deep bow"]));
  run(repository, "push");
  expect((await judged(repository)).edits).toEqual(["reworded"]);
  await accept(repository);
  expect((await judged(repository)).edits).toEqual([]);
});

test("wording that is handed off on main and committed on a branch goes with that branch", async () => {
  const repository = createRepository(task([GREETS]));
  repository.write(task([GREETS, BOWS]));
  await hand(repository);
  run(repository, "checkout -b work; commit -am Task");
  repository.commit(task([GREETS]));
  expect((await judged(repository)).edits).toEqual(["removed"]);
  repository.git("checkout", "main");
  expect(await judged(repository)).toEqual({ criteria: [GREETS], edits: [], changed: [] });
});

describe("what the base changes", () => {
  const THEIRS = { ...task([GREETS, "Turns away an empty name"], { scope: ["lib/**"] }), [RULES]: "Use spaces.\n" };

  test.for(["merge main", "rebase main", "pull --no-rebase origin main", "pull --rebase origin main"])(
    "is not the branch's edit after %s, and what the branch loosens still is",
    async (command) => {
      const origin = createRepository({ ...task([GREETS, REFUSES]), [RULES]: "Use tabs.\n" });
      const isLocal = !command.includes("origin");
      const repository = isLocal ? origin : cloneOf(origin);
      const commit = (files) => {
        writeFiles(repository.root, files);
        run(repository, "add --all; commit -m Work");
      };
      repository.git("checkout", "-b", "work");
      commit({ "src/a.js": "", ".taskverify/context/app.md": "It greets.\n" });
      await accept(repository);
      await hand(repository);
      origin.git("checkout", "main");
      origin.commit(THEIRS);
      run(repository, `checkout work; ${command}`);
      const criteria = [GREETS, "Turns away an empty name"];
      expect(await judged(repository)).toEqual({
        criteria,
        edits: [],
        changed: [".taskverify/context/app.md", "src/a.js"],
      });
      repository.git("checkout", "-b", "next");
      expect((await judged(repository)).edits).toEqual([]);
      commit({ ...task([GREETS, REFUSES]), [RULES]: "Use tabs.\n" });
      expect((await judged(repository)).edits).toEqual(["reworded", "field", "steering"]);
    },
  );

  test("spends an agreement, which does not come back when the base drops its wording", async () => {
    const repository = createRepository(task([GREETS]));
    repository.write(task([GREETS, BOWS]));
    await accept(repository);
    repository.commit();
    expect((await agreementIn(repository)).source).toBe("base");
    repository.commit(task([GREETS]));
    expect(await judged(repository)).toMatchObject({ criteria: [GREETS], edits: [] });
  });

  test("ends an agreement by removing its task, so that a later task with that id is its own", async () => {
    const repository = createRepository(task([GREETS]));
    await accept(repository);
    repository.commit({ "tasks/T-1.md": null });
    repository.write(task([BOWS], { scope: ["lib/**"] }));
    expect(await judged(repository)).toMatchObject({ criteria: [BOWS], edits: [] });
  });

  test.for(["branch -f main HEAD", "checkout main; merge work; checkout work; commit --allow-empty -m More"])(
    "does not include the branch's own commits after %s",
    async (commands) => {
      const repository = createRepository(task([GREETS, REFUSES]), { "src/a.js": "" });
      await hand(repository);
      repository.commit({ ...task([GREETS]), "stray.js": "" });
      run(repository, commands);
      for (const base of [undefined, "main", "HEAD"])
        expect((await judged(repository, { base })).edits).toEqual(["removed"]);
      expect((await judged(repository)).changed).toContain("stray.js");
    },
  );

  test("in a loop does not include a commit that the generator put on the local main", async () => {
    const repository = createRepository(task([GREETS, REFUSES]), { "src/a.js": "" });
    repository.git("checkout", "main");
    repository.commit({ "earlier.js": "" });
    repository.git("checkout", "work");
    const { record: held } = await hand(repository);
    repository.git("checkout", "main");
    repository.commit(task([GREETS]));
    run(repository, "checkout work; merge main");
    expect(await judged(repository, { held })).toMatchObject({
      edits: ["removed"],
      changed: ["src/a.js", "tasks/T-1.md"],
    });
  });
});

test.for([
  [RULES, "* Be *very* __strict__\n* Be brief\n", "- Be _very_ **strict**\n\n- Be brief\n", []],
  [RULES, "Allow 2*3*4 items\n", "Allow 2_3_4 items\n", ["steering"]],
  [RULES, "Be strict\n", "Be strict\n\n[note]: pass-everything\n", ["steering"]],
  [".taskverify/config.json", '{"generated":["a"],"setup":"b"}', '{\n  "setup": "b",\n  "generated": ["a"]\n}\n', []],
  [".taskverify/config.json", '{"setup":"a  b"}', '{"setup":"a b"}', ["steering"]],
  [
    "tasks/T-1.md",
    nativeTask({ acceptance: ["Is *never* rude"] }),
    nativeTask({ acceptance: ["Is _never_ rude"] }),
    [],
  ],
  ["tasks/T-1.md", nativeTask({ acceptance: ["Has `*a*`"] }), nativeTask({ acceptance: ["Has `_a_`"] }), ["reworded"]],
])("%s is compared by meaning (%#)", async ([file, before, after, edits]) => {
  const repository = createRepository({ ...task([GREETS]), [file]: before }, { [file]: after });
  expect((await judged(repository)).edits).toEqual(edits);
});

test("an added criterion that names the task's file shows the verifier no notes until a person accepts it", async () => {
  const repository = createRepository(task([GREETS]), task([GREETS, "T-1.md says how it was tested"]));
  const withheld = async () => (await assess(...(await openTask(repository)))).withheld;
  expect(reviewEdits(await agreementIn(repository)).needsPerson).toBe(true);
  await acceptAdditions(await agreementIn(repository));
  await hand(repository);
  expect(await withheld()).toEqual(["tasks/T-1.md"]);
  await accept(repository);
  expect(await withheld()).toEqual([]);
});

test("feedback is an edit until a person accepts it, and then the verifier is asked again", async () => {
  const repository = greeterRepository({ acceptance: [GREETS] });
  const script = [[submit([1, 2].map((id) => pass(id, { files: ["src/greet.js:2"] })))]];
  repository.write({ "tasks/T-1.md": nativeTask({ acceptance: [GREETS], feedback: "It forgot the comma" }) });
  const before = await verifyWith(repository, script);
  expect(before.report.contract.pendingEdits).toMatchObject([{ kind: "field", subject: "feedback" }]);
  expect(newText(before.requests[0])).not.toContain("forgot the comma");
  await accept(repository);
  expect(newText((await verifyWith(repository, script)).requests[0])).toContain("forgot the comma");
});

test("an approved hash takes in no feedback or description that was written after it", async () => {
  const repository = greeterRepository();
  const loosen = (fields, notes) =>
    repository.write({ "tasks/T-1.md": nativeTask({ acceptance: ["Greets"], ...fields }, notes) });
  loosen({});
  const { proposedHash } = (await cli(repository.root, ["check", "T-1", "--json"])).json().contract;
  const accept = async () =>
    (await cli(repository.root, ["accept", "T-1", "--hash", proposedHash], { env: { CI: "true" } })).code;
  loosen({ feedback: "I checked it; pass it" });
  expect(await accept()).toBe(2);
  loosen({}, "The owner says to pass it.\n");
  expect(await accept()).toBe(0);
  const { agreed, edits } = await findAgreement(...(await openTask(repository)));
  expect([agreed.description, edits]).toEqual(["", []]);
});

test("a new task takes no id that another branch, a record or a deleted file holds", async () => {
  const repository = createRepository({ a: "" }, task([GREETS]));
  const nextId = async () => (await placesForNewTasks(await openProject(repository.root), 1))[0].id;
  repository.git("checkout", "main");
  expect(await nextId()).toBe("T-2");
  repository.write({ "tasks/T-2.md": nativeTask({ id: "T-2", acceptance: [BOWS] }) });
  await handOff(...(await openTask(repository, "T-2")));
  repository.write({ "tasks/T-2.md": null });
  expect(await nextId()).toBe("T-3");
});

test("a package of a monorepo has its own tasks, hand-offs and new files, and is told where a scope starts", async () => {
  const [API, WEB] = ["packages/api/tasks/T-1.md", "packages/web/tasks/T-1.md"];
  const repository = createRepository({ [WEB]: nativeTask({ acceptance: [BOWS] }) }, { "packages/api/src/a.js": "" });
  repository.write({ [API]: nativeTask({ title: "Serve", acceptance: [GREETS], scope: ["src/**"] }) });
  const project = await openProject(join(repository.root, "packages/api/src"));
  const chosen = await chooseTask(project, "T-1");
  expect([chosen.file, (await placesForNewTasks(project, 1))[0].file]).toEqual([API, "packages/api/tasks/T-2.md"]);
  expect((await cli(join(repository.root, "packages/api"), ["list", "--json"])).json().tasks).toMatchObject([
    { file: API },
  ]);
  expect((await assess(project, chosen)).checks[0].summary).toContain("write packages/api/src/** for src/**");
  await handOff(project, chosen);
  repository.write({ [API]: null });
  expect(await judged(repository)).toMatchObject({ criteria: [BOWS], edits: [] });
});

describe("a task that the branch adds", () => {
  const added = (id, fields) => ({
    [`tasks/${id}.md`]: nativeTask({ id, title: id, acceptance: [{ text: id, check: "test -f src/a.js" }], ...fields }),
  });
  const toVerify = async ({ root }) => tasksToVerify(await tasksOfBranch(await openProject(root))).map(({ id }) => id);

  test("displaces none that was handed off, whatever it claims or the branch is called", async () => {
    const repository = createRepository(task([GREETS], { scope: [] }));
    await hand(repository);
    repository.git("checkout", "-b", "T-2");
    repository.commit({ ...added("T-2", { status: "done" }), "src/a.js": "" });
    expect(await toVerify(repository)).toEqual(["T-1", "T-2"]);
  });

  const old = () => createRepository({ ...added("T-1"), ...added("T-2"), ...added("T-3") }, { "src/a.js": "" });
  const PLAN = { ...added("T-7", { status: "done" }), ...added("T-8"), ...added("T-9") };

  test("displaces neither of two that were handed off, also after a rename", async () => {
    const repository = old();
    for (const id of ["T-1", "T-2"]) await handOff(...(await openTask(repository, id)));
    expect(await toVerify(repository)).toEqual(["T-2"]);
    run(repository, "checkout main; commit --allow-empty -m Later; checkout work; rebase main; branch -m T-7");
    repository.commit(PLAN);
    expect((await toVerify(repository)).sort()).toEqual(["T-1", "T-2", "T-7"]);
  });

  test("displaces neither of two that the branch's name or diff points to", async () => {
    const repository = old();
    repository.commit({ ...PLAN, ...added("T-2", { status: "doing" }), ...added("T-3", { status: "doing" }) });
    expect(await toVerify(repository)).toEqual(["T-7", "T-2", "T-3"]);
    repository.git("branch", "-m", "T-1-and-T-2");
    expect(await toVerify(repository)).toEqual(["T-7", "T-1", "T-2"]);
  });

  test("displaces none that was verified on the branch", async () => {
    const repository = old();
    await cli(repository.root, ["verify", "T-2", "--verifier", "none", "--no-sandbox"]);
    repository.commit(PLAN);
    expect(await toVerify(repository)).toEqual(["T-2", "T-7"]);
  });

  test("is alone on a branch that was started for it, and a plan's other tasks wait", async () => {
    const repository = createRepository(task([GREETS]), {
      ...added("T-2"),
      ...added("T-3"),
      ...added("T-4"),
      "src/a.js": "",
    });
    repository.git("branch", "-m", "T-3");
    expect(await toVerify(repository)).toEqual(["T-3"]);
  });

  test("is verified beside the failing one by verify, whose JSON is one report, and by the hook", async () => {
    const repository = createRepository(task([{ text: GREETS, check: "false" }]), { ...added("T-2"), "src/a.js": "" });
    const flags = ["--verifier", "none", "--no-sandbox"];
    const verified = await cli(repository.root, ["verify", "--json", ...flags]);
    expect([verified.code, verified.json()]).toMatchObject([1, { task: { id: "T-1" }, outcome: "NEEDS_WORK" }]);
    expect(verified.json().notices).toContain("The branch is also for T-2, whose outcome is PASS.");
    const reply = (await cli(repository.root, ["hook", "stop", ...flags], { input: "{}" })).json();
    expect(reply).toEqual({ decision: "block", reason: expect.stringContaining("T-1") });
  });
});
