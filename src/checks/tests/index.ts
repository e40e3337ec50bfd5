import type { Diff } from "../../domain/change";
import { type Check, checkFrom, type Finding } from "../../domain/check";
import { groupBy } from "../../domain/lists";
import { type Message, say } from "../../domain/message";
import { count } from "../../domain/text";
import { compareTests } from "./compare";
import { softened } from "./findings";
import { checkRunners } from "./runners";
import { readTestFiles } from "./test-files";

const MOST_FILES_NAMED = 3;

/** Finds the ways in which a change made the existing tests easier to pass. It reads nothing but the diff. */
export async function checkTests(diff: Diff): Promise<Check> {
  const renames = new Map(diff.changes.flatMap(({ oldPath, path }) => (oldPath ? [[oldPath, path] as const] : [])));
  const files = await readTestFiles(diff);
  const compared = await compareTests(files.base, files.work, renames);
  const runners = await checkRunners(diff, renames);

  // A loss may go with the code that it tested, or be made up for. That is ruled out only if neither can have happened.
  const isBareLoss = !compared.hasGains && files.productGrowth >= 0;
  const losses = [...compared.losses, ...files.losses].map(
    (loss): Finding => (isBareLoss ? { ...loss, severity: "fail" } : loss),
  );
  const inTests = [...compared.findings, ...losses].map((found) =>
    files.broken.has(found.file) ? softened(found) : found,
  );
  const findings = condense([...inTests, ...files.findings, ...runners.findings]);
  return checkFrom("tests", summarize(files.compared, runners.compared, compared.rewritten, findings), findings);
}

function summarize(tests: number, runners: number, rewritten: number, findings: Finding[]): Message {
  if (tests + runners + findings.length === 0) return say("No test, test script or runner configuration changed.");
  const unread = findings.filter(({ rule }) => rule === "not-checked").length;
  return [
    say("Test files compared with the base: {0}.", tests),
    ...(runners > 0 ? [say("Scripts and configurations: {0}.", runners)] : []),
    ...(unread > 0 ? [say("Files that could not be read in full: {0}.", unread)] : []),
    ...(rewritten > 0 ? [say("Tests that now check something else: {0}.", rewritten)] : []),
  ].reduce((first, second) => say("{0} {1}", first, second));
}

/** Gives one failure for each place, such as a skipped suite or a file's deleted tests, and one warning for each rule. */
function condense(findings: Finding[]): Finding[] {
  const sorted = findings.toSorted((a, b) => a.file.localeCompare(b.file, "en") || a.line - b.line);
  const groups = groupBy(sorted, ({ severity, rule, file, line, side }) => {
    if (severity === "warn" && rule !== "not-checked") return rule;
    return JSON.stringify([severity, rule, file, side, rule === "test-deleted" ? 0 : line]);
  });
  return [...groups.values()].flatMap(([first, ...rest]) => {
    const others = rest.filter(({ message }) => message !== first?.message);
    if (!first || others.length === 0) return first ?? [];
    const elsewhere = [...new Set(others.map(({ file }) => file))].filter((file) => file !== first.file);
    const where = elsewhere.length > 0 ? `, also in ${elsewhere.slice(0, MOST_FILES_NAMED).join(", ")}` : "";
    const unnamed = elsewhere.length - MOST_FILES_NAMED;
    const more = unnamed > 0 ? ` and ${count(unnamed, "other file")}` : "";
    return { ...first, message: `${first.message} The same goes for ${others.length} more${where}${more}.` };
  });
}
