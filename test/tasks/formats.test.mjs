import { describe, expect, test } from "vitest";
import { FIXTURES, filesOf, WORDINGS } from "./fixtures.mjs";
import { firstTask, read, textsOf } from "./support.mjs";

const SAVED_AS = {
  "CRLF and a byte-order mark": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "trailing spaces": (text) => text.replaceAll("\n", "  \n"),
  tabs: (text) => text.replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2)),
  "no-break spaces": (text) => text.replace(/(?<=\w|^-|\d\.|#) (?=[A-Za-z])/gm, "\u00a0"),
  "no final newline": (text) => text.trimEnd(),
  "asterisk bullets": (text) => text.replace(/^- (?=\[|\w+:|A )/gm, "* "),
  "full-width colons": (text) => text.replace(/^(title|- acceptance|#+ (?:Scenario|Story 2\.4|LIB-9)): /gm, "$1："),
};

const ARCHIVED_AT = {
  native: "tasks/done/LIB-4.md",
  "agent-project": "backlog/archive/lend.md",
  backlog: "backlog/completed/task-4 - Lend-books.md",
  kiro: ".kiro/specs/archive/lend/requirements.md",
  speckit: "specs/archive/004-lend/spec.md",
  openspec: "openspec/changes/archive/2026-03-02-add-loans/specs/loans/spec.md",
  taskmaster: "archive/tasks/tasks.json",
  "feature-list": "archive/feature_list.json",
  ralph: "scripts/ralph/archive/2026-03-02-loans/prd.json",
  bmad: "docs/stories/done/2.4.lend.md",
  markdown: "docs/archive/lending.md",
};

describe.each(Object.entries(FIXTURES))("%s", (format, fixture) => {
  test("gives the task, its located criteria and nothing that the implementer wrote", async () => {
    const { tasks, problems } = await read(filesOf(fixture));
    expect(problems).toEqual([]);
    expect(tasks).toMatchObject([{ format, id: fixture.id, key: fixture.id, title: "Lend books", done: false }]);
    expect(textsOf(tasks[0])).toEqual(WORDINGS);
    for (const { file, line, text } of tasks[0].criteria)
      expect(filesOf(fixture)[file].split("\n")[line - 1]).toContain(text);
    expect(tasks[0].description).toContain("Members borrow books.");
    expect(JSON.stringify(tasks)).not.toContain("SECRET");
  });

  test.each(Object.entries(SAVED_AS))("reads the same with %s", async (_name, save) => {
    expect(await read(filesOf({ ...fixture, text: save(fixture.text) }))).toEqual(await read(filesOf(fixture)));
  });

  test("keeps its id when archived, and is found in a package", async () => {
    const archived = await firstTask({ [ARCHIVED_AT[format]]: fixture.text });
    expect(archived).toMatchObject({ format, id: fixture.id, archived: true, done: true });
    expect(await firstTask({ [`packages/api/${fixture.file}`]: fixture.text })).toMatchObject({
      format,
      id: fixture.id,
    });
  });
});

async function criteriaIn(body, heading = "## Acceptance criteria") {
  return (await read({ "notes/export.md": `# Export\n\n${heading}\n${body}` })).tasks.flatMap(textsOf);
}

describe("an acceptance section", () => {
  test.each([
    "## 受入基準",
    "##受け入れ条件",
    "## 3. 完了条件（必須）",
    "【受け入れ基準】",
    "### 五、驗收標準",
    "**验收标准：**",
    "## 인수 조건",
    "## Critères d’acceptation",
    "## Akzeptanzkriterien",
    "## Criterios de aceptación",
    "## Critérios de Aceite",
    "## Criteri di accettazione",
    "## Acceptatiecriteria",
    "## Критерии приёмки",
    "## ✅ ACCEPTANCE CRITERIA:",
    "Acceptance criteria:",
    "Acceptance Criteria\n---",
    "## Definition of Done",
  ])("opens with %s", async (heading) => {
    expect(await criteriaIn("- One\n- Two\n", heading)).toEqual(["One", "Two"]);
  });

  test.each([
    "## Review & Acceptance Checklist",
    "## Acceptance criteria status",
    "## How to write acceptance criteria",
  ])("does not open with %s", async (heading) => {
    expect(await criteriaIn("- One\n", heading)).toEqual([]);
  });

  test.each([
    ["marks", "- [~] One\n- [X] Two\n- ✅ Three\n- Four ✅\n-[ ] Five", ["One", "Two", "Three", "Four", "Five"]],
    ["Japanese bullets", "・一つ\n・二つ\n\n１．三つ", ["一つ", "二つ", "三つ"]],
    [
      "labels",
      "- `AC1` — One\n- **AC-2:** Two\n- **AC3: Three** works\n\nAC4: Four",
      ["One", "Two", "Three works", "Four"],
    ],
    ["an issue's number", "- [ ] #42 no longer happens", ["#42 no longer happens"]],
    ["nested ticks", "- One\n  wrapped\n  - [x] inner\n- Two <!-- note -->", ["One\nwrapped\n- inner", "Two"]],
    ["bold groups", "**A:**\n1. One\n**B:**\n2. Two", ["One", "Two"]],
    ["code and comments", "```\n- No\n```\n<!--\n- No\n-->\n- Keeps `<!-- x -->`", ["Keeps `<!-- x -->`"]],
    [
      "placeholders",
      "- [Criterion]\n- **Given** [state], **Then** [outcome]\n- TBD\n- `[]` is printed",
      ["`[]` is printed"],
    ],
    [
      "a table",
      "| # | Given | Then | Done |\n|-|-|-|-|\n| 1 | no rows | a \\| b | ✅ |",
      ["Given: no rows; Then: a | b"],
    ],
    ["headings", "### AC1: One\n- a\n- b\n### AC2: Two\nc\n## Next\n- No", ["One\n- a\n- b", "Two\nc"]],
    [
      "scenarios",
      "**Given** a\n**Then** b\n\n**Given** c\n\n**Then** d",
      ["**Given** a\n**Then** b", "**Given** c\n\n**Then** d"],
    ],
    ["a Definition of Done after it", "- One\n## Definition of Done\n- No", ["One"]],
    ["subtasks within it", "- One\n### Subtasks\n- [ ] No", ["One"]],
  ])("reads %s", async (_name, body, expected) => {
    expect(await criteriaIn(body)).toEqual(expected);
  });

  test("opened by a label ends at the next label, or with the list item that it is", async () => {
    expect(await criteriaIn("- One\n\n**Files:**\n- no.ts", "**Acceptance criteria:**")).toEqual(["One"]);
    expect(await criteriaIn("  - One\n- Owner: nobody", "- Acceptance criteria:")).toEqual(["One"]);
  });

  test("is not opened from a code block inside a list", async () => {
    expect(await criteriaIn("   ```\n   Acceptance criteria:\n   - No\n   ```", "1. Send this:")).toEqual([]);
  });

  test("gives each criterion the group that it stands under", async () => {
    const task = await firstTask({
      "a.md": "# A\n## Acceptance criteria\n### Cart\n- Has a total\n### Receipt\n- Has a total",
    });
    expect(task.criteria.map((criterion) => criterion.context)).toEqual(["Cart", "Receipt"]);
  });
});

test("ticking a heading or a box changes no id", async () => {
  const text = "# Plan\n## Export\n### Acceptance criteria\n- [ ] One\n";
  const ticked = await firstTask({ "plan.md": text.replace("Export", "Export ✅").replace("[ ]", "[x]") });
  expect(ticked).toMatchObject({ id: (await firstTask({ "plan.md": text })).id, title: "Export", done: true });
});

test("native front matter is read as its writer meant it", async () => {
  const text = `---
id: 007
title: Fix: the totals
scope: src/**, test/**
outOfScope: Billing, which is another team's
verification_commands: npm test
acceptance:
  - Prints: a header
  - Closes #12 too
  - Has a footer # a comment
---`;
  const task = await firstTask({ "tasks/a.md": text });
  expect(task).toMatchObject({
    id: "007",
    title: "Fix: the totals",
    scope: ["src/**", "test/**"],
    outOfScope: ["Billing, which is another team's"],
    verificationCommands: ["npm test"],
  });
  expect(textsOf(task)).toEqual(["Prints: a header", "Closes #12 too", "Has a footer"]);
});

test("a native task is told what it holds that is not read", async () => {
  const text = "---\nverify: npm test\nacceptance: One\n---\n## Acceptance criteria\n- Two\n";
  expect((await read({ "tasks/a.md": text })).problems).toMatchObject([
    { line: 2, message: expect.stringContaining('name it "verification_commands"') },
    { line: 5, message: expect.stringContaining('move them to "acceptance"') },
  ]);
});

test.each([
  ["taskmaster", ".taskmaster/tasks/task_004.txt"],
  ["feature-list", "progress/lending.md"],
  ["openspec", "openspec/changes/add-loans/.openspec.yaml"],
  ["kiro", ".kiro/specs/lend/spec.json"],
  ["bmad", "docs/sprint-artifacts/sprint-status.yaml"],
])("a %s task owns %s", async (format, path) => {
  expect((await firstTask({ ...filesOf(FIXTURES[format]), [path]: "" })).ownFiles).toContain(path);
});

test("an agent-project task takes the first key for criteria and names its steering files", async () => {
  const text =
    "## a-1: A\n- accept: No\n- task_acceptance_criteria: One ⏎ more\n- verify: run `npm test` first\n- no_diff: a report\n";
  const [task] = (await read({ "plan/backlog/a-1.md": text }, { repositoryName: "shop" })).tasks;
  expect(textsOf(task)).toEqual(["One\nmore"]);
  expect(task).toMatchObject({
    verificationCommands: ["npm test"],
    noDiff: "a report",
    steeringFiles: { rules: ["plan/rules.md"], context: ["plan/context/shop.md"] },
  });
});

test("an OpenSpec scenario is inherited only if a modified requirement repeats it", async () => {
  const spec = (title, limit) =>
    `## ${title}\n### Requirement: Loans\n#### Scenario: Lend\n- **THEN** it is out\n#### Scenario: Limit\n- **THEN** ${limit} at most\n`;
  const task = await firstTask({
    "openspec/specs/loans/spec.md": spec("Requirements", 3),
    "openspec/changes/more/specs/loans/spec.md": spec("MODIFIED Requirements", 5),
    "openspec/changes/more/tasks.md": "",
  });
  expect(task.criteria).toMatchObject([
    { inherited: true, context: "Requirement: Loans" },
    { text: "Limit\n- **THEN** 5 at most" },
  ]);
  expect(task.criteria[1].inherited).toBeUndefined();
  expect(task.ownFiles).toContain("openspec/changes/more/tasks.md");
});

test("JSON criteria fall back from key to key, and one string is a list of one", async () => {
  const features = [
    { id: 1, acceptance: "One", steps: ["No"] },
    { id: 2, acceptance_criteria: [], steps: [{ text: "Two", done: true }] },
    { id: 3, description: "Three", passes: true },
  ];
  const { tasks } = await read({ "feature_list.json": JSON.stringify({ phases: [{ name: "First", features }] }) });
  expect(tasks.map((task) => [textsOf(task), task.done])).toEqual([
    [["One"], false],
    [["Two"], false],
    [["Three"], true],
  ]);
});

test("progress logs and the rest of a spec folder are the task's own files", async () => {
  const files = { ...filesOf(FIXTURES.ralph), ...filesOf(FIXTURES.speckit) };
  for (const path of ["scripts/ralph/progress.txt", "claude-progress.txt", "specs/004-lend/plan.md", "src/progress.md"])
    files[path] = "";
  expect((await read(files)).tasks.map((task) => task.ownFiles)).toEqual([
    ["scripts/ralph/prd.json", "claude-progress.txt", "scripts/ralph/progress.txt"],
    ["specs/004-lend/spec.md", "specs/004-lend/plan.md", "claude-progress.txt"],
  ]);
});

test.each(
  [
    ["tasks/a.md", "---\nid: a\nacceptance:\n  - `x` works\n---", 4, /not valid YAML.*quotes/],
    ["tasks/a.md", "---\nid: a\nscope: [*.md]\nacceptance: One\n---", 3, /alias: put the value in quotes/],
    ["tasks/a.md", "---\nid: a\nacceptance:\n  - One\n", 1, /never closed/],
    ["tasks/a.md", "---\nid: a\nacceptance:\n  - text: One\n    chek: x\n---", 4, /"text", "check" and "context" only/],
    ["tasks/a.md", "---\nid: a\nacceptance:\n  * One\n  * Two\n---", 4, /YAML/],
    [
      "tasks/a.md",
      "# A\n## Acceptance criteria\n<<<<<<< HEAD\n- One\n=======\n- Two\n>>>>>>> b\n",
      3,
      /merge conflict/,
    ],
    ["tasks/a.md", Buffer.from("\ufeff---\nid: a\n---", "utf16le"), 1, /save it as UTF-8/],
    ["notes.md", Buffer.from("# Café\n## Acceptance criteria\n- Crème", "latin1"), 1, /not UTF-8/],
    ["notes.md", "## A\n### Acceptance criteria\n- One\n".repeat(501), 1502, /over 500 acceptance sections/],
    ["backlog/tasks/a.md", "# A\n```js\nrun()\n## Acceptance Criteria\n- One", 2, /code block is never closed/],
    ["tasks/a.md", "x".repeat(1024 * 1024 + 1), 1, /limit of 1 MB/],
    ["prd.json", '{"stories": [\n{"id": 1}\n{"id": 2}]}', 3, /comma expected/],
    ["prd.json", '{"stories": [{"id": 1,\n"acceptanceCriteria": [3]}]}', 2, /must be a string/],
  ].map((row) => [row[3], ...row]),
)("a broken file is a located problem and hides nothing else: %s", async (_name, file, text, line, message) => {
  const { tasks, problems } = await read({ [file]: text, ...filesOf(FIXTURES.kiro) });
  expect(problems).toEqual([{ file, line, message: expect.stringMatching(message) }]);
  expect(tasks.map((task) => task.format)).toEqual(["kiro"]);
});
