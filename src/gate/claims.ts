import type { Evidence } from "../domain/report";
import type { Claim, ScoreClaim, Verdict } from "../domain/submission";
import { type RunRecord, resolveCitations } from "./citations";

export interface Assessment {
  evidence: Evidence;
  /** Why the claim cannot stand as it is. Empty when it can. */
  objections: string[];
}

export function assessClaim(claim: Claim, record: RunRecord): Assessment {
  const { evidence, invented, unfit } = resolveCitations(claim.evidence, record);
  const explained = Boolean(claim.note?.trim());
  const bare = Object.values(evidence).every((items) => items.length === 0) && invented.length === 0;
  switch (claim.verdict) {
    case "pass":
      return { evidence, objections: [...invented, ...unfit, ...(bare ? [PASS_NEEDS_EVIDENCE] : [])] };
    case "fail":
      return { evidence, objections: [...invented, ...(bare || !explained ? [FAIL_NEEDS_EVIDENCE] : [])] };
    case "unverifiable":
      return { evidence, objections: explained ? [] : [UNVERIFIABLE_NEEDS_CAUSE] };
  }
}

/** A score that meets its threshold needs the evidence of a pass; a lower one, that of a fail. */
export function assessScore(claim: ScoreClaim, threshold: number, record: RunRecord): Assessment {
  const verdict = claim.score >= threshold ? "pass" : "fail";
  const assessment = assessClaim({ id: 0, verdict, note: claim.note, evidence: claim.evidence }, record);
  if (![1, 2, 3, 4, 5].includes(claim.score)) assessment.objections.push("A score is a whole number from 1 to 5.");
  return assessment;
}

const BADNESS: Record<Verdict, number> = { pass: 0, unverifiable: 1, fail: 2 };

/** Of several verdicts for one criterion the worst stands, and of equals the last. */
export function worstClaim(claims: Claim[]): Claim | undefined {
  return claims.toSorted((a, b) => BADNESS[a.verdict] - BADNESS[b.verdict]).at(-1);
}

export function lowestScore(claims: ScoreClaim[]): ScoreClaim | undefined {
  return claims.toSorted((a, b) => b.score - a.score).at(-1);
}

const PASS_NEEDS_EVIDENCE = "A pass needs at least one citation: a command that you ran or lines that you were shown.";
const FAIL_NEEDS_EVIDENCE =
  "A fail needs a note (place, expected, observed, reproduction) and at least one citation that shows the fault.";
const UNVERIFIABLE_NEEDS_CAUSE = "Say in the note what the environment lacks and what a person can do to check it.";
