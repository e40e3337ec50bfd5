import { normalizeWording } from "../contract/contract";
import { digest } from "../domain/hash";
import { type AxisRow, noEvidence, type Report, type ReportedCheck, type Row } from "../domain/report";
import type { StoredDecision, StoredOverrule } from "../store/decisions";
import { canSignOff, decideOutcome, lacksEvidence, showsDefect } from "./outcome";
import { weightedMean } from "./rubric";

/** All that is stored about one task. Runs are newest first, and what people said is oldest first. */
export interface Records {
  runs: Report[];
  decisions: StoredDecision[];
  overrules: StoredOverrule[];
}

/** A report with the overrules, sign-offs and waivers that hold for its work, and the outcome that follows. */
export function withDecisions(report: Report, { runs, decisions, overrules }: Records): Report {
  const work = workKey(report);
  const before = runs.filter(({ id, subject }) => id < report.id && subject.branch === report.subject.branch);
  const decide = <Kind extends Row | AxisRow>(stored: Kind): Kind => {
    const about = overrules.filter((each) => isAbout(each, stored));
    const latest = about.findLast((each) => each.work === work);
    const earlier = latest ?? about.findLast(({ run }) => before.some(({ id }) => id === run));
    const row = withReason(latest ? withOverrule(stored, latest) : stored, earlier);
    const signOff = canSignOff(row) && findDecision("sign-off", signOffKey(row, report), decisions);
    return signOff ? { ...row, signOff } : row;
  };
  const axes = report.rubric?.axes.map(decide) ?? [];
  const decided = {
    ...report,
    criteria: report.criteria.map(decide),
    rubric: report.rubric && { ...report.rubric, axes, total: weightedMean(axes) },
    checks: withWaivers(report.checks, decisions),
  };
  return { ...decided, outcome: decideOutcome(decided) };
}

export function withWaivers(checks: ReportedCheck[], decisions: StoredDecision[]): ReportedCheck[] {
  return checks.map((check) => ({
    ...check,
    findings: check.findings.map((finding) => {
      const waiver = findDecision("waiver", finding.id, decisions);
      return waiver ? { ...finding, waiver } : finding;
    }),
  }));
}

export function signOffKey(row: Row | AxisRow, { subject }: Report): string {
  return digest(["axis" in row ? row.axis : normalizeWording(row.text), subject.fingerprint]);
}

/** Keeping an example adds a file to the work, so our own files do not count. */
export function workKey({ subject, changes }: Pick<Report, "subject" | "changes">): string {
  const files = changes.filter(({ scope }) => scope !== "own");
  return digest([subject.base, files.map(({ path, oldPath, mode, blob }) => [path, oldPath, mode, blob])]);
}

/** Git and pinned commands are not opinions, and a row that nobody judged has no verdict to be wrong. */
export function canOverrule(row: Row | AxisRow): boolean {
  if (row.overruled || lacksEvidence(row)) return true;
  return "axis" in row ? row.verdict !== "unverifiable" : row.decidedBy === "verifier";
}

function findDecision(kind: StoredDecision["kind"], subject: string, decisions: StoredDecision[]): Row["signOff"] {
  const decision = decisions.findLast((each) => each.subject === subject && each.kind === kind);
  return decision && { reason: decision.reason, by: decision.by, at: decision.at };
}

function isAbout({ axis, criterion = "" }: StoredOverrule, row: Row | AxisRow): boolean {
  return "axis" in row ? axis === row.axis : normalizeWording(criterion) === normalizeWording(row.text);
}

/** A later run that fails the row by itself may have found another fault than the person did, so both are told. */
function withReason<Kind extends Row | AxisRow>(row: Kind, latest: StoredOverrule | undefined): Kind {
  if (latest?.verdict !== "fail" || row.overruled || !showsDefect(row) || row.note === latest.note) return row;
  return { ...row, note: `${row.note}\n${latest.by} failed it earlier: ${latest.reason}` };
}

/**
 * A row as a person's latest word on this work leaves it. A fault that a person saw stands in every run of the work. A
 * person's pass is a sign-off, never a pass, and answers only the note that they read: a later run may find more.
 */
function withOverrule<Kind extends Row | AxisRow>(row: Kind, latest: StoredOverrule): Kind {
  const isRescored = "axis" in row && row.note === latest.note && row.score !== latest.score;
  // A person's fail shows a defect, which a later fail for lack of evidence must not hide from the implementer.
  const isBare = lacksEvidence(row) && latest.said !== "fail";
  if (latest.verdict === row.verdict && !isRescored && !isBare) return row;
  const isMilder = latest.verdict === "pass" || (row.verdict === "fail" && latest.verdict !== "fail");
  if (isMilder && !(canOverrule(row) && row.note === latest.note)) return row;

  const { reason, by, at, verdict, score } = latest;
  const said = "axis" in row ? `scored it ${row.score ?? "without evidence"}` : `said "${row.verdict}"`;
  const theirs = `The verifier ${said}: ${row.note}`;
  const corrected = {
    ...row,
    ...("axis" in row
      ? { score }
      : { strength: null, decidedBy: "verifier", preExisting: undefined, sameOnBase: undefined }),
    overruled: { reason, by, at, verdict, score, said: row.verdict },
  };
  const note = `${reason}\nOverruled by ${by}. ${theirs}`;
  if (verdict === row.verdict) return { ...corrected, note };
  if (verdict === "pass") return { ...corrected, verdict: "unverifiable", note: theirs, signOff: { reason, by, at } };
  // What was cited for another verdict would read as a reproduction of this one.
  const evidence = { ...noEvidence(), files: row.evidence.files };
  return { ...corrected, verdict, note, evidence };
}
