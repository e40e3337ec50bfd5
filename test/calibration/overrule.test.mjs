import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findingsBrief } from "../../src/reports/brief";
import { reportAsText } from "../../src/reports/terminal";
import { cli } from "../support/cli.mjs";
import { fail, newText, pass, submit } from "../support/model.mjs";
import { temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";
import { allPass, LINES, overruleLast, scores, shownReport } from "./support.mjs";

const lenient = [[submit(allPass())]];
const failing = (note) => [[submit([fail(1, LINES, note), pass(2, LINES), pass(3, LINES)])]];

async function verified(script = lenient, fields) {
  const repository = greeterRepository(fields);
  await verifyWith(repository, script);
  return repository;
}

test("a pass that a person overruled fails in every run of that work, and not once the work changes", async () => {
  const repository = await verified();
  expect(await overruleLast(repository, 2, "fail")).toEqual({ example: undefined, isRepeatable: true });
  const report = await shownReport(repository);
  expect(report.outcome).toBe("NEEDS_WORK");
  expect(report.criteria[1]).toMatchObject({
    verdict: "fail",
    strength: null,
    overruled: { said: "pass", by: "Test" },
  });
  expect(reportAsText(report, (_, text) => text)).toContain("✗ fail (overruled)  2. Refuses an empty name");
  expect(findingsBrief(report)).toContain("Observed: An empty name prints a greeting.");
  expect(repository.git("status", "--porcelain")).toBe("");

  expect((await verifyWith(repository, lenient)).report).toMatchObject({ reused: true, outcome: "NEEDS_WORK" });
  expect((await verifyWith(repository, lenient, { force: true })).report.outcome).toBe("NEEDS_WORK");
  repository.write({ "src/greet.js": "if (!process.argv[2]) process.exit(1);\n" });
  const fixed = await verifyWith(repository, lenient);
  expect(newText(fixed.requests[0])).toContain("failed: An empty name prints a greeting.");
  expect(fixed.report.outcome).toBe("PASS");
});

test("a fail that a person overruled is signed off, never passed, and a different fault fails again", async () => {
  const repository = await verified(failing("The comma is unusual."));
  await overruleLast(repository, 1, "pass", { reason: "No criterion forbids a comma." });
  const report = await shownReport(repository);
  expect(report.outcome).toBe("PASS");
  expect(report.criteria[0]).toMatchObject({
    verdict: "unverifiable",
    signOff: { reason: "No criterion forbids a comma." },
  });
  const again = await verifyWith(repository, failing("It prints undefined."), { force: true });
  expect(newText(again.requests[0])).not.toContain("The comma is unusual.");
  expect(again.report.outcome).toBe("NEEDS_WORK");
});

test("an example is one fixed file, steers later runs, is hashed into them and is no edit of the contract", async () => {
  const repository = await verified();
  const { example } = await overruleLast(repository, 2, "fail", { keepExample: true });
  const text = repository.read(example);
  expect(text).toMatch(
    /Criterion: Refuses an empty name\n\nThe verifier said: pass\..*\n\nThe right verdict: fail\. An empty/,
  );
  expect((await shownReport(repository)).stale).toContain("contract");

  const { report, requests } = await verifyWith(repository, lenient);
  expect(newText(requests[0])).toContain(`Where this team overruled a verifier`);
  expect(report.contract.steering).toEqual({ [example]: expect.stringMatching(/^\w{20}$/) });
  expect(report.checks.map(({ status }) => status)).not.toContain("fail");
  expect(report.criteria[1].verdict).toBe("fail");

  await overruleLast(repository, 2, "unverifiable", { reason: "It needs a terminal." });
  expect(readdirSync(join(repository.root, ".taskverify/examples"))).toHaveLength(1);
  expect(repository.read(example)).toContain("The right verdict: unverifiable. It needs a terminal.");
  await overruleLast(repository, 2, "pass", { reason: "My mistake." });
  expect((await shownReport(repository)).criteria[1]).not.toHaveProperty("overruled");
});

test("an axis takes a score", async () => {
  const repository = await verified([[submit(allPass(), { rubric: scores(5, 5, 5, 5) })]], { rubric: "article" });
  await expect(overruleLast(repository, "craft", "fail")).rejects.toThrow("a whole number from 1 to 5");
  await overruleLast(repository, "quality", 4);
  expect((await shownReport(repository)).outcome).toBe("PASS");
  await overruleLast(repository, "craft", 2);
  const { outcome, rubric } = await shownReport(repository);
  expect(rubric.axes.map(({ score, verdict }) => `${score} ${verdict}`)).toEqual([
    "4 pass",
    "5 pass",
    "2 fail",
    "5 pass",
  ]);
  expect([outcome, rubric.total]).toEqual(["NEEDS_WORK", 4.1]);
});

test("what no model judged, the same verdict, an unknown row and no reason are refused", async () => {
  const acceptance = [{ text: "Greets", check: "exit 1" }, "Refuses"];
  const repository = await verified(lenient, { acceptance });
  await expect(overruleLast(repository, 1, "pass")).rejects.toThrow("No model judged criterion 1");
  await expect(overruleLast(repository, 2, "pass")).rejects.toThrow("has already");
  await expect(overruleLast(repository, 9, "fail")).rejects.toThrow("choose from 1 to 3");
  await expect(overruleLast(repository, 2, "maybe")).rejects.toThrow("pass, fail or unverifiable");
  await expect(overruleLast(repository, 2, "fail", { reason: " " })).rejects.toThrow("Say what the verifier missed");
});

test("a failed check stays failed, even where the verifier's note explains it", async () => {
  const repository = await verified(failing("It exits."), {
    acceptance: [{ text: "Greets", check: "exit 1" }, "Refuses"],
  });
  await expect(overruleLast(repository, 1, "pass")).rejects.toThrow("its own check failed");
});

test("no example is written through a link", async () => {
  const repository = await verified();
  const outside = temporaryFolder();
  symlinkSync(outside, join(repository.root, ".taskverify"), "junction");
  await expect(overruleLast(repository, 2, "fail", { keepExample: true })).rejects.toThrow(".taskverify is a link");
  expect(readdirSync(outside)).toEqual([]);
});

test("the command takes a person, or the approved contract's hash", async () => {
  const repository = await verified(failing("Wrong."));
  const args = ["overrule", "T-1", "1", "PASS", "--reason", "It greets."];
  expect(await cli(repository.root, args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("takes a person"),
  });
  const { outcome, contract } = await shownReport(repository);
  expect(outcome).toBe("NEEDS_WORK");
  const done = await cli(repository.root, [...args, "--hash", contract.proposedHash], { env: { CI: "1" } });
  expect(done).toMatchObject({ code: 0, stderr: expect.stringContaining("is now PASS") });
});
