import type { ContractCriterion } from "../domain/contract";
import { type Evidence, noEvidence } from "../domain/report";
import { oneLine } from "../domain/text";
import { commandEvidence, isRed, objectionTo, pinnedRun, type Step } from "./commands";
import type { GateInput, Ruling } from "./gate";
import { environmentGap } from "./missing";
import { placesInWork } from "./places";
import { failedOnBase } from "./strength";

/** A criterion's own check that is red decides it, with or without a model. A green one decides nothing here. */
export function decideByCheck({ check }: ContractCriterion, input: GateInput): Ruling | undefined {
  const run = check === undefined ? undefined : pinnedRun(input.ledger, check);
  if (!run || !isRed(run.entry)) return undefined;
  const evidence = checkEvidence(run, input);
  const gap = environmentGap(run.entry);
  if (gap)
    return { verdict: "unverifiable", decidedBy: "environment", note: `Its check could not run. ${gap}`, evidence };
  evidence.files = placesInWork(run.entry.output, input.root, input.lineCounts).map(({ path, line }) => ({
    path,
    line,
    endLine: line,
  }));
  const note = `Its check ${describeFailure(run)}; it should succeed. To reproduce: ${oneLine(run.entry.command)}`;
  return { verdict: "fail", decidedBy: "check", note, evidence };
}

/** With no model, only a check that the work turned from red to green is proof. */
export function decideWithoutModel({ check }: ContractCriterion, input: GateInput): Ruling {
  const run = check === undefined ? undefined : pinnedRun(input.ledger, check);
  const undecided = (why: string): Ruling => ({
    verdict: "unverifiable",
    decidedBy: "no-model",
    note: `${why} Connect a model, or check it yourself and sign it off.`,
    evidence: run && checkEvidence(run, input),
  });
  if (!run) return undecided("No model was used, and this criterion has no check that could decide it.");
  const objection = objectionTo(run.entry);
  if (objection) return undecided(`Its check proves nothing: ${objection}.`);
  const rewritten = input.rewrittenChecks.get(run.entry.command);
  if (rewritten) return undecided(`Its check is green, but the branch rewrote ${rewritten}, which the check runs.`);
  if (!failedOnBase(run.entry.command, input)) {
    return undecided(
      "Its check is green, but it did not fail on the base, so it does not show that the work did this.",
    );
  }
  const note = "Its check fails on the base and succeeds on the branch.";
  return { verdict: "pass", decidedBy: "check", note, evidence: checkEvidence(run, input) };
}

export function describeFailure({ entry }: Step): string {
  if (entry.timedOut) return "timed out";
  return entry.exitCode === 0 ? "reported failed tests" : `exited ${entry.exitCode}`;
}

function checkEvidence(run: Step, { ledger }: GateInput): Evidence {
  return { ...noEvidence(), commands: [commandEvidence(ledger, run)] };
}
