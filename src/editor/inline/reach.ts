import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage } from "../../domain/errors";
import type { Span } from "../../domain/reach";
import { viewCriteria } from "../rows/criteria";
import type { TaskState } from "../rows/state";
import type { Sidebar } from "../sidebar";
import { fileUri, settings, throttled } from "../ui";
import type { Workspace } from "../workspace";
import type { Citations } from "./citations";

/** Lines of one run's work, and the words to put beside them. */
interface Layer {
  state: TaskState;
  spans: Span[];
  words: string;
}

/**
 * Marks the changed lines that nothing ran, and those that the proof of the selected criterion ran.
 *
 * These are decorations, not test coverage. The editor shows one test run's coverage at a time, so ours would displace
 * the person's own, and its API can neither open coverage nor narrow it to one criterion when a row is selected.
 */
export function showReach(
  workspace: Workspace,
  sidebar: Sidebar,
  citations: Citations,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const ranType = createType("taskverify.pass", "solid", "taskverify.ranBackground");
  const unrunType = createType("taskverify.undecided", "dotted", "taskverify.unrunBackground");
  let drawing: Promise<void> = Promise.resolve();

  function findLayers(): { ran: Layer[]; unrun: Layer[] } {
    const { root = "", key = "", criterion } = sidebar.selected ?? {};
    const selected = workspace.stateOf({ root, key });
    const row = selected && viewCriteria(selected).find(({ id }) => id === criterion)?.row;
    const states = workspace.currentStates().map((state) => (selected?.root === state.root ? selected : state));
    return {
      ran:
        selected && row?.reach
          ? [{ state: selected, spans: row.reach, words: t("ran for criterion {0}", criterion ?? 0) }]
          : [],
      // Once the work has changed, a test may have been added that does run them.
      unrun: (settings().get("inlineEvidence") ? states : [])
        .filter(({ standing }) => !standing?.report?.stale)
        .map((state) => ({ state, spans: state.standing?.report?.reach?.unrun ?? [], words: t("not run") })),
    };
  }

  async function place(layers: Layer[], document: vscode.TextDocument): Promise<vscode.DecorationOptions[]> {
    const marks: vscode.DecorationOptions[] = [];
    for (const { state, spans, words } of layers) {
      const ref = { root: state.root, key: state.task.key };
      const own = spans.filter(({ path }) => String(fileUri(ref.root, path)) === String(document.uri));
      const run = state.standing?.report?.id;
      if (!own[0] || !run) continue;
      const follow = await citations.placerFor(ref, run, own[0]);
      for (const { line: first, endLine } of own) {
        // Line by line, so that an edit of one takes no mark from its neighbours.
        const places = Array.from({ length: endLine - first + 1 }, (_, index) => first + index)
          .map((line) => follow({ line, endLine: line }))
          .filter(({ uri, line }) => String(uri) === String(document.uri) && line <= document.lineCount);
        marks.push(
          ...places.map(({ line }, index) => ({
            range: new vscode.Range(document.lineAt(line - 1).range.end, document.lineAt(line - 1).range.end),
            renderOptions: index === 0 ? { after: { contentText: words } } : undefined,
          })),
        );
      }
    }
    return marks;
  }

  async function draw(): Promise<void> {
    const { ran, unrun } = findLayers();
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(ranType, await place(ran, editor.document));
      editor.setDecorations(unrunType, await place(unrun, editor.document));
    }
  }

  const update = throttled(() => {
    drawing = drawing.then(draw).catch((error: unknown) => log.warn(errorMessage(error)));
  }, 100);
  return vscode.Disposable.from(
    ranType,
    unrunType,
    update,
    workspace.onDidChange(update),
    sidebar.onDidChangeSelection(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme !== "output" && update()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("taskverify.inlineEvidence") && update(),
    ),
  );
}

/** The line's style and the words beside it tell the two kinds apart without their colours. */
function createType(colour: string, borderStyle: string, background: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor(background),
    borderColor: new vscode.ThemeColor(colour),
    borderStyle,
    borderWidth: "0 0 0 3px",
    overviewRulerColor: new vscode.ThemeColor(colour),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    after: { color: new vscode.ThemeColor(colour), fontStyle: "italic", margin: "0 0 0 2em" },
  });
}
