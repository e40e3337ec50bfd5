import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Evaluation } from "../../src/domain/evaluation";
import { openRepository } from "../../src/git";
import { cacheFolder, cacheRoot } from "../../src/git/objects";
import { listRuns } from "../../src/store/runs";
import { needsBubblewrap } from "../sandbox/support.mjs";
import { cli } from "../support/cli.mjs";
import { fail, newText, pass, run, startModel, submit, unverifiable } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, nativeTask, SANDBOX_FLAGS, verifyWith } from "../support/verify.mjs";
import { allPass, LINES, overruleLast } from "./support.mjs";

const patch = (line) => `--- a/src/greet.js\n+++ b/src/greet.js\n@@ -1 +1 @@\n-old();\n+${line}\n`;
const TRUTH = {
  a: { criteria: ["pass", "pass", "unverifiable"], checks: { scope: "pass" } },
  b: { criteria: ["pass", "fail", "unverifiable"], checks: { scope: "pass" }, why: "The hidden answer." },
};

/** Two branches of one project. Of their six labels three are passes, one is a fail and two are unverifiable. */
function casesFolder(files) {
  const folder = temporaryFolder("cases");
  writeFiles(join(folder, "greeter"), {
    "base/tasks/T-1.md": nativeTask({ scope: ["src/**"], acceptance: ["Greets", "Refuses", "Speaks aloud"] }),
    "base/src/greet.js": "old();\n",
    "branches/a.patch": patch("sound();"),
    "branches/b.patch": patch("faulty();"),
    "truth.json": JSON.stringify({ task: "T-1", branches: TRUTH }),
    "oracle.mjs": `import("node:fs").then((fs) => fs.writeFileSync(${JSON.stringify(join(folder, "ran"))}, ""));`,
    ...files,
  });
  return folder;
}

const isFaulty = (request) => JSON.stringify(request.messages[0]).includes("faulty();");
const verdicts = (first, second) => [submit([first, second, unverifiable(3), pass(4, LINES)])];
const exact = (request) => verdicts(pass(1, LINES), isFaulty(request) ? fail(2, LINES) : pass(2, LINES));
const lenient = () => verdicts(pass(1, LINES), pass(2, LINES));
const strict = () => verdicts(fail(1, LINES), fail(2, LINES));
/** A scripted request has 1,000 tokens in and 100 out, at $2 and $10 a million. */
const REQUEST_USD = 0.003;

async function evaluate(directory, script, ...args) {
  const model = await startModel(script);
  onTestFinished(model.close);
  const result = await cli(directory, ["eval", ...SANDBOX_FLAGS, ...args], { model });
  return { ...result, requests: model.requests };
}

async function measure(script, ...args) {
  const result = await evaluate(casesFolder(), script, ".", "--json", ...args);
  const evaluation = Evaluation.parse(result.json());
  return { ...result, evaluation, ...evaluation.variants[0] };
}

describe("figures", () => {
  test("an exact verifier is balanced", async () => {
    const { figures, leaning, advice, code } = await measure(exact);
    expect(figures).toMatchObject({ runs: 2, verdicts: 6, right: 6, knownFaults: 1, knownGood: 3, turns: 2 });
    expect(figures).toMatchObject({ falsePasses: 0, falseFails: 0, unverifiables: 0, flips: 0, wrongChecks: 0 });
    expect(figures.costUsd).toBeCloseTo(2 * REQUEST_USD, 6);
    expect([leaning, advice, code]).toEqual(["balanced", [], 0]);
  });

  test("a lenient one has false passes", async () => {
    const { figures, leaning, advice } = await measure(lenient, "--repeats", "2");
    expect(figures).toMatchObject({ runs: 4, right: 10, falsePasses: 2, falseFails: 0, flips: 0, repeated: 6 });
    expect(leaning).toBe("lenient");
    expect(advice).toEqual([expect.stringContaining("it only read the code")]);
  });

  test("a strict one has false fails", async () => {
    const { figures, leaning } = await measure(strict);
    expect(figures).toMatchObject({ right: 3, falsePasses: 0, falseFails: 3, mostFindings: 2, floodedRuns: 0 });
    expect(leaning).toBe("strict");
  });

  test("one that flips is found by repeats, none of which hears of another", async () => {
    const { figures, leaning, requests } = await measure(
      (_, index) => (index < 2 ? strict() : lenient()),
      "--repeats",
      "2",
    );
    expect(figures).toMatchObject({ flips: 4, repeated: 6, falsePasses: 1, falseFails: 3 });
    expect(leaning).toBe("both");
    expect(requests.map(newText).join()).not.toContain("Last time");
  });

  test.each([
    [14, "balanced"],
    [15, "strict"],
  ])("right verdicts with %i findings in a run are %s", async (amount, expected) => {
    const faults = Array.from({ length: amount }, (_, index) => `- Fault ${index}`);
    const note = [...faults, "- Expected: none", "Reproduction:", "1. Run it", "2. Look"].join("\n");
    const script = () => verdicts(pass(1, LINES), fail(2, LINES, note));
    const { figures, leaning } = await measure(script, "--case", "greeter/b");
    expect([figures.right, figures.mostFindings, leaning]).toEqual([3, amount, expected]);
  });

  test("shrugs, fails with no evidence and passes of what cannot be checked are each counted as what they are", async () => {
    const script = () => [submit([unverifiable(1), pass(2, {}), pass(3, LINES), pass(4, LINES)])];
    const { figures } = await measure(script, "--case", "greeter/a");
    expect(figures).toMatchObject({
      right: 0,
      unverifiables: 1,
      falseFails: 1,
      noEvidence: 1,
      falsePasses: 1,
      turns: 3,
    });
  });

  test("the text names the leaning and the missed fault, after stating the budget", async () => {
    const { stdout, stderr } = await evaluate(casesFolder(), lenient, "greeter");
    expect(stderr).toMatch(/^2 runs: 2 cases, 1 time each, by \S+\. Budget: \$5 in all\./);
    expect(stdout).toMatch(/False passes +1 of 3\n/);
    expect(stdout).toMatch(/leans lenient\.\n {2}false pass: greeter\/b, 2\. Refuses/);
  });
});

