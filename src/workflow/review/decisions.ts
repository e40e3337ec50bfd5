import { normalizeWording } from "../../contract/contract";
import { UserError } from "../../domain/errors";
import { digest } from "../../domain/hash";
import type { AxisRow, Decision, Report, ReportedCheck, Row } from "../../domain/report";
import { canSignOff, decideOutcome } from "../../gate/outcome";
import { withCorrection, workKey } from "../../gate/overrules";
import { weightedMean } from "../../gate/rubric";
import { type Repository, userName } from "../../git";
import { addDecision, readDecisions, type StoredDecision } from "../../store/decisions";
import { readOverrules } from "../../store/overrules";

/** A report with the overrules, sign-offs and waivers that hold for its work, and the outcome that follows. The stored run is never changed. */
export async function withDecisions(repository: Repository, report: Report): Promise<Report> {
  const decisions = await readDecisions(repository, report.task.id);
  const work = workKey(report);
  const corrections = (await readOverrules(repository, report.task.id)).filter((each) => each.work === work);
  const signed = <Kind extends Row | AxisRow>(stored: Kind): Kind => {
    const row = withCorrection(stored, corrections);
    const signOff = canSignOff(row) ? decisionOn(signOffKey(row, report), "sign-off", decisions) : undefined;
    return signOff ? { ...row, signOff } : row;
  };
  const axes = report.rubric?.axes.map(signed) ?? [];
  const decided = {
    ...report,
    criteria: report.criteria.map(signed),
    rubric: report.rubric && { ...report.rubric, axes, total: weightedMean(axes) },
    checks: waived(report.checks, decisions),
  };
  return { ...decided, outcome: decideOutcome(decided) };
}

/** A report without the sign-offs and waivers that are not among `allowed`, such as those made while a generator ran. */
export function withOnlyDecisions(report: Report, allowed: Decision[]): Report {
  const kept = (decision: Decision | undefined): Decision | undefined =>
    allowed.some(({ at, reason }) => at === decision?.at && reason === decision.reason) ? decision : undefined;
  const decided = {
    ...report,
    criteria: report.criteria.map((row) => ({ ...row, signOff: kept(row.signOff) })),
    rubric: report.rubric && {
      ...report.rubric,
      axes: report.rubric.axes.map((row) => ({ ...row, signOff: kept(row.signOff) })),
    },
    checks: report.checks.map((check) => ({
      ...check,
      findings: check.findings.map((finding) => ({ ...finding, waiver: kept(finding.waiver) })),
    })),
  };
  return { ...decided, outcome: decideOutcome(decided) };
}

export async function withWaivers(
  repository: Repository,
  taskId: string,
  checks: ReportedCheck[],
): Promise<ReportedCheck[]> {
  return waived(checks, await readDecisions(repository, taskId));
}

/** Lifts one unverifiable criterion (by id) or axis (by name) for exactly the work that was verified. Only for a person. */
export async function signOff(
  repository: Repository,
  report: Report,
  which: number | string,
  reason: string,
): Promise<void> {
  const row = report.criteria.find(({ id }) => id === which) ?? report.rubric?.axes.find(({ axis }) => axis === which);
  if (!row)
    throw new UserError("misuse", `This run has no criterion ${which}; choose from 1 to ${report.criteria.length}.`);
  if (report.stale?.length)
    throw new UserError("misuse", "The work has changed since this run; verify it again before you sign off.");
  if (!canSignOff(row)) {
    const state = row.verdict === "unverifiable" ? "was not looked at" : row.verdict === "pass" ? "passed" : "failed";
    throw new UserError(
      "misuse",
      `Criterion ${which} ${state}; only one that was found unverifiable can be signed off.`,
    );
  }
  await record(repository, report.task.id, "sign-off", signOffKey(row, report), reason);
}

/** Lifts one finding for as long as it and its file stay as they are. Only for a person. */
export async function waive(
  repository: Repository,
  taskId: string,
  checks: ReportedCheck[],
  findingId: string,
  reason: string,
): Promise<void> {
  if (!checks.some(({ findings }) => findings.some(({ id }) => id === findingId))) {
    throw new UserError("misuse", `There is no finding ${findingId} now; "taskverify check" shows each finding's id.`);
  }
  await record(repository, taskId, "waiver", findingId, reason);
}

async function record(
  repository: Repository,
  taskId: string,
  kind: StoredDecision["kind"],
  subject: string,
  reason: string,
): Promise<void> {
  if (!reason.trim())
    throw new UserError("misuse", `A ${kind} needs a reason; say what you checked, or why it is acceptable.`);
  const by = await userName(repository);
  await addDecision(repository, taskId, {
    formatVersion: 1,
    kind,
    subject,
    reason: reason.trim(),
    by,
    at: new Date().toISOString(),
  });
}

function waived(checks: ReportedCheck[], decisions: StoredDecision[]): ReportedCheck[] {
  return checks.map((check) => ({
    ...check,
    findings: check.findings.map((finding) => {
      const waiver = decisionOn(finding.id, "waiver", decisions);
      return waiver ? { ...finding, waiver } : finding;
    }),
  }));
}

function decisionOn(subject: string, kind: StoredDecision["kind"], decisions: StoredDecision[]): Decision | undefined {
  const decision = decisions.findLast((each) => each.subject === subject && each.kind === kind);
  return decision && { reason: decision.reason, by: decision.by, at: decision.at };
}

function signOffKey(row: Row | AxisRow, { subject }: Report): string {
  return digest(["axis" in row ? row.axis : normalizeWording(row.text), subject.fingerprint]);
}
