import { type Contract, type ContractCriterion, standingCriterion } from "../domain/contract";
import { type Evidence, noEvidence, type Row, type ScopedChange } from "../domain/report";
import type { Claim } from "../domain/submission";
import type { Stop } from "../domain/usage";
import type { RunRecord } from "./citations";
import { assessClaim, worstClaim } from "./claims";
import { decideByCheck, decideWithoutModel } from "./pinned";
import { decideStandingByGit, holdForPinnedCommands } from "./standing";
import { failedOnBase, rateStrength } from "./strength";

/** Everything that verdicts depend on. */
export interface GateInput extends RunRecord {
  contract: Contract;
  changes: ScopedChange[];
  /** Undefined when no model was asked. */
  claims: Claim[] | undefined;
  stopped?: Stop;
  /** What the machine lacks, when that was seen before anything was spent. */
  blocked?: string;
  /** The criteria of a partial run. */
  only?: number[];
  /** For each pinned check, the script or test that it runs and that the branch rewrote. */
  rewrittenChecks: Map<string, string>;
  /** The length of each file of the work that a pinned command's output names. */
  lineCounts: Map<string, number>;
}

export type Ruling = Pick<Row, "verdict" | "note" | "decidedBy"> & { evidence?: Evidence };

/** Gives every criterion, and the standing one last, exactly one row. Pure, and the only source of verdicts. */
export function gate(input: GateInput): Row[] {
  const { criteria, noDiff } = input.contract;
  const rows = criteria.map((criterion, index) => {
    const row = rowFrom(index + 1, criterion.text, ruleOn(criterion, index + 1, input), input);
    return criterion.inherited && failsOnBothSides(row, input) ? asPreExisting(row) : row;
  });
  const id = criteria.length + 1;
  const standing = holdForPinnedCommands(decideStandingByGit(input) ?? ruleOnClaims(id, input), input);
  return [...rows, { ...rowFrom(id, standingCriterion(noDiff), standing, input), standing: true }];
}

function ruleOn(criterion: ContractCriterion, id: number, input: GateInput): Ruling {
  if (input.only && !input.only.includes(id)) return ruleOnClaims(id, input);
  const byCheck = decideByCheck(criterion, input);
  if (!input.claims) return byCheck ?? unasked(input) ?? decideWithoutModel(criterion, input);
  const byVerifier = ruleOnClaims(id, input);
  if (!byCheck) return byVerifier;
  // A failed check stands whatever the verifier says, but a verifier that found the cause has the more useful note.
  if (byVerifier.verdict !== "fail" || byVerifier.decidedBy !== "verifier") return byCheck;
  const evidence = byVerifier.evidence ?? noEvidence();
  const checkRuns = (byCheck.evidence?.commands ?? []).filter(
    (run) => !evidence.commands.some(({ step }) => step === run.step),
  );
  return { ...byVerifier, evidence: { ...evidence, commands: [...checkRuns, ...evidence.commands] } };
}

function ruleOnClaims(id: number, input: GateInput): Ruling {
  if (input.only && !input.only.includes(id)) {
    return { verdict: "unverifiable", decidedBy: "not-run", note: "Not part of this partial run." };
  }
  const claim = worstClaim(input.claims?.filter((candidate) => candidate.id === id) ?? []);
  if (!claim) {
    if (!input.claims) return unasked(input) ?? decideWithoutModel({ text: "" }, input);
    return unasked(input) ?? lackOfEvidence("The verifier gave no verdict.");
  }
  const { evidence, objections } = assessClaim(claim, input);
  const note = claim.note?.trim() ?? "";
  if (objections.length === 0) return { verdict: claim.verdict, decidedBy: "verifier", note, evidence };
  const said = `The verifier said "${claim.verdict}" without proof. ${objections.join(" ")}`;
  return unasked(input) ?? lackOfEvidence(claim.verdict === "fail" && note ? `${said} Its note: ${note}` : said);
}

function unasked({ stopped, blocked }: GateInput): Ruling | undefined {
  if (stopped) return { verdict: "unverifiable", decidedBy: "stopped", note: `Not decided. ${stopped.message}` };
  return blocked ? { verdict: "unverifiable", decidedBy: "environment", note: blocked } : undefined;
}

function lackOfEvidence(why: string): Ruling {
  return {
    verdict: "fail",
    decidedBy: "no-evidence",
    note: `Failed for lack of evidence, not for a known defect. ${why}`,
  };
}

function rowFrom(id: number, text: string, ruling: Ruling, input: GateInput): Row {
  const evidence = ruling.evidence ?? noEvidence();
  const strength = ruling.verdict === "pass" ? rateStrength(evidence, input) : null;
  return { id, text, verdict: ruling.verdict, strength, note: ruling.note, evidence, decidedBy: ruling.decidedBy };
}

/** Every command that shows the fault did on the base just what it does here: it failed, or printed the same. */
function failsOnBothSides({ verdict, evidence }: Row, input: GateInput): boolean {
  if (verdict !== "fail" || evidence.commands.length === 0) return false;
  return evidence.commands.every(
    ({ command, exitCode, output, onBase }) =>
      onBase?.exitCode === exitCode && (onBase.output === output || failedOnBase(command, input)),
  );
}

/** It is not this change's failure and it is not a pass either, so it goes to a person. */
function asPreExisting(row: Row): Row {
  const note = `Pre-existing: this scenario is unchanged from the base spec and fails on the base too. ${row.note}`;
  return { ...row, verdict: "unverifiable", preExisting: true, note };
}
