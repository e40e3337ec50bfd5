// What becomes of a run afterwards: staleness, reuse, partial runs, history, replay, sign-offs and waivers.
import { expect, test } from "vitest";
import { describeStanding } from "../../src/editor/engine/standing";
import { taskRow } from "../../src/editor/rows/task";
import { listRuns, RUNS_KEPT_PER_TASK, readCitedCopy, runFolder, saveRun } from "../../src/store/runs";
import { acceptContract } from "../../src/workflow/agreement/accept";
import { readWaivers, signOff, waive } from "../../src/workflow/review/decisions";
import { overrule } from "../../src/workflow/review/overrule";
import { replay } from "../../src/workflow/review/replay";
import { readStatus } from "../../src/workflow/review/status";
import { fail, pass, run, submit, unverifiable } from "../support/model.mjs";
import { createRepository, writeFiles } from "../support/repository.mjs";
import { greeterRepository, nativeTask, noSandbox, openTask, verifyWith } from "../support/verify.mjs";

const LINES = { files: ["src/greet.js:2"] };
const saying = (second) => [[submit([pass(1, LINES), second, pass(3, LINES)])]];
const ALL_PASS = saying(pass(2, LINES));
const status = async (repository, name) => readStatus(...(await openTask(repository, name)));
const state = async (repository, name) => {
  const { outcome, stale } = (await status(repository, name)).report;
  return [outcome, ...(stale ?? [])].join(" ");
};

test("a pass goes stale when the tree, contract or base differs, and comes back with them", async () => {
  const repository = greeterRepository();
  await verifyWith(repository, ALL_PASS);
  const task = repository.read("tasks/T-1.md");

  repository.write({ "src/new.js": "// New\n" });
  expect(await state(repository)).toBe("NEEDS_HUMAN tree");
  repository.write({ "src/new.js": null, "tasks/T-1.md": nativeTask({ acceptance: ["Greets"] }) });
  expect(await state(repository)).toBe("NEEDS_HUMAN contract");
  repository.write({ "tasks/T-1.md": task });
  expect(await state(repository)).toBe("PASS");

  repository.git("checkout", "main");
  repository.commit({ "src/other.js": "// Moved on\n" });
  repository.git("checkout", "work");
  expect(await state(repository)).toBe("PASS");
  repository.git("merge", "main");
  expect(await state(repository)).toBe("NEEDS_HUMAN tree base");
});

test("committing the same content and ticking a box are no change", async () => {
  const task = "# Greet\n\n## Acceptance criteria\n- [ ] Greets the person named\n- [ ] Refuses an empty name\n";
  const repository = createRepository({ "tasks/greet.md": task });
  repository.write({ "src/greet.js": "// One\n// Two\n" });
  await verifyWith(repository, ALL_PASS, { name: "tasks/greet.md" });
  repository.commit({ "tasks/greet.md": task.replaceAll("[ ]", "[x]") });
  expect(await state(repository, "tasks/greet.md")).toBe("PASS");
});

test("the same question costs no request, unless it is forced or put to another model", async () => {
  const repository = greeterRepository();
  await verifyWith(repository, saying(fail(2, LINES)));
  repository.commit();
  const again = await verifyWith(repository, ALL_PASS);
  expect(again.requests).toEqual([]);
  expect(again.report).toMatchObject({ reused: true, outcome: "NEEDS_WORK", usage: { costUsd: 0 } });
  for (const options of [{ force: true }, { agentOptions: { model: "claude-opus-5-6" } }])
    expect((await verifyWith(repository, ALL_PASS, options)).requests).toHaveLength(1);
});

test.for([
  ["an unverifiable", saying(unverifiable(2))],
  ["a fail for lack of evidence", saying(pass(2, {}))],
  ["a run that broke", [{ status: 401 }]],
])("%s is never reused", async ([, script]) => {
  const repository = greeterRepository();
  await verifyWith(repository, script);
  expect((await verifyWith(repository, ALL_PASS)).report).toMatchObject({ outcome: "PASS", usage: { requests: 1 } });
});

test("a partial run is no PASS, its fail ends the reuse of an older pass, and history shows the flips", async () => {
  const repository = greeterRepository();
  const partial = (claim) => verifyWith(repository, [[submit([claim, pass(1, LINES)])]], { only: [2] });
  const { report, verdicts } = await partial(pass(2, LINES));
  expect(report).toMatchObject({ outcome: "NEEDS_HUMAN", partial: [2] });
  expect(verdicts).toEqual(["unverifiable", "pass", "unverifiable"]);

  await verifyWith(repository, ALL_PASS);
  await partial(fail(2, LINES));
  expect((await verifyWith(repository, ALL_PASS)).requests).toHaveLength(1);
  const history = (await status(repository)).runs;
  expect(history.map(({ flips }) => flips.map(({ id, to }) => `${id} ${to}`))).toEqual([
    ["2 pass"],
    ["2 fail"],
    [],
    [],
  ]);
});

