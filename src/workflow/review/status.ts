import { normalizeWording, steeringHashes } from "../../contract/contract";
import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { advise } from "../../domain/message";
import type { Report, ReportedCheck } from "../../domain/report";
import type { Task } from "../../domain/task";
import type { Step } from "../../gate/commands";
import { withWaivers, workKey } from "../../gate/decisions";
import { citedFailures, findNamedRun } from "../../gate/outcome";
import { deriveResult, findLatest, showRun, type Today } from "../../gate/result";
import { isAncestor, listBranchNames, resolveCommit } from "../../git";
import { emptyTree } from "../../git/base";
import type { Findings } from "../../reports/brief";
import type { Project } from "../project/project";
import { type Assessment, assess } from "../verify/assess";
import { type HistoryEntry, listHistory, readTaskRecords } from "./history";

/** Where a task stands now. Finding out runs no model and no command of the repository's. */
export interface TaskStatus {
  assessment: Assessment;
  /** Today's checks with their waivers, and those of the result's runs if it is not stale. */
  checks: ReportedCheck[];
  /** The task's result, with `stale` set if it is of other work than today's. */
  report: Report | undefined;
  /** What an implementer should be told of the result today. It is stale only if the work itself has changed. */
  findings: Findings;
  runs: HistoryEntry[];
}

/** With `runId`, that run is shown in place of the result. With `committed`, today's work is what HEAD holds. */
export async function readStatus(
  project: Project,
  task: Task,
  runId?: string,
  { committed = false } = {},
): Promise<TaskStatus> {
  const now = await assess(project, task, { committed });
  const records = await readTaskRecords(now, ({ id }, position) => (runId ? id === runId : position === 0));
  const { runs } = records;
  const named = runs.find(({ id }) => id === runId);
  if (runId && !named)
    throw new UserError("no-run", `${task.id} has no run ${runId}; "taskverify report --history" lists them.`);

  const names = await listBranchNames(project.repository);
  const own = runs.filter(({ subject }) => subject.fingerprint === now.fingerprint || names.includes(subject.branch));
  const last = named ?? findLatest(own) ?? findLatest(runs);
  const base = last && (await baseStillMeant(last, now));
  const atBase =
    base && base.commit !== now.work.baseline.commit ? await assess(project, task, { base, committed }) : now;
  const continues = last && (names.includes(last.subject.branch) || (own.length === 0 && (await isMerged(last, now))));
  const today = { ...describeToday(atBase), merged: continues ? last.subject.branch : undefined };
  const report = named ? showRun(named, records, today) : deriveResult(records, today);
  const assessment = report ? atBase : now;
  const checks = report && !report.stale ? report.checks : withWaivers(assessment.checks, records.decisions);
  return {
    assessment,
    checks,
    report,
    findings: report && !report.stale ? report : stillApplying(report, { ...assessment, checks }),
    runs: listHistory(records),
  };
}

export async function requireStatus(
  project: Project,
  task: Task,
  runId?: string,
): Promise<TaskStatus & { report: Report }> {
  const { report, ...status } = await readStatus(project, task, runId);
  if (report) return { ...status, report };
  throw new UserError(
    "no-run",
    advise('{0} has not been verified yet; run "taskverify verify {0}".', "{0} has not been verified yet.", task.key),
  );
}

/** The result for work that has been assessed already, as against a base that the caller chose. */
export async function readResult(assessment: Assessment): Promise<Report | undefined> {
  return deriveResult(await readTaskRecords(assessment), describeToday(assessment));
}

export function describeToday(assessment: Assessment, committedOnly = false): Today {
  const { task, work, contract, fingerprint, changes, checks } = assessment;
  const { id, key, format, file, line, group } = task;
  const { branch, head, tree, baseline } = work;
  return {
    task: { id, key, title: contract.title, format, file, line, group },
    subject: {
      branch,
      base: baseline.commit,
      baseLabel: baseline.label,
      baseHow: baseline.how,
      head,
      tree,
      committedOnly,
      fingerprint,
    },
    contract: {
      ...assessment.hashes,
      source: assessment.source,
      request: assessment.request,
      pendingEdits: assessment.edits,
      acceptances: assessment.acceptances,
      steering: steeringHashes(contract),
    },
    changes,
    checks,
  };
}

/** Today's checks, and of a stale result the failures that today's contract still asks about, under today's numbers. */
function stillApplying(report: Report | undefined, assessment: Assessment): Findings {
  const today = describeToday(assessment);
  if (!report) return { ...today, criteria: [], rubric: null, ledger: [] };
  const { criteria, verificationCommands, rubric } = assessment.contract;
  const pinned = [...verificationCommands, ...criteria.map(({ check }) => check)];
  const isPinned = (run: Step | undefined): boolean => run !== undefined && pinned.includes(run.entry.command);
  const rows = report.criteria.flatMap((row) => {
    const index = criteria.findIndex(({ text }) => normalizeWording(text) === normalizeWording(row.text));
    const id = row.standing ? criteria.length + 1 : index + 1;
    return id > 0 && row.decidedBy !== "git" && citedFailures(row, report.ledger).every(isPinned)
      ? [{ ...row, id }]
      : [];
  });
  const commands = report.checks
    .filter(({ id }) => id === "commands")
    .map((check) => ({
      ...check,
      findings: check.findings.filter((each) => isPinned(findNamedRun(each, report.ledger))),
    }));
  return {
    task: today.task,
    criteria: rows,
    checks: [...today.checks, ...commands],
    rubric: report.rubric?.name === rubric ? report.rubric : null,
    ledger: report.ledger,
    // Keeping an example or accepting an edit changes only our own files, and a fault in the work is still there.
    stale: workKey(report) === workKey(today) ? undefined : report.stale,
  };
}

/** Work that was verified before its first commit stood on the base, which its sibling branches hold as well. */
async function isMerged({ subject }: Report, { project: { repository }, work }: Assessment): Promise<boolean> {
  if (subject.head === subject.base || !(await resolveCommit(repository, subject.head))) return false;
  return isAncestor(repository, subject.head, work.head);
}

/** The run's base, unless the work now has another. Committing or pushing the same content moves no base. */
async function baseStillMeant({ subject }: Report, { project, work }: Assessment): Promise<Base | undefined> {
  const base = { commit: subject.base, label: subject.baseLabel, how: subject.baseHow };
  if (base.commit === work.baseline.commit) return base;
  const isOnTarget = work.baseline.how === "head" || work.baseline.how === "unpushed";
  if (base.how !== "explicit" && !isOnTarget) return undefined;

  if (base.commit === emptyTree(work.head)) return base;
  const exists = (await resolveCommit(project.repository, base.commit)) !== undefined;
  return exists && (await isAncestor(project.repository, base.commit, work.head)) ? base : undefined;
}
