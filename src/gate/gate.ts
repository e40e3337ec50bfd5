import { type Contract, type ContractCriterion, standingCriterion } from "../domain/contract";
import { type Message, say, toMessage } from "../domain/message";
import { type Evidence, type FileEvidence, noEvidence, type Row, type ScopedChange } from "../domain/report";
import { hasWork } from "../domain/scope";
import type { Claim } from "../domain/submission";
import { count, listSome, oneLine } from "../domain/text";
import type { Stop } from "../domain/usage";
import { assessClaim, placesInWork, type RunRecord, worstClaim } from "./citations";
import type { Step } from "./commands";
import {
  baseRun,
  commandEvidence,
  describeFailure,
  failedOnBase,
  findExceeded,
  isRed,
  objectionTo,
  pinnedRun,
  rateStrength,
} from "./commands";
import { compareFail } from "./faults";
import { environmentGap } from "./missing";
import { findLackingOnBase } from "./pages";
import { findProofLines, holdForReach, measureReach, type ReachRecord } from "./reach";

/** Everything that verdicts depend on. */
export interface GateInput extends RunRecord, ReachRecord {
  contract: Contract;
  changes: ScopedChange[];
  /** Undefined when no model was asked. */
  claims: Claim[] | undefined;
  stopped?: Stop;
  /** What the machine lacks, when that was seen before anything was spent. */
  blocked?: string | Message;
  /** The criteria of a partial run. */
  only?: number[];
  /** For each pinned check, the script or test that it runs and that the branch rewrote. */
  rewrittenChecks: Map<string, string>;
  /** The length of each file of the work that a pinned command's output names. */
  lineCounts: Map<string, number>;
}

type Ruling = Pick<Row, "verdict" | "decidedBy"> & { note: string | Message; evidence?: Evidence; isNew?: true };

/** Gives every criterion, and the standing one last, exactly one row. Pure, and the only source of verdicts. */
export function gate(input: GateInput): Row[] {
  const { criteria, noDiff } = input.contract;
  const rows = criteria.map((criterion, index) => {
    const row = rowFrom(index + 1, criterion.text, ruleOn(criterion, index + 1, input), input);
    return compareFail(row, criterion.inherited === true, input);
  });
  const id = criteria.length + 1;
  const standing = holdForPinnedCommands(decideStandingByGit(input) ?? ruleOnClaims(id, input), input);
  rows.push({ ...rowFrom(id, standingCriterion(noDiff), standing, input), standing: true });
  return holdForReach(rows, measureReach(input));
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
    return { verdict: "unverifiable", decidedBy: "not-run", note: say("Not part of this partial run.") };
  }
  const claim = worstClaim(input.claims?.filter((candidate) => candidate.id === id) ?? []);
  if (!claim) {
    if (!input.claims) return unasked(input) ?? decideWithoutModel({ text: "" }, input);
    return unasked(input) ?? lackOfEvidence("The verifier gave no verdict.");
  }
  const { evidence, objections } = assessClaim(claim, input);
  const note = claim.note?.trim() ?? "";
  const exceeded = claim.verdict === "fail" && findExceeded(evidence, input.ledger);
  if (exceeded) {
    const undecided = say("The verifier's command did not end. {0} Its note: {1}", exceeded, note);
    return { verdict: "unverifiable", decidedBy: "environment", note: undecided, evidence };
  }
  const lacking = claim.verdict === "pass" && objections.length === 0 && findLackingOnBase(claim, input.ledger);
  if (lacking) {
    const compared = say("{0}\nThe same steps on the base do not show: {1}", note, oneLine(lacking, 200));
    return { verdict: "pass", decidedBy: "verifier", note: compared, evidence, isNew: true };
  }
  if (objections.length === 0) return { verdict: claim.verdict, decidedBy: "verifier", note, evidence };
  const said = `The verifier said "${claim.verdict}" without proof. ${objections.join(" ")}`;
  return unasked(input) ?? lackOfEvidence(claim.verdict === "fail" && note ? `${said} Its note: ${note}` : said);
}

function unasked({ stopped, blocked }: GateInput): Ruling | undefined {
  if (stopped) return { verdict: "unverifiable", decidedBy: "stopped", note: say("Not decided. {0}", stopped) };
  return blocked ? { verdict: "unverifiable", decidedBy: "environment", note: blocked } : undefined;
}

function lackOfEvidence(why: string): Ruling {
  const note = say("Failed for lack of evidence, not for a known defect. {0}", why);
  return { verdict: "fail", decidedBy: "no-evidence", note };
}

function rowFrom(id: number, text: string, ruling: Ruling, input: GateInput): Row {
  const evidence = ruling.evidence ?? noEvidence();
  const strength = ruling.verdict !== "pass" ? null : ruling.isNew ? "red-green" : rateStrength(evidence, input);
  const { message: note, phrase } = toMessage(ruling.note);
  const lines = findProofLines(evidence, input.ledger);
  const reach = lines.length > 0 ? lines : undefined;
  return { id, text, verdict: ruling.verdict, strength, note, phrase, evidence, decidedBy: ruling.decidedBy, reach };
}

