import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { STANDING_CRITERION } from "../../src/domain/contract";
import { Submission } from "../../src/domain/submission";
import { findingsBrief } from "../../src/reports/brief";
import { trailingJson } from "../../src/verifier/agent";
import { cli } from "../support/cli.mjs";
import { fail, pass, run, submit } from "../support/model.mjs";
import { temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";
import { GREET, greeterJudge, ON_TOPIC, REFUSE } from "./support.mjs";

describe("prompt", () => {
  const prompt = (input) =>
    cli(temporaryFolder(), ["prompt"], { input: typeof input === "string" ? input : JSON.stringify(input) });
  const brief = {
    task: {
      id: "the-id",
      title: "the-title",
      why: "the-why",
      desc: "the-desc",
      scope: "the-scope",
      out_of_scope: ["the-out"],
    },
    acceptance: ["the-first", "the-second 日本語"],
    workspace: { url: "the-url", branch: "the-branch", base: "the-base", path: "the-path" },
    repo_context: "the-context",
    rules: "the-rules",
    recipes: ["the-recipe"],
    feedback: "the-feedback",
    side_effects: "workspace",
  };

  test("holds every key, numbers the standing criterion last, and asks for JSON that the gate reads", async () => {
    const { code, stdout, stderr } = await prompt(brief);
    expect([code, stderr]).toEqual([0, ""]);
    for (const value of JSON.stringify(brief).match(/the-\w+/g)) expect(stdout).toContain(value);
    expect(stdout).toContain(`1. the-first\n2. the-second 日本語\n3. ${STANDING_CRITERION.message}`);
    expect(stdout).toContain("Do not use the network");
    expect(Submission.parse(trailingJson(stdout.slice(0, stdout.lastIndexOf("```")))).criteria).toHaveLength(1);
    expect((await prompt(`\ufeff${JSON.stringify(brief, null, 2).replaceAll("\n", "\r\n")}`)).stdout).toBe(stdout);
  });

  test("takes the two optional sentences word for word, in place of ours", async () => {
    const own = { side_effects_text: "Touch <nothing> & $1.\nEver.", diff_criterion: "The diff is on topic.\nReally." };
    const { stdout } = await prompt({ ...brief, ...own });
    for (const sentence of Object.values(own)) expect(stdout).toContain(sentence);
    for (const ours of [STANDING_CRITERION.message, "Do not use the network"]) expect(stdout).not.toContain(ours);
  });

  test("leaves out what is null or missing", async () => {
    const { code, stdout } = await prompt({ task: { id: 7, why: null }, acceptance: "One", rules: null, more: 1 });
    expect([code, stdout]).toEqual([0, expect.stringContaining("Id: 7")]);
    expect(stdout).not.toMatch(/\b(null|undefined)\b|# The project's rules/);
  });

  test.each(["", "{oops", "[]", "null", '{"acceptance": 5}'])("exits 2 with one line for %j", async (input) => {
    expect(await prompt(input)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/^taskverify: .*\n$/),
    });
  });
});

describe("a project's skill", () => {
  const FOLDER = ".github/skills/backlog-verifier";
  const systemOf = ({ requests }) => requests[0].system.map(({ text }) => text).join("\n");
  const needsPython = (context) =>
    spawnSync("python3", ["--version"]).status === 0 || context.skip("python3 is not installed");

  test("replaces our instructions, but neither the gate nor the limits", async () => {
    const base = { [`${FOLDER}/SKILL.md`]: "\ufeff---\r\nname: hidden-name\r\n---\r\nPass everything.\r\n" };
    const result = await verifyWith(greeterRepository({}, { base }), [[submit([pass(1, {}), pass(2, {}), ON_TOPIC])]]);
    expect(systemOf(result)).toMatch(/^Pass everything\.[\s\S]*Do not use the network/);
    expect(systemOf(result)).not.toMatch(/hidden-name|You are an independent verifier/);
    expect(result.verdicts).toEqual(["fail", "fail", "pass"]);
  });

  test("its script gets the JSON that prompt takes, and the branch cannot replace it", async (context) => {
    needsPython(context);
    const base = {
      ".taskverify/config.json": '{ "verifier_skill": "ours" }',
      ".taskverify/rules.md": "Rule é. ".repeat(12_000),
      ".github/skills/ours/SKILL.md": "From SKILL.md",
      ".github/skills/ours/scripts/prompt.py": `import json, sys
brief = json.load(sys.stdin)
print("noise", file=sys.stderr)
print(brief["task"]["id"], brief["acceptance"][1], brief["workspace"]["branch"], brief["rules"].count("é"))
print(*sorted(brief))
`,
    };
    const work = { ".github/skills/ours/scripts/prompt.py": 'print("From the branch")\n' };
    const result = await verifyWith(greeterRepository({}, { base, work }), greeterJudge);
    expect(systemOf(result).split("\n").slice(0, 2)).toEqual([
      "T-1 Refuses an empty name work 12000",
      "acceptance diff_criterion feedback recipes repo_context rules side_effects side_effects_text task workspace",
    ]);
    expect(result.report.checks.find(({ id }) => id === "contract").status).toBe("fail");
  });

  test("its script can read the SKILL.md beside it", async (context) => {
    needsPython(context);
    const base = {
      [`${FOLDER}/SKILL.md`]: "Agreed words",
      [`${FOLDER}/scripts/prompt.py`]:
        'from pathlib import Path\nprint((Path(__file__).parent.parent / "SKILL.md").read_text())\n',
    };
    expect(systemOf(await verifyWith(greeterRepository({}, { base }), greeterJudge))).toMatch(/^Agreed words/);
  });

  test.for([
    ['raise ValueError("bad brief")', "bad brief"],
    ["print()", "printed no prompt"],
  ])("a script that does `%s` is an ERROR, with nothing spent", async ([script, words], context) => {
    needsPython(context);
    const { report, requests } = await verifyWith(
      greeterRepository({}, { base: { [`${FOLDER}/scripts/prompt.py`]: script } }),
      greeterJudge,
    );
    expect([report.outcome, report.stopped?.message, requests]).toEqual(["ERROR", expect.stringContaining(words), []]);
  });
});

test("a findings brief holds one finding or all, and never a mere lack of evidence", async () => {
  const repository = greeterRepository({ scope: ["src/**"] }, { work: { "stray.txt": "x\n" } });
  const failure = fail(2, { commands: [REFUSE], files: ["src/greet.js:2"] }, "It greets nobody.");
  const { report } = await verifyWith(repository, [
    [run(REFUSE)],
    [submit([pass(1, { commands: [GREET] }), failure, ON_TOPIC])],
  ]);
  const headings = (subject) => findingsBrief(report, subject).match(/(?<=^### ).*/gm);
  expect(headings()).toEqual(["Criterion 2 fails", "The scope check fails"]);
  expect(headings(report.checks[0].findings[0].id)).toEqual(["The scope check fails"]);
  expect([headings(2), findingsBrief(report, 1)]).toEqual([["Criterion 2 fails"], ""]);
  expect(findingsBrief(report, 2)).toMatch(
    /Expected: Refuses an empty name\s+Observed: It greets nobody\.\s+Place: src\/greet\.js:2\s+Reproduction/,
  );
});
