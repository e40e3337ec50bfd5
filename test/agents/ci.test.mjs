import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { CLI, cli, DUMMY_KEY } from "../support/cli.mjs";
import { fail, pass, run, submit, unverifiable } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, nativeTask, needsSandbox, SANDBOX_FLAGS } from "../support/verify.mjs";
import { FIXED, GREET, greeterJudge, modelFor, testTool } from "./support.mjs";

const require = createRequire(import.meta.url);
const JUNIT_SCHEMA = require.resolve("mocha-junit-reporter/test/resources/jenkins-junit.xsd");

/** The package's own matchers may fetch a schema, so only the copy that it ships is used, with its validator. */
function sarifErrors(log) {
  const beside = createRequire(require.resolve("@microsoft/jest-sarif"));
  const ajv = new (beside("ajv"))({ schemaId: "auto", format: "full" });
  ajv.addMetaSchema(beside("ajv/lib/refs/json-schema-draft-04.json"));
  return ajv.validate(beside("./schemas/sarif-2.1.0-rtm.5.json"), log) ? [] : ajv.errors;
}

function needsProgram(context, name) {
  if (spawnSync(name, ["--version"]).error) context.skip(`${name} is not installed`);
}

async function withFiles(repository, args, model) {
  const folder = join(temporaryFolder(), "new");
  const files = ["junit", "sarif", "summary"].flatMap((name) => [`--${name}`, join(folder, name)]);
  const result = await cli(repository.root, [...args, ...files], { model });
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const xmllint = (...more) =>
    execFileSync("xmllint", ["--nonet", ...more, join(folder, "junit")], { encoding: "utf8", stdio: "pipe" }).trim();
  const sarif = JSON.parse(read("sarif"));
  xmllint("--noout", "--schema", JUNIT_SCHEMA);
  expect(sarifErrors(sarif)).toEqual([]);
  return { ...result, sarif, summary: read("summary"), xpath: (path) => xmllint("--xpath", path) };
}

