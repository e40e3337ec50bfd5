import type { Ledger } from "../domain/ledger";
import type { AxisRow, Outcome, Report, ReportedCheck, ReportedFinding, Row } from "../domain/report";
import { oneLine } from "../domain/text";
import { commandSteps, isRed, type Step } from "./commands";

/** Nothing is averaged. A sign-off lifts one unverifiable row and a waiver one finding; neither touches a failed criterion. */
export function decideOutcome(
  report: Pick<Report, "criteria" | "checks" | "rubric" | "stopped" | "partial" | "stale">,
): Outcome {
  const rows = listRows(report);
  if (rows.some((row) => row.verdict === "fail") || report.checks.some(stillFails)) return "NEEDS_WORK";
  if (report.stopped) return "ERROR";
  const open = rows.some((row) => row.verdict === "unverifiable" && !row.signOff);
  return open || report.partial || report.stale?.length ? "NEEDS_HUMAN" : "PASS";
}

/** The criteria, and then the rubric's axes. */
export function listRows({ criteria, rubric }: Pick<Report, "criteria" | "rubric">): (Row | AxisRow)[] {
  return [...criteria, ...(rubric?.axes ?? [])];
}

/** A fail that is the verifier's shortcoming and not the work's: it gave no verdict or score that it could prove. */
export function lacksEvidence(row: Row | AxisRow): boolean {
  return row.verdict === "fail" && ("axis" in row ? row.score === null : row.decidedBy === "no-evidence");
}

/** A fail that an implementer can act on. */
export function showsDefect(row: Row | AxisRow): boolean {
  return row.verdict === "fail" && !lacksEvidence(row);
}

/** A partial run left it out, or the run stopped first. Its stored verdict is "unverifiable", though nobody found it so. */
export function wasNotReached({ decidedBy }: Row | AxisRow): boolean {
  return decidedBy === "stopped" || decidedBy === "not-run";
}

export function canSignOff(row: Row | AxisRow): boolean {
  return row.verdict === "unverifiable" && !wasNotReached(row);
}

export function stillFails(check: ReportedCheck): boolean {
  const failures = check.findings.filter((finding) => finding.severity === "fail");
  return check.status === "fail" && (failures.length === 0 || failures.some((finding) => !finding.waiver));
}

/** The pinned commands that failures rest on. They are run again and never taken on trust, as that costs no money. */
export function listFailingCommands(result: Report): string[] {
  const failedRows = result.criteria.filter(({ verdict }) => verdict === "fail");
  const findings = result.checks
    .filter(({ id }) => id === "commands")
    .flatMap((check) => check.findings.filter(({ severity, waiver }) => severity === "fail" && !waiver));
  return [
    ...failedRows.flatMap((row) => citedFailures(row, result.ledger)),
    ...findings.flatMap((finding) => findNamedRun(finding, result.ledger) ?? []),
  ].map(({ entry }) => entry.command);
}

/** The red runs of pinned commands that a row cites. The verifier's note may stand in for theirs, but they decided it. */
export function citedFailures({ evidence }: Row | AxisRow, ledger: Ledger): Step[] {
  return commandSteps(ledger).filter(
    ({ step, entry }) => entry.by === "pinned" && isRed(entry) && evidence.commands.some((run) => run.step === step),
  );
}

/** The run of the pinned command that a finding of the commands check is about, a red one if there are several. */
export function findNamedRun({ message }: ReportedFinding, ledger: Ledger): Step | undefined {
  const named = commandSteps(ledger).filter(
    ({ entry }) => entry.by === "pinned" && message.includes(`\`${oneLine(entry.command, 120)}\``),
  );
  return named.find(({ entry }) => isRed(entry)) ?? named[0];
}
