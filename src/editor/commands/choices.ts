import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { oneLine } from "../../domain/text";
import type { NetworkUse, Review } from "../../workflow";
import type { Job } from "../engine/protocol";
import { saveDocumentsIn } from "../own-edits";
import { inOwnLanguage } from "../rows/core-messages";
import { type TaskRef, type TaskState, taskRefId } from "../rows/state";
import { rowsUnderTask } from "../rows/task";
import type { Subject, TreeRow } from "../rows/tree-row";
import type { Services } from "../services";
import type { Node } from "../sidebar";
import { inert, NothingToDo, settings } from "../ui";

/** A command is given a row of the tree, the subject of a lens, a task's key, or nothing that it can use. */
export type Argument = Node | Subject | string | vscode.Uri | undefined;

const MOST_OFFERED = 2000;

/** The answer, or the end of the command if the person dismissed the question. */
export async function answered<Answer>(question: Thenable<Answer | undefined>): Promise<Answer> {
  const answer = await question;
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

export async function pick<Item extends vscode.QuickPickItem>(title: string, items: Item[]): Promise<Item> {
  return answered(
    vscode.window.showQuickPick(items, { title: inert(title), matchOnDescription: true, ignoreFocusOut: true }),
  );
}

/** Asks in a dialog, and resolves to the button that was pressed. */
export function askInDialog(question: string, paragraphs: string[], ...buttons: string[]): Promise<string> {
  // The editor's own dialog is HTML, which drops ordinary spaces at the start of a line.
  const detail = paragraphs.join("\n\n").replace(/^ +/gm, (indent) => "\u00a0".repeat(indent.length));
  return answered(vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons));
}

/** Asks for a text that may not be empty. */
export async function ask(title: string, options: vscode.InputBoxOptions = {}): Promise<string> {
  const validateInput = (text: string): string | undefined =>
    text.trim() ? undefined : t("Type something, or press Escape.");
  return (
    await answered(
      vscode.window.showInputBox({ title: inert(title, 200), ignoreFocusOut: true, validateInput, ...options }),
    )
  ).trim();
}

export function findSubject(argument: Argument): Subject | undefined {
  if (typeof argument !== "object") return undefined;
  return "row" in argument ? argument.row.subject : "root" in argument ? argument : undefined;
}

/** The task that was named, else the one under the cursor, else the branch's, else the person's choice. */
export async function chooseTask({ workspace, taskFiles }: Services, argument: Argument): Promise<TaskRef> {
  const { root, key } = findSubject(argument) ?? {};
  if (root !== undefined && key !== undefined) return { root, key };
  await workspace.loaded();
  const all = workspace.backlogs.flatMap((backlog) => backlog.tasks.map((task) => ({ backlog, task })));
  if (typeof argument === "string") {
    const named = all.find(({ task }) => task.key.toLowerCase() === argument.toLowerCase());
    if (named) return { root: named.backlog.root, key: named.task.key };
    throw new UserError("unknown-task", t("No task is named {0}.", argument));
  }
  const obvious = taskFiles.taskAtCursor() ?? workspace.current();
  if (obvious) return obvious;
  if (all.length === 0) throw new UserError("no-task", t("No task was found; start one with “New task”."));
  const items = all.slice(0, MOST_OFFERED).map(({ backlog, task }) => ({
    label: inert(`${task.key}: ${task.title}`, 150),
    description: workspace.backlogs.length > 1 ? inert(backlog.name) : undefined,
    ref: { root: backlog.root, key: task.key },
  }));
  return (items.length === 1 && items[0] ? items[0] : await pick(t("Which task?"), items)).ref;
}

/** The row that the command was invoked on or, from the palette, the person's choice among those with the trait. */
export async function chooseRow(
  services: Services,
  argument: Argument,
  trait: string,
  title: string,
): Promise<Subject & { ref: TaskRef }> {
  const ref = await chooseTask(services, argument);
  const given = findSubject(argument);
  if (
    given &&
    (given.written ?? given.criterion ?? given.axis ?? given.finding ?? given.step ?? given.round) !== undefined
  )
    return { ...given, ...ref, ref };
  const flattened = (row: TreeRow): TreeRow[] => [row, ...(row.children ?? []).flatMap(flattened)];
  const rows = rowsUnderTask(await freshState(services, ref), true).flatMap(flattened);
  const items = rows
    .filter(({ traits }) => traits?.includes(trait))
    .map(({ label, description, subject }) => ({
      label: inert(label),
      description: inert(description ?? ""),
      subject,
    }));
  if (items.length === 0) throw new NothingToDo(t("{0} has nothing that this applies to just now.", ref.key));
  return { ...(await pick(title, items)).subject, ...ref, ref };
}

export async function chooseRoot({ workspace }: Services, argument: Argument): Promise<string> {
  await workspace.loaded();
  const uri = vscode.window.activeTextEditor?.document.uri;
  const [first, second] = workspace.backlogs;
  if (!first) throw new UserError("no-repository", t("Open a folder first."));
  const items = workspace.backlogs.map(({ root, name }) => ({ label: inert(name), description: inert(root), root }));
  const obvious = findSubject(argument)?.root ?? (second ? uri && workspace.locate(uri)?.root : first.root);
  return obvious ?? (await pick(t("Which repository?"), items)).root;
}

