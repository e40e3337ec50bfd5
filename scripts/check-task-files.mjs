// Reads a folder of sample workspaces and compares each with its expected.json.
// Usage: node scripts/check-task-files.mjs FOLDER, where FOLDER holds <format>/<sample>/expected.json.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as esbuild from "esbuild";
import { globSync } from "tinyglobby";

const [folder] = process.argv.slice(2);
const samples = folder ? globSync("*/*/expected.json", { cwd: folder }).map(dirname).sort() : [];
if (samples.length === 0) {
  console.error("Usage: node scripts/check-task-files.mjs FOLDER, where FOLDER holds <format>/<sample>/expected.json");
  process.exit(2);
}

const { discoverTasks } = await loadDiscovery();
let exact = 0;
for (const sample of samples) {
  const expected = JSON.parse(readFileSync(join(folder, sample, "expected.json"), "utf8")).tasks;
  const list = await discoverTasks(join(folder, sample), { folders: [] });
  const faults = differences(list, expected, dirname(sample));
  if (faults.length === 0) exact++;
  console.log(`${faults.length === 0 ? "ok  " : "FAIL"} ${sample}`);
  for (const fault of faults) console.log(`       ${fault}`);
}
console.log(`${exact} of ${samples.length} samples read exactly`);
process.exitCode = exact === samples.length ? 0 : 1;

function differences({ tasks, problems }, expected, format) {
  const faults = problems.map((problem) => `${problem.file}:${problem.line}: ${problem.message}`);
  if (tasks.length !== expected.length) return [...faults, `${tasks.length} tasks, expected ${expected.length}`];
  for (const [index, task] of tasks.entries()) {
    const { title, criteria } = expected[index];
    if (task.format !== format) faults.push(`${task.key} was read as ${task.format}`);
    if (!task.title.includes(title)) faults.push(`${task.key} is titled "${task.title}", expected "${title}"`);
    if (task.criteria.length !== criteria.length) {
      faults.push(`${task.key} has ${task.criteria.length} criteria, expected ${criteria.length}`);
    }
    const wrong = criteria.findIndex((words, position) => !task.criteria[position]?.text.includes(words));
    if (wrong >= 0) faults.push(`${task.key}: criterion ${wrong + 1} does not hold "${criteria[wrong]}"`);
  }
  return faults;
}

async function loadDiscovery() {
  const scratch = mkdtempSync(join(tmpdir(), "check-task-files-"));
  process.on("exit", () => rmSync(scratch, { recursive: true }));
  const outfile = join(scratch, "discovery.cjs");
  await esbuild.build({
    entryPoints: [fileURLToPath(new URL("../src/workflow/project/discover.ts", import.meta.url))],
    outfile,
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    define: { "import.meta.url": JSON.stringify(pathToFileURL(outfile).href) },
  });
  return (await import(pathToFileURL(outfile).href)).default;
}
