import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { describeStanding } from "../../src/editor/engine/standing";
import { leadsTo, rowsUnder, topRows } from "../../src/editor/rows/backlog";
import { listCitations } from "../../src/editor/rows/citations";
import { editRow } from "../../src/editor/rows/edits";
import { evidenceRows, withTodaysLines } from "../../src/editor/rows/evidence";
import { historyRow } from "../../src/editor/rows/history";
import { withEvent } from "../../src/editor/rows/state";
import { rowsUnderTask, taskRow } from "../../src/editor/rows/task";
import { countPassed, tally } from "../../src/reports/words";
import { summarizeRound } from "../../src/workflow/agents/loop/progress";
import { acceptContract } from "../../src/workflow/agreement/accept";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { signOff, undoSignOff, undoWaiver, waive } from "../../src/workflow/review/decisions";
import { readStatus } from "../../src/workflow/review/status";
import { fail, pass, run, submit, unverifiable } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { greeterRepository, nativeTask, noSandbox, openTask, verifyWith } from "../support/verify.mjs";

const GREET = "node src/greet.js Ada";
const LINE = { files: ["src/greet.js:2"] };
const VERDICTS = [pass(1, { commands: [GREET] }), fail(2, LINE, "It greets nobody."), pass(3, LINE)];
const SCRIPT = [[run(GREET)], [submit(VERDICTS)]];
const SUMMARY = {
  key: "T-1",
  title: "Greet by name",
  file: "tasks/T-1.md",
  line: 1,
  status: "",
  criteria: 2,
  section: "branch",
};

async function stateOf(repository, id) {
  const [project, task] = await openTask(repository, id);
  return { root: repository.root, task, standing: describeStanding(await readStatus(project, task)) };
}

const flattened = (rows) => rows.flatMap((row) => [row, ...flattened(row.children ?? [])]);
const criteriaIn = (state, progress) =>
  rowsUnderTask(state, true, progress).filter(({ traits }) => traits?.includes("criterion"));
const labels = (rows) => rows.map(({ label }) => label);

/** The rows as they are first seen: only those that open by themselves show their children. */
function screen(rows, depth = 0) {
  return rows.flatMap((row) => [
    `${"  ".repeat(depth)}${row.label}`,
    ...(row.expanded ? screen(row.children, depth + 1) : []),
  ]);
}