export async function chooseCriterion(
  services: Services,
  argument: Argument,
): Promise<{ ref: TaskRef; written: NonNullable<Subject["written"]> }> {
  const { ref, written } = await chooseRow(services, argument, "written", t("Which criterion?"));
  if (!written) throw new UserError("misuse", t("That criterion has just changed; choose it again."));
  return { ref, written };
}

export async function saveTyping({ workspace, ownEdits }: Services, { root }: TaskRef): Promise<void> {
  await ownEdits.settled();
  await saveDocumentsIn([root, ...(workspace.backlogAt(root)?.outsideFolders ?? [])]);
}

/** Where the task stands once everything that the person has typed is saved. */
export async function freshState(services: Services, ref: TaskRef): Promise<TaskState> {
  await saveTyping(services, ref);
  return services.workspace.load(ref, true);
}

const MOST_EDITS_SHOWN = 12;

/** Resolves to a ref, or to undefined for the base that would be found by itself. */
export async function askBase(
  { process }: Services,
  ref: TaskRef,
  title: string,
  offersDefault = false,
): Promise<string | undefined> {
  const suggestions = await process.engine.baseSuggestions(ref);
  const other = { label: `$(edit) ${t("Another branch, tag or commit…")}`, ref: undefined };
  const automatic = { label: `$(git-branch) ${t("The usual base of this branch")}`, ref: undefined };
  const choice = await pick<vscode.QuickPickItem & { ref?: string }>(title, [
    ...(offersDefault ? [automatic] : []),
    ...suggestions.map(({ ref: base, label, phrase }) => ({
      label: `$(git-commit) ${inert(inOwnLanguage(label, phrase))}`,
      ref: base,
    })),
    other,
  ]);
  return choice === other ? ask(t("Compare the work with"), { placeHolder: "main, HEAD~3, v1.2.0" }) : choice.ref;
}

/** Asks which wording to use if the contract was edited, and only once for each wording. */
export async function askWording(
  { process, memory }: Services,
  ref: TaskRef,
  base: string | Base | undefined,
  when: "needsPerson" | "isWorthAsking",
): Promise<void> {
  const shown = await process.engine.editsAt(ref, base);
  const asked = `keptWording:${taskRefId(ref)}`;
  if (!shown[when] || shown.isRemoved || memory.get(asked) === shown.hash) return;
  // The first button answers to Enter, so it is the one that gives nothing up.
  const [keep, accept] = [t("Keep the agreed wording"), t("Use the new wording")];
  const question = t("{0} was edited after it was agreed. Which wording should count?", oneLine(ref.key));
  const answer = await askInDialog(question, describeEdits(shown), keep, accept);
  if (answer === accept) await process.engine.accept(ref, shown);
  else await memory.update(asked, shown.hash);
}

/** A long list is cut short, but a command is never accepted unseen. */
export function describeEdits({ lines }: Review): string[] {
  const shown = lines.filter(({ isCommand }, index) => isCommand || index < MOST_EDITS_SHOWN);
  const more = lines.length > shown.length ? [t("{0} more", lines.length - shown.length)] : [];
  return [...shown.map(({ message, phrase }) => inOwnLanguage(message, phrase)), ...more];
}

/** A repository may ask for the network. The person is asked once for each use, and the answer is kept outside it. */
export async function askNetwork({ process }: Services, ref: TaskRef, base?: string | Base): Promise<void> {
  const uses = await process.engine.unansweredNetworkUses(ref, base);
  if (uses.length === 0) return;
  const detail = [...uses.map(describeUse), t("You can change this later with “Set network access”.")];
  await process.engine.answerNetwork(ref.root, uses, await confirmNetwork(detail));
}

export async function confirmNetwork(detail: string[], refuse = t("Keep it offline")): Promise<boolean> {
  const allow = t("Allow");
  return (await askInDialog(t("Let this repository's commands reach the network?"), detail, refuse, allow)) === allow;
}

export function describeUse({ by, command }: NetworkUse): string {
  if (by === "all") return t("The verifier's commands would use it, and could send the repository's files anywhere.");
  return command
    ? t("Its setup command would use it: {0}", oneLine(command))
    : t("Only a setup command would use it, and the config has none yet.");
}

/** Runs a job in the sandbox. Where there is none, a model's commands run only with the person's consent. */
export async function inSandbox<Result>(
  job: Omit<Job, "id">,
  run: (job: Omit<Job, "id">) => Promise<Result>,
): Promise<Result> {
  try {
    return await run(job);
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "no-sandbox") throw error;
    const unconfined = { ...job, permissions: { ...job.permissions, noSandbox: true } };
    if (settings().get("sandbox.allowMissing")) return run(unconfined);
    const [pinnedOnly, consent] = [t("Verify without a model"), t("Run without a sandbox")];
    const detail = [
      error.message.replace(/; or allow .*/, "."),
      t(
        "Without one, commands that a model writes run in a copy of the work, with all your rights, files and network.",
      ),
    ];
    const buttons = job.verifier.kind === "none" ? [consent] : [pinnedOnly, consent];
    const answer = await askInDialog(t("There is no sandbox here."), detail, ...buttons);
    return run(answer === consent ? unconfined : { ...job, verifier: { kind: "none" } });
  }
}
