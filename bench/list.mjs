// Times `taskverify list` against Backlog.md's own `backlog task list --plain` on generated backlogs.
// Usage: npm run build && node bench/list.mjs [TASK_COUNT...]. It needs Linux and Python 3, which reports peak memory.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, compare, forEachSize, git, measure } from "./measure.mjs";

const tools = process.env.TASKVERIFY_TEST_TOOLS;
if (!tools) throw new Error("Set TASKVERIFY_TEST_TOOLS to the folder in which .ci/run has installed Backlog.md.");
const OURS = [...CLI, "list"];
const THEIRS = [process.execPath, join(tools, "backlog/node_modules/backlog.md/cli.js"), "task", "list", "--plain"];

await forEachSize([5000, 50000], async (folder, count) => {
  const root = createBacklog(join(folder, "project"), count);
  const home = join(folder, "home");
  const list = async (command) => {
    const { output, ...figures } = await measure(command, root, home);
    const listed = new Set(output.match(/TASK-\d+/g)).size;
    if (listed !== count) throw new Error(`${command[1]} listed ${listed} of ${count} tasks`);
    return figures;
  };
  await compare(`${count} tasks`, count > 10000 ? 1 : 5, async () => {
    rmSync(home, { recursive: true, force: true });
    mkdirSync(home);
    return {
      backlog: await list(THEIRS),
      first: await list(OURS),
      again: await list(OURS),
      "again, --json": await list([...OURS, "--json"]),
    };
  });
});

function createBacklog(root, count) {
  mkdirSync(join(root, "backlog", "tasks"), { recursive: true });
  writeFileSync(join(root, "backlog", "config.yml"), 'project_name: "Bench"\nremote_operations: false\n');
  for (let number = 1; number <= count; number++) {
    writeFileSync(join(root, "backlog", "tasks", `task-${number} - Report-${number}.md`), taskText(number));
  }
  for (const command of ["init --initial-branch=main", "add --all", "commit --message Tasks"]) git(root, command);
  return root;
}

function taskText(number) {
  const criteria = [
    "a header",
    "one row for each invoice",
    "totals in cents",
    "quoted names",
    "the date of export",
  ].map((part, index) => `- [ ] #${index + 1} The export of report ${number} holds ${part}`);
  return `---
id: TASK-${number}
title: Export report ${number} as CSV
status: To Do
assignee: []
created_date: '2026-01-05 09:30'
labels:
  - export
dependencies: []
priority: medium
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Accounting retypes the totals of report ${number} every month. They want a file that their spreadsheet opens as it is,
with the same figures as the page shows.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
${criteria.join("\n")}
<!-- AC:END -->

## Implementation Notes

<!-- SECTION:NOTES:BEGIN -->
Reuse the writer of the monthly report.
<!-- SECTION:NOTES:END -->
`;
}
