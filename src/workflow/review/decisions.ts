import { UserError } from "../../domain/errors";
import type { AxisRow, Report, ReportedCheck, Row } from "../../domain/report";
import { signOffKey, withWaivers } from "../../gate/decisions";
import { canSignOff } from "../../gate/outcome";
import { type Repository, userName } from "../../git";
import { addDecision, readDecisions, removeDecisions, type StoredDecision } from "../../store/decisions";
import type { Assessment } from "../verify/assess";
import { keepOwn } from "./history";
import { describeToday, type TaskStatus } from "./status";

/** Stands where a task's name would, for work that has no task. Its waivers are stored under this id. */
export const NO_TASK = "HEAD";

/** Today's checks with their waivers. It reads no run. */
export async function readWaivers({ project, task, checks }: Assessment): Promise<ReportedCheck[]> {
  return withWaivers(checks, keepOwn(project, task, await readDecisions(project.repository, task.id)));
}

/** Lifts one unverifiable criterion (by id) or axis (by name) for exactly the work that was verified. Only for a person. */
export async function signOff(
  repository: Repository,
  report: Report,
  which: number | string,
  reason: string,
): Promise<void> {
  const row = findRow(report, which);
  if (report.stale?.length)
    throw new UserError("misuse", "The work has changed since this run; verify it again before you sign off.");
  if (!canSignOff(row)) {
    const state = row.verdict === "unverifiable" ? "was not looked at" : row.verdict === "pass" ? "passed" : "failed";
    throw new UserError(
      "misuse",
      `Criterion ${which} ${state}; only one that was found unverifiable can be signed off.`,
    );
  }
  await record(repository, { kind: "sign-off", subject: signOffKey(row, report), task: report.task, reason });
}

export function undoSignOff(assessment: Assessment, report: Report, which: number | string): Promise<void> {
  return withdraw(assessment, "sign-off", signOffKey(findRow(report, which), report));
}

export function undoWaiver(assessment: Assessment, findingId: string): Promise<void> {
  return withdraw(assessment, "waiver", findingId);
}

/** Every record of it goes, or an earlier one would come back into force. */
function withdraw({ project, task }: Assessment, kind: StoredDecision["kind"], subject: string): Promise<void> {
  const isMeant = (each: StoredDecision): boolean =>
    each.kind === kind && each.subject === subject && keepOwn(project, task, [each]).length > 0;
  return removeDecisions(project.repository, task.id, isMeant);
}

function findRow({ criteria, rubric }: Report, which: number | string): Row | AxisRow {
  const row = criteria.find(({ id }) => id === which) ?? rubric?.axes.find(({ axis }) => axis === which);
  if (row) return row;
  throw new UserError("misuse", `This run has no criterion ${which}; choose from 1 to ${criteria.length}.`);
}

/** Lifts one finding for as long as it and its file stay as they are. Only for a person. */
export async function waive(
  { assessment, checks }: Pick<TaskStatus, "assessment" | "checks">,
  findingId: string,
  reason: string,
): Promise<void> {
  requireFinding(checks, findingId);
  const { task } = describeToday(assessment);
  await record(assessment.project.repository, { kind: "waiver", subject: findingId, task, reason });
}

export async function waiveWithoutTask(
  { work, checks }: Pick<Assessment, "work" | "checks">,
  findingId: string,
  reason: string,
): Promise<void> {
  requireFinding(checks, findingId);
  await record(work.repository, { kind: "waiver", subject: findingId, reason });
}

function requireFinding(checks: ReportedCheck[], findingId: string): void {
  if (!checks.some(({ findings }) => findings.some(({ id }) => id === findingId))) {
    throw new UserError("misuse", `There is no finding ${findingId} now; "taskverify check" shows each finding's id.`);
  }
}

async function record(
  repository: Repository,
  said: Pick<StoredDecision, "kind" | "subject" | "task" | "reason">,
): Promise<void> {
  const reason = said.reason.trim();
  if (!reason)
    throw new UserError("misuse", `A ${said.kind} needs a reason; say what you checked, or why it is acceptable.`);
  const signature = { by: await userName(repository), at: new Date().toISOString() };
  await addDecision(repository, said.task?.id ?? NO_TASK, { formatVersion: 1, ...said, reason, ...signature });
}
