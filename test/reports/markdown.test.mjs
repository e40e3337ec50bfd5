import { homedir } from "node:os";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test, vi } from "vitest";
import { toBatch } from "../../src/domain/batch";
import { cacheFolder } from "../../src/git";
import { inline } from "../../src/reports/markdown";
import { prose, table } from "../../src/reports/markup";
import { telling } from "../../src/reports/output";
import { batchAsMarkdown, LONGEST_COMMENT, reportAsComment } from "../../src/reports/summary";
import { forOthers } from "../../src/workflow";
import { SAMPLE_SCRIPT, sampleRepository } from "../editor/sample.mjs";
import { cli } from "../support/cli.mjs";
import { verifyWith } from "../support/verify.mjs";

const render = (text) => new MarkdownIt({ html: true, linkify: true }).render(text);

test("the sample's report is fit for a pull request, however long it gets", async () => {
  const root = sampleRepository();
  const { report } = await verifyWith({ root }, SAMPLE_SCRIPT, { name: "T-12" });
  const { stdout } = await cli(root, ["report", "T-12", "--markdown"]);
  expect(JSON.stringify(report)).toContain("node:internal");
  expect(stdout).toMatch(/^## ❌ Needs work: T-12 Export invoices as CSV/);
  expect(stdout).not.toMatch(/NEEDS_|out\\?_of|\\[`*]|node:internal/);
  expect(stdout).not.toContain(root);
  expect(stdout.replace(/<details>.*?<\/details>/gs, "")).toMatch(/```text\n.*expected.*"Acme, Inc\."/is);

  const rows = [...stdout.matchAll(/^\| \d+ \| \S+&nbsp;(\w+)/gm)].map(([, verdict]) => verdict);
  const counted = [...stdout.split("\n")[2].matchAll(/(\d+) (pass|fail|unverifiable)/g)];
  expect(counted.flatMap(([, count, verdict]) => Array(Number(count)).fill(verdict))).toEqual(rows.sort());
  expect(stdout).toMatch(/\|\n\nStanding criterion \(4\), added to every task: ✅&nbsp;pass\. The diff/);

  const scenario = "Empty cart\n- **WHEN** the user runs `pay | cat`\n- **THEN** it refuses";
  const one = reportAsComment({ ...report, criteria: [{ ...report.criteria[1], text: scenario }] });
  expect(one).toContain("| Empty cart |");
  expect(one).toContain("> • WHEN the user runs `pay | cat`  \n> • THEN it refuses");

  const many = (row, length) =>
    Array.from({ length }, (_, index) => ({ ...row, id: index + 1, text: "語".repeat(999) }));
  const long = { ...report, criteria: [...many(report.criteria[0], 600), { ...report.criteria[1], id: 601 }] };
  const fitted = reportAsComment(long);
  expect(fitted.length).toBeLessThan(65_536);
  expect(fitted).toMatch(/\| 601 \| ❌.*These did not fit: \d+ pass.*### 601\..*shortened to fit/s);
  expect(fitted.split("<details").length).toBe(fitted.split("</details>").length);
  const backlog = batchAsMarkdown(toBatch(Array(1000).fill(report)), { limit: LONGEST_COMMENT });
  expect([backlog.length < 65_536, backlog]).toEqual([true, expect.stringContaining("0 of 1000 verified tasks")]);
});

test("foreign text makes no markup but code, and names no person, issue or emoji", () => {
  const pieces = ["`", "``", "```", "**", "*", "_", "\\", "|", "\n", " ", "a", "- ", "1.", "#", "# ", "---", "$"];
  pieces.push(
    "<b>",
    "</details>",
    "<!--",
    "[x](y)",
    "![",
    "&lt;",
    "@ann",
    "#12",
    "GH-12",
    "https://x.test/1",
    ":tada:",
  );
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));
  const isInert = (text) => {
    const cells = render(table(["a", "b"], [[inline(text), "last"]]));
    expect(cells).toMatch(/<td>last<\/td>/);
    const shown = `${render(prose(text))}${cells}`.replace(/<code>.*?<\/code>/gs, " ");
    expect(shown.replace(/<\/?(p|br|table|t[hrd]|thead|tbody)>/g, "")).not.toMatch(/<|@a|#1|\bGH-1|:tada:|www\.|:\/\//);
  };
  fc.assert(fc.property(texts, isInert), {
    numRuns: 2000,
    examples: [["ann@example.com"], ["a@ann1.https://x.test/1"]],
  });
  expect(render(prose("src/** and **/*.js, 2**8, __init__.py, max_rows")).trim()).toBe(
    "<p>src/** and **/*.js, 2**8, __init__.py, max_rows</p>",
  );
});

test.for([
  ["Node", "AssertionError: 1 == 2\n    at f (/a/b.js:1:2)\n    at node:internal/x:3:4 {", "AssertionError: 1 == 2"],
  ["TAP", "not ok 1\n  error: |-\n    Expected:\n    1 !== 2\n  code: 'X'\n  stack: |-", "Expected:\n1 !== 2"],
  ["the JVM", "java.lang.AssertionError: no\n\tat a.B.c(B.java:7)", "java.lang.AssertionError: no"],
  ["Vitest", "AssertionError: expected 1\n ❯ a.test.js:3:9\n- 1\n+ 2", "AssertionError: expected 1\n- 1\n+ 2"],
  ["no runner", "opens\n  at 10:30 sharp", "opens\n  at 10:30 sharp"],
])("of the output of %s, the assertion is shown", ([, output, shown]) => {
  expect(telling(output)).toBe(shown);
});

test("what leaves the machine holds none of its paths or secrets", () => {
  const repository = { root: "/srv/my app", commonDirectory: "/srv/my app/.git" };
  vi.stubEnv("DEPLOY_TOKEN", "plain-looking");
  const cases = [
    [`${pathToFileURL("/srv/my app/a.js")}:1 in /srv/my app.`, "a.js:1 in .."],
    [`${cacheFolder(repository)}/slot-2/branch/tree/src/a.js`, "src/a.js"],
    [`${homedir()}/.nvm/node, not /srv/my apple`, "~/.nvm/node, not /srv/my apple"],
    ["sent plain-\x1b[1mlooking", "sent [hidden]"],
    [`ghp_${"a".repeat(36)} postgres://ann:hunter2@db/x`, "[hidden] postgres://ann:[hidden]@db/x"],
    ["STRIPE_KEY=abcdefgh12\nAuthorization: Bearer abcdefgh12", "STRIPE_KEY=[hidden]\nAuthorization: Bearer [hidden]"],
    ["a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb", "a\n[hidden]\nb"],
    [
      "Unexpected token: identifier in task-with-a-very-long-name",
      "Unexpected token: identifier in task-with-a-very-long-name",
    ],
  ];
  const shared = cases.map(([output]) => forOthers({ output }, repository).output);
  vi.unstubAllEnvs();
  expect(shared).toEqual(cases.map(([, expected]) => expected));
});
