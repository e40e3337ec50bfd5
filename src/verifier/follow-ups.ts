import type { Claim, ObservationClaim, Submission } from "../domain/submission";
import { oneLine } from "../domain/text";
import { assessClaim, worstClaim } from "../gate/citations";
import { assessObservation, isSameOnBase } from "../gate/faults";
import type { GateInput } from "../gate/gate";

/** What a verifier is asked once, though no criterion is open. If it does not answer, what it said stands. */
export interface FollowUps {
  /** Records the observations, and takes back each fail that the verifier was asked about and has made into one. */
  take(submission: Submission): void;
  /** One line for each question. `news` are the commands whose result on the base the verifier has not heard. */
  raise(submission: Submission, news: number[]): string[];
}

/** `criteria` are those of this context. `said` is all that was recorded in the run. */
export function trackFollowUps(
  criteria: { id: number; settled: boolean }[],
  record: GateInput,
  said: { claims: Claim[]; observations: ObservationClaim[] },
): FollowUps {
  const { contract } = record;
  const asked = new Set<string>();
  const isFirst = (question: string): boolean => !asked.has(question) && Boolean(asked.add(question));
  const isSound = (claim: Claim): boolean => assessClaim(claim, record).objections.length === 0;
  const citedSteps = (claim: ObservationClaim): number[] =>
    assessObservation(claim, record).evidence.commands.map(({ step }) => step);
  const standingFail = (id: number): Claim | undefined => {
    const claim = worstClaim(said.claims.filter((each) => each.id === id));
    return claim?.verdict === "fail" && isSound(claim) ? claim : undefined;
  };

  /** A pass for a criterion of another batch, or one left out of a partial run, is idle and does no harm. */
  function findStrangers({ criteria: claims }: Submission): Claim[] {
    const isInTask = (id: number): boolean => Number.isInteger(id) && id >= 1 && id <= contract.criteria.length + 1;
    return claims.filter(
      ({ id, verdict }) => !criteria.some((own) => own.id === id) && (verdict === "fail" || !isInTask(id)),
    );
  }

  /** The fault has to stay in sight, and what showed it cannot be all that the pass rests on. */
  function isWithdrawn(fail: Claim, { criteria: claims, observations }: Submission): boolean {
    const pass = worstClaim(claims.filter(({ id }) => id === fail.id));
    if (pass?.verdict !== "pass" || !isSound(pass)) return false;
    const showing = citedSteps(fail);
    const isKept = (observations ?? []).some(
      (each) =>
        assessObservation(each, record).objections.length === 0 &&
        citedSteps(each).some((step) => showing.includes(step)),
    );
    return isKept && citedSteps(pass).some((step) => !showing.includes(step));
  }

  function askAboutFail(id: number, news: number[]): string | undefined {
    const fail = standingFail(id);
    const criterion = contract.criteria[id - 1];
    if (!fail || !criterion) return undefined;
    const { evidence } = assessClaim(fail, record);
    if (criterion.inherited) {
      const isUntried = evidence.commands.length === 0 && isFirst(`command ${id}`);
      return isUntried ? `Criterion ${id}: ${NEEDS_COMMAND}` : undefined;
    }
    const isNews = citedSteps(fail).some((step) => news.includes(step)) && isSameOnBase(evidence, record);
    return isNews && isFirst(`base ${id}`) ? `Criterion ${id}: ${SAME_ON_BASE}` : undefined;
  }

  return {
    take(submission) {
      said.observations.push(...(submission.observations ?? []));
      // A fault that comes back under an unknown id still fails no criterion, but people should hear of it.
      const repeated = findStrangers(submission).filter(({ verdict }) => verdict === "fail" && asked.has("ids"));
      said.observations.push(...repeated);
      for (const { id } of criteria) {
        const fail = asked.has(`base ${id}`) && standingFail(id);
        if (!fail || !isWithdrawn(fail, submission)) continue;
        // The gate reads this same list.
        said.claims.splice(0, said.claims.length, ...said.claims.filter((claim) => claim.id !== id));
      }
    },
    raise(submission, news) {
      const strangers = findStrangers(submission).map(({ id }) => id);
      const unsound = (submission.observations ?? []).flatMap((each) => {
        const { objections } = assessObservation(each, record);
        const name = `The observation "${oneLine(each.note ?? "", 60)}"`;
        return objections.length > 0
          ? [`${name} is left out unless it is proved as a fail is. ${objections.join(" ")}`]
          : [];
      });
      return [
        ...criteria.flatMap(({ id, settled }) => (!settled && askAboutFail(id, news)) || []),
        ...(strangers.length > 0 && isFirst("ids")
          ? [`These ids are not among your criteria: ${strangers.join(", ")}. ${UNKNOWN_ID}`]
          : []),
        ...(unsound.length > 0 && isFirst("observations") ? unsound : []),
      ];
    },
  };
}

const SAME_ON_BASE =
  "we ran what this fail cites on the base, and it does the same there. If the criterion's words ask for this to work, the fail stands, as it does for a feature that was never built. If they do not, withdraw it: in one call, put the fault in `observations` with the same commands, and pass the criterion on other commands.";
const NEEDS_COMMAND =
  "the change only repeats this scenario, and it is not held against the work if the base fails it in the same way. Fail it again with a command that shows the fault, so that we can try it there.";
const UNKNOWN_ID =
  "Give each of those verdicts under the number of the criterion that it is about. A fault that none of yours covers goes in `observations`.";
