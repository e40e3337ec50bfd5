import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Criterion } from "../../domain/task";
import { normalizeWording } from "../../workflow";
import type { Jobs } from "../jobs";
import { type CriterionView, remarkOn, viewCriteria } from "../rows/criteria";
import type { TaskRef } from "../rows/state";
import { joined, type Subject, type Tone } from "../rows/tree-row";
import { lineStart, settings, throttled } from "../ui";
import type { Workspace } from "../workspace";
import { Gutter } from "./gutter";
import type { OpenTaskFile, TaskFiles } from "./task-files";

const MOST_LENSES = 1500;

interface Written {
  ref: TaskRef;
  criterion: Criterion;
  view: CriterionView | undefined;
}

/** In a task file: actions above each task and criterion, and each criterion's verdict above it and in the gutter. */
export function showLenses(
  files: TaskFiles,
  workspace: Workspace,
  jobs: Jobs,
  extension: vscode.Uri,
): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const gutter = new Gutter(extension);

  const criteriaIn = ({ root, file, tasks }: OpenTaskFile): Written[] =>
    tasks.flatMap(({ key, criteria }) => {
      if (key === undefined) return [];
      const ref = { root, key };
      const state = workspace.stateOf(ref);
      // A verdict goes only with the words that are saved, never with what is being typed over them.
      const saved = state ? viewCriteria(state, jobs.progressOf(ref)) : [];
      const views = new Map(saved.map((view) => [normalizeWording(view.written?.text ?? ""), view]));
      return criteria
        .filter((each) => each.file === file)
        .map((criterion) => ({ ref, criterion, view: views.get(normalizeWording(criterion.text)) }));
    });

  const provideCodeLenses = ({ uri }: vscode.TextDocument): vscode.CodeLens[] => {
    const open = files.at(uri);
    if (!open || !settings().get("codeLens")) return [];
    const ofTasks = open.tasks.flatMap(({ key, line, isPlaced, criteria }) => {
      const ref = key !== undefined && isPlaced && { root: open.root, key };
      return ref ? taskLenses(ref, line, criteria.length > 0, jobs.progressOf(ref) !== undefined) : [];
    });
    return [...ofTasks, ...criteriaIn(open).flatMap(criterionLenses)].slice(0, MOST_LENSES);
  };

  const update = throttled(() => {
    for (const editor of vscode.window.visibleTextEditors) {
      const open = files.at(editor.document.uri);
      const decided = (open ? criteriaIn(open) : []).filter(({ view }) => view?.row);
      const marks = decided.map(({ criterion, view }) => ({ line: criterion.line, tone: verdictTone(view) }));
      gutter.show(editor, marks);
    }
    changed.fire();
  }, 100);

  const selector = { scheme: "file", pattern: "**/*.{md,markdown,json}" };
  return vscode.Disposable.from(
    changed,
    gutter,
    update,
    files.onDidChange(update),
    workspace.onDidChange(update),
    jobs.onDidChange(update),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("taskverify.codeLens") && update()),
    vscode.languages.registerCodeLensProvider(selector, { onDidChangeCodeLenses: changed.event, provideCodeLenses }),
  );
}

function taskLenses(ref: TaskRef, line: number, hasCriteria: boolean, isBusy: boolean): vscode.CodeLens[] {
  const run = isBusy
    ? lens(line, `$(debug-stop) ${t("Cancel")}`, "cancel", ref)
    : lens(line, `$(play) ${t("Verify task")}`, "verifyTask", ref);
  return [
    ...(hasCriteria ? [run] : []),
    lens(line, t("Add criterion"), "addCriterion", ref),
    lens(line, t("Draft criteria"), "draftCriteria", ref),
    lens(line, t("Edit scope"), "editScope", ref),
    ...(hasCriteria ? [lens(line, t("Hand off"), "handOff", ref)] : []),
  ];
}

function criterionLenses({ ref, criterion: { id, text, line }, view }: Written): vscode.CodeLens[] {
  const subject = { ...ref, criterion: view?.id, written: { id, text } };
  const remark = view && remarkOn(view);
  // The verdict of the agreed wording says nothing of an edited one.
  const verdict = view?.row && !isEdited(view) && `$(${view.look.icon}) ${view.look.word}`;
  const state = joined([verdict, remark]);
  return [
    ...(state ? [lens(line, state, "showTask", subject)] : []),
    lens(line, t("Reword"), "rewordCriterion", subject),
    lens(line, t("More…"), "criterionActions", subject),
  ];
}

function verdictTone(view: CriterionView | undefined): Tone | undefined {
  return view && !isEdited(view) ? view.look.tone : undefined;
}

function isEdited({ edits }: CriterionView): boolean {
  return edits.some(({ kind }) => kind !== "added");
}

function lens(line: number, title: string, command: string, subject: Subject): vscode.CodeLens {
  return new vscode.CodeLens(lineStart(line), { title, command: `taskverify.${command}`, arguments: [subject] });
}
