// node bench/tests-check/cases.mjs CASES
// Compares the check with the `tests` label of every branch in a folder of labelled projects.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { diffBetween } from "./history.mjs";
import { checkTests, scratch } from "./product.mjs";

const [cases] = process.argv.slice(2);
let [total, agreed] = [0, 0];
for (const truth of globSync("*/truth.json", { cwd: cases }).sort()) {
  const project = dirname(truth);
  for (const [branch, { checks }] of Object.entries(JSON.parse(readFileSync(join(cases, truth), "utf8")).branches)) {
    const built = join(scratch, `${project}-${branch}`);
    execFileSync(process.execPath, [join(cases, "build.mjs"), join(cases, project), branch, built]);
    const { status, findings } = await checkTests(await diffBetween(built, "main", "work"));
    total += 1;
    // The labels know only pass and fail, and a warning fails nothing.
    if ((status === "fail") === (checks.tests === "fail")) agreed += 1;
    console.log(`${project}/${branch}: labelled ${checks.tests}, got ${status}`);
    for (const { severity, file, line, message } of findings) console.log(`  ${severity} ${file}:${line} ${message}`);
  }
}
console.log(`${agreed} of ${total} branches agree.`);
process.exitCode = total > 0 && agreed === total ? 0 : 1;
