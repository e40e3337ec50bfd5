import { type Batch, toBatch, type Unverified } from "../../domain/batch";
import { UserError } from "../../domain/errors";
import type { Report } from "../../domain/report";
import { isOpen, type Task } from "../../domain/task";
import { count } from "../../domain/text";
import { DEFAULT_LIMITS } from "../../domain/usage";
import { tasksOfBranch } from "../agreement/branch-tasks";
import type { Project } from "../project/project";
import { type VerifyOptions, verify } from "./verify";

export interface VerifyAllOptions extends Omit<VerifyOptions, "base" | "only" | "frozen"> {
  base?: string;
  onReport?(report: Report): void;
}

/** Verifies the open tasks, and those that the branch finished, edited or removed, one by one and each to its own limits. */
export async function verifyAll(project: Project, options: VerifyAllOptions): Promise<Batch> {
  const { touched, removed } = await tasksOfBranch(project, options.base);
  const open = project.tasks.filter(isOpen);
  // A task that the branch touched may have lost its criteria there, so it is never skipped unseen.
  const ofBranch = new Set([...touched, ...removed]);
  const tasks = [...new Set([...ofBranch, ...open.filter(({ criteria }) => criteria.length > 0)])];
  const empty = open.filter((task) => !ofBranch.has(task) && task.criteria.length === 0).map(withoutCriteria);
  const { reports, errors, skipped } = await verifyEach(project, tasks, options);
  if (reports.length + errors.length === 0)
    throw new UserError(
      "no-task",
      'No open task has acceptance criteria; "taskverify list --all" shows what was found.',
    );
  return toBatch(reports, errors, [...empty, ...skipped]);
}

/**
 * What was `spent` already is the first task's. A task file that cannot be read is among the errors, since it may hold
 * one of the branch's tasks.
 */
export async function verifyEach(project: Project, tasks: Task[], options: VerifyAllOptions): Promise<Batch> {
  const skipped: Unverified[] = [];
  const errors = project.problems.map(({ file, line, message }) => ({
    task: file,
    message: `Line ${line}: ${message}`,
  }));
  const say = (text: string): void => options.emit?.({ type: "notice", text });
  if (options.agent && tasks.length > 0)
    say(`Verifying ${count(tasks.length, "task")}, for at most $${options.limits?.usd ?? DEFAULT_LIMITS.usd} each.`);

  const reports: Report[] = [];
  let halt: string | undefined;
  for (const [index, task] of tasks.entries()) {
    if (options.signal?.aborted) halt = "The run was cancelled.";
    if (halt) {
      errors.push({ task: task.key, message: `Not started. ${halt}` });
      continue;
    }
    say(`Task ${index + 1} of ${tasks.length}: ${task.key}`);
    try {
      const report = await verify(project, task, { ...options, spent: index === 0 ? options.spent : undefined });
      reports.push(report);
      options.onReport?.(report);
      if (report.stopped?.reason === "service") halt = report.stopped.message;
    } catch (error) {
      if (!(error instanceof UserError) || (error.code === "no-sandbox" && reports.length === 0)) throw error;
      if (error.code === "no-criteria") skipped.push(withoutCriteria(task));
      else errors.push({ task: task.key, message: error.message });
    }
  }
  return toBatch(reports, errors, skipped);
}

function withoutCriteria({ key }: Task): Unverified {
  return { task: key, message: "It has no acceptance criteria." };
}
