import type { AxisRow, Report, Row } from "../../domain/report";
import { lacksEvidence, listFailingCommands, listRows } from "../../gate/outcome";
import { isWorthRepeating, listForPerson } from "../../gate/regressions";
import { byName, isSameWork, readColour, showRuns } from "../../gate/result";
import { describeToday } from "../review/status";
import { hasOldTests } from "./regressions";
import { buildReport, type Run, storeRun } from "./run";

/**
 * The task's result, if this verifier has answered the same question and the result still says what it said. Asking again
 * would cost money and could only add noise. The failure of a pinned command or an old test counts only once this run has seen it again.
 */
export async function reuseAnswer(run: Run, hasRun: boolean): Promise<Report | undefined> {
  if (!hasAnswer(run)) return undefined;
  const { assessment, options, question, records } = run;
  const today = describeToday(assessment, options.committed);
  const earlier = records.runs.filter((each) => isSameWork(each, today));
  const own = earlier.filter((each) => each.question === question);
  const withoutModel = {
    ...run,
    options: { ...options, agent: undefined },
    facts: { ...run.facts, claims: undefined },
  };
  const now: Report = { ...(await buildReport(withoutModel)), reused: true };
  const result = showRuns([now, ...earlier], records, today);
  const failing = listFailingCommands(result);
  const isSeenAgain = (command: string): boolean =>
    readColour(now, command) === "red" || listFailingCommands(now).includes(command);
  const hasTests = hasOldTests(run);
  if (!failing.every(isSeenAgain) || (!hasRun && isWorthRepeating(result, hasTests))) return undefined;
  const open = listForPerson(result.checks);
  if (open.some(({ rule }) => rule === "needs-person")) return undefined;
  const answers = byName(listRows(showRuns([now, ...own], records)));
  const isAnswered = [...byName(listRows(result))].every(([name, row]) => {
    const answer = answers.get(name);
    const isHeld = open.length > 0 && "standing" in row;
    // While a pinned command fails, no answer of a model's could change the outcome.
    return answer?.verdict === row.verdict && (failing.length > 0 || isHeld || isSettled(answer));
  });
  if (!isAnswered) return undefined;

  // Stored only if it adds something: commands that ran, another branch or base, a pending edit, or the end of a notice.
  const [last] = records.runs;
  const isRepeat =
    last === earlier[0] &&
    !last?.stopped &&
    last?.subject.branch === today.subject.branch &&
    last.contract.proposedHash === today.contract.proposedHash;
  if (!isRepeat || now.ledger.length > 0 || (hasRun && hasTests))
    await storeRun(run, { ...now, outcome: result.outcome });
  return { ...result, task: today.task, subject: today.subject, usage: now.usage, reused: true };
}

/** Whether this verifier has answered the same question, and that answer may be used. */
export function hasAnswer({ assessment, options, conditions, question, records }: Run): boolean {
  if (!options.agent || options.force || options.fresh || options.only) return false;
  // Such a result lies outside git, so the same tree says nothing of it.
  const seesOutside = conditions.sideEffects === "network" || options.readablePaths?.length || options.noSandbox;
  if (assessment.contract.noDiff && seesOutside) return false;
  const today = describeToday(assessment, options.committed);
  return records.runs
    .filter((each) => isSameWork(each, today) && each.question === question && !each.stopped)
    .some(({ criteria }) => criteria.some(({ decidedBy }) => decidedBy === "verifier"));
}

/** What was unverifiable may have been installed since, and a fail for lack of evidence says nothing about the work. */
function isSettled(row: Row | AxisRow): boolean {
  if (row.verdict !== "unverifiable") return !lacksEvidence(row);
  return row.signOff !== undefined || ("preExisting" in row && row.preExisting === true);
}