test("a replay reveals a break and a recovery, and changes no verdict", async () => {
  const repository = greeterRepository();
  const { report } = await verifyWith(repository, [
    [
      run("echo 'node src/greet.js Ada | grep Ada' > $SCRATCH/probe.sh"),
      run("sh $SCRATCH/probe.sh"),
      run("node src/greet.js", { expect_exit: 1 }),
    ],
    [submit([pass(1, { commands: ["#2"] }), fail(2, { commands: ["#3"] }), pass(3, LINES)])],
  ]);
  const changes = async () =>
    (await replay(...(await openTask(repository)), report, { noSandbox })).map(({ change }) => change);
  expect(await changes()).toEqual(["none", "none"]);
  repository.write({ "src/greet.js": "process.exit(1);\n" });
  expect(await changes()).toEqual(["broke", "recovered"]);
  expect(await state(repository)).toBe("NEEDS_WORK tree");

  const [project] = await openTask(repository);
  const copy = await readCitedCopy(project.repository, report, { path: "src/greet.js" });
  expect(copy.toString()).toContain("Hello");
});

test("a sign-off needs a reason, lifts only an unverifiable row, stays apart from a pass and ends with its work", async () => {
  const repository = greeterRepository();
  const { report } = await verifyWith(repository, saying(unverifiable(2)));
  const [{ repository: opened }] = await openTask(repository);
  await expect(signOff(opened, report, 2, " ")).rejects.toThrow("needs a reason");
  await expect(signOff(opened, report, 1, "Fine")).rejects.toThrow("only one that was found unverifiable");
  await signOff(opened, report, 2, "Tried it on the device");
  expect((await status(repository)).report).toMatchObject({
    outcome: "PASS",
    criteria: [{}, { verdict: "unverifiable", signOff: { reason: "Tried it on the device", by: "Test" } }, {}],
  });

  repository.write({ "src/new.js": "// New\n" });
  expect((await verifyWith(repository, saying(unverifiable(2)))).report.outcome).toBe("NEEDS_HUMAN");
});

test("a renamed branch keeps its last result when the work goes on", async () => {
  const repository = greeterRepository();
  await verifyWith(repository, saying(fail(2, LINES)));
  repository.git("branch", "--move", "renamed");
  repository.git("commit", "--amend", "--message", "Reworded");
  repository.write({ "src/new.js": "// New\n" });
  expect((await status(repository)).findings.criteria[1].verdict).toBe("fail");
});

test("a waiver is not shared with another package's task of the same id", async () => {
  const files = ["packages/api/tasks/T-1.md", "packages/web/tasks/T-1.md"];
  const text = nativeTask({ acceptance: ["Greets"], scope: ["src/**"] });
  const repository = createRepository(Object.fromEntries(files.map((file) => [file, text])), { "a.txt": "a\n" });
  const api = await status(repository, files[0]);
  await waive(api, api.checks[0].findings[0].id, "Agreed in review");
  const waived = [];
  for (const file of files) {
    const { assessment, checks } = await status(repository, file);
    for (const [scope] of [checks, await readWaivers(assessment)]) waived.push(!!scope.findings[0].waiver);
  }
  expect(waived).toEqual([true, true, false, false]);
});

test("a pass does not answer feedback that a person gave afterwards", async () => {
  const repository = greeterRepository();
  await verifyWith(repository, ALL_PASS);
  repository.write({ "tasks/T-1.md": repository.read("tasks/T-1.md").replace("---\n", "---\nfeedback: It crashes\n") });
  await acceptContract((await status(repository)).assessment);
  expect(await state(repository)).toBe("NEEDS_HUMAN contract");
});

test("a sign-off outlives a formatter that rewrites the task's file", async () => {
  const repository = greeterRepository({ acceptance: ["Greets *by name*", "Refuses an empty name"] });
  await signOff(
    (await openTask(repository))[0].repository,
    (await verifyWith(repository, saying(unverifiable(2)))).report,
    2,
    "Tried it",
  );
  repository.write({ "tasks/T-1.md": repository.read("tasks/T-1.md").replace("*by name*", "_by name_") });
  expect(await state(repository)).toBe("PASS");
});

