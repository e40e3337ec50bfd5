import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import type { FileChange, Plan } from "../../workflow";
import type { Job } from "../engine/protocol";
import { writeChanges } from "../own-edits";
import { inOwnLanguage } from "../rows/core-messages";
import type { TaskRef } from "../rows/state";
import { progressWords } from "../rows/task";
import type { Subject } from "../rows/tree-row";
import type { Services } from "../services";
import { fileUri, inert } from "../ui";
import { type Argument, ask, chooseCriterion, chooseRoot, chooseTask, saveTyping } from "./choices";

export async function newTask(services: Services, argument: Argument): Promise<void> {
  const root = await chooseRoot(services, argument);
  const title = await ask(t("New task"), { placeHolder: t("What it delivers, in one line") });
  await create(services, root, await services.process.engine.previewNewTask(root, { title }));
}

export function newTaskFromSelection(services: Services): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  return createFromText(services, editor?.document.getText(editor.selection), t("Select the text of an issue first."));
}

export async function newTaskFromClipboard(services: Services): Promise<void> {
  return createFromText(services, await vscode.env.clipboard.readText(), t("Copy the text of an issue first."));
}

/** The work has no row in the tree yet, so its progress and who pays are shown in a notification. */
export async function planTask(services: Services, argument: Argument): Promise<void> {
  const { jobs, process } = services;
  const root = await chooseRoot(services, argument);
  const request = await ask(t("Plan a task"), { placeHolder: t("What do you want? One sentence is enough") });
  const ref = { root, key: "" };
  const options = { location: vscode.ProgressLocation.Notification, title: t("Planning"), cancellable: true };
  await vscode.window.withProgress(options, (toast, cancellation) => {
    cancellation.onCancellationRequested(() => jobs.cancel(ref));
    const listener = jobs.onDidChange(() => {
      const progress = jobs.progressOf(ref);
      const payer = progress?.payer && t("Paid by {0}", inOwnLanguage(progress.payer.payer, progress.payer.phrase));
      if (progress) toast.report({ message: inert([progressWords(progress), payer].filter(Boolean).join(" · ")) });
    });
    return propose(services, ref, { root }, (job) => process.engine.proposeTasks(job, root, request)).finally(() =>
      listener.dispose(),
    );
  });
}

export async function draftCriteria(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  await propose(services, ref, ref, (job) => services.process.engine.proposeCriteria(job, ref));
}

export async function sharpenCriterion(services: Services, argument: Argument): Promise<void> {
  const { ref, written } = await chooseCriterion(services, argument);
  await propose(services, ref, ref, (job) => services.process.engine.proposeCriteria(job, ref, written));
}

export async function applyProposal(services: Services): Promise<void> {
  const open = services.proposals.peek();
  if (!open) return;
  const { root, key } = open.subject;
  if (key === undefined) await create(services, root, open.proposal.changes);
  else await services.ownEdits.apply({ root, key }, open.proposal.changes);
  await services.proposals.close();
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
  await create(services, root, await services.process.engine.previewNewTask(root, { text }));
}

async function create({ workspace }: Services, root: string, changes: FileChange[]): Promise<void> {
  await writeChanges(root, changes);
  for (const { file } of changes) await vscode.window.showTextDocument(fileUri(root, file), { preview: false });
  await workspace.refresh(root);
}
