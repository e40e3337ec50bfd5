import { type Message, toMessage } from "../domain/message";
import { type AxisRow, noEvidence, type RubricResult } from "../domain/report";
import { AXIS_WEIGHTS, Axis, type NamedRubric } from "../domain/rubric";
import type { ScoreClaim } from "../domain/submission";
import { assessScore, lowestScore, type RunRecord } from "./citations";

/**
 * Each axis stands or falls by its own threshold, and a missing or unevidenced score is below it. `unscored` says why
 * no score could be expected, as when no model ran or the run broke; such an axis goes to a person.
 */
export function gateRubric(
  rubric: NamedRubric,
  scores: ScoreClaim[],
  record: RunRecord & { stopped?: Message },
  unscored?: string | Message,
): RubricResult {
  const axes = Axis.options.map((axis): AxisRow => {
    const threshold = rubric.thresholds[axis];
    const claim = lowestScore(scores.filter((score) => score.axis === axis));
    const assessment = claim && assessScore(claim, threshold, record);
    if (claim && assessment?.objections.length === 0) {
      const verdict = claim.score >= threshold ? "pass" : "fail";
      return { axis, score: claim.score, threshold, verdict, note: claim.note ?? "", evidence: assessment.evidence };
    }
    const { message: note, phrase } = toMessage(
      unscored ?? `Failed for lack of evidence. ${assessment?.objections.join(" ") ?? "No score was given."}`,
    );
    const verdict = unscored ? "unverifiable" : "fail";
    const decidedBy = record.stopped && "stopped";
    return { axis, score: null, threshold, verdict, decidedBy, note, phrase, evidence: noEvidence() };
  });
  return { name: rubric.name, total: weightedMean(axes), axes };
}

export function weightedMean(axes: AxisRow[]): number | null {
  if (axes.some(({ score }) => score === null)) return null;
  const sum = (value: (row: AxisRow) => number): number => axes.reduce((total, row) => total + value(row), 0);
  return sum(({ axis, score }) => AXIS_WEIGHTS[axis] * (score ?? 0)) / sum(({ axis }) => AXIS_WEIGHTS[axis]);
}