describe("the rows of a task", () => {
  test("what fails opens by itself, and each changed file is in or out of scope", async () => {
    const repository = greeterRepository({ scope: ["src/greet.js"] }, { work: { "src/other.js": "// Other\n" } });
    await verifyWith(repository, SCRIPT);
    const rows = rowsUnderTask(await stateOf(repository), true);
    expect(screen(rows).slice(1)).toEqual([
      ...(noSandbox ? [expect.stringContaining("There was no sandbox")] : []),
      "1. Pass · Greets the person named",
      "2. Fail · Refuses an empty name",
      "  It greets nobody.",
      "  greet.js:2",
      "Pass · The diff really lies in what these criteria are about",
      "Checks",
      "  Scope · Fail",
      "    other.js",
      "    greet.js",
      "  Tests · Pass",
      "  Contract · Pass",
      "  Commands · Skipped",
      "  Regressions · Skipped",
      "History",
      expect.stringMatching(/^Paid by the API key in a test/),
    ]);
    const files = flattened(rows).filter(({ target }) => target?.kind === "diff");
    expect(files.map(({ spoken }) => spoken)).toEqual(["src/other.js, out of scope", "src/greet.js, in scope"]);
    expect(flattened(rows).find(({ label }) => label.includes("Skipped")).tone).not.toBe("good");
  });

  test("stored verdicts go with today's criteria by their words, and a stale run shows nothing green", async () => {
    const repository = greeterRepository();
    await verifyWith(repository, SCRIPT);
    repository.write({
      "tasks/T-1.md": nativeTask({ acceptance: ["Exits with 0", "Refuses an empty name", "Greets the person named"] }),
    });
    await acceptContract(await findAgreement(...(await openTask(repository))));
    const state = await stateOf(repository);
    const rows = criteriaIn(state);
    expect(labels(rows).slice(0, 3)).toEqual([
      "1. Exits with 0",
      "2. Stale (fail) · Refuses an empty name",
      "3. Stale (pass) · Greets the person named",
    ]);
    expect(rows[2].subject).toMatchObject({ criterion: 3, decided: 1 });
    const tones = [taskRow("", SUMMARY, state.standing), ...rows, ...listCitations(state).map(({ look }) => look)].map(
      ({ tone }) => tone,
    );
    expect(new Set(tones)).toEqual(new Set(["quiet"]));
    expect(rows.flatMap(({ traits }) => traits)).not.toContain("defect");
  });

  test("a run under way shows only its own verdicts, with its cost and who pays", async () => {
    const repository = greeterRepository();
    const { events } = await verifyWith(repository, SCRIPT);
    const state = await stateOf(repository);
    const upTo = (end) => events.slice(0, end).reduce(withEvent, { verifies: false, activity: "", rows: [] });
    const early = upTo(events.findIndex(({ type }) => type === "usage") + 1);
    expect(labels(criteriaIn(state, early)).every((label) => label.includes("Checking"))).toBe(true);
    expect(labels(rowsUnderTask(state, true, early)).slice(0, 2)).toEqual([
      "under $0.01 · Thinking",
      expect.stringMatching(/^Paid by the API key in a test/),
    ]);
    expect(criteriaIn(state, upTo(events.length))[1].label).toBe("2. Fail · Refuses an empty name");
  });

  test("a partial run that passes does not make the task green", async () => {
    const repository = greeterRepository();
    await verifyWith(repository, [[run(GREET)], [submit([VERDICTS[0]])]], { only: [1] });
    const row = taskRow("", SUMMARY, (await stateOf(repository)).standing);
    expect(row).toMatchObject({
      tone: "quiet",
      label: "Partial run · T-1: Greet by name",
      description: "1 not run, 1 pass",
    });
  });

  test("a removed criterion is still listed, and a file that the task does not explain is a warning", async () => {
    const work = {
      "tasks/T-1.md": nativeTask({ acceptance: ["Greets the person named"] }),
      "src/other.js": "// Other\n",
    };
    const repository = greeterRepository({}, { work });
    const unexplained_files = [{ path: "src/other.js", why: "It is about something else." }];
    await verifyWith(repository, [[run(GREET)], [submit(VERDICTS, { unexplained_files })]]);
    const state = await stateOf(repository);
    expect(criteriaIn(state)[1]).toMatchObject({
      description: "removed on this branch, still verified",
      target: undefined,
    });
    const other = flattened(rowsUnderTask(state, true)).find(({ label }) => label === "other.js");
    expect(other).toMatchObject({ icon: "warning", description: "not explained by the task · src" });
  });

  test("each axis of a rubric shows its score against its threshold", async () => {
    const repository = greeterRepository({ rubric: "article" });
    const scores = { quality: 5, originality: 5, craft: 5, functionality: 3 };
    const rubric = Object.entries(scores).map(([axis, score]) => ({
      axis,
      score,
      evidence: { commands: [GREET], ...LINE },
      note: "Read.",
    }));
    await verifyWith(repository, [[run(GREET)], [submit(VERDICTS, { rubric })]]);
    const row = rowsUnderTask(await stateOf(repository), true).find(({ id }) => id === "rubric");
    expect(labels(row.children)).toEqual([
      "Pass · Quality: 5 of 5, needs 3",
      "Pass · Originality: 5 of 5, needs 3",
      "Pass · Craft: 5 of 5, needs 4",
      "Fail · Functionality: 3 of 5, needs 4",
    ]);
    expect(row.tone).toBe("bad");
  });

  test("no text of a task or a model becomes a link, an image, HTML or an escape", async () => {
    const hostile = "[a](command:x) ![b](http://h.example/i.png) <img src=x> ``` https://h.example \u001b[31m\u202e";
    const command = `echo '${"`".repeat(3)}'; echo '[a](command:x)'`;
    const repository = greeterRepository({ title: hostile, acceptance: [hostile, "Refuses an empty name"] });
    await verifyWith(repository, [
      [run(command)],
      [submit([fail(1, { commands: [command], ...LINE }, hostile), ...VERDICTS.slice(1)])],
    ]);
    const state = await stateOf(repository);
    const rows = [
      taskRow("", { ...SUMMARY, title: hostile }, state.standing),
      ...flattened(rowsUnderTask(state, true)),
    ];
    const markdown = [...rows.map(({ tooltip }) => tooltip ?? ""), ...listCitations(state).map(({ body }) => body)];
    const html = markdown.map((text) => new MarkdownIt({ html: true, linkify: true }).render(text)).join("");
    expect(html).toContain("[a](command:x)");
    expect(html).not.toMatch(/<(a|img)\b/);
    const shown = [...rows.flatMap(({ label, description, spoken }) => [label, description, spoken]), html].join("");
    expect(["\u001b", "\u202e"].filter((mark) => shown.includes(mark))).toEqual([]);
  });
});

