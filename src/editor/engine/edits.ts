import { UserError } from "../../domain/errors";
import type { Criterion, Task } from "../../domain/task";
import { PLANNER_LIMITS } from "../../domain/usage";
import {
  acceptContract,
  acceptOwnEdit,
  editsForTicks,
  type FileChange,
  findAgreement,
  normalizeWording,
  type Plan,
  type PlanOptions,
  plan,
  planCriteria,
  previewEdits,
  previewFromText,
  previewNewTasks,
  previewTemplate,
  readStatus,
  requireStatus,
  scopeFromChanges,
  type TaskEdit,
} from "../../workflow";
import type { TaskRef } from "../rows/state";
import { host, type JobOptions, runJob } from "./host";
import { fileIdentity, openTask, readListing, readWith, requireProject, taskIn } from "./projects";
import type { Job } from "./protocol";

type Written = Pick<Criterion, "id" | "text">;

/** `meant` is the criterion that the person chose, which must still be where they saw it. */
export async function previewEdit(ref: TaskRef, edit: TaskEdit, meant?: Written): Promise<FileChange[]> {
  const [project, task] = await openTask(ref);
  if (meant) criterionIn(task, meant);
  return previewEdits(project, task, [edit]);
}

/** Has the editor make a person's own changes to a task, and counts them as accepted. */
export async function applyOwnEdit(ref: TaskRef, changes: FileChange[]): Promise<void> {
  const accept = await prepareAcceptance(ref, changes);
  await host.write(ref.root, changes);
  await accept();
}

/** Counts as accepted a change that the editor has made already, by undoing or redoing such an edit. */
export async function acceptOwnChange(ref: TaskRef, change: FileChange): Promise<void> {
  await (await prepareAcceptance(ref, [change]))();
}

/** What is accepted is read from the changes themselves, so nothing that someone else writes meanwhile is among it. */
async function prepareAcceptance({ root, key }: TaskRef, changes: FileChange[]): Promise<() => Promise<void>> {
  const listing = await readListing(root);
  const task = await taskIn(listing, key);
  const taskWith = async (side: "before" | "after"): Promise<Task | undefined> => {
    const texts = new Map(changes.map((change) => [change.file, change[side] ?? ""]));
    const { tasks } = await readWith(root, listing, texts, [task]);
    return tasks.find((each) => fileIdentity(each) === fileIdentity(task));
  };
  const agreement = await findAgreement(requireProject(listing), task).catch(unlessBroken);
  const [before, after] = await Promise.all([taskWith("before"), taskWith("after")]);
  return async () => {
    if (agreement && before && after) await acceptOwnEdit(agreement, before, after);
  };
}

/** With no commit or base there is nothing to agree on yet, and an edit is made all the same. */
function unlessBroken(error: unknown): void {
  if (!(error instanceof UserError)) throw error;
}

/** Resolves to how many boxes were ticked. A tick is no edit of the contract, so nothing is accepted. */
export async function tickPassed(ref: TaskRef): Promise<number> {
  const { assessment, report } = await requireStatus(...(await openTask(ref)));
  const edits = editsForTicks(assessment.task, report);
  await host.write(ref.root, await previewEdits(assessment.project, assessment.task, edits));
  return edits.length;
}

export async function scopeOfDiff(ref: TaskRef): Promise<string[]> {
  return scopeFromChanges((await readStatus(...(await openTask(ref)))).assessment.changes);
}

export async function previewNewTask(root: string, title: string): Promise<FileChange[]> {
  return previewTemplate(requireProject(await readListing(root)), title);
}

export async function previewPastedTask(root: string, text: string): ReturnType<typeof previewFromText> {
  return previewFromText(requireProject(await readListing(root)), text);
}

/**
 * Has the editor write the tasks of a plan that a person has read, under the ids that are free by now, and counts
 * them as accepted.
 */
export async function applyPlan(root: string, drafts: Plan["drafts"]): Promise<FileChange[]> {
  const changes = await previewNewTasks(requireProject(await readListing(root)), drafts);
  await host.write(root, changes);
  const listing = await readListing(root);
  for (const { file, after } of changes) {
    const [task] = (await readWith(root, listing, new Map([[file, after]]), [])).tasks;
    const agreement = task && (await findAgreement(requireProject(listing), task).catch(unlessBroken));
    if (agreement) await acceptContract(agreement).catch(unlessBroken);
  }
  return changes;
}

export function proposeTasks(job: Job, root: string, request: string): Promise<Plan> {
  return runPlanner(job, async (options) => plan(requireProject(await readListing(root)), request, options));
}

/** Drafts a task's criteria or, with `meant`, sharpens that one. */
export function proposeCriteria(job: Job, ref: TaskRef, meant?: Written): Promise<Plan> {
  return runPlanner(job, async (options) => {
    const [project, task] = await openTask(ref);
    const criterion = meant && criterionIn(task, meant);
    return planCriteria(project, task, options, criterion?.id);
  });
}

function runPlanner(job: Job, work: (options: PlanOptions) => Promise<Plan>): Promise<Plan> {
  const withAgent = ({ agent, ...options }: JobOptions): Promise<Plan> => {
    if (!agent) throw new UserError("no-model", "Drafting needs a model; choose a verifier first.");
    return work({ ...options, agent });
  };
  return runJob(job, withAgent, PLANNER_LIMITS);
}

function criterionIn(task: Task, { id, text }: Written): Criterion {
  const criterion = task.criteria[id - 1];
  if (criterion && normalizeWording(criterion.text) === normalizeWording(text)) return criterion;
  throw new UserError("busy", `${task.file} changed in the meantime, so nothing was written; try again.`);
}
