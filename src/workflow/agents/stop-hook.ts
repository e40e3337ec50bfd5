import { errorMessage } from "../../domain/errors";
import type { RunEvent } from "../../domain/events";
import type { Report } from "../../domain/report";
import { hasWork } from "../../domain/scope";
import type { Task } from "../../domain/task";
import { count, oneLine } from "../../domain/text";
import { findingsBrief } from "../../reports/brief";
import { readHookSession, saveHookSession } from "../../store/hook-sessions";
import { tasksOfBranch } from "../agreement/branch-tasks";
import { chooseTasks } from "../agreement/choose-task";
import type { Project } from "../project/project";
import { readResult } from "../review/status";
import { assess } from "../verify/assess";
import { type VerifyOptions, verifyForResult } from "../verify/verify";
import { isFinal, judgedState, lacksOnlyEvidence } from "./retry";

export const DEFAULT_MOST_BLOCKS = 3;

export interface StopRequest {
  /** By default the task that the branch points to. */
  task?: string;
  base?: string;
  session: string;
  /** Whether a person has spoken since the agent last stopped. */
  isNewTurn: boolean;
  mostBlocks?: number;
  /** Called only when there is something to verify. */
  verifier(): Promise<VerifyOptions>;
}

/** The reply that Claude Code and Codex both take. `reason` goes to the agent, and `systemMessage` to the person. */
export type StopReply = { decision: "block"; reason: string; systemMessage?: string } | { systemMessage: string };

/** Undefined when the agent's work is for no task. Rejects rather than block an agent whose blocks it cannot count. */
export async function judgeStop(project: Project, request: StopRequest): Promise<StopReply | undefined> {
  const replies: StopReply[] = [];
  let bill: string | undefined;
  const emit = (event: RunEvent): void => {
    if (event.type === "payer") bill = oneLine(`Task Verifier asked ${event.model}, paid for by ${event.payer}.`);
  };
  const verifier = async (): Promise<VerifyOptions> => ({ ...(await request.verifier()), emit });
  for (const [index, task] of (await tasksAtHand(project, request)).entries()) {
    const session = index === 0 ? request.session : `${request.session} ${task.key}`;
    const reply = await judgeTask(project, task, { ...request, session, verifier }).catch((error: unknown) => {
      // A fault in a task that the agent added must not lift the block on the first one.
      if (index === 0) throw error;
      return { systemMessage: `Task Verifier did not verify ${task.key}: ${oneLine(errorMessage(error))}` };
    });
    if (reply) replies.push(reply);
  }
  const reasons = replies.flatMap((reply) => ("reason" in reply ? [reply.reason] : []));
  const messages = replies.flatMap((reply) => ("reason" in reply ? [] : [reply.systemMessage]));
  if (reasons.length > 0) return { decision: "block", reason: reasons.join("\n\n"), systemMessage: bill };
  if (bill) messages.push(bill);
  return messages.length > 0 ? { systemMessage: messages.join("\n") } : undefined;
}

async function judgeTask(project: Project, task: Task, request: StopRequest): Promise<StopReply | undefined> {
  const { repository } = project;
  const { base, session, mostBlocks = DEFAULT_MOST_BLOCKS } = request;
  const assessment = await assess(project, task, { base });
  // An agent also stops after answering a question or writing a plan.
  if (!hasWork(assessment) && !task.done && request.task === undefined) return undefined;

  const state = `${task.key} ${judgedState(assessment)}`;
  const last = await readHookSession(repository, session);
  const isUnchanged = last?.state === state && !assessment.contract.noDiff;
  const earlier = isUnchanged ? await readResult(assessment) : undefined;
  const report =
    earlier && isFinal(earlier)
      ? earlier
      : await verifyUntilSettled(project, task, { ...(await request.verifier()), base });

  const findings = report.outcome === "NEEDS_WORK" ? findingsBrief(report) : "";
  const before = !last || (request.isNewTurn && last.state !== state) ? 0 : last.blocks;
  const isBlocked =
    findings !== "" && before < mostBlocks && (report.stopped ?? report.interrupted)?.reason !== "cancelled";
  const blocks = before + Number(isBlocked);
  await saveHookSession(repository, session, { formatVersion: 1, blocks, state });
  if (isBlocked) return { decision: "block", reason: findings };
  const details = report.outcome === "PASS" ? "" : ` See "taskverify report ${task.key}".`;
  return { systemMessage: `Task Verifier: ${task.key} ${describeOutcome(report, blocks)}${details}` };
}

async function tasksAtHand(project: Project, { task, base }: StopRequest): Promise<Task[]> {
  if (task !== undefined) return chooseTasks(project, task, base);
  const { atHand, touched, removed } = await tasksOfBranch(project, base);
  // Where work is claimed and no one task can be told, choosing fails with a message that the person should see.
  const isUnclear =
    removed.length > 0 ||
    touched.some(({ done }) => done) ||
    (project.tasks.length === 0 && project.problems.length > 0);
  return atHand.length === 0 && isUnclear ? chooseTasks(project, undefined, base) : atHand;
}

async function verifyUntilSettled(project: Project, task: Task, options: VerifyOptions): Promise<Report> {
  const report = await verifyForResult(project, task, options);
  return lacksOnlyEvidence(report) ? verifyForResult(project, task, options) : report;
}

function describeOutcome(report: Report, blocks: number): string {
  if (report.outcome === "PASS") return "passes.";
  const stop = report.stopped ?? report.interrupted;
  if (stop) return `was not fully verified. ${stop.message}`;
  if (report.outcome === "NEEDS_HUMAN") return "needs a person: nothing fails, but not everything could be verified.";
  if (lacksOnlyEvidence(report)) return "needs a person: no defect was found, and no evidence for a pass either.";
  return `still NEEDS_WORK. The agent was sent back ${count(blocks, "time")}, which is the limit.`;
}
