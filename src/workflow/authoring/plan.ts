import { CONTEXT_FOLDER, RULES_FILE } from "../../contract/steering";
import { decodeText } from "../../domain/change";
import { UserError } from "../../domain/errors";
import type { Emit } from "../../domain/events";
import type { Task } from "../../domain/task";
import { DEFAULT_LIMITS, type Limits, type Usage } from "../../domain/usage";
import { captureWork, describeExposed, detectBase } from "../../git";
import { savePlan } from "../../store/plans";
import { type Agent, announcePayer } from "../../verifier/agent";
import { startMeter } from "../../verifier/meter";
import { type Draft, type PlanRequest, planningAssignment } from "../../verifier/planner";
import { readSteeringFiles } from "../agreement/steering";
import type { Project } from "../project/project";

export interface PlanOptions {
  agent: Agent;
  limits?: Partial<Limits>;
  signal?: AbortSignal;
  emit?: Emit;
}

/** A proposal. Nothing is written until a person takes it. */
export interface Plan {
  drafts: Draft[];
  usage: Usage;
}

const LONGEST_REQUEST = 20_000;

/** Turns a request into one task, or several if it is large. */
export function plan(project: Project, request: string, options: PlanOptions): Promise<Plan> {
  if (!request.trim() || request.length > LONGEST_REQUEST) {
    throw new UserError("misuse", `Say what you want in a sentence or a few, at most ${LONGEST_REQUEST} characters.`);
  }
  return askPlanner(project, { kind: "new", request }, options);
}

/** Proposes why, scope and criteria for a task that exists. There is one draft. */
export function draftCriteria(project: Project, task: Task, options: PlanOptions): Promise<Plan> {
  return askPlanner(project, { kind: "draft", task }, options);
}

/** Rewords one criterion. The one draft's criteria replace it, and are several if it made several claims. */
export function sharpen(project: Project, task: Task, criterionId: number, options: PlanOptions): Promise<Plan> {
  const criterion = task.criteria.find(({ id }) => id === criterionId);
  if (!criterion)
    throw new UserError(
      "misuse",
      `${task.id} has no criterion ${criterionId}; choose from 1 to ${task.criteria.length}.`,
    );
  return askPlanner(project, { kind: "sharpen", task, criterion }, options);
}

async function askPlanner(
  { repository }: Project,
  request: PlanRequest,
  { agent, limits, signal, emit = () => undefined }: PlanOptions,
): Promise<Plan> {
  const work = await captureWork(repository, await detectBase(repository, { ref: "HEAD" }));
  for (const { message, phrase } of describeExposed(work)) emit({ type: "notice", text: message, phrase });
  const steering = await readSteeringFiles(repository.root, [RULES_FILE, CONTEXT_FOLDER]);
  const notes = [...steering].map(([path, bytes]) => ({ path, text: decodeText(bytes) }));
  const drafts: Draft[] = [];
  const assignment = await planningAssignment(request, notes, { work, ledger: [], withheld: [], emit }, drafts);

  const { turns = 15, minutes = DEFAULT_LIMITS.minutes, usd = DEFAULT_LIMITS.usd } = limits ?? {};
  const meter = startMeter({ turns, minutes, usd }, signal, emit);
  emit(announcePayer(agent, meter.limits));
  try {
    await agent.work(assignment, meter);
    return { drafts, usage: meter.usage() };
  } catch (error) {
    throw meter.signal.reason ?? error;
  } finally {
    meter.dispose();
    const subject = request.kind === "new" ? request.request : request.task.id;
    await savePlan(repository, {
      kind: request.kind,
      subject,
      model: agent.model,
      titles: drafts.map(({ title }) => title),
      usage: meter.usage(),
    });
  }
}
