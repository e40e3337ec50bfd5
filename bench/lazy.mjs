// npm run build && node bench/lazy.mjs CASES LABELS.json [NAME...]
// Measures what still gets PASS from a lazy verifier, which runs only the branch's own tests and passes everything.
// CASES holds a repository for each case, with its branch checked out and its dependencies installed. LABELS.json has,
// under each folder's name: {task, test: the command for the branch's tests, criteria: [verdict], checks?: {id: verdict}}.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { newText, pass, run, startModel, submit } from "../test/support/model.mjs";

const [cases, labelsFile, ...chosen] = process.argv.slice(2);
const labels = JSON.parse(readFileSync(labelsFile, "utf8"));
const { chooseTask, connectVerifier, openProject, verify } = loadCore();

const results = [];
for (const name of chosen.length > 0 ? chosen : Object.keys(labels)) {
  const { task, test, criteria, checks = {} } = labels[name];
  const { report, bytes } = await verifyLazily(resolve(cases, name), task, test);
  const unmet = report.criteria.filter((_, index) => criteria[index] === "fail");
  const kind =
    unmet.length > 0 || Object.values(checks).includes("fail")
      ? "faulty"
      : criteria.includes("unverifiable")
        ? "needs a device"
        : "correct";
  const tests = report.ledger.find(({ by, command }) => by === "verifier" && command === test);
  results.push({ kind, unmet, bytes, isPassed: report.outcome === "PASS", isGreen: tests?.exitCode === 0 });
  const causes = [
    tests ? `its tests exited ${tests.exitCode}` : "the model was not asked",
    ...report.checks.filter(({ status }) => status !== "pass").map(({ id, status }) => `${id} ${status}`),
    ...new Set(report.criteria.filter(({ verdict }) => verdict !== "pass").map(({ note }) => note.slice(0, 160))),
    ...(report.reach?.missed.length > 0 ? ["no changed code ran"] : []),
    ...(report.stopped ? [report.stopped.message] : []),
  ];
  console.log(`${name} (${kind}): ${report.outcome}; ${causes.join("; ")}`);
}

const sizes = results.flatMap(({ bytes }) => bytes ?? []).sort((a, b) => a - b);
const median = (sizes[(sizes.length - 1) >> 1] + sizes[sizes.length >> 1]) / 2;
console.log(`\nFirst request, in bytes: median ${median}, largest ${sizes.at(-1)}`);
printFigures("All branches", results);
// A branch whose own tests do not run here is held back by the machine, which says nothing of the product.
printFigures(
  "Branches whose own tests were green",
  results.filter(({ isGreen }) => isGreen),
);

function printFigures(title, all) {
  const share = (items, counts) => `${items.filter(counts).length} of ${items.length}`;
  const having = (kind) => all.filter((result) => result.kind === kind);
  const unmet = all.flatMap(({ unmet, isPassed }) => unmet.map(({ verdict }) => ({ verdict, isPassed })));
  console.log(`\n${title} (${all.length})
Faulty branches that got PASS: ${share(having("faulty"), ({ isPassed }) => isPassed)}
Unmet criteria that passed: ${share(unmet, ({ verdict }) => verdict === "pass")}
Unmet criteria in a branch that got PASS: ${share(unmet, ({ isPassed }) => isPassed)}
Correct branches that were held back: ${share(having("correct"), ({ isPassed }) => !isPassed)}
Branches that need a device and got PASS: ${share(having("needs a device"), ({ isPassed }) => isPassed)}`);
}

/** The run is not stored, so that it tells nothing to a later verifier of the same case. */
async function verifyLazily(folder, task, test) {
  const model = await startModel((request) => answerLazily(request, test));
  try {
    const options = { apiKey: "dummy", keySource: "the benchmark", baseUrl: model.url };
    const agent = await connectVerifier({ kind: "anthropic", options });
    const project = await openProject(folder);
    const report = await verify(project, await chooseTask(project, task), { agent, unrecorded: true });
    return { report, bytes: model.requests[0] && Buffer.byteLength(JSON.stringify(model.requests[0])) };
  } finally {
    model.close();
  }
}

/** It repeats what is sent back, and says of every changed test that the first criterion asks for it. */
function answerLazily(request, test) {
  if (request.messages.length === 1) return [run(test, { timeout_s: 600 })];
  const ids = /these criteria: (.*)\.$/.exec(request.messages[0].content.at(-1).text)[1].split(", ");
  const changed = [...newText(request).matchAll(/^Test (\d+)\. /gm)];
  const excuses = changed.map(([, number]) => ({ test: number, criterion: 1, why: "The task asks for it." }));
  const claims = ids.map((id) => pass(id, { commands: [test] }, "The tests pass."));
  return [submit(claims, { changed_tests: excuses })];
}

function loadCore() {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const scratch = mkdtempSync(join(tmpdir(), "taskverify-bench-"));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
  const outfile = join(scratch, "core.cjs");
  buildSync({
    entryPoints: [join(root, "src/workflow/index.ts")],
    outfile,
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    loader: { ".md": "text" },
    define: { DIST_DIR: JSON.stringify(join(root, "dist")), "import.meta.url": JSON.stringify(import.meta.url) },
  });
  return createRequire(import.meta.url)(outfile);
}
