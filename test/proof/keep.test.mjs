// One repository through a week: a task passes, its proof is kept and merged, and later branches meet it.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { findingsBrief } from "../../src/reports/brief";
import { acceptContract } from "../../src/workflow/agreement/accept";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { handOff } from "../../src/workflow/agreement/handoff";
import { keepProof } from "../../src/workflow/review/keep";
import { freePort } from "../browser/support.mjs";
import { cli } from "../support/cli.mjs";
import { pass, run, submit } from "../support/model.mjs";
import { greeterRepository, nativeTask, openTask, SANDBOX_FLAGS, verifyWith } from "../support/verify.mjs";

const LINE = { files: ["src/greet.js:2"] };
const GREETS = "Greets the person named";
const BREAK = { "src/greet.js": 'console.log("Hi, " + process.argv[2]);\n' };
let repository;
let probe;

const keep = (...flags) => cli(repository.root, ["keep", "T-1", ...SANDBOX_FLAGS, ...flags]);
const findings = (report, id) => report.checks.find((check) => check.id === id).findings;
const rules = (report) => ["contract", "regressions"].flatMap((id) => findings(report, id).map(({ rule }) => rule));
const verifyLater = async () => (await verifyWith(repository, undefined, { name: "T-2" })).report;

function startBranch(name, files) {
  repository.git("checkout", "--quiet", "-b", name, "main");
  repository.commit(files);
}

test("keep writes the probes that stand alone, says why not the others, and leaves the pass current", async () => {
  const acceptance = [GREETS, "Is short", "Takes any name", "Adds a line"];
  const later = nativeTask({ id: "T-2", title: "Later", acceptance: ["Anything"] });
  repository = greeterRepository({ acceptance, scope: ["src/**"] }, { base: { "tasks/T-2.md": later } });
  expect(await keep()).toMatchObject({ code: 2, stderr: expect.stringContaining("has not been verified") });
  await verifyWith(repository, [
    [
      run(
        `cat > $SCRATCH/greet.js <<'END'\nprocess.argv[2] = "Ada";\nrequire("${repository.root}/src/greet.js");\nEND`,
      ),
      run("node $SCRATCH/greet.js"),
      run('node src/greet.js "$RANDOM$RANDOM"'),
      run("git diff --stat base"),
    ],
    [
      submit([
        pass(1, { commands: ["#2"], output: "Hello, Ada" }),
        pass(2, LINE),
        pass(3, { commands: ["#3"] }),
        pass(4, { commands: ["#4"] }),
        pass(5, LINE),
      ]),
    ],
  ]);
  const { criteria } = (await keep("--json")).json();
  expect(criteria.map(({ files, reasons }) => [...files, ...reasons])).toEqual([
    [expect.stringMatching(/^\.taskverify\/proof\/T-1\/1-greets-the-person-named\.\w+\.sh$/)],
    ["It passed by reading, with no command."],
    [expect.stringContaining("does not pass when run alone")],
    [expect.stringContaining("reads this branch's history")],
  ]);
  [probe] = criteria[0].files;
  expect(repository.read(probe)).not.toContain(repository.root);
  expect(spawnSync("bash", [probe], { cwd: repository.root }).status).toBe(0);

  repository.commit({}, "Keep the proof");
  const result = (await cli(repository.root, ["report", "T-1", "--json"])).json();
  expect([result.outcome, result.stale, findings(result, "scope"), rules(result)]).toEqual(["PASS", undefined, [], []]);
  repository.write({ "src/other.js": "// Changed\n" });
  expect(await keep()).toMatchObject({ code: 2, stderr: expect.stringContaining("changed since it was verified") });
  repository.git("checkout", "--quiet", "--force", "main");
  repository.git("merge", "--quiet", "work");
});

test("a later branch that breaks the criterion fails with no model, and one that does not is left alone", async () => {
  startBranch("harmless", { "src/other.js": "// Changed\n" });
  expect((await verifyLater()).checks.at(-1)).toMatchObject({ id: "regressions", status: "pass" });
  startBranch("breaks", BREAK);
  const report = await verifyLater();
  expect([report.outcome, findings(report, "regressions")]).toMatchObject([
    "NEEDS_WORK",
    [{ rule: "broken", file: probe, line: 2 }],
  ]);
  expect(findingsBrief(report)).toMatch(/T-1, criterion 1 "Greets the person named".*Hello, Ada.*Hi, Ada.*bash \.task/);
});

test("editing or deleting the probe hides nothing until a person accepts it", async () => {
  await handOff(...(await openTask(repository, "T-2")));
  repository.commit({ [probe]: null });
  expect(rules(await verifyLater())).toEqual(["contract-steering", "broken"]);
  await acceptContract(await findAgreement(...(await openTask(repository, "T-2"))));
  expect(rules(await verifyLater())).toEqual([]);

  startBranch("edits", { ...BREAK, [probe]: "exit 0\n" });
  expect(rules(await verifyLater())).toEqual(["contract-steering", "broken"]);
});

test("a probe that the base fails too is not blamed, and much proof neither overflows nor reaches the model", async () => {
  const large = `# ${"KEPT-WORDS ".repeat(30_000)}\n`;
  repository.git("checkout", "--quiet", "main");
  repository.commit({ ...BREAK, ".taskverify/proof/T-0/large.sh": large });
  startBranch("after", { "src/other.js": "// Changed\n", ".taskverify/proof/T-2/new.sh": large });
  const seen = { files: ["src/other.js:1"] };
  const { report, requests } = await verifyWith(repository, [[submit([pass(1, seen), pass(2, seen)])]], {
    name: "T-2",
  });
  expect(rules(report)).toEqual(["already-failing"]);
  expect(JSON.stringify(requests)).not.toContain("KEPT-WORDS");
});

test("with no sandbox, a probe keeps its build and its server, and names no folder of the run", async () => {
  const port = await freePort();
  const serve = (word) => `require("http").createServer((_, reply) => reply.end("${word}")).listen(${port});\n`;
  const later = nativeTask({ id: "T-2", title: "Later", acceptance: ["Anything"] });
  repository = greeterRepository(
    { acceptance: [GREETS] },
    { base: { "tasks/T-2.md": later, ".gitignore": "dist\n" }, work: { "src/server.js": serve("Hello") } },
  );
  const ask = `const ask = () => fetch("http://localhost:${port}/").then((reply) => reply.text()).then(console.log, ask);`;
  const calls = [
    run("mkdir dist && cp src/server.js dist/"),
    run("node dist/server.js", { background: true }),
    run(`cat > $SCRATCH/ask.js <<'END'\n${ask}\nask();\nEND`),
    run("node src/greet.js Ada && node $SCRATCH/ask.js"),
  ];
  const options = { noSandbox: true };
  await verifyWith(repository, [calls, [submit([pass(1, { commands: ["#4"] }), pass(2, LINE)])]], options);
  const [{ files, reasons }] = await keepProof(...(await openTask(repository)), options);
  expect(reasons).toEqual([]);
  expect(repository.read(files[0])).not.toContain(process.env.TASKVERIFY_TEST_ROOT);
  repository.commit({}, "Keep the proof");
  repository.git("branch", "--force", "main");
  startBranch("later", { "src/server.js": serve("Goodbye") });
  expect(rules((await verifyWith(repository, undefined, { ...options, name: "T-2" })).report)).toEqual(["broken"]);
});
