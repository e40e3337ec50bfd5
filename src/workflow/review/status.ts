import { contractHash, normalizeWording, steeringHashes } from "../../contract/contract";
import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import type { Report, ReportedCheck } from "../../domain/report";
import type { Task } from "../../domain/task";
import { type Records, withWaivers } from "../../gate/decisions";
import { deriveResult, findLatest, showRun, type Today } from "../../gate/result";
import { isAncestor, resolveCommit } from "../../git";
import { emptyTree } from "../../git/base";
import { readDecisions, readOverrules } from "../../store/decisions";
import { RunSummary, readRun } from "../../store/runs";
import type { Project } from "../project/project";
import { type Assessment, assess } from "../verify/assess";
import { listTaskRuns } from "./history";

/** Where a task stands now. Finding out runs no model and no command of the repository's. */
export interface TaskStatus {
  assessment: Assessment;
  /** Today's checks with their waivers, and those of the result's runs if it is not stale. */
  checks: ReportedCheck[];
  /** The task's result, with `stale` set if it is of other work than today's. */
  report: Report | undefined;
  /** The history, newest first, each run with people's decisions applied. */
  runs: RunSummary[];
}

/** With `runId`, that run is shown in place of the result. */
export async function readStatus(project: Project, task: Task, runId?: string): Promise<TaskStatus> {
  const now = await assess(project, task);
  const records = await readTaskRecords(now, runId);
  const { runs } = records;
  const named = runs.find(({ id }) => id === runId);
  if (runId && !named)
    throw new UserError("no-run", `${task.id} has no run ${runId}; "taskverify report --history" lists them.`);

  const own = runs.filter(
    ({ subject }) => subject.fingerprint === now.fingerprint || subject.branch === now.work.branch,
  );
  const last = named ?? findLatest(own) ?? findLatest(runs);
  const base = last && (await baseStillMeant(last, now));
  const atBase = base && base.commit !== now.work.baseline.commit ? await assess(project, task, { base }) : now;
  const merged = last && own.length === 0 && (await isMerged(last, now)) ? last.subject.branch : undefined;
  const today = { ...describeToday(atBase), merged };
  const report = named ? showRun(named, records, today) : deriveResult(records, today);
  const assessment = report ? atBase : now;
  return {
    assessment,
    checks: report && !report.stale ? report.checks : withWaivers(assessment.checks, records.decisions),
    report,
    runs: runs.map((run) => {
      const { outcome, criteria } = showRun(run, records);
      return RunSummary.parse({ ...run, outcome, criteria });
    }),
  };
}

/** The result for work that has been assessed already, as against a base that the caller chose. */
export async function readResult(assessment: Assessment): Promise<Report | undefined> {
  return deriveResult(await readTaskRecords(assessment), describeToday(assessment));
}

/** A damaged run is left out, unless it is the one that `runId` names. */
export async function readTaskRecords(assessment: Assessment, runId?: string): Promise<Records> {
  const { project, task } = assessment;
  const { repository } = project;
  const [summaries, decisions, overrules] = await Promise.all([
    listTaskRuns(project, task),
    readDecisions(repository, task.id),
    readOverrules(repository, task.id),
  ]);
  const reports = summaries
    .filter((run) => run.id === runId || isOfTask(run, assessment))
    .map((run) => (run.id === runId ? readRun(repository, run) : readRun(repository, run).catch(() => undefined)));
  const runs = (await Promise.all(reports)).filter((run) => run !== undefined);
  return { runs, decisions, overrules };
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
      hash: contractHash(contract),
      proposedHash: contractHash(assessment.proposed),
      source: assessment.source,
      pendingEdits: assessment.edits,
      acceptances: assessment.record?.value.acceptances ?? [],
      steering: steeringHashes(contract),
    },
    changes,
    checks,
  };
}

/** A task on another branch, or a deleted one, may have had the same id and file. An edited one keeps its title or most criteria. */
function isOfTask({ task, criteria }: RunSummary, { contract }: Assessment): boolean {
  const held = new Set(contract.criteria.map(({ text }) => normalizeWording(text)));
  const verified = criteria.slice(0, -1);
  const shared = verified.filter(({ text }) => held.has(normalizeWording(text)));
  return task.title === contract.title || shared.length * 2 > verified.length;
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
