import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { groupBy } from "../../domain/lists";
import { lineStart, settings } from "../ui";
import type { Citations, Mark, Place } from "./citations";
import { Gutter, toneIcon } from "./gutter";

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