test("JUnit and SARIF are valid for awkward text, and only a pass looks like one", async (context) => {
  needsProgram(context, "xmllint");
  const awkward = 'Prints <b a="1">&amp; ]]> [x](https://example.com) {0} 日本語';
  const repository = greeterRepository(
    { acceptance: ["Greets", awkward, "Prints on paper"], scope: ["src/**"] },
    { work: { "odd name #é.txt": "outside\n" } },
  );
  const noisy = String.raw`printf '\033[31m\000\001 \357\277\277 </failure>'`;
  const verdicts = [
    pass(1, { commands: [GREET] }),
    fail(2, { commands: [noisy], files: ["src/greet.js:2"] }, "Wrong \u0007 \ud800 <here>"),
    unverifiable(3),
    pass(4, { files: ["src/greet.js:1"] }),
  ];
  // The fail's command does the same on the base, so the verifier is asked once whether it stands.
  const model = await modelFor([[run(GREET), run(noisy)], [submit(verdicts)], [submit(verdicts)]]);
  const { code, sarif, summary, xpath } = await withFiles(repository, ["verify", "T-1", ...SANDBOX_FLAGS], model);

  expect(code).toBe(1);
  expect(xpath("concat(//testsuite/@tests, ' ', //testsuite/@failures, ' ', //testsuite/@skipped)")).toBe("9 2 3");
  expect(xpath("count(//testcase[@name='Check: regressions']/skipped)")).toBe("1");
  expect(xpath("string(//testcase[failure]/@name)")).toBe(`2. ${awkward}`);
  expect(xpath("string(//testcase[3]/skipped)")).toContain("unverifiable: It needs a device");
  const { results } = sarif.runs[0];
  const placed = results.map(
    ({ ruleId, level, locations: [{ physicalLocation: at }] }) =>
      `${level} ${ruleId} ${at.artifactLocation.uri}:${at.region.startLine}`,
  );
  expect(placed).toEqual([
    "error criterion-failed src/greet.js:2",
    "warning criterion-unverifiable tasks/T-1.md:1",
    "error scope odd%20name%20%23%C3%A9.txt:1",
  ]);
  expect(results[0].message.text).toContain(String.raw`\[x\](https://example.com) {{0}}`);
  expect(summary).toMatch(/^## ❌ Needs work: T-1/);
  expect(
    sarifErrors({ ...sarif, runs: [{ ...sarif.runs[0], results: [{ ...results[0], level: "bad" }] }] }),
  ).not.toEqual([]);

  repository.write({ "src/greet.js": "" });
  const stale = await withFiles(repository, ["report", "T-1"]);
  expect(stale.xpath("string(//testcase[1]/skipped)")).toContain("stale pass");
});

test("a file that cannot be written is named before anything is spent", async () => {
  const model = await modelFor(greeterJudge);
  const { code, stderr } = await cli(greeterRepository().root, ["verify", "T-1", "--junit", "src"], { model });
  expect([code, stderr, model.requests]).toEqual([2, expect.stringContaining("src cannot be written"), []]);
});

describe("verify --all", () => {
  const task = (id, fields) => nativeTask({ id, acceptance: ["Greets", "Refuses"], ...fields });
  const backlog = (work) =>
    greeterRepository(
      {},
      {
        base: {
          "tasks/T-2.md": task("T-2"),
          "tasks/T-3.md": task("T-3", { status: "done" }),
          "tasks/T-4.md": task("T-4", { acceptance: [] }),
        },
        work: { "src/greet.js": FIXED, ...work },
      },
    );
  const ALL = ["verify", "--all", ...SANDBOX_FLAGS];
  const outcomes = ({ reports }) => reports.map(({ task, outcome }) => `${task.id} ${outcome}`);

  test("takes the open tasks and those that the branch finished", async (context) => {
    needsProgram(context, "xmllint");
    const repository = backlog({ "tasks/T-2.md": task("T-2", { status: "done" }) });
    const result = await withFiles(repository, [...ALL, "--json"], await modelFor(greeterJudge));
    expect([result.code, outcomes(result.json())]).toEqual([0, ["T-2 PASS", "T-1 PASS"]]);
    expect(result.json().skipped).toMatchObject([{ task: "T-4" }]);
    expect(result.summary).toMatch(/^## ✅ Pass: 2 of 2[\s\S]*\| skipped \| T-4/);
  });

  test.for([
    ["removes", null],
    ["empties", task("T-2", { acceptance: [] })],
  ])("does not pass a branch that %s a task", async ([, text]) => {
    const { code, stdout } = await cli(backlog({ "tasks/T-2.md": text }).root, ALL, {
      model: await modelFor(greeterJudge),
    });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/NEEDS_WORK +T-2/)]);
  });

  test("is an ERROR for an unreadable file, and stops asking a service that refuses", async (context) => {
    needsProgram(context, "xmllint");
    const model = await modelFor([{ status: 401 }]);
    const result = await withFiles(
      backlog({ "tasks/T-5.md": "---\nid: T-5\nacceptance: [\n---\n" }),
      [...ALL, "--json"],
      model,
    );
    expect([result.code, model.requests.length]).toEqual([2, 1]);
    expect(result.json().errors.map(({ task }) => task)).toEqual(["tasks/T-5.md", "T-2"]);
    expect([result.xpath("count(//error)"), result.sarif.runs[0].invocations[0].executionSuccessful]).toEqual([
      "3",
      false,
    ]);
  });
});