describe("at a glance", () => {
  const rowOf = (state, label) => flattened(rowsUnderTask(state, true)).find((row) => row.label.startsWith(label));

  test("Publish is on the row only while it would work, and a stale row lists what changed", async () => {
    const repository = greeterRepository();
    await verifyWith(repository, [[submit([1, 2, 3].map((id) => pass(id, LINE)))]]);
    const state = await stateOf(repository);
    expect(taskRow("", SUMMARY, state.standing).traits).toContain("publishable");
    state.standing.report.stale = ["tree", "base", "contract"];
    expect(taskRow("", SUMMARY, state.standing).traits).not.toContain("publishable");
    expect(rowOf(state, "Stale:").label).toContain("the files, the base and the contract changed");
  });

  test("the verdict leads, and no count holds the standing criterion", async () => {
    const repository = greeterRepository();
    const before = await stateOf(repository);
    expect(taskRow("", SUMMARY, before.standing).description).toBe("2 criteria");
    expect(taskRow("", { ...SUMMARY, claimed: true }, before.standing)).toMatchObject({
      label: "Claimed · T-1: Greet by name",
      description: "not verified",
    });
    expect(labels(criteriaIn(before)).filter((label) => /^\d/.test(label))).toHaveLength(2);

    const { report } = await verifyWith(repository, [[submit([unverifiable(1), unverifiable(2), pass(3, LINE)])]]);
    expect(taskRow("", SUMMARY, (await stateOf(repository)).standing)).toMatchObject({
      label: "Needs a person · T-1: Greet by name",
      description: "2 unverifiable",
    });
    expect(tally(report.criteria)).toBe("2 unverifiable");
    const round = summarizeRound([report], report);
    expect([round.passed, round.criteria, countPassed(round)]).toEqual([1, 3, [0, 2]]);
    const flipped = report.criteria.map((row) => ({ ...row, verdict: row.standing ? "fail" : "pass" }));
    expect(tally(flipped)).toBe("2 pass, standing criterion: fail");
  });

  test("what a stopped run never reached is not run, and cannot be signed off", async () => {
    const repository = greeterRepository({ rubric: "article" });
    const { report } = await verifyWith(repository, [{ status: 401 }]);
    expect(report.criteria.map(({ verdict }) => verdict)).toEqual(Array(3).fill("unverifiable"));
    const state = await stateOf(repository);
    expect(taskRow("", SUMMARY, state.standing).description).toBe("2 not run");
    const rows = [...criteriaIn(state), ...rowOf(state, "Rubric").children];
    expect(labels(rows).filter((label) => !label.includes("Not run"))).toEqual([]);
    expect(rows.flatMap(({ traits }) => traits)).not.toContain("signable");
  });

  test("after a fix the failed row stays as it was, its failures can be verified, and its link follows", async () => {
    const repository = greeterRepository();
    await verifyWith(repository, SCRIPT);
    const { id } = criteriaIn(await stateOf(repository))[1];
    repository.write({ "src/greet.js": `// Fixed\n${repository.read("src/greet.js")}` });
    const state = await stateOf(repository);
    const row = criteriaIn(state)[1];
    expect(row).toMatchObject({ id, expanded: true, label: expect.stringContaining("Stale (fail)") });
    expect(taskRow("", SUMMARY, state.standing).traits).toContain("failed");
    const linkAt = (lines) => withTodaysLines([row], () => lines)[0].children[1];
    expect(linkAt({ line: 3, endLine: 3 })).toMatchObject({ label: "greet.js:3", target: { file: { line: 2 } } });
    expect(linkAt({ line: 2, endLine: 2, isGone: true }).description).toBe("as verified · src");
  });

  test("the checks are green only when all five looked", async () => {
    const repository = greeterRepository({ scope: ["src/**"] });
    const before = rowOf(await stateOf(repository), "Checks");
    expect(before).toMatchObject({ tone: "quiet", description: "2 not run, 3 pass" });
    expect(labels(before.children).slice(3)).toEqual(["Commands · Not run", "Regressions · Not run"]);
    await verifyWith(repository, SCRIPT);
    const state = await stateOf(repository);
    expect(rowOf(state, "Checks")).toMatchObject({ tone: "quiet", description: "3 pass, 2 skipped" });
    for (const check of state.standing.checks) check.status = "pass";
    expect(rowOf(state, "Checks")).toMatchObject({ tone: "good", description: "5 pass" });
  });

  test("a sign-off and a waiver are each undone alone, however often they were given", async () => {
    const repository = greeterRepository({ scope: ["src/**"] }, { work: { "notes.txt": "Stray\n" } });
    await verifyWith(repository, [[submit([unverifiable(1), unverifiable(2), pass(3, LINE)])]]);
    const status = await readStatus(...(await openTask(repository)));
    const { assessment, report } = status;
    const finding = status.checks[0].findings[0].id;
    for (const id of [1, 1, 2]) await signOff(assessment.project.repository, report, id, "Tried it");
    await waive(status, finding, "Agreed");
    const offered = async () =>
      flattened(rowsUnderTask(await stateOf(repository), true))
        .flatMap(({ traits = [] }) => traits)
        .filter((trait) => /^(sign|waiv)/.test(trait));
    expect(await offered()).toEqual(["signed", "signed", "waived"]);
    await undoSignOff(assessment, report, 1);
    expect(await offered()).toEqual(["signable", "signed", "waived"]);
    await undoWaiver(assessment, finding);
    expect(await offered()).toEqual(["signable", "signed", "waivable"]);
  });

  test.each([
    [[0.5, 1.25], "2 runs · $1.75 in all"],
    [[null, 1.25], "2 runs · $1.25 plus an unknown cost"],
    [[null], "1 run · cost unknown"],
  ])("the history adds up the costs %j", (costs, description) => {
    const run = { id: "1", startedAt: "2026-01-01T00:00:00Z", outcome: "PASS", branch: "", model: "", flips: [] };
    const runs = costs.map((costUsd) => ({ ...run, usage: { costUsd, requests: 1, durationMs: 1 } }));
    expect(historyRow({ runs }, {})[0].description).toBe(description);
  });

  test("an OpenSpec scenario is shown as words", async () => {
    const scenario = "#### Scenario: Right password\n- **WHEN** `login` gets it\n- **THEN** a session starts\n";
    const spec = `## ADDED Requirements\n\n### Requirement: Sign in\n\n${scenario}`;
    const [row] = criteriaIn(
      await stateOf(createRepository({ "openspec/changes/auth/specs/auth/spec.md": spec }), "auth"),
    );
    expect(row.label).toBe("1. Right password • WHEN login gets it • THEN a session starts");
    expect(new MarkdownIt().render(row.tooltip)).toContain("<br>\n• WHEN <code>login</code> gets it<br>\n• THEN a");
    const edit = editRow({ kind: "reworded", before: "- **WHEN** a", after: "- **WHEN** b" }, {});
    expect(edit.label).toBe("• WHEN [-a-]{+b+}");
  });

  test("Kiro's criteria stand under their requirements", async () => {
    const requirement = (title, ...criteria) =>
      `### ${title}\n\n#### Acceptance Criteria\n\n${criteria.map((text, index) => `${index + 1}. ${text}\n`).join("")}\n`;
    const text = `# Cart\n\n${requirement("Requirement 1: Add", "Adds one", "Adds two")}${requirement("Requirement 2", "Empties")}`;
    const state = await stateOf(createRepository({ ".kiro/specs/cart/requirements.md": text }), "cart");
    expect(screen(rowsUnderTask(state, true)).slice(1, 7)).toEqual([
      "Requirement 1: Add",
      "  1. Adds one",
      "  2. Adds two",
      "Requirement 2",
      "  3. Empties",
      "The diff really lies in what these criteria are about",
    ]);
  });
});

