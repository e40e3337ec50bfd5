import { describe, expect, test } from "vitest";
import { SHIPPED_RUBRICS } from "../../src/contract/rubrics";
import { Axis, DEFAULT_THRESHOLDS } from "../../src/domain/rubric";
import { defectsIn } from "../../src/reports/brief";
import { reportAsMarkdown } from "../../src/reports/markdown";
import { reportAsText } from "../../src/reports/terminal";
import { cli } from "../support/cli.mjs";
import { fail, newText, pass, submit, unverifiable } from "../support/model.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";
import { allPass, LINES, scores } from "./support.mjs";

const plain = (_, text) => text;
const scored = (marks, files, name = "article") =>
  verifyWith(greeterRepository({ rubric: name }, { base: files }), [[submit(allPass(), { rubric: marks })]]);

describe("thresholds", () => {
  test("5/5/5/3 is NEEDS_WORK, though its total is far above that of 3/3/4/4, which passes", async () => {
    const [{ report: high }, { report: even }] = [await scored(scores(5, 5, 5, 3)), await scored(scores(3, 3, 4, 4))];
    expect(high).toMatchObject({ outcome: "NEEDS_WORK", rubric: { total: 4.6 } });
    expect(high.rubric.axes.map(({ verdict }) => verdict)).toEqual(["pass", "pass", "pass", "fail"]);
    expect(even).toMatchObject({ outcome: "PASS", rubric: { total: 3.4 } });
    expect(reportAsText(high, plain)).toContain("✗ fail  functionality: 3 (needs 4)");
    expect(reportAsMarkdown(high)).toContain("| functionality | 3 | 4 | ❌&nbsp;fail |");
  });

  test("a score that is missing, has no evidence, cites an unseen image or is off the scale is below its threshold", async () => {
    const [, originality, craft, functionality] = scores(5, 5, 5, 6);
    const marks = [{ ...originality, evidence: {} }, { ...craft, evidence: { screenshots: ["x"] } }, functionality];
    const { report, requests } = await scored(marks);
    expect(report.rubric.axes.map(({ score, verdict }) => [score, verdict])).toEqual(Array(4).fill([null, "fail"]));
    expect(report.outcome).toBe("NEEDS_WORK");
    expect(requests).toHaveLength(3);
    expect(defectsIn(report)).toEqual([]);
  });

  test("the config moves a threshold", async () => {
    const config = { ".taskverify/config.json": '{ "rubric_thresholds": { "functionality": 3, "quality": 5 } }' };
    const { report } = await scored(scores(4, 5, 5, 3), config);
    expect(report.rubric.axes.map(({ verdict }) => verdict)).toEqual(["fail", "pass", "pass", "pass"]);
  });
});

describe("rubrics", () => {
  test("five are shipped, each with habits to deduct and examples of good and of failing work", () => {
    expect([...SHIPPED_RUBRICS.keys()]).toEqual(["ui", "slides", "minutes", "analysis", "article"]);
    const passes = (example) => Axis.options.every((axis) => example.scores[axis] >= DEFAULT_THRESHOLDS[axis]);
    for (const { deductions, examples } of SHIPPED_RUBRICS.values()) {
      expect(deductions).not.toEqual([]);
      expect(examples.map(passes)).toEqual([true, false, false]);
    }
  });

  test("a printed rubric serves as a team's own, as Windows saves it, and the branch cannot lower it", async () => {
    const repository = greeterRepository();
    const printed = (await cli(repository.root, ["rubric", "minutes"])).json();
    const own = (craft) =>
      `\ufeff${JSON.stringify({ ...printed, deductions: ["Jargon."], thresholds: { craft } }, null, 2)}`.replaceAll(
        "\n",
        "\r\n",
      );
    const file = ".taskverify/rubrics/notes.json";
    const { report, requests } = await verifyWith(
      greeterRepository({ rubric: "notes" }, { base: { [file]: own(5) }, work: { [file]: own(1) } }),
      [[submit(allPass(), { rubric: scores(4, 4, 4, 4) })]],
    );
    expect(newText(requests[0])).toContain("Deduct for these habits, which are also your own:\n- Jargon.");
    expect(newText(requests[0])).toContain(printed.examples[0].why);
    expect(report.rubric.axes[2]).toMatchObject({ threshold: 5, verdict: "fail" });
    expect(report.checks.find(({ id }) => id === "contract").status).toBe("fail");
  });

  test("an unknown or broken rubric is refused with its place", async () => {
    await expect(scored([], {}, "poster")).rejects.toThrow("use one of ui, slides, minutes, analysis, article");
    const broken = {
      ".taskverify/rubrics/poster.json": '{\n"description": "A poster",\n"axes": { "quality": "Whole?" }\n}',
    };
    await expect(scored([], broken, "poster")).rejects.toThrow(/poster\.json:\d+: axes\.originality/);
  });
});

describe("the Markdown report", () => {
  test("findings come worst first", async () => {
    const acceptance = ["Passes", "Is open", "Has no evidence", "Fails"];
    const repository = greeterRepository(
      { acceptance, rubric: "article", scope: ["docs/**", "src/greet.js"] },
      { work: { "stray.txt": "x" } },
    );
    const claims = [pass(1, LINES), unverifiable(2), pass(3, {}), fail(4, LINES), pass(5, LINES)];
    const { report } = await verifyWith(repository, [[submit(claims, { rubric: scores(2, 5, 1, 5) })]]);
    expect(reportAsMarkdown(report).match(/(?<=^### )\d/gm)).toEqual(["4", "3", "2", "1", "5"]);
    expect(defectsIn(report).map(({ text }) => text.split("\n")[0])).toEqual([
      "### Criterion 4 fails",
      "### The scope check fails",
      "### craft scores 1 of 5 and needs 4",
      "### quality scores 2 of 5 and needs 3",
    ]);
  });
});
