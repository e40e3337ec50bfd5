import { normalizeWording } from "../contract/contract";
import { digest } from "../domain/hash";
import { type AxisRow, noEvidence, type Overrule, type Report, type Row } from "../domain/report";

/** An overrule with what it was about. */
export interface Correction extends Overrule {
  criterion?: string;
  axis?: string;
  note: string;
  work: string;
}

/** Keeping an example adds a file to the work, so our own files do not count. */
export function workKey({ subject, changes }: Pick<Report, "subject" | "changes">): string {
  const files = changes.filter(({ scope }) => scope !== "own");
  return digest([subject.base, files.map(({ path, oldPath, mode, blob }) => [path, oldPath, mode, blob])]);
}

/** Git and pinned commands are not opinions, and a row that nobody judged has no verdict to be wrong. */
export function canOverrule(row: Row | AxisRow): boolean {
  if (row.overruled) return true;
  return "axis" in row ? row.verdict !== "unverifiable" : ["verifier", "no-evidence"].includes(row.decidedBy);
}

export function isAbout(correction: Pick<Correction, "criterion" | "axis">, row: Row | AxisRow): boolean {
  return "axis" in row
    ? correction.axis === row.axis
    : normalizeWording(correction.criterion ?? "") === normalizeWording(row.text);
}

/**
 * A row as a person's latest word on this work leaves it. A fault that a person saw stands in every run of the work. A
 * person's pass is a sign-off, never a pass, and answers only the note that they read: a later run may find more.
 */
export function withCorrection<Kind extends Row | AxisRow>(row: Kind, corrections: Correction[]): Kind {
  const latest = corrections.findLast((correction) => isAbout(correction, row));
  if (!latest) return row;
  const isRescored = "axis" in row && row.note === latest.note && row.score !== latest.score;
  if (latest.verdict === row.verdict && !isRescored) return row;
  const isMilder = latest.verdict === "pass" || row.verdict === "fail";
  if (isMilder && !(canOverrule(row) && row.note === latest.note)) return row;

  const { reason, by, at, verdict, score } = latest;
  const said = "axis" in row ? `scored it ${row.score ?? "without evidence"}` : `said "${row.verdict}"`;
  const theirs = `The verifier ${said}: ${row.note}`;
  const corrected = {
    ...row,
    ...("axis" in row ? { score } : { strength: null, decidedBy: "verifier", preExisting: undefined }),
    overruled: { reason, by, at, verdict, score, said: row.verdict },
  };
  const note = `${reason}\nOverruled by ${by}. ${theirs}`;
  if (verdict === row.verdict) return { ...corrected, note };
  if (verdict === "pass") return { ...corrected, verdict: "unverifiable", note: theirs, signOff: { reason, by, at } };
  // What was cited for another verdict would read as a reproduction of this one.
  const evidence = { ...noEvidence(), files: row.evidence.files };
  return { ...corrected, verdict, note, evidence };
}