describe("comparisons", () => {
  test("two models", async () => {
    const script = (request) => (request.model.includes("opus") ? exact(request) : lenient());
    const { evaluation } = await measure(script, "--compare-model", "claude-opus-5-6");
    expect(evaluation.variants.map(({ leaning }) => leaning)).toEqual(["lenient", "balanced"]);
    expect(evaluation.comparisons).toMatchObject([
      { runs: 2, right: 1, falsePasses: -1, costUsd: expect.closeTo(0.006, 6) },
    ]);
    expect(evaluation.comparisons[0].conclusion).toMatch(/^claude-opus-5-6 judged better than .* may be chance/);
  });

  test("a part that is switched off is really gone, and one that nothing used gets no verdict", async () => {
    const has = (request, tool) => request.tools.some(({ name }) => name === tool);
    const script = (request) =>
      has(request, "run_command") ? (request.messages.length === 1 ? [run("true")] : exact(request)) : lenient();
    const team = greeterRepository({}, { work: { ".taskverify/examples/one.md": "A line that we drew." } });
    const parts = ["commands", "browser", "examples"].flatMap((part) => ["--compare-without", part]);
    const { json, requests } = await evaluate(
      team.root,
      script,
      casesFolder(),
      "--case",
      "greeter/b",
      "--json",
      ...parts,
    );
    const openings = requests.filter(({ messages }) => messages.length === 1);
    expect(
      openings.map((each) => [has(each, "run_command"), has(each, "browser"), newText(each).includes("we drew")]),
    ).toEqual([
      [true, true, true],
      [false, true, true],
      [true, false, true],
      [true, true, false],
    ]);
    expect(json().comparisons).toMatchObject([
      { falsePasses: 1, turns: -1, conclusion: expect.stringMatching(/^Keep running commands/) },
      { falsePasses: 0, conclusion: expect.stringMatching(/^No run made use of the browser/) },
      { falsePasses: 0, conclusion: expect.stringMatching(/as good without the examples/) },
    ]);
  });
});

