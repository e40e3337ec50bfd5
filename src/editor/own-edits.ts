import * as vscode from "vscode";
import { errorMessage } from "../domain/errors";
import type { FileChange } from "../workflow";
import { editBetween } from "../workflow";
import type { EngineProcess } from "./engine-process";
import type { TaskRef } from "./rows/state";
import { fileUri, notify } from "./ui";
import type { Workspace } from "./workspace";
import { isSameText, saveDocuments } from "./write";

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