describe("the example with a job for each task", () => {
  const FILE = "examples/github-actions/matrix.yml";
  const { jobs, concurrency } = parse(readFileSync(FILE, "utf8"));

  test("passes actionlint", async (context) => {
    expect(await execa(testTool(context, "bin/actionlint"), [FILE], { reject: false })).toMatchObject({
      exitCode: 0,
      stdout: "",
    });
  });

  test("may upload SARIF in a private repository", () => {
    const uploading = Object.values(jobs).filter(({ steps }) => steps.some(({ uses }) => /upload-sarif/.test(uses)));
    expect(uploading).toMatchObject([{ permissions: { actions: "read", "security-events": "write" } }]);
  });

  test("another label cancels no run, starts no verification and does not report as the required check", () => {
    const meet = (event) => {
      const github = { event, ref: "refs/pull/1/merge", run_id: "77" };
      const context = JSON.parse(JSON.stringify({ github }), data.reviver);
      const evaluate = (_, source) =>
        new Evaluator(new Parser(new Lexer(source).lex().tokens, ["github"], []).parse(), context)
          .evaluate()
          .coerceString();
      return [concurrency.group, jobs.list.if, jobs.verified.name].map((text) =>
        text.replace(/\$\{\{(.*?)\}\}/gs, evaluate),
      );
    };
    const verifying = ["taskverify-refs/pull/1/merge", "true", "verified"];
    expect(meet({ action: "synchronize" })).toEqual(verifying);
    expect(meet({ action: "labeled", label: { name: "contract-approved" } })).toEqual(verifying);
    expect(meet({ action: "labeled", label: { name: "bug" } })).toEqual(["taskverify-77", "false", "label ignored"]);
  });

  /** Runs a step's own script on a new checkout such as Actions makes: detached, with no local branch and no origin/HEAD. */
  async function runStep(job, repository, env) {
    const [cwd, temporary] = [temporaryFolder("checkout"), temporaryFolder("runner")];
    const git = (...args) => execFileSync("git", args, { cwd, stdio: "pipe" });
    git("init", "--quiet");
    git("fetch", "--quiet", repository.root, "+refs/heads/*:refs/remotes/origin/*");
    git("checkout", "--quiet", "--detach", "origin/work");
    symlinkSync(dirname(CLI), join(temporary, "taskverify"));
    writeFiles(temporary, { output: "" });
    const script = jobs[job].steps.find(({ id }) => id === job).run;
    const { exitCode } = await execa("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", script], {
      cwd,
      reject: false,
      env: {
        BASE: repository.git("rev-parse", "main"),
        RUNNER_TEMP: temporary,
        GITHUB_OUTPUT: join(temporary, "output"),
        GITHUB_STEP_SUMMARY: join(temporary, "output"),
        GITHUB_EVENT_NAME: "pull_request",
        GITHUB_HEAD_REF: "work",
        ...env,
      },
    });
    return [exitCode, readFileSync(join(temporary, "output"), "utf8").trim()];
  }

  test("feeds its matrix from list --json", async (context) => {
    needsProgram(context, "jq");
    const repository = greeterRepository(
      {},
      { base: { "tasks/T-2.md": nativeTask({ id: "T-2", acceptance: ["Works"] }) } },
    );
    const listed = (env) => runStep("list", repository, env);
    expect(await listed({ GITHUB_HEAD_REF: "feature/t-1-greeting" })).toEqual([0, 'tasks=["T-1"]']);
    expect(await listed()).toEqual([0, "tasks=[]"]);
    expect(await listed({ GITHUB_EVENT_NAME: "workflow_dispatch", GITHUB_HEAD_REF: "", BASE: "main" })).toEqual([
      0,
      'tasks=["T-1","T-2"]',
    ]);
    repository.commit({ "tasks/T-2.md": null });
    expect(await listed({ GITHUB_HEAD_REF: "t-1" })).toEqual([0, 'tasks=["T-1","T-2"]']);
    repository.commit({ "tasks/T-1.md": "---\nid: T-1\nacceptance: [\n---\n" });
    expect(await listed()).toEqual([1, ""]);
  });

  test("checks the diff of work that has no task, until a reviewer's label lets it through", async (context) => {
    needsProgram(context, "jq");
    const tests = (mark) => ({ "test/a.test.js": `test${mark}("greets", () => expect(greet()).toBe("Hello"));\n` });
    const repository = greeterRepository({}, { base: tests(""), work: tests(".skip") });
    expect(await runStep("list", repository, { APPROVED: "false" })).toEqual([1, "tasks=[]"]);
    expect(await runStep("list", repository, { APPROVED: "true" })).toEqual([0, "tasks=[]"]);
  });

  test("fails an edited contract until a reviewer's label accepts it", async (context) => {
    needsProgram(context, "jq");
    needsSandbox(context);
    const reworded = nativeTask({ acceptance: ["Greets the person named", "Exits 1 with no name"] });
    const repository = greeterRepository({}, { work: { "src/greet.js": FIXED, "tasks/T-1.md": reworded } });
    const model = await modelFor(greeterJudge);
    const env = { CI: "true", TASK: "T-1", ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: model.url };
    expect(await runStep("verify", repository, { ...env, APPROVED: "false" })).toEqual([
      1,
      expect.stringContaining("**contract: fail.**"),
    ]);
    expect(await runStep("verify", repository, { ...env, APPROVED: "true" })).toEqual([
      0,
      expect.stringMatching(/^## ✅ Pass[\s\S]*Accepted edits[\s\S]*Exits 1 with no name/),
    ]);
    const other = await cli(repository.root, ["verify", "T-1", "--accept-contract", "0123456789abcdef"], {
      model,
      env,
    });
    expect([other.code, other.stderr]).toEqual([2, expect.stringContaining("has changed since it was approved")]);
  });
});
