import * as vscode from "vscode";
import { errorMessage } from "../../domain/errors";
import type { FileEvidence } from "../../domain/report";
import { followerBetween, type Lines } from "../../reports/follow";
import { citedUri } from "../documents";
import type { EngineProcess } from "../engine-process";
import { type Citation, listCitations } from "../rows/citations";
import type { TaskRef } from "../rows/state";
import { currentText, fileUri, setContext, throttled } from "../ui";
import type { Workspace } from "../workspace";

/** Where cited lines are to be seen: in today's file while their text is still there, and else in the verified copy. */
export interface Place extends Lines {
  uri: vscode.Uri;
}

export type Mark = Citation & Place;

const MOST_COPIES = 200;

/** The citations of each repository's current task, kept on their lines as files are edited. */
export class Citations implements vscode.Disposable {
  marks: Mark[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly copies = new Map<string, Promise<string | undefined>>();
  private readonly owned: vscode.Disposable;
  private placing: Promise<void> = Promise.resolve();

  constructor(
    private readonly process: EngineProcess,
    private readonly workspace: Workspace,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const update = throttled(() => void this.update(), 150);
    const isCited = ({ fsPath }: vscode.Uri): boolean =>
      this.marks.some(({ ref, file }) => fileUri(ref.root, file.path).fsPath === fsPath);
    this.owned = vscode.Disposable.from(
      this.changed,
      update,
      workspace.onDidChange(update),
      vscode.workspace.onDidChangeTextDocument(({ document }) => isCited(document.uri) && update()),
    );
  }

  dispose(): void {
    this.owned.dispose();
  }

  update(): Promise<void> {
    this.placing = this.placing
      .then(() => this.placeAll())
      .catch((error: unknown) => this.log.warn(errorMessage(error)));
    return this.placing;
  }

  /** A function that places any lines of one cited file. */
  async placerFor(ref: TaskRef, run: string, file: FileEvidence): Promise<(lines: Lines) => Place> {
    const [uri, copy] = [fileUri(ref.root, file.path), citedUri(ref, run, file)];
    const [verified, now] = await Promise.all([
      this.readCopy(ref, run, file),
      file.side ? undefined : currentText(uri),
    ]);
    const follower = verified !== undefined && now !== undefined ? followerBetween(verified, now) : undefined;
    return ({ line, endLine }) => {
      // With no copy there is nothing to follow, and the numbers are all that we have.
      const followed =
        verified === undefined && now !== undefined ? { line, endLine } : follower?.follow({ line, endLine });
      return followed ? { uri, ...followed } : { uri: copy, line, endLine };
    };
  }

  private async placeAll(): Promise<void> {
    const placers = new Map<string, (lines: Lines) => Place>();
    const marks: Mark[] = [];
    for (const citation of this.workspace.currentStates().flatMap(listCitations)) {
      const { ref, run, file } = citation;
      const id = citedUri(ref, run, file).toString();
      const place = placers.get(id) ?? (await this.placerFor(ref, run, file));
      placers.set(id, place);
      marks.push({ ...citation, ...place(file) });
    }
    if (marks.length > 0 !== this.marks.length > 0) setContext("hasEvidence", marks.length > 0);
    this.marks = marks;
    this.changed.fire();
  }

  private readCopy(ref: TaskRef, run: string, file: FileEvidence): Promise<string | undefined> {
    const id = citedUri(ref, run, file).toString();
    if (this.copies.size > MOST_COPIES) this.copies.clear();
    const text = this.copies.get(id) ?? this.process.engine.citedText({ root: ref.root, key: ref.key }, run, file);
    this.copies.set(id, text);
    text.catch(() => this.copies.delete(id));
    return text;
  }
}
