import type { AxisRow, Outcome, Report, ReportedCheck, Row } from "../domain/report";

/** Nothing is averaged. A sign-off lifts one unverifiable row and a waiver one finding; neither touches a failed criterion. */
export function decideOutcome(
  report: Pick<Report, "criteria" | "checks" | "rubric" | "stopped" | "partial" | "stale">,
): Outcome {
  const rows = [...report.criteria, ...(report.rubric?.axes ?? [])];
  if (rows.some((row) => row.verdict === "fail") || report.checks.some(stillFails)) return "NEEDS_WORK";
  if (report.stopped) return "ERROR";
  const open = rows.some((row) => row.verdict === "unverifiable" && !row.signOff);
  return open || report.partial || report.stale?.length ? "NEEDS_HUMAN" : "PASS";
}

export function stillFails(check: ReportedCheck): boolean {
  const failures = check.findings.filter((finding) => finding.severity === "fail");
  return check.status === "fail" && (failures.length === 0 || failures.some((finding) => !finding.waiver));
}

export function canSignOff(row: Row | AxisRow): boolean {
  return (
    row.verdict === "unverifiable" &&
    !("decidedBy" in row && (row.decidedBy === "stopped" || row.decidedBy === "not-run"))
  );
}
