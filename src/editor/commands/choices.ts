import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import type { TaskRef, TaskState } from "../rows/state";
import { rowsUnderTask } from "../rows/task";
import type { Subject, TreeRow } from "../rows/tree-row";
import type { Services } from "../services";
import type { Node } from "../sidebar";
import { inert } from "../ui";
import { saveDocumentsIn } from "../write";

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
): Promise<Subject & TaskRef> {
  const ref = await chooseTask(services, argument);
  const given = findSubject(argument);
  if (
    given &&
    (given.written ?? given.criterion ?? given.axis ?? given.finding ?? given.step ?? given.round) !== undefined
  )
    return { ...given, ...ref };
  const flattened = (row: TreeRow): TreeRow[] => [row, ...(row.children ?? []).flatMap(flattened)];
  const rows = rowsUnderTask(await freshState(services, ref), true).flatMap(flattened);
  const items = rows
    .filter(({ traits }) => traits?.includes(trait))
    .map(({ label, description, subject }) => ({
      label: inert(label),
      description: inert(description ?? ""),
      subject,
    }));
  if (items.length === 0) throw new UserError("misuse", t("{0} has nothing that this applies to just now.", ref.key));
  return { ...(await pick(title, items)).subject, ...ref };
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
  const { root, key, written } = await chooseRow(services, argument, "written", t("Which criterion?"));
  if (!written) throw new UserError("misuse", t("That criterion has just changed; choose it again."));
  return { ref: { root, key }, written };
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