describe("limits", () => {
  test("the budget is for all runs together, and the runs that were made are reported", async () => {
    const dear = (request) => ({ calls: exact(request), usage: { output_tokens: 10_000 } });
    const { evaluation, figures, code } = await measure(dear, "--repeats", "5", "--budget-usd", "0.25");
    expect(evaluation.stopped).toMatchObject({ reason: "budget", message: expect.stringContaining("2 of 10 runs") });
    expect(figures.costUsd).toBeCloseTo(0.204, 6);
    expect(code).toBe(2);
  });

  test("a service that keeps failing ends it, and undecided rows count for nothing", async () => {
    const { figures, leaning, evaluation } = await measure([{ status: 401 }], "--repeats", "5");
    expect(figures).toMatchObject({ runs: 3, brokenRuns: 3, verdicts: 0, unverifiables: 0 });
    expect([leaning, evaluation.stopped.reason]).toEqual(["unknown", "service"]);
  });

  test("the verifier cannot find the labels, the oracle is not run, and nothing is left behind", async (context) => {
    needsBubblewrap(context);
    const folder = casesFolder();
    mkdirSync(cacheRoot(), { recursive: true });
    const cached = readdirSync(cacheRoot());
    const look = run(`cat ${folder}/greeter/truth.json; ls -A . ..; git log --all --format='%s %D'`);
    const { requests } = await evaluate(folder, [[look], exact], ".", "--case", "greeter/b");
    expect(newText(requests[1])).toContain("truth.json: No such file");
    expect(JSON.stringify(requests[0]) + newText(requests[1]).replace(folder, "").replace("/greeter/", "")).not.toMatch(
      /hidden answer|oracle|greeter|sound\(\)/,
    );
    expect(existsSync(join(folder, "ran"))).toBe(false);
    expect(existsSync(/^Path: (.*)/m.exec(newText(requests[0]))[1])).toBe(false);
    expect(readdirSync(cacheRoot())).toEqual(cached);
  });

  const truth = (b) => ({ "truth.json": JSON.stringify({ task: "T-1", branches: { ...TRUTH, b } }) });
  test.each([
    [truth({ criteria: ["pass"] }), [], "T-1 has 3 criteria"],
    [truth({ criteria: ["pass", "ok", "pass"] }), [], "truth.json:1: branches.b.criteria.1"],
    [{ "branches/b.patch": patch("x").replace("old", "other") }, [], "The case greeter/b cannot be set up"],
    [{ "truth.json": JSON.stringify({ task: "T-1", branches: { c: TRUTH.a } }) }, [], "c.patch; add it"],
    [{}, ["--case", "nope"], "choose from greeter/a, greeter/b"],
    [{}, ["--repeats", "1.5"], "whole number"],
    [{}, ["--repeats", "99999"], "over the limit"],
    [{}, ["--without", "browser", "--compare-without", "browser"], "with itself"],
    [{}, ["elsewhere"], "holds no case"],
  ])("bad input is refused before anything is spent (%#)", async (files, args, message) => {
    const result = await evaluate(casesFolder(files), exact, ".", ...args);
    expect(result).toMatchObject({ code: 2, stdout: "", requests: [], stderr: expect.stringContaining(message) });
  });

  test("a dry run lists the cases, from labels as Windows saves them, and asks nothing", async () => {
    const saved = `\ufeff${JSON.stringify({ task: "T-1", branches: TRUTH }, null, 2)}`.replaceAll("\n", "\r\n");
    const result = await evaluate(casesFolder({ "truth.json": saved }), exact, ".", "--dry-run");
    expect(result).toMatchObject({ code: 0, stdout: "greeter/a\ngreeter/b\n", requests: [] });
  });
});

test("an overruled run is a case after its work, task and cache are gone, and its own example is kept from it", async () => {
  const repository = greeterRepository({}, { base: { ".gitignore": "node_modules\n" } });
  repository.write({
    "src/draft.js": "// Never committed\n",
    "node_modules/tool/index.js": "console.log('installed')",
  });
  await verifyWith(repository, [[submit(allPass())]]);
  await overruleLast(repository, 2, "fail", { keepExample: true });
  await verifyWith(repository, [[submit(allPass())]]);
  await overruleLast(repository, 1, "fail", { reason: "An empty name is all that it greets." });
  repository.commit({
    "src/draft.js": null,
    "src/greet.js": "fixed();\n",
    "tasks/T-1.md": null,
    ".taskverify/examples/other.md": "Another task.",
  });
  const opened = await openRepository(repository.root);
  rmSync(cacheFolder(opened), { recursive: true });

  const script = [
    [run("node node_modules/tool; cat .taskverify/examples/* || true")],
    [submit([fail(1, LINES), pass(2, LINES), pass(3, LINES)])],
  ];
  const { json, requests } = await evaluate(repository.root, script, "--json");
  expect(json().cases).toEqual([expect.stringMatching(/^T-1@\w{7}$/)]);
  expect(json().variants[0]).toMatchObject({ leaning: "lenient", figures: { verdicts: 2, right: 1, falsePasses: 1 } });
  expect(newText(requests[0])).toMatch(/Another task\.[\s\S]*Never committed/);
  expect(newText(requests[1])).toContain("installed");
  expect(JSON.stringify(requests)).not.toMatch(/An empty name|fixed\(\)/);
  expect(await listRuns(opened, "T-1")).toHaveLength(2);
  expect(repository.git("status", "--porcelain")).toBe("");
});
