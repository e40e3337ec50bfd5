// node bench/tests-check/commits.mjs [--count 60] [--runners] [--warnings] REPOSITORY[@COMMIT]...
// Runs the check on each repository's latest commits that change or delete existing tests, and prints what it fails.
// With --runners it takes the commits that change a line about tests in a script, configuration or CI file instead.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { diffBetween, git } from "./history.mjs";
import { checkTests, isTestPath } from "./product.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { count: { type: "string", default: "60" }, runners: { type: "boolean" }, warnings: { type: "boolean" } },
});
const RUNNER_FILE =
  /workflows\/|\.travis|(package\.json|Makefile|tox\.ini|pyproject\.toml|pom\.xml|\.sh)$|(jest|vitest)\.config/;
const judgements = JSON.parse(readFileSync(new URL("judgements.json", import.meta.url), "utf8"));
const times = [];
const rows = {};
for (const argument of positionals) {
  const [directory, start = "HEAD"] = argument.split("@");
  const row = { commits: 0, pass: 0, warn: 0, fail: 0, unread: 0 };
  for (const label of Object.keys(judgements.labels)) row[label] = 0;
  rows[`${directory}@${git(directory, "rev-parse", "--short=10", start).trim()}`] = row;
  for (const commit of git(
    directory,
    "rev-list",
    "--no-merges",
    "--min-parents=1",
    start,
    "--",
    ...(values.runners ? ["*.yml", "*.json", "*.toml", "*.ini", "*.xml", "*.sh", "*Makefile", "*.config.*"] : []),
  )
    .trim()
    .split("\n")) {
    if (row.commits === Number(values.count)) break;
    if (!editsTests(directory, commit)) continue;
    const diff = await diffBetween(directory, `${commit}^`, commit);
    const began = performance.now();
    const { status, findings } = await checkTests(diff);
    times.push(performance.now() - began);
    const id = commit.slice(0, 10);
    const judged = judgements.commits[id]?.failed ?? "unread";
    row.commits += 1;
    row[status] += 1;
    if (status === "fail") row[judged] += 1;
    const shown = findings.filter(({ severity }) => severity === "fail" || values.warnings);
    if (shown.length > 0)
      console.log(`${id} ${status} (${judged}) ${git(directory, "log", "-1", "--format=%s", commit).trim()}`);
    for (const { severity, file, line, message } of shown) console.log(`  ${severity} ${file}:${line} ${message}`);
  }
}
console.table(rows);
times.sort((first, second) => first - second);
const percentile = (share) => Math.round(times[Math.floor(share * (times.length - 1))]);
console.log(
  `Milliseconds a commit, git's reads included: median ${percentile(0.5)}, 95th percentile ${percentile(0.95)}, most ${percentile(1)}.`,
);

/** Commits that only add lines to tests are too easy to count, so a line must have been changed or removed. */
function editsTests(directory, commit) {
  const patch = spawnSync("git", ["diff-tree", "-p", "-U0", "--no-renames", commit], {
    cwd: directory,
    maxBuffer: 2 ** 30,
  });
  // A partial clone lacks the files of some commits.
  const sections = patch.status === 0 ? String(patch.stdout).split(/^diff --git a\//m) : [];
  return sections.some((section) => {
    const path = section.slice(0, section.indexOf(" b/"));
    if (values.runners)
      return RUNNER_FILE.test(path) && /^[-+](?![-+]).*(?<!la)(test|mocha|verify)(?!.*[\d.]{4})/im.test(section);
    if (!/\.([cm]?[jt]sx?|py|go|rs|java|cs|rb|php)$/.test(path)) return false;
    return isTestPath(path)
      ? /^-(?!--)/m.test(section)
      : path.endsWith(".rs") && /^@@.*@@ mod tests?\b.*\n-/m.test(section);
  });
}