/** A criterion's own check that is red decides it, with or without a model. A green one decides nothing here. */
function decideByCheck({ check }: ContractCriterion, input: GateInput): Ruling | undefined {
  const run = check === undefined ? undefined : pinnedRun(input.ledger, check);
  if (!run || !isRed(run.entry)) return undefined;
  const evidence = checkEvidence(run, input);
  const gap = environmentGap(run.entry);
  if (gap)
    return {
      verdict: "unverifiable",
      decidedBy: "environment",
      note: say("Its check could not run. {0}", gap),
      evidence,
    };
  const places = placesInWork(run.entry.output, input.root, input.lineCounts);
  evidence.files = places.map(({ path, line }) => ({ path, line, endLine: line }));
  const { exitCode, timedOut, command } = run.entry;
  const note =
    exitCode && !timedOut
      ? say("Its check exited {0}; it should succeed. To reproduce: {1}", exitCode, oneLine(command))
      : `Its check ${describeFailure(run)}; it should succeed. To reproduce: ${oneLine(command)}`;
  const { undeclared } = run.entry;
  const explained = undeclared ? say("No manifest provides the import {0}. {1}", undeclared, note) : note;
  return { verdict: "fail", decidedBy: "check", note: explained, evidence };
}

/** With no model, only a check that the work turned from red to green is proof of a task's own criterion. */
function decideWithoutModel({ check, shared }: ContractCriterion, input: GateInput): Ruling {
  const run = check === undefined ? undefined : pinnedRun(input.ledger, check);
  const undecided = (why: string | Message): Ruling => ({
    verdict: "unverifiable",
    decidedBy: "no-model",
    note: say("{0} Connect a model, or check it yourself and sign it off.", why),
    evidence: run && checkEvidence(run, input),
  });
  if (!run) return undecided(say("No model was used, and this criterion has no check that could decide it."));
  const objection = objectionTo(run.entry);
  if (objection) return undecided(`Its check proves nothing: ${objection}.`);
  const rewritten = input.rewrittenChecks.get(run.entry.command);
  if (rewritten) return undecided(`Its check is green, but the branch rewrote ${rewritten}, which the check runs.`);
  // What every change must meet, such as a clean lint, is met by the base too.
  if (shared) {
    const note = say("Its check succeeds, which is all that the Definition of Done asks.");
    return { verdict: "pass", decidedBy: "check", note, evidence: checkEvidence(run, input) };
  }
  if (baseRun(input.ledger, run)?.entry.lacksBuild) {
    return undecided(
      say(
        'Its check is green, but the base lacked what it needs built, so there is nothing to compare. A "setup" command in .taskverify/config.json has to build both sides.',
      ),
    );
  }
  if (!failedOnBase(run.entry.command, input)) {
    return undecided(
      say("Its check is green, but it did not fail on the base, so it does not show that the work did this."),
    );
  }
  const note = say("Its check fails on the base and succeeds on the branch.");
  return { verdict: "pass", decidedBy: "check", note, evidence: checkEvidence(run, input) };
}

function checkEvidence(run: Step, { ledger }: GateInput): Evidence {
  return { ...noEvidence(), commands: [commandEvidence(ledger, run)] };
}

/** Git fails the standing criterion when there is no work where it should be. With no model, git also passes it. */
function decideStandingByGit(input: GateInput): Ruling | undefined {
  if (input.contract.noDiff) return undefined;
  const work = input.changes.filter((change) => change.scope !== "own");
  if (!hasWork(input)) {
    const what = input.changes.length > 0 ? "Only the task's own files differ" : "Nothing differs";
    const note = `${what} from the base. If the work is older, choose an earlier base.`;
    return { verdict: "fail", decidedBy: "git", note };
  }
  const inside = work.filter((change) => change.scope !== "out");
  if (inside.length === 0) {
    const note = `Every changed file is outside the task's scope: ${listSome(work.map((change) => change.path))}.`;
    return { verdict: "fail", decidedBy: "git", note };
  }
  if (input.claims || (input.only && !input.only.includes(input.contract.criteria.length + 1))) return undefined;
  const note = inside.some((change) => change.scope === "in")
    ? `Git shows ${count(inside.length, "changed file")} inside the scope. No model judged what they are about.`
    : `Git shows ${count(inside.length, "changed file")}. With no glob scope and no model, nothing judged what they are about.`;
  const evidence = { ...noEvidence(), files: inside.slice(0, 3).map(firstLine) };
  return { verdict: "pass", decidedBy: "git", note, evidence };
}

/** The task's pinned commands must all succeed. One that could not run is no failure, yet it must keep the run from a PASS. */
function holdForPinnedCommands(ruling: Ruling, { contract, ledger }: GateInput): Ruling {
  if (ruling.verdict !== "pass") return ruling;
  for (const command of contract.verificationCommands) {
    const run = pinnedRun(ledger, command);
    const gap = run ? environmentGap(run.entry) : "The run ended before it.";
    if (!gap) continue;
    const note = say("The pinned command `{0}` could not run. {1}", oneLine(command, 120), gap);
    return { verdict: "unverifiable", decidedBy: "environment", note };
  }
  return ruling;
}

function firstLine({ path, status }: ScopedChange): FileEvidence {
  return { path, line: 1, endLine: 1, ...(status === "deleted" && { side: "base" as const }) };
}