test("an overrule that is kept as an example leaves findings to send, and the run keeps its payer's phrase", async () => {
  const repository = greeterRepository();
  const { report } = await verifyWith(repository, ALL_PASS);
  const request = { which: 2, right: "fail", reason: "It greets nobody", keepExample: true };
  await overrule(...(await openTask(repository)), report, request);
  const row = async () =>
    taskRow("", { key: "T-1", title: "", file: "", status: "" }, describeStanding(await status(repository)));
  expect((await row()).traits).toContain("defect");
  expect((await status(repository)).report).toMatchObject({
    stale: expect.any(Array),
    verifier: { phrase: { key: expect.any(String) } },
  });
  repository.write({ "src/new.js": "// New\n" });
  expect((await row()).traits).not.toContain("defect");
});

test("a waiver lifts one finding until its file changes", async () => {
  const repository = greeterRepository({ scope: ["src/**"] }, { work: { "a.txt": "a\n", "b.txt": "b\n" } });
  const { checks } = (await verifyWith(repository, ALL_PASS)).report;
  const outcomes = [];
  for (const { id } of checks[0].findings) {
    await waive(await status(repository), id, "Agreed in review");
    outcomes.push(await state(repository));
  }
  repository.write({ "a.txt": "changed\n" });
  outcomes.push((await verifyWith(repository, ALL_PASS)).report.outcome);
  expect(outcomes).toEqual(["NEEDS_WORK", "PASS", "NEEDS_WORK"]);
});

test("only the newest runs of a task are kept", async () => {
  const repository = greeterRepository();
  const { report } = await verifyWith(repository);
  const [{ repository: opened }] = await openTask(repository);
  for (let n = 0; n < RUNS_KEPT_PER_TASK + 2; n++)
    await saveRun(opened, { ...report, id: `1999-${100 + n}` }, new Map());
  const ids = (await listRuns(opened, "T-1")).map(({ id }) => id);
  expect(ids).toHaveLength(RUNS_KEPT_PER_TASK);
  expect([ids[0], ids.at(-1)]).toEqual([report.id, "1999-103"]);
});

const verdicts = async (repository) => (await status(repository)).report.criteria.map(({ verdict }) => verdict);
const only = (repository, claim) => verifyWith(repository, [[submit([claim])]], { only: [claim.id] });

test("a partial run adds its verdict and erases none, and each row keeps its own run's evidence", async () => {
  const repository = greeterRepository();
  const first = await verifyWith(repository, [
    [run("touch $SCRATCH/mark"), run("test -e $SCRATCH/mark && node src/greet.js", { expect_exit: 1 })],
    [submit([pass(1, LINES), fail(2, { ...LINES, commands: ["#2"] }), pass(3, LINES)])],
  ]);
  const probe = "test ! -e $SCRATCH/mark && node src/greet.js Ada";
  await verifyWith(repository, [[run(probe)], [submit([pass(1, { commands: ["#1"] })])]], { only: [1] });

  const { report } = await status(repository);
  expect([report.outcome, report.partial]).toEqual(["NEEDS_WORK", undefined]);
  expect(report.criteria.map(({ from }) => from?.run)).toEqual([undefined, first.report.id, first.report.id]);
  const cited = report.criteria.flatMap(({ evidence }) => evidence.commands);
  expect(cited.map(({ step }) => report.ledger[step].command)).toEqual(cited.map(({ command }) => command));
  const replayed = await replay(...(await openTask(repository)), report, { noSandbox });
  expect(replayed.map(({ criteria, change }) => `${criteria} ${change}`)).toEqual(["1 none", "2 none"]);

  await overrule(...(await openTask(repository)), report, { which: 2, right: "pass", reason: "It does refuse" });
  expect(await state(repository)).toBe("PASS");
  expect((await status(repository)).runs.map(({ outcome }) => outcome)).toEqual(["NEEDS_HUMAN", "PASS"]);
});

test("partial runs alone never pass the task, and one that mends the last failure of a whole run does", async () => {
  const repository = greeterRepository();
  for (const id of [1, 2, 3]) await only(repository, pass(id, LINES));
  expect((await status(repository)).report).toMatchObject({ outcome: "NEEDS_HUMAN", partial: [1, 2, 3] });
  await verifyWith(repository, saying(fail(2, LINES)));
  await only(repository, pass(2, LINES));
  expect(await state(repository)).toBe("PASS");
});

