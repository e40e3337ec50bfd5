import { normalizeWording } from "../../../contract/contract";
import { knownCost, type Loop, type LoopStop, type Round, sumSpending, type Verification } from "../../../domain/loop";
import { say } from "../../../domain/message";
import type { Report } from "../../../domain/report";
import { count } from "../../../domain/text";
import { showsDefect, stillFails } from "../../../gate/outcome";
import { defectsIn } from "../../../reports/brief";
import { formatCost } from "../../../reports/words";

/** The same failures in this many verifications in a row: the generator has been told of them twice. */
const STUCK_AFTER = 3;
const PLATEAU_ROUNDS = 2;

/** The last of `reports` speaks for the round, and all of them were paid for. */
export function summarizeRound(reports: Report[], report: Report): Verification {
  const failedChecks = report.checks.filter(stillFails);
  const failing = [
    ...report.criteria.filter(showsDefect).map(({ text }) => normalizeWording(text)),
    ...failedChecks.flatMap(({ id, findings }) =>
      findings
        .filter(({ severity, waiver }) => severity === "fail" && !waiver)
        .map(({ rule, file }) => `${id}: ${rule} in ${file}`),
    ),
  ];
  return {
    ...sumSpending(reports.map(({ usage }) => usage)),
    run: report.id,
    outcome: report.outcome,
    passed: report.criteria.filter(({ verdict }) => verdict === "pass").length,
    criteria: report.criteria.length,
    standing: report.criteria.find(({ standing }) => standing)?.verdict,
    failing: failing.sort(),
    failedChecks: failedChecks.map(({ id }) => id),
    rubricTotal: report.rubric?.total ?? null,
  };
}

/** Why no further round should follow this report, if none should. */
export function stopAfter(loop: Loop, report: Report): LoopStop | undefined {
  const { rounds, limits } = loop;
  if (report.outcome === "PASS") return { reason: "pass", ...say("Every criterion passes.") };
  if (report.stopped) {
    return { ...report.stopped, reason: report.stopped.reason === "cancelled" ? "cancelled" : "error" };
  }
  if (report.outcome === "NEEDS_HUMAN") {
    return {
      reason: "unverifiable",
      ...say("Nothing fails, and what is left takes a person: check it and sign off."),
    };
  }
  if (defectsIn(report).length === 0) {
    const message = "Two verifications found no defect, and no evidence for a pass either; a person has to look.";
    return { reason: "no-evidence", message };
  }
  if (isStuck(rounds)) {
    return {
      reason: "stuck",
      ...say("The same things failed {0} times in a row; read the findings, or give the agent a hint.", STUCK_AFTER),
    };
  }
  if (rounds.length > limits.rounds) {
    return {
      reason: "rounds",
      message: `The limit of ${count(limits.rounds, "round")} was reached; loop again for more.`,
    };
  }
  const last = rounds.at(-1);
  return usdLeft(loop) <= knownCost([last?.generator, last?.verifier]) ? budgetStop(loop) : undefined;
}

export function budgetStop(loop: Loop): LoopStop {
  const spent = formatCost(loop.limits.usd - usdLeft(loop));
  return {
    reason: "budget",
    message: `With ${spent} spent, going on could exceed the budget of $${loop.limits.usd}; loop again for more.`,
  };
}

/** Only what is reported can be counted. */
export function usdLeft({ rounds, limits }: Loop): number {
  return limits.usd - knownCost(rounds.flatMap(({ generator, verifier }) => [generator, verifier]));
}

/** Rubric scores take no part in this: their gains often come late and suddenly. */
function isStuck(rounds: Round[]): boolean {
  const recent = rounds.slice(-STUCK_AFTER).map(({ verifier }) => verifier?.failing.join("\n"));
  return recent.length === STUCK_AFTER && recent.every((failing) => failing && failing === recent[0]);
}

/** Whether the last rounds scored no better than one before them. */
export function isOnPlateau(rounds: Round[]): boolean {
  const totals = rounds.flatMap(({ verifier }) => verifier?.rubricTotal ?? []);
  const earlier = totals.slice(0, -PLATEAU_ROUNDS);
  return earlier.length > 0 && Math.max(...totals.slice(-PLATEAU_ROUNDS)) <= Math.max(...earlier);
}

/** A round that touched its tests, scope or contract ranks below any that did not. Of equals, the later wins. */
export function findBestRound(rounds: Round[]): number | null {
  const merits = ({ outcome, failedChecks, passed, failing, rubricTotal }: Verification): number[] => [
    Number(outcome === "PASS"),
    Number(failedChecks.every((id) => id === "commands" || id === "regressions")),
    passed,
    -failing.length,
    rubricTotal ?? 0,
  ];
  const ranked = rounds
    .flatMap(({ number, verifier }) => (verifier ? [{ number, merits: [...merits(verifier), number] }] : []))
    .sort((a, b) => b.merits.map((merit, index) => merit - (a.merits[index] ?? 0)).find(Boolean) ?? 0);
  return ranked[0]?.number ?? null;
}
