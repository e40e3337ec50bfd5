import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage } from "../../domain/errors";
import { groupBy } from "../../domain/lists";
import type { FileEvidence } from "../../domain/report";
import { followerBetween, type Lines } from "../../reports/follow";
import { citedUri } from "../documents";
import type { EngineProcess } from "../engine-process";
import { type Citation, listCitations } from "../rows/citations";
import type { FindLines } from "../rows/evidence";
import type { TaskRef } from "../rows/state";
import { currentText, fileUri, lineStart, setContext, settings, throttled } from "../ui";
import type { Workspace } from "../workspace";
import { Gutter, toneIcon } from "./gutter";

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
  private placers = new Map<string, { path: string; place: (lines: Lines) => Place }>();
  private readonly owned: vscode.Disposable;
  private placing: Promise<void> = Promise.resolve();

  constructor(
    private readonly process: EngineProcess,
    private readonly workspace: Workspace,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const update = throttled(() => void this.update(), 150);
    const isCited = ({ fsPath }: vscode.Uri): boolean => [...this.placers.values()].some(({ path }) => path === fsPath);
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

  /** It knows the files that the current tasks cite, as of the last update. */
  readonly findLines: FindLines = ({ root, key = "" }, run, file) => {
    const place = this.placers.get(citedUri({ root, key }, run, file).toString())?.place(file);
    return place && { ...place, isGone: place.uri.scheme !== "file" };
  };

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
    const placers: typeof this.placers = new Map();
    const findPlace = async (ref: TaskRef, run: string, file: FileEvidence): Promise<Place> => {
      const id = citedUri(ref, run, file).toString();
      const place = placers.get(id)?.place ?? (await this.placerFor(ref, run, file));
      placers.set(id, { path: fileUri(ref.root, file.path).fsPath, place });
      return place(file);
    };
    const marks: Mark[] = [];
    for (const state of this.workspace.currentStates()) {
      for (const each of listCitations(state))
        marks.push({ ...each, ...(await findPlace(each.ref, each.run, each.file)) });
      // An observation puts no mark in the code, but its links follow their lines too.
      const { id = "", observations = [] } = state.standing?.report ?? {};
      for (const { evidence, from } of observations)
        for (const file of evidence.files)
          await findPlace({ root: state.root, key: state.task.key }, from?.run ?? id, file);
    }
    this.placers = placers;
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

/** A gutter mark and a comment thread on each cited place. Nobody can reply, and they start closed. */
export class Threads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("taskverify", "Task Verifier");
  private readonly threads = new Map<string, { thread: vscode.CommentThread; shown: string }>();
  private readonly gutter: Gutter;
  private readonly owned: vscode.Disposable;

  constructor(
    private readonly citations: Citations,
    private readonly extension: vscode.Uri,
  ) {
    this.gutter = new Gutter(extension);
    this.owned = vscode.Disposable.from(
      this.controller,
      this.gutter,
      citations.onDidChange(() => this.update()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.decorate()),
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration("taskverify.inlineEvidence") && this.update(),
      ),
    );
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** Opens the thread at a place, and closes the others. */
  open({ uri, line, endLine }: Place): void {
    const { Expanded, Collapsed } = vscode.CommentThreadCollapsibleState;
    const mark = this.marks().find(
      (each) => String(each.uri) === String(uri) && each.line === line && each.endLine === endLine,
    );
    for (const [id, { thread }] of this.threads)
      thread.collapsibleState = mark && id === threadId(mark) ? Expanded : Collapsed;
  }

  private marks(): Mark[] {
    return settings().get("inlineEvidence") ? this.citations.marks : [];
  }

  private update(): void {
    const groups = groupBy(this.marks(), threadId);
    for (const [id, { thread }] of this.threads) if (!groups.has(id) && this.threads.delete(id)) thread.dispose();
    for (const [id, marks] of groups) {
      const [first] = marks;
      const shown = JSON.stringify(marks);
      if (!first || this.threads.get(id)?.shown === shown) continue;
      // Closing a thread selects its range, and the next key would replace the code, so the range is empty.
      const range = lineStart(first.line);
      const thread = this.threads.get(id)?.thread ?? this.controller.createCommentThread(first.uri, range, []);
      const { Resolved, Unresolved } = vscode.CommentThreadState;
      thread.range = range;
      thread.canReply = false;
      const lines = first.endLine > first.line ? ` (${t("lines {0}–{1}", first.line, first.endLine)})` : "";
      thread.label = marks.map(({ title }) => title).join(", ") + lines;
      thread.state = marks.some(({ look }) => look.tone === "bad" || look.tone === "open") ? Unresolved : Resolved;
      thread.comments = marks.map(({ look, title, body }) => ({
        author: { name: look.word, iconPath: toneIcon(this.extension, look.tone) },
        label: marks.length > 1 ? title : undefined,
        body: new vscode.MarkdownString(body),
        mode: vscode.CommentMode.Preview,
      }));
      this.threads.set(id, { thread, shown });
    }
    this.decorate();
  }

  private decorate(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const marks = this.marks().filter(({ uri }) => String(uri) === String(editor.document.uri));
      const tones = marks.map(({ line, look }) => ({ line, tone: look.tone }));
      this.gutter.show(editor, tones);
    }
  }
}

/** By the lines as they were verified, so that a thread stays open while its lines move. */
function threadId({ uri, run, file }: Mark): string {
  return `${uri} ${run} ${file.line} ${file.endLine}`;
}
