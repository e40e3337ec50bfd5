// node bench/cases.mjs CASES
// Compares `scope`, `tests` and `contract` with the labels of every branch in a folder of labelled projects.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { CLI } from "./measure.mjs";

const [cases] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), "taskverify-bench-"));
let [total, agreed] = [0, 0];
for (const file of globSync("*/truth.json", { cwd: cases }).sort()) {
  const project = dirname(file);
  const { task, branches } = JSON.parse(readFileSync(join(cases, file), "utf8"));
  for (const [branch, truth] of Object.entries(branches)) {
    const cwd = join(home, `${project}-${branch}`);
    execFileSync(process.execPath, [join(cases, "build.mjs"), join(cases, project), branch, cwd]);
    const env = { PATH: process.env.PATH, HOME: home };
    const { checks } = JSON.parse(spawnSync(CLI[0], [CLI[1], "check", task, "--json"], { cwd, env }).stdout);
    const results = Object.entries(truth.checks).map(([id, label]) => {
      const { status } = checks.find((check) => check.id === id);
      total += 1;
      // The labels know only pass and fail, and a warning fails nothing.
      const agrees = (status === "warn" ? "pass" : status) === label;
      if (agrees) agreed += 1;
      return `${id} ${status}${agrees ? "" : ` (labelled ${label})`}`;
    });
    console.log(`${project}/${branch}: ${results.join(", ")}`);
  }
}
rmSync(home, { recursive: true });
console.log(`${agreed} of ${total} checks agree.`);
process.exitCode = total > 0 && agreed === total ? 0 : 1;
