import type { AxisRow, FileEvidence, Outcome, Report, ReportedCheck, Row, Strength } from "../domain/report";
import { count } from "../domain/text";
import type { Usage } from "../domain/usage";
import { stillFails } from "../gate/outcome";

export const OUTCOME_MEANINGS: Record<Outcome, string> = {
  PASS: "Nothing is left open.",
  NEEDS_WORK: "Something failed.",
  NEEDS_HUMAN: "Nothing failed, but a person has to look.",
  ERROR: "The run broke before it could decide everything.",
};

export const STRENGTH_MEANINGS: Record<Strength, string> = {
  read: "read, not run",
  ran: "ran",
  "red-green": "red on base, green here",
};

/** A sign-off, a pre-existing fault and a fail that shows no defect each have their own word, so none is taken for another. */
export function verdictWord(row: Row | AxisRow): string {
  if (row.signOff) return "signed off";
  if (row.overruled) return `${row.verdict} (overruled)`;
  if (!("decidedBy" in row)) return row.verdict;
  if (row.preExisting) return "pre-existing";
  if (row.decidedBy === "not-run") return "not run";
  return row.decidedBy === "no-evidence" ? "fail (no evidence)" : row.verdict;
}

export function checkWord(check: ReportedCheck): string {
  return check.status === "fail" && !stillFails(check) ? "waived" : check.status;
}

export function formatPlace({ path, line, endLine }: FileEvidence): string {
  return endLine > line ? `${path}:${line}-${endLine}` : `${path}:${line}`;
}

export function describeEnding(exitCode: number | null): string {
  return exitCode === null ? "did not finish" : `exit ${exitCode}`;
}

export function tally(rows: Row[]): string {
  const words = rows.map(verdictWord);
  return [...new Set(words)]
    .sort()
    .map((word) => `${words.filter((each) => each === word).length} ${word}`)
    .join(", ");
}

export function formatCost(costUsd: number | null): string {
  if (costUsd === null) return "cost unknown";
  return costUsd > 0 && costUsd < 0.005 ? "under $0.01" : `$${costUsd.toFixed(2)}`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return ms < 59_500 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function describeUsage(usage: Usage): string {
  const time = formatDuration(usage.durationMs);
  if (usage.requests === 0) return `${time}, no model request, ${formatCost(usage.costUsd)}`;
  const input = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  const tokens = `${count(input, "token")} in (${usage.cacheReadTokens.toLocaleString("en")} cached), ${usage.outputTokens.toLocaleString("en")} out`;
  return `${time}, ${count(usage.requests, "request")}, ${tokens}, ${formatCost(usage.costUsd)}`;
}

export function describeSubject({ subject, changes }: Pick<Report, "subject" | "changes">): string {
  const commit = subject.base.slice(0, 7);
  const base = subject.baseLabel.startsWith(commit) ? commit : `${subject.baseLabel} (${commit})`;
  const work = `${subject.branch || subject.head.slice(0, 7)}${subject.committedOnly ? " (committed only)" : ""}`;
  return `${work} against ${subject.baseHow === "pinned" ? "the pinned base " : ""}${base}, ${count(changes.length, "changed file")}`;
}

/** What a reader has to know before trusting the verdicts. */
export function listCaveats(report: Report): string[] {
  return [
    report.stale &&
      `Stale: the ${report.stale.join(" and the ")} changed after this run, so its passes no longer count. Verify again.`,
    report.partial &&
      `Partial run of ${report.partial.length === 1 ? "criterion" : "criteria"} ${report.partial.join(", ")}. It cannot pass the task.`,
    report.stopped && `Stopped: ${report.stopped.message}`,
    report.reused && "The same work was verified before, so that answer is shown and nothing was spent.",
    report.unseenFiles.length > 0 &&
      `The verifier was shown no line of ${count(report.unseenFiles.length, "changed file")}: ${report.unseenFiles.slice(0, 5).join(", ")}${report.unseenFiles.length > 5 ? ", …" : ""}`,
    ...report.notices,
  ].filter((caveat) => typeof caveat === "string");
}

const BADNESS = ["fail", "unverifiable", "pass"];

/** Real faults, then fails that show none, then what is open, then passes; within each, in the task's order. */
export function worstFirst(rows: Row[]): Row[] {
  const rank = (row: Row): number =>
    BADNESS.indexOf(row.verdict) + (row.decidedBy === "no-evidence" || row.signOff ? 0.5 : 0);
  return rows.toSorted((a, b) => rank(a) - rank(b));
}