test("a refused or cancelled run leaves a pass and its sign-off, with a notice, and the next run is free", async () => {
  const repository = greeterRepository();
  const { report } = await verifyWith(repository, saying(unverifiable(2)));
  await signOff((await openTask(repository))[0].repository, report, 2, "Tried it");
  for (const [reason, options] of [["service"], ["cancelled", { signal: AbortSignal.abort() }]]) {
    expect((await verifyWith(repository, [{ status: 401 }], { force: true, ...options })).report.outcome).toBe("ERROR");
    expect((await status(repository)).report).toMatchObject({ outcome: "PASS", interrupted: { reason } });
  }
  expect(await verifyWith(repository, ALL_PASS)).toMatchObject({ requests: [], report: { outcome: "PASS" } });
  const after = await status(repository);
  expect([after.report.interrupted, after.runs[0].outcome]).toEqual([undefined, "PASS"]);
});

test("a run with no model erases no verdict of a model's, and says that the result differs", async () => {
  const acceptance = ["Greets the person named", { text: "Takes a name", check: "grep -q argv src/greet.js" }];
  const repository = greeterRepository({ acceptance });
  await verifyWith(repository, saying(fail(2, LINES)));
  const { report } = await verifyWith(repository);
  expect(report.criteria[1].verdict).toBe("pass");
  expect(report.notices.join()).toContain("the task's result is NEEDS_WORK");
  expect(await verdicts(repository)).toEqual(["pass", "fail", "pass"]);
});

test.for([
  ["a criterion's check", (check) => ({ acceptance: ["Greets", { text: "Refuses", check }] }), 1],
  ["a task's command", (check) => ({ verification_commands: [`${check} || ! grep argv src/greet.js`] }), 0],
])("the failure of %s beats an older pass, and is run again for nothing", async ([, fields, toDecide]) => {
  const installed = { base: { ".gitignore": "node_modules\n", "package.json": "{}" } };
  const open = () => greeterRepository(fields("grep -q good node_modules/dep/state"), installed);
  const verifyAt = async (repository, state, script) => {
    repository.write({ "node_modules/dep/state": state });
    const { report, requests } = await verifyWith(repository, script);
    return [report.outcome, requests.length];
  };
  const repository = open();
  expect(await verifyAt(repository, "good", ALL_PASS)).toEqual(["PASS", 1]);
  expect(await verifyAt(repository, "bad")).toEqual(["NEEDS_WORK", 0]);
  expect(await verifyAt(repository, "bad", ALL_PASS)).toEqual(["NEEDS_WORK", 0]);
  expect(await state(repository)).toBe("NEEDS_WORK");
  expect(await verifyAt(repository, "good", ALL_PASS)).toEqual(["PASS", 0]);
  expect(await state(repository)).toBe("PASS");

  const flaky = open();
  expect(await verifyAt(flaky, "bad", ALL_PASS)).toEqual(["NEEDS_WORK", 1]);
  expect(await verifyAt(flaky, "good", ALL_PASS)).toEqual(["PASS", toDecide]);
});

test("a sibling branch and a new task with the same id see none of the verdicts, and the target sees them once merged", async () => {
  const repository = greeterRepository();
  await verifyWith(repository, ALL_PASS);
  repository.git("checkout", "-b", "sibling", "main");
  repository.commit({ "src/other.js": "// Other work\n" });
  expect((await status(repository)).report).toBeUndefined();

  repository.git("checkout", "main");
  repository.git("merge", "work");
  expect(await state(repository)).toBe("PASS");
  repository.commit({ "tasks/T-1.md": nativeTask({ title: "Log in", acceptance: ["Asks for a password"] }) });
  expect(await status(repository)).toMatchObject({ report: undefined, runs: [] });
});

test("the runs that a branch's result rests on outlast any number of newer ones", async () => {
  const repository = greeterRepository();
  await verifyWith(repository, saying(fail(2, LINES)));
  const { report } = await only(repository, pass(1, LINES));
  const [{ repository: opened }] = await openTask(repository);
  const elsewhere = { ...report.subject, branch: "other", fingerprint: "other" };
  for (let n = 0; n < RUNS_KEPT_PER_TASK + 2; n++)
    await saveRun(opened, { ...report, id: `2999-${100 + n}`, subject: n % 2 ? elsewhere : report.subject }, new Map());
  expect(await listRuns(opened, "T-1")).toHaveLength(RUNS_KEPT_PER_TASK + 1);
  expect(await verdicts(repository)).toEqual(["pass", "fail", "pass"]);
});

test("a damaged latest run is an error, and never lets an older pass show", async () => {
  const repository = greeterRepository();
  await verifyWith(repository, ALL_PASS);
  const { report } = await only(repository, fail(2, LINES));
  writeFiles(runFolder((await openTask(repository))[0].repository, report), { "report.json": "{" });
  await expect(status(repository)).rejects.toThrow("is damaged");
});
