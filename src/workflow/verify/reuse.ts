import type { Report } from "../../domain/report";
import { NO_USAGE } from "../../domain/usage";
import { decideOutcome } from "../../gate/outcome";
import { newRecordId } from "../../store/records";
import { readRun, saveRun } from "../../store/runs";
import { withDecisions } from "../review/decisions";
import { listTaskRuns } from "../review/history";
import { describeSubject, mergeChecks } from "./report";
import type { Run } from "./run";

/** The last answer to the same question, if it decided everything. Asking again would cost money and could only add noise. */
export async function reuseAnswer(run: Run): Promise<Report | undefined> {
  const { assessment, options, conditions, question, startedAt } = run;
  if (!options.agent || options.force || options.fresh || options.only) return undefined;
  // Such a result lies outside git, so the same tree says nothing of it.
  const seesOutside = conditions.sideEffects === "network" || options.readablePaths?.length || options.noSandbox;
  if (assessment.contract.noDiff && seesOutside) return undefined;
  const { project, task } = assessment;
  const runs = await listTaskRuns(project, task);
  const last = runs.find((each) => each.question === question);
  const earlier = last && (await readRun(project.repository, last).catch(() => undefined));
  if (!earlier || !isDecided(await withDecisions(project.repository, earlier))) return undefined;
  // A later partial run, or another verifier, may have found a fault in this same work.
  const later = runs
    .slice(0, runs.indexOf(last))
    .filter(({ subject }) => subject.fingerprint === assessment.fingerprint);
  const isContradicted = later.some(({ criteria }) =>
    criteria.some(
      ({ id, verdict, decidedBy }) => decidedBy === "verifier" && verdict !== earlier.criteria[id - 1]?.verdict,
    ),
  );
  if (isContradicted) return undefined;

  const updated = {
    ...earlier,
    ...describeSubject(assessment, options.committed ?? false),
    checks: mergeChecks(assessment.checks, earlier.checks),
  };
  const report: Report = { ...updated, outcome: decideOutcome(updated), usage: NO_USAGE, reused: true };
  if (last === runs[0]) return report;
  const newest = { ...report, id: newRecordId(startedAt), startedAt: startedAt.toISOString() };
  await saveRun(project.repository, newest, earlier);
  return newest;
}

/** What was unverifiable may have been installed since, and a fail for lack of evidence says nothing about the work. */
function isDecided({ stopped, criteria, rubric }: Report): boolean {
  const rowsDecided = criteria.every(
    (row) => row.decidedBy !== "no-evidence" && (row.verdict !== "unverifiable" || row.signOff || row.preExisting),
  );
  return !stopped && rowsDecided && (rubric?.axes ?? []).every(({ score }) => score !== null);
}
