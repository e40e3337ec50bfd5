import { STANDING_CRITERION, standingCriterion } from "../../domain/contract";
import type { CommandEvidence, Report, Row } from "../../domain/report";
import { hasWork } from "../../domain/scope";
import { defectsIn } from "../../reports/brief";
import { lastLines } from "../../reports/markup";
import { telling } from "../../reports/output";
import { pairCriteria, runFolder, type TaskStatus } from "../../workflow";
import type { ShownReport, Standing } from "../rows/state";

const MOST_SENT = 1000;
const OUTPUT_LINES = 7;

/** A status as plain data, cut down to what the editor shows. */
export function describeStanding({ assessment, checks, report, findings, runs }: TaskStatus): Standing {
  const { project, task, work, contract, changes, source } = assessment;
  const strayFirst = changes.toSorted((a, b) => Number(b.scope === "out") - Number(a.scope === "out"));
  // The standing criterion is the last in a report too.
  const earlier = report?.criteria.filter((row) => !row.standing) ?? [];
  const [inTask, inReport] = [pairCriteria(contract.criteria, task.criteria), pairCriteria(contract.criteria, earlier)];
  return {
    branch: work.branch,
    base: work.baseline,
    edits: assessment.edits,
    criteria: [
      ...contract.criteria.map((each, index) => ({ ...each, inTask: inTask[index], inReport: inReport[index] })),
      { text: standingCriterion(contract.noDiff), phrase: STANDING_CRITERION.phrase, inReport: earlier.length },
    ],
    source,
    changes: strayFirst.slice(0, MOST_SENT),
    changedFiles: changes.length,
    hasWork: hasWork(assessment),
    checks: checks.map((check) => ({ ...check, findings: failuresFirst(check.findings).slice(0, MOST_SENT) })),
    report: report && shown(report),
    hasFindings: report !== undefined && !findings.stale && defectsIn(findings).length > 0,
    runFolder: report && runFolder(project.repository, report),
    runs: runs.map(({ id, startedAt, outcome, partial, usage, subject, verifier, flips }) => {
      return { id, startedAt, outcome, partial, usage, branch: subject.branch, model: verifier.model, flips };
    }),
  };
}

/** So that cutting the list can never hide the last failure that stands. */
function failuresFirst<Finding extends { waiver?: object }>(findings: Finding[]): Finding[] {
  return findings.length > MOST_SENT ? findings.toSorted((a, b) => Number(!!a.waiver) - Number(!!b.waiver)) : findings;
}

function shown({ ledger: _, changes: __, ...report }: Report): ShownReport {
  // A row opens and replays its commands in its own run, so steps count from where that run's ledger begins.
  const shortened = (run: CommandEvidence, firstStep = 0): CommandEvidence => ({
    ...run,
    step: run.step - firstStep,
    output: run.exitCode === 0 ? lastLines(run.output, OUTPUT_LINES) : telling(run.output),
    onBase: run.onBase && { ...run.onBase, output: "" },
  });
  const withShortOutput = <Kind extends Pick<Row, "evidence" | "from">>(row: Kind): Kind => ({
    ...row,
    evidence: { ...row.evidence, commands: row.evidence.commands.map((run) => shortened(run, row.from?.firstStep)) },
  });
  return {
    ...report,
    checks: report.checks.map((check) => ({ ...check, findings: [] })),
    criteria: report.criteria.map(withShortOutput),
    rubric: report.rubric && { ...report.rubric, axes: report.rubric.axes.map(withShortOutput) },
    observations: report.observations?.map(withShortOutput),
    uncitedFailures: report.uncitedFailures.map((run) => shortened(run)),
  };
}
