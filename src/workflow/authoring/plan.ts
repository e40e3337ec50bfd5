import { CONTEXT_FOLDER, filesAt, RULES_FILE } from "../../contract/steering";
import { UserError } from "../../domain/errors";
import type { Emit } from "../../domain/events";
import type { Task } from "../../domain/task";
import { type Limits, PLANNER_LIMITS, type Spent, type Usage, withDefaults } from "../../domain/usage";
import { captureWork, type Work } from "../../git";
import { savePlan } from "../../store/plans";
import { type Agent, announcePayer } from "../../verifier/agent";
import { startMeter } from "../../verifier/meter";
import { type Draft, type PlanRequest, planningAssignment } from "../../verifier/planner";
import { findAgreement } from "../agreement/agreement";
import { workOfBranch } from "../agreement/branch-tasks";
import { readSteering } from "../agreement/steering";
import type { Project } from "../project/project";
import { editsForDraft } from "./draft-edits";
import { type FileChange, previewEdits, previewNewTasks } from "./task-changes";

export interface PlanOptions {
  agent: Agent;
  /** What the planner reads, in place of the branch's usual base. */
  base?: string;
  limits?: Partial<Limits>;
  signal?: AbortSignal;
  emit?: Emit;
}

/** A proposal. Nothing is written until a person takes it. */
export interface Plan {
  drafts: Draft[];
  changes: FileChange[];
  usage: Usage;
}

const LONGEST_REQUEST = 20_000;

/** Turns a request into one task, or several if it is large. */
export async function plan(project: Project, request: string, options: PlanOptions): Promise<Plan> {
  if (!request.trim() || request.length > LONGEST_REQUEST) {
    throw new UserError("misuse", `Say what you want in a sentence or a few, at most ${LONGEST_REQUEST} characters.`);
  }
  const work = await workOfBranch(project.repository, options.base);
  const { drafts, spent } = await askPlanner(work, { kind: "new", request }, options);
  return { drafts, usage: spent.usage, changes: await previewNewTasks(project, drafts) };
}

/**
 * Proposes why, scope and criteria for a task that exists or, with `criterionId`, rewords that one criterion. The one
 * draft's criteria then replace it, and are several if it made several claims.
 */
export async function planCriteria(
  project: Project,
  task: Task,
  options: PlanOptions,
  criterionId?: number,
): Promise<Plan> {
  const criterion = task.criteria.find(({ id }) => id === criterionId);
  if (criterionId && !criterion)
    throw new UserError(
      "misuse",
      `${task.id} has no criterion ${criterionId}; choose from 1 to ${task.criteria.length}.`,
    );
  const request: PlanRequest = criterion ? { kind: "sharpen", task, criterion } : { kind: "draft", task };
  const { work } = await findAgreement(project, task, { base: options.base });
  const { drafts, spent } = await askPlanner(work, request, options);
  const edits = drafts.flatMap((draft) => editsForDraft(task, draft, criterion));
  return { drafts, usage: spent.usage, changes: await previewEdits(project, task, edits) };
}

/** The planner reads the base alone. Criteria that were written from the work would describe it, faults and all. */
export async function askPlanner(
  ofBranch: Work,
  request: PlanRequest,
  { agent, limits, signal, emit = () => undefined }: PlanOptions,
): Promise<{ drafts: Draft[]; spent: Spent }> {
  const { repository, baseline } = ofBranch;
  const work = await captureWork(repository, baseline, { tree: baseline.commit });
  const { atBase, unversioned } = await readSteering({ steeringFiles: { rules: [], context: [] } }, ofBranch);
  const notes = filesAt({ ...unversioned, ...atBase }, [RULES_FILE, CONTEXT_FOLDER]);
  const drafts: Draft[] = [];
  const assignment = await planningAssignment(request, notes, { work, ledger: [], withheld: [], emit }, drafts);

  const meter = startMeter(withDefaults(limits, PLANNER_LIMITS), signal, emit);
  emit(announcePayer(agent, meter.limits));
  try {
    await agent.work(assignment, meter);
    return { drafts, spent: meter.spent() };
  } catch (error) {
    throw meter.signal.reason ?? error;
  } finally {
    meter.dispose();
    const subject =
      request.kind === "new" ? request.request : request.kind === "request" ? request.title : request.task.id;
    await savePlan(repository, {
      kind: request.kind === "request" ? "draft" : request.kind,
      subject,
      model: agent.model,
      titles: drafts.map(({ title }) => title),
      usage: meter.usage(),
    });
  }
}
