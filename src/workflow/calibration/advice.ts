import type { Comparison, Figures, Part, Trial, VariantResult } from "../../domain/evaluation";
import { count } from "../../domain/text";
import { computeFigures, FLOOD } from "./figures";

const NAMES: Record<Part, string> = { examples: "the examples", browser: "the browser", commands: "running commands" };
/** Below this many labelled verdicts, one lucky run moves the figures by more than most changes do. */
const FEW_VERDICTS = 30;

/** A single false pass makes a verifier lenient and a single false fail strict, because a team trusts each verdict. */
export function findLeaning(figures: Figures): VariantResult["leaning"] {
  const { verdicts, unverifiables, falsePasses, falseFails, floodedRuns } = figures;
  const [isLenient, isStrict] = [falsePasses > 0, falseFails > 0 || floodedRuns > 0];
  if (isLenient || isStrict) return isLenient && isStrict ? "both" : isLenient ? "lenient" : "strict";
  return unverifiables * 2 >= verdicts ? "unknown" : "balanced";
}

/** What to change, worst first. */
export function adviceOn(trials: Trial[], figures: Figures): string[] {
  const { falsePasses, falseFails, floodedRuns, noEvidence, unverifiables, flips, brokenRuns, verdicts } = figures;
  const lenient = trials.filter(({ judgements }) => judgements.some(({ result }) => result === "false-pass"));
  const onlyRead = lenient.every(({ used }) => !used.includes("commands") && !used.includes("browser"));
  const hasInventedFaults = trials.some(({ judgements }) =>
    judgements.some((each) => each.result === "false-fail" && !each.noEvidence),
  );
  return [
    falsePasses > 0 &&
      `It passed ${count(falsePasses, "criterion", "criteria")} that should not pass. ${
        onlyRead
          ? "In those runs it only read the code: let it run commands and use the browser, and say in .taskverify/context/ how to start the project."
          : 'Read their notes. If it never tried the failing case, name that case in the criterion or pin a check. If it saw the fault and excused it, keep an example with "taskverify overrule --example".'
      } Otherwise try a stronger model or a higher --effort.`,
    falseFails > 0 &&
      hasInventedFaults &&
      'It failed work that is known to be good. Keep one such verdict as an example of a pass with "taskverify overrule --example", take demands that no criterion makes out of .taskverify/rules.md, and reword criteria that can be read in two ways.',
    floodedRuns > 0 &&
      `${count(floodedRuns, "run")} had ${FLOOD} or more findings, where 3 to 7 are usual, so the real fault is buried. Drop rules and examples about trivia, and keep an example of good work.`,
    noEvidence > 0 &&
      `${count(noEvidence, "verdict")} failed for lack of evidence: the model does not cite what it ran. Use a model that is better with tools.`,
    unverifiables > 0 &&
      `${count(unverifiables, "verdict")} that could have been decided went to a person. Install what their notes name; "taskverify doctor" shows what is missing.`,
    flips > 0 &&
      `${count(flips, "criterion", "criteria")} changed verdict between repeats. Say more exactly what is to be observed, or pin a check.`,
    brokenRuns > 0 &&
      `${count(brokenRuns, "run")} broke off, and what was left undecided is not counted. ${trials.find(({ stopped }) => stopped)?.stopped?.message}`,
    verdicts > 0 && figures.knownFaults === 0 && "No case has a known fault, so leniency would not show. Add one.",
    verdicts > 0 && figures.knownGood === 0 && "No case has known good work, so strictness would not show. Add one.",
  ].filter((advice) => advice !== false);
}

/** Compares like with like: a run that either side lacks or broke off is left out of both. */
export function compare(first: VariantResult, other: VariantResult, trials: Trial[]): Comparison {
  const finished = ({ name }: VariantResult): Trial[] =>
    trials.filter((each) => each.variant === name && !each.stopped);
  const pairedWith = (others: Trial[]) => (trial: Trial) =>
    others.some((each) => each.case === trial.case && each.repeat === trial.repeat);
  const ours = finished(first).filter(pairedWith(finished(other)));
  const [before, after] = [computeFigures(ours), computeFigures(finished(other).filter(pairedWith(ours)))];
  const difference = {
    runs: before.runs,
    right: after.right - before.right,
    falsePasses: after.falsePasses - before.falsePasses,
    falseFails: after.falseFails - before.falseFails,
    turns: after.turns - before.turns,
    costUsd: before.costUsd === null || after.costUsd === null ? null : after.costUsd - before.costUsd,
  };
  const part = other.without.find((each) => !first.without.includes(each));
  // A false pass ships a defect, so no number of other right verdicts makes up for one.
  const merit = Math.sign(-difference.falsePasses || difference.right);
  const caution =
    before.verdicts < FEW_VERDICTS || (merit !== 0 && Math.abs(difference.right) <= before.flips + after.flips)
      ? " The difference may be chance: add cases or --repeats before you act on it."
      : "";
  const conclude = (): string => {
    if (before.runs === 0) return "No run finished on both sides, so there is nothing to compare.";
    if (part && !ours.some(({ used }) => used.includes(part)))
      return `No run made use of ${NAMES[part]}, so these cases cannot tell what that is worth.`;
    const finding = part
      ? [
          `Keep ${NAMES[part]}: the verdicts were worse without.`,
          `The verdicts were as good without ${NAMES[part]}, so that part did not earn its cost on these cases.`,
          `The verdicts were better without ${NAMES[part]}; look for what misleads the verifier there.`,
        ]
      : ["worse than", "as well as", "better than"].map((how) => `${other.name} judged ${how} ${first.name}.`);
    return finding[merit + 1] + caution;
  };
  return { variant: other.name, ...difference, conclusion: conclude() };
}
