import { contractHash } from "../../contract/contract";
import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import type { Report, ReportedCheck } from "../../domain/report";
import type { Task } from "../../domain/task";
import { isAncestor, resolveCommit } from "../../git";
import { emptyTree } from "../../git/base";
import { type RunSummary, readRun } from "../../store/runs";
import type { Project } from "../project/project";
import { type Assessment, assess } from "../verify/assess";
import { describeSubject, mergeChecks } from "../verify/report";
import { withDecisions, withWaivers } from "./decisions";
import { listTaskRuns } from "./history";

/** Where a task stands now. Finding out runs no model and no command of the repository's. */
export interface TaskStatus {
  assessment: Assessment;
  /** Today's checks with their waivers, and those of the report's run if it is not stale. */
  checks: ReportedCheck[];
  /** The run that speaks for this work, with sign-offs applied and `stale` set if it no longer does. */
  report: Report | undefined;
  runs: RunSummary[];
}

/** With `runId`, that run is shown in place of the latest. */
export async function readStatus(project: Project, task: Task, runId?: string): Promise<TaskStatus> {
  const [today, runs] = await Promise.all([assess(project, task), listTaskRuns(project, task)]);
  const summary = runId
    ? runs.find(({ id }) => id === runId)
    : (runs.find(({ subject }) => subject.fingerprint === today.fingerprint || subject.branch === today.work.branch) ??
      runs[0]);
  if (runId && !summary)
    throw new UserError("no-run", `${task.id} has no run ${runId}; "taskverify report --history" lists them.`);
  const stored = summary && (await readRun(project.repository, summary));
  if (!stored)
    return {
      assessment: today,
      checks: await withWaivers(project.repository, task.id, today.checks),
      report: undefined,
      runs,
    };

  const base = await baseStillMeant(stored, today);
  const assessment = base && base.commit !== today.work.baseline.commit ? await assess(project, task, { base }) : today;
  const stale = staleness(stored, assessment, base !== undefined);
  const updated =
    stale.length > 0
      ? { ...stored, stale }
      : {
          ...stored,
          contract: describeSubject(assessment, false).contract,
          checks: mergeChecks(assessment.checks, stored.checks),
        };
  const report = await withDecisions(project.repository, updated);
  const checks = stale.length > 0 ? await withWaivers(project.repository, task.id, assessment.checks) : report.checks;
  return { assessment, checks, report, runs };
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

function staleness({ subject, contract }: Report, now: Assessment, sameBase: boolean): NonNullable<Report["stale"]> {
  const proposed = contractHash(now.proposed);
  const differs = {
    tree: sameBase ? subject.fingerprint !== now.fingerprint : subject.tree !== now.work.tree,
    base: !sameBase,
    contract:
      contract.hash !== contractHash(now.contract) ||
      (proposed !== contract.proposedHash && proposed !== contract.hash),
  };
  return (["tree", "base", "contract"] as const).filter((what) => differs[what]);
}
