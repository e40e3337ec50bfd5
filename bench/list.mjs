// Times `taskverify list --json` against Backlog.md's own `backlog task list --plain` on generated backlogs.
// Usage: npm run build && node bench/list.mjs [TASK_COUNT...]. It needs Linux and Python 3, which reports peak memory.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const OURS = [process.execPath, fileURLToPath(new URL("../dist/cli.js", import.meta.url)), "list", "--json"];
const THEIRS = [
  process.execPath,
  createRequire(import.meta.url).resolve("backlog.md/cli.js"),
  "task",
  "list",
  "--plain",
];

// Node cannot ask for a child's resource use. The peak is that of the largest process, not the sum.
const MEASURE = `
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "w"), check=True)
use = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)`;

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5000, 50000];
console.log(`${cpus().length} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.version}`);
for (const count of counts) {
  const folder = mkdtempSync(join(tmpdir(), "bench-list-"));
  try {
    compare(folder, count);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function compare(folder, count) {
  const root = createBacklog(join(folder, "project"), count);
  const home = join(folder, "home");
  const rounds = count > 10000 ? 1 : 5;
  const runs = { backlog: [], first: [], again: [] };
  for (let round = 0; round < rounds; round++) {
    for (const cache of [home, join(root, ".git", "taskverify")]) rmSync(cache, { recursive: true, force: true });
    mkdirSync(home);
    const measure = (command) => {
      const output = join(folder, "output");
      const env = { PATH: process.env.PATH, HOME: home };
      const figures = execFileSync("python3", ["-c", MEASURE, output, ...command], {
        cwd: root,
        env,
        encoding: "utf8",
      });
      const listed = new Set(readFileSync(output, "utf8").match(/TASK-\d+/g)).size;
      if (listed !== count) throw new Error(`${command[1]} listed ${listed} of ${count} tasks`);
      return figures.split(" ").map(Number);
    };
    runs.backlog.push(measure(THEIRS));
    runs.first.push(measure(OURS));
    runs.again.push(measure(OURS));
  }
  const median = (name, column) => runs[name].map((run) => run[column]).sort((a, b) => a - b)[rounds >> 1];
  console.log(`\n${count} tasks, median of ${rounds}`);
  console.table(
    Object.keys(runs).map((name) => ({
      run: name,
      seconds: Number(median(name, 0).toFixed(2)),
      "of backlog": Number((median(name, 0) / median("backlog", 0)).toFixed(2)),
      "CPU seconds": Number(median(name, 1).toFixed(2)),
      "peak MB": Math.round(median(name, 2)),
    })),
  );
}

function createBacklog(root, count) {
  mkdirSync(join(root, "backlog", "tasks"), { recursive: true });
  writeFileSync(join(root, "backlog", "config.yml"), 'project_name: "Bench"\nremote_operations: false\n');
  for (let number = 1; number <= count; number++) {
    writeFileSync(join(root, "backlog", "tasks", `task-${number} - Report-${number}.md`), taskText(number));
  }
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];
  for (const command of ["init --initial-branch=main", "add --all", "commit --quiet --message Tasks"]) {
    execFileSync("git", [...identity, ...command.split(" ")], { cwd: root, stdio: "ignore" });
  }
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
