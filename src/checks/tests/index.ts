import { posix } from "node:path";
import type { Diff } from "../../domain/change";
import { type Check, checkFrom, type Finding } from "../../domain/check";
import { compareTests } from "./compare";
import { excuseRemovedCode } from "./removed-code";
import { checkRunners } from "./runners";
import { readTestFiles, type TestFiles } from "./test-files";
import { count } from "./wording";

/** Finds the ways in which a change made the existing tests easier to pass. It reads nothing but the diff. */
export async function checkTests(diff: Diff): Promise<Check> {
  const files = await readTestFiles(diff);
  const renames = new Map(diff.changes.flatMap(({ oldPath, path }) => (oldPath ? [[oldPath, path] as const] : [])));
  const compared = await compareTests(files.base, files.work, renames);
  const suspicions = compared.map((finding) =>
    files.broken.has(finding.file) ? { ...finding, severity: "warn" as const } : finding,
  );
  const findings = await excuseRemovedCode(diff, [...suspicions, ...files.findings]);
  const runners = await checkRunners(diff, renames);
  return checkFrom("tests", summaryOf(files, runners.compared), onePerPlace([...findings, ...runners.findings]));
}

function summaryOf({ compared, foreign }: TestFiles, runners: number): string {
  const extensions = [...new Set(foreign.map((path) => posix.extname(path)))].join(", ");
  const others =
    foreign.length > 0 ? `; tests in other languages (${extensions}) were only checked for deleted files` : "";
  return `Compared ${count(compared, "changed test file")} and ${count(runners, "script or configuration file")} with the base${others}.`;
}

/** A skipped suite or a moved file concerns many tests, but is one thing to look at. */
function onePerPlace(findings: Finding[]): Finding[] {
  const places = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = JSON.stringify([finding.severity, finding.rule, finding.file, finding.line, finding.side]);
    places
      .set(key, places.get(key) ?? [])
      .get(key)
      ?.push(finding);
  }
  const merged = [...places.values()].flatMap(([first, ...rest]) => {
    if (first?.rule !== "test-skipped" || rest.length === 0) return first ?? [];
    return { ...first, message: `${first.message} The same goes for ${count(rest.length, "other test")}.` };
  });
  return merged.sort((first, second) => first.file.localeCompare(second.file, "en") || first.line - second.line);
}
