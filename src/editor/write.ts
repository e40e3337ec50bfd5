import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../domain/errors";
import type { FileChange } from "../workflow";
import { editBetween, requireRoom } from "../workflow";
import { pathWithin } from "./paths";
import { currentText, fileUri } from "./ui";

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
export async function saveDocuments(documents: vscode.TextDocument[]): Promise<void> {
  await requireRoom(documents.map((document) => ({ path: document.uri.fsPath, content: document.getText() })));
  await Promise.all(documents.map((document) => document.save()));
}

export function isSameText(a: string, b: string): boolean {
  return a.replaceAll("\r\n", "\n") === b.replaceAll("\r\n", "\n");
}