test("a screenshot opens its image, and lists the steps that led to it", () => {
  const screenshots = [{ name: "filled", file: "screenshots/1.png", steps: ["open /", 'click button "Fill"'] }];
  const [row] = evidenceRows({ files: [], commands: [], quotes: [], screenshots }, { root: "", run: "1" }, "run");
  expect(row.target).toEqual({ kind: "image", path: row.image });
  expect(row.image).toMatch(/^run.screenshots.1\.png$/);
  expect(labels(row.children)).toEqual(["1. open /", '2. click button "Fill"']);
});

test.each([
  [
    "Names containing commas are always quoted",
    "Names containing commas may be quoted",
    "…aining commas [-are always-]{+may be+} quoted",
  ],
  ["空の名前は拒否される", "空の名前は許可される", "空の名前は[-拒否-]{+許可+}される"],
  ["Exits with 0", "", "[-Exits with 0-]"],
])("an edit of %s shows as a word diff", (before, after, label) => {
  const row = editRow({ kind: "reworded", subject: "1", before, after }, { root: "" });
  expect(row.label).toBe(label);
  expect(row.highlights.map((range) => label.slice(...range))).toEqual(label.match(/\[-.*?-\]|\{\+.*?\+\}/g));
});

test("every task of a long backlog is reached through a few short lists", () => {
  const tasks = Array.from({ length: 5000 }, (_, index) => ({
    ...SUMMARY,
    key: `T-${index}`,
    section: index % 5 ? "open" : "finished",
  }));
  const scene = {
    backlogs: [{ root: "r", name: "r", tasks, problems: [] }],
    filter: "",
    stateOf() {},
    progressOf() {},
  };
  const keysIn = (rows) => {
    expect(rows.length).toBeLessThan(150);
    return rows.flatMap((row) => (row.branch.kind === "task" ? row.subject.key : keysIn(rowsUnder(row, scene))));
  };
  expect(keysIn(topRows(scene)).sort()).toEqual(tasks.map(({ key }) => key).sort());
  const wayTo = (key, rows = topRows(scene)) =>
    rows
      .filter(leadsTo({ root: "r", key }, scene))
      .flatMap((row) =>
        row.branch.kind === "task" ? row.subject.key : [row.label, ...wayTo(key, rowsUnder(row, scene))],
      );
  expect(labels(topRows(scene).filter(leadsTo({ root: "r", key: "T-4995" }, scene)))).toEqual(["Finished"]);
  for (const { key } of tasks.slice(0, 300)) expect(wayTo(key).at(-1)).toBe(key);
  expect(wayTo("T-none")).toEqual([]);
  expect(keysIn(topRows({ ...scene, filter: "GREET t-4999" }))).toEqual(["T-4999"]);
});
