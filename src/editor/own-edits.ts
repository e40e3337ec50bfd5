import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage, UserError } from "../domain/errors";
import { editBetween, type FileChange, requireRoom } from "../workflow";
import type { EngineProcess } from "./engine-process";
import { pathWithin } from "./paths";
import type { TaskRef } from "./rows/state";
import { currentText, fileUri, notify } from "./ui";
import type { Workspace } from "./workspace";

const MOST_REMEMBERED = 50;

interface Edit {
  ref: TaskRef;
  change: FileChange;
  isUndone: boolean;
}

/** A person's edits through our commands. They count as accepted, and so does undoing or redoing one. */
export class OwnEdits implements vscode.Disposable {
  private readonly edits: Edit[] = [];
  private queue: Promise<unknown> = Promise.resolve();
  private readonly listener = vscode.workspace.onDidChangeTextDocument((event) => this.onChange(event));

  constructor(
    private readonly process: EngineProcess,
    private readonly workspace: Workspace,
  ) {}

  dispose(): void {
    this.listener.dispose();
  }

  /** Makes the changes and shows the first, so that Undo is one key away. */
  async apply(ref: TaskRef, changes: FileChange[]): Promise<void> {
    const [first] = changes;
    if (!first) return;
    await this.accept(ref, changes);
    this.edits.push(...changes.map((change) => ({ ref, change, isUndone: false })));
    this.edits.splice(0, this.edits.length - MOST_REMEMBERED);
    const [edit] = editBetween(first.file, first.before ?? "", first.after);
    const line =
      first.after
        .slice(0, (edit?.start ?? 0) + 1)
        .trimEnd()
        .split("\n").length - 1;
    await vscode.window.showTextDocument(fileUri(ref.root, first.file), {
      selection: new vscode.Range(line, 0, line, 0),
    });
    await this.workspace.refresh(ref.root);
  }

  /** Resolves once every edit so far is accepted. */
  async settled(): Promise<void> {
    await this.queue;
  }

  private accept(ref: TaskRef, changes: FileChange[]): Promise<void> {
    const done = this.queue.then(() => this.process.engine.applyOwnEdit(ref, changes));
    this.queue = done.catch(() => undefined);
    return done;
  }

  private onChange({ document, reason }: vscode.TextDocumentChangeEvent): void {
    if (reason === undefined || this.edits.length === 0) return;
    const isUndo = reason === vscode.TextDocumentChangeReason.Undo;
    const candidates = this.edits.filter(
      ({ ref, change, isUndone }) =>
        isUndone !== isUndo && fileUri(ref.root, change.file).toString() === document.uri.toString(),
    );
    const edit = isUndo ? candidates.at(-1) : candidates[0];
    if (!edit) return;
    const { file, before = "", after } = edit.change;
    const change = isUndo ? { file, before: after, after: before } : edit.change;
    if (!isSameText(document.getText(), change.after)) return;
    edit.isUndone = isUndo;
    const accepted = this.queue.then(async () => {
      await saveDocuments([document]);
      await this.process.engine.acceptOwnChange(edit.ref, change);
      void this.workspace.refresh(edit.ref.root);
    });
    this.queue = accepted.catch((error: unknown) => notify("error", errorMessage(error)));
  }
}

/** Makes each change as the smallest edit of its document, where Undo can take it back, and saves. All or nothing. */
export async function writeChanges(root: string, changes: FileChange[]): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  for (const { file, before, after } of changes) {
    const uri = fileUri(root, file);
    const text = await currentText(uri);
    if (text === undefined && before === undefined) {
      edit.createFile(uri, { contents: Buffer.from(after) });
      continue;
    }
    if (text !== undefined && isSameText(text, after)) continue;
    if (text === undefined || !isSameText(text, before ?? ""))
      throw new UserError("busy", t("{0} changed in the meantime, so nothing was written; try again.", file));
    const document = await vscode.workspace.openTextDocument(uri);
    // A document has one kind of line ending, whatever its file mixes.
    const wanted = after.replace(/\r?\n/g, document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n");
    for (const { start, end, text: inserted } of editBetween(file, document.getText(), wanted))
      edit.replace(uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), inserted);
  }
  await requireRoom(changes.map(({ file, after }) => ({ path: fileUri(root, file).fsPath, content: after })));
  const refused = new UserError(
    "bad-file",
    t("The editor could not write the task's file; check that it is not read-only."),
  );
  if (edit.size > 0 || changes.some(({ before }) => before === undefined)) {
    if (!(await vscode.workspace.applyEdit(edit))) throw refused;
  }
  for (const { file } of changes) {
    const document = await vscode.workspace.openTextDocument(fileUri(root, file));
    if (document.isDirty && !(await document.save())) throw refused;
  }
}

/** The core reads the disk, so what a person has typed in these folders is saved before it looks. */
export async function saveDocumentsIn(folders: string[]): Promise<void> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && uri.scheme === "file" && folders.some((folder) => pathWithin(folder, uri.fsPath)),
  );
  await saveDocuments(unsaved);
}

/** The editor saves in place, which cuts a file short on a full disk, so the room is tried first. */
async function saveDocuments(documents: vscode.TextDocument[]): Promise<void> {
  await requireRoom(documents.map((document) => ({ path: document.uri.fsPath, content: document.getText() })));
  await Promise.all(documents.map((document) => document.save()));
}

function isSameText(a: string, b: string): boolean {
  return a.replaceAll("\r\n", "\n") === b.replaceAll("\r\n", "\n");
}
