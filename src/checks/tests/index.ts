import { posix } from "node:path";
import type { Diff } from "../../domain/change";
import { type Check, checkFrom, type Finding } from "../../domain/check";
import { groupBy } from "../../domain/lists";
import { type Message, say } from "../../domain/message";
import { isTestPath } from "../../domain/paths";
import { count } from "../../domain/text";
import { compareTests } from "./compare";
import { softened } from "./findings";
import { findLanguage } from "./languages";
import { excuseRemovedCode } from "./removed-code";
import { excuseRework } from "./rework";
import { checkRunners } from "./runners";
import { readTestFiles, type TestFiles } from "./test-files";

/** Finds the ways in which a change made the existing tests easier to pass. It reads nothing but the diff. */
export async function checkTests(diff: Diff): Promise<Check> {
  const renames = new Map(diff.changes.flatMap(({ oldPath, path }) => (oldPath ? [[oldPath, path] as const] : [])));
  const files = await readTestFiles(diff);
  const compared = await compareTests(files.base, files.work, renames);
  const suspicions = compared.suspicions.map((found) => (files.broken.has(found.file) ? softened(found) : found));
  const changesProduct = diff.changes.some(({ path }) => findLanguage(path) && !isTestPath(path));
  const findings = excuseRework(
    await excuseRemovedCode(diff, [...suspicions, ...files.findings], files.work),
    changesProduct ? 0 : compared.tended,
  );
  const runners = await checkRunners(diff, renames);
  const all = onePerPlace([...findings, ...runners.findings], diff);
  return checkFrom("tests", summarize(files, runners.compared, all), all);
}

function summarize({ compared, foreign }: TestFiles, runners: number, findings: Finding[]): string | Message {
  const unchecked = findings.filter(({ rule, file }) => rule === "not-checked" && !foreign.includes(file)).length;
  if (compared + runners + foreign.length + findings.length === 0)
    return say("No test, test script or runner configuration changed.");
  const extensions = [...new Set(foreign.map((path) => posix.extname(path)))].join(", ");
  const files = [
    (compared > 0 || runners === 0) && count(compared, "test file"),
    runners > 0 && count(runners, "script or configuration file"),
  ];
  const parts = [
    `Compared ${files.filter(Boolean).join(" and ")} with the base`,
    unchecked > 0 && `${count(unchecked, "file")} could not be fully read`,
    foreign.length > 0 && `tests in other languages (${extensions}) were only checked for deleted files`,
  ];
  return `${parts.filter(Boolean).join("; ")}.`;
}

/** A skipped suite or a deleted file concerns many tests, but is one thing to look at. */
function onePerPlace(findings: Finding[], diff: Diff): Finding[] {
  const deleted = new Set(diff.changes.filter(({ status }) => status === "deleted").map(({ path }) => path));
  const places = groupBy(findings, ({ severity, rule, file, line, side }) =>
    JSON.stringify([severity, rule, file, side, rule === "test-deleted" && deleted.has(file) ? 0 : line]),
  );
  const merged = [...places.values()].flatMap(([first, ...rest]) => {
    if (!first || !/^test-(skipped|deleted)$/.test(first.rule) || rest.length === 0) return first ?? [];
    return { ...first, message: `${first.message} The same goes for ${count(rest.length, "other test")}.` };
  });
  return merged.sort((first, second) => first.file.localeCompare(second.file, "en") || first.line - second.line);
}
