import { Axis, type NamedRubric } from "../domain/rubric";
import type { Claim, ObservationClaim, ScoreClaim, Submission, TestExplanation } from "../domain/submission";
import { assessClaim, assessScore, lowestScore, worstClaim } from "../gate/citations";
import type { GateInput } from "../gate/gate";
import { trackFollowUps } from "./follow-ups";

/** All that verifiers said in one run. The gate judges it afresh at the end. */
export interface Statements {
  claims: Claim[];
  observations: ObservationClaim[];
  scores: ScoreClaim[];
  unexplained: { path: string; why: string }[];
  changedTests: TestExplanation[];
}

export interface CollectorOptions {
  /** `settled` marks a criterion whose verdict no claim can change, so none is insisted on. */
  criteria: { id: number; settled: boolean }[];
  rubric: NamedRubric | undefined;
  record: GateInput;
  statements: Statements;
  onAccepted(id: number): void;
  /** A question that needs no answer is not worth running into a limit. */
  isShortOfTime(): boolean;
}

/** Takes one context's submissions, and sends back what the gate would refuse. */
export interface VerdictCollector {
  /** `news` are the steps whose result on the base the verifier has not heard. */
  submit(submission: Submission, news: number[]): { text: string; refused: boolean };
  /** Counts a reply that held no readable submission against everything that is open. */
  countEmptyReply(): void;
  isFinished(): boolean;
}

const MOST_SEND_BACKS = 2;

export function collectVerdicts({
  criteria,
  rubric,
  record,
  statements,
  onAccepted,
  isShortOfTime,
}: CollectorOptions): VerdictCollector {
  const refusals = new Map<string, number>();
  let hasSubmitted = false;
  let emptyReplies = 0;
  const followUps = trackFollowUps(criteria, record, statements);
  let questions: string[] = [];

  const standingClaim = (id: number): Claim | undefined =>
    worstClaim(statements.claims.filter((claim) => claim.id === id));
  const objectionsTo = (claim: Claim | undefined): string[] =>
    claim ? assessClaim(claim, record).objections : ["It has no verdict yet."];
  const scoreObjections = (axis: Axis, threshold: number): string[] => {
    const score = lowestScore(statements.scores.filter((claim) => claim.axis === axis));
    return score ? assessScore(score, threshold, record).objections : ["It has no score yet."];
  };
  const openItems = (): { name: string; id?: number; objections: string[] }[] =>
    [
      ...criteria
        .filter(({ settled }) => !settled)
        .map(({ id }) => ({ name: `Criterion ${id}`, id, objections: objectionsTo(standingClaim(id)) })),
      ...(rubric
        ? Axis.options.map((axis) => ({
            name: `Axis ${axis}`,
            objections: scoreObjections(axis, rubric.thresholds[axis]),
          }))
        : []),
    ].filter(({ name, objections }) => objections.length > 0 && (refusals.get(name) ?? 0) <= MOST_SEND_BACKS);
  const refuse = (name: string): void => void refusals.set(name, (refusals.get(name) ?? 0) + 1);

  /** Returns what to say about a claim that was not taken as it came. */
  function take(claim: Claim): string | undefined {
    const earlier = standingClaim(claim.id);
    if (earlier && worstClaim([earlier, claim]) === earlier) {
      return `You already said "${earlier.verdict}", and of two verdicts the worse stands.`;
    }
    const isSound = objectionsTo(claim).length === 0;
    if (!isSound && earlier?.verdict === claim.verdict && objectionsTo(earlier).length === 0) return undefined;
    if ((refusals.get(`Criterion ${claim.id}`) ?? 0) > MOST_SEND_BACKS && claim.verdict !== "fail") return undefined;
    statements.claims.push(claim);
    if (isSound) onAccepted(claim.id);
    return undefined;
  }

  function takeScores(scores: ScoreClaim[], { thresholds }: NamedRubric): void {
    // A score that was refused may be corrected, but one that stood can only be lowered.
    const corrected = scores
      .filter(({ axis }) => scoreObjections(axis, thresholds[axis]).length > 0)
      .map(({ axis }) => axis);
    statements.scores = [...statements.scores.filter(({ axis }) => !corrected.includes(axis)), ...scores];
  }

  const isFinished = (): boolean =>
    (hasSubmitted || emptyReplies > MOST_SEND_BACKS) && openItems().length + questions.length === 0;
  return {
    isFinished,
    countEmptyReply() {
      emptyReplies++;
      questions = [];
      for (const { name } of openItems()) refuse(name);
    },
    submit(submission, news) {
      hasSubmitted = true;
      const openBefore = openItems().length;
      followUps.take(submission);
      const remarks = new Map<number | undefined, string | undefined>();
      for (const { id } of criteria) {
        const claim = worstClaim(submission.criteria.filter((candidate) => candidate.id === id));
        if (claim) remarks.set(id, take(claim));
      }
      if (rubric) takeScores(submission.rubric ?? [], rubric);
      statements.unexplained.push(...(submission.unexplained_files ?? []));
      questions = isShortOfTime() ? [] : followUps.raise(submission, news).map((question) => `- ${question}`);

      const open = openItems();
      const mayLeaveOut = submission.more && open.length < openBefore;
      const wasSent = (item: (typeof open)[number]): boolean =>
        remarks.has(item.id) || Boolean(submission.rubric?.some(({ axis }) => item.name === `Axis ${axis}`));
      const refused = open.filter((item) => wasSent(item) || !mayLeaveOut);
      for (const { name } of refused) refuse(name);
      if (isFinished()) return { text: "Recorded. Your work is done.", refused: false };
      if (refused.length + questions.length === 0)
        return { text: `Recorded. Still open: ${open.map(({ name }) => name).join(", ")}.`, refused: false };

      const reasons = refused.map(({ name, id, objections }) => {
        const remark = remarks.get(id);
        return `- ${name}: ${[remark, ...objections].filter(Boolean).join(" ")}`;
      });
      const advice =
        refused.length > 0
          ? "All else is recorded. Get the evidence and submit only these again; after two tries they fail for lack of evidence."
          : "Your verdicts are recorded. Submit again with only what you change, which may be nothing.";
      return { text: `Sent back:\n${[...reasons, ...questions].join("\n")}\n${advice}`, refused: true };
    },
  };
}
