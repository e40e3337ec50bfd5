import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Mark } from "../inline/citations";
import type { Subject, Target } from "../rows/tree-row";
import type { Services } from "../services";
import { type Argument, chooseTask } from "./choices";
import { openTarget, showPlace } from "./targets";

export async function open(services: Services, subject: Subject, target: Target): Promise<void> {
  await openTarget(services, subject, target);
}

export async function openTask(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { file, line } = services.workspace.summaryOf(ref) ?? (await services.workspace.ensure(ref)).task;
  await openTarget(services, ref, { kind: "line", file, line });
}

export async function showTask(services: Services, argument: Argument): Promise<void> {
  await services.sidebar.reveal(await chooseTask(services, argument), true);
}

export function refresh({ workspace }: Services): Promise<void> {
  return workspace.refresh();
}

/** Filters as the person types. Escape puts the filter back as it was. */
export async function filter({ sidebar }: Services): Promise<void> {
  const before = sidebar.filter;
  const chosen = await vscode.window.showInputBox({
    title: t("Filter tasks"),
    placeHolder: t("Words from the id, title, status or path"),
    value: before,
    validateInput: (text) => void sidebar.setFilter(text),
  });
  sidebar.setFilter(chosen ?? before);
}

export function clearFilter({ sidebar }: Services): void {
  sidebar.setFilter("");
}

export function nextEvidence(services: Services): Promise<void> {
  return step(services, 1);
}

export function previousEvidence(services: Services): Promise<void> {
  return step(services, -1);
}

export function showLog({ log }: Services): void {
  log.show();
}

/** Goes through the cited places by file and line, from the cursor, and round again at the end. */
async function step(services: Services, direction: 1 | -1): Promise<void> {
  await services.citations.update();
  const editor = vscode.window.activeTextEditor;
  const compare = (a: Pick<Mark, "uri" | "line">, b: Pick<Mark, "uri" | "line">): number =>
    direction * (String(a.uri).localeCompare(String(b.uri)) || a.line - b.line);
  const marks = services.citations.marks.toSorted(compare);
  const cursor = editor && { uri: editor.document.uri, line: editor.selection.active.line + 1 };
  const mark = marks.find((each) => cursor && compare(each, cursor) > 0) ?? marks[0];
  if (mark) await showPlace(services, mark);
  else vscode.window.setStatusBarMessage(t("No lines are cited yet."), 4000);
}
