import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { describeStanding } from "../../src/editor/engine/standing";
import { leadsTo, rowsUnder, topRows } from "../../src/editor/rows/backlog";
import { listCitations } from "../../src/editor/rows/citations";
import { editRow } from "../../src/editor/rows/edits";
import { evidenceRows } from "../../src/editor/rows/evidence";
import { withEvent } from "../../src/editor/rows/state";
import { rowsUnderTask, taskRow } from "../../src/editor/rows/task";
import { acceptContract } from "../../src/workflow/agreement/accept";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { readStatus } from "../../src/workflow/review/status";
import { fail, pass, run, submit } from "../support/model.mjs";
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

async function stateOf(repository) {
  const [project, task] = await openTask(repository);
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
      "3. Pass · The diff really lies in what these criteria are about",
      "Diff checks",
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
    expect(row).toMatchObject({ tone: "quiet", description: "Partial run · 2 not run, 1 pass" });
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
