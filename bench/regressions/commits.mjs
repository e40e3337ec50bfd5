// node bench/regressions/commits.mjs [--count 13] [--keep FILE] FOLDER[@COMMIT][=TEST COMMAND]...
// Verifies each repository's latest commits that change its code, with no model, and counts fails and warnings.
// With --keep, the results of `regressions` are read from that file or added to it, and only `tests` is taken anew.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { isCode, isTest, openSample } from "./sample.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { count: { type: "string", default: "13" }, keep: { type: "string" } },
});
const kept = values.keep && existsSync(values.keep) ? JSON.parse(readFileSync(values.keep, "utf8")) : {};
const COLUMNS = ["commits", "pass", "warn", "fail", "skipped", "tests warn", "tests fail", "either"];
const total = Object.fromEntries(COLUMNS.map((column) => [column, 0]));
const rows = {};
for (const argument of positionals) {
  const { name, head, git, take, checks } = openSample(argument);
  const changesCode = (commit) =>
    git("diff-tree", "-r", "--name-only", "--no-commit-id", commit)
      .split("\n")
      .some((path) => isCode(path) && !isTest(path));
  const row = Object.fromEntries(COLUMNS.map((column) => [column, 0]));
  rows[name] = row;
  for (const commit of git("rev-list", "--no-merges", "--min-parents=1", head).split("\n")) {
    if (row.commits === Number(values.count)) break;
    if (!changesCode(commit)) continue;
    const base = take(`${commit}^`);
    take(commit);
    const { tests, regressions = kept[commit] } = kept[commit]
      ? checks(base, "check")
      : checks(base, "verify", "--verifier", "none");
    kept[commit] = regressions;
    if (values.keep) writeFileSync(values.keep, JSON.stringify(kept));

    const findings = [...regressions.findings, ...tests.findings];
    const counted = ["commits", regressions.status, `tests ${tests.status}`, findings.length > 0 && "either"];
    for (const column of counted.filter((each) => COLUMNS.includes(each)))
      for (const sums of [row, total]) sums[column]++;
    console.log(
      `${commit.slice(0, 10)} ${regressions.status}: ${git("log", "-1", "--format=%s", commit)} (${regressions.summary})`,
    );
    for (const { severity, rule, file, line, message } of findings)
      console.log(`  ${severity} ${rule} ${file}:${line} ${message}`);
  }
}
console.table({ ...rows, total });
