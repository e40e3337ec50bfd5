import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import type { FileChange, Plan } from "../../workflow";
import type { Job } from "../engine/protocol";
import { writeChanges } from "../own-edits";
import { inOwnLanguage } from "../rows/core-messages";
import type { TaskRef } from "../rows/state";
import type { Subject } from "../rows/tree-row";
import type { Services } from "../services";
import { fileUri, notify } from "../ui";
import { type Argument, ask, chooseCriterion, chooseRoot, chooseTask, saveTyping } from "./choices";
import { withToast } from "./toast";

/** The sentence that was last typed for the planner, until its plan is applied. */
const UNPLANNED = "unplanned";

export async function newTask(services: Services, argument: Argument): Promise<void> {
  const root = await chooseRoot(services, argument);
  const title = await ask(t("New task"), { placeHolder: t("What it delivers, in one line") });
  await create(services, root, await services.process.engine.previewNewTask(root, title));
}

export function newTaskFromSelection(services: Services): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  return createFromText(services, editor?.document.getText(editor.selection), t("Select the text of an issue first."));
}

export async function newTaskFromClipboard(services: Services): Promise<void> {
  return createFromText(services, await vscode.env.clipboard.readText(), t("Copy the text of an issue first."));
}

export async function planTask(services: Services, argument: Argument): Promise<void> {
  const root = await chooseRoot(services, argument);
  const placeHolder = t("What do you want? One sentence is enough");
  const request = await ask(t("Plan a task"), { placeHolder, value: services.memory.get(UNPLANNED) });
  await services.memory.update(UNPLANNED, request);
  const ref = { root, key: "" };
  await withToast(services, ref, t("Planning"), () =>
    propose(services, ref, { root }, (job) => services.process.engine.proposeTasks(job, root, request)),
  );
}

export async function draftCriteria(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  await propose(services, ref, ref, (job) => services.process.engine.proposeCriteria(job, ref));
}

export async function sharpenCriterion(services: Services, argument: Argument): Promise<void> {
  const { ref, written } = await chooseCriterion(services, argument);
  await propose(services, ref, ref, (job) => services.process.engine.proposeCriteria(job, ref, written));
}

export function applyProposal(services: Services): Promise<void> {
  return services.proposals.apply(async ({ root, key }, { changes, drafts }) => {
    if (key !== undefined) return services.ownEdits.apply({ root, key }, changes);
    await showNew(services, root, await services.process.engine.applyPlan(root, drafts));
    await services.memory.update(UNPLANNED, undefined);
  });
}

export function discardProposal({ proposals }: Services): Promise<void> {
  return proposals.close();
}

async function propose(
  services: Services,
  ref: TaskRef,
  subject: Subject,
  request: (job: Job) => Promise<Plan>,
): Promise<void> {
  const proposal = await services.jobs.run(ref, async (begin) => {
    if (subject.key) services.sidebar.reveal(ref).catch((error: Error) => services.log.warn(error.message));
    await saveTyping(services, ref);
    return request({ ...(await services.verifiers.job()), id: begin() });
  });
  await services.proposals.show(subject, proposal);
}

async function createFromText(services: Services, text: string | undefined, ifEmpty: string): Promise<void> {
  if (!text?.trim()) throw new UserError("misuse", ifEmpty);
  const root = await chooseRoot(services, undefined);
  const { changes, notices } = await services.process.engine.previewPastedTask(root, text);
  await create(services, root, changes);
  for (const { message, phrase } of notices) notify("info", inOwnLanguage(message, phrase));
}

async function create(services: Services, root: string, changes: FileChange[]): Promise<void> {
  await writeChanges(root, changes);
  await showNew(services, root, changes);
}

async function showNew({ workspace }: Services, root: string, changes: FileChange[]): Promise<void> {
  for (const { file } of changes) await vscode.window.showTextDocument(fileUri(root, file), { preview: false });
  await workspace.refresh(root);
}
