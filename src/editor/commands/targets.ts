import { posix } from "node:path";
import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { oneLine, plainText } from "../../domain/text";
import { followerBetween } from "../../reports/follow";
import { baseUri, outputUri, reportUri } from "../documents";
import type { Place } from "../inline/citations";
import { localTime } from "../rows/history";
import type { TaskRef } from "../rows/state";
import type { Subject, Target } from "../rows/tree-row";
import type { Services } from "../services";
import { currentText, fileUri, lineStart } from "../ui";

/** Opens what a row, a lens or a link points at. */
export async function openTarget(services: Services, { root, key = "" }: Subject, target: Target): Promise<unknown> {
  const { documents, citations, workspace } = services;
  const { executeCommand } = vscode.commands;
  const ref = { root, key };
  switch (target.kind) {
    case "line":
      await executeCommand("vscode.open", fileUri(root, target.file), { selection: lineStart(target.line) });
      return (
        target.beside &&
        showBeside((await citations.placerFor(ref, target.beside.run, target.beside.file))(target.beside.file))
      );
    case "cited":
      workspace.choose(ref);
      await citations.update();
      return showPlace(services, (await citations.placerFor(ref, target.run, target.file))(target.file));
    case "output":
      return vscode.window.showTextDocument(outputUri(ref, target.run, target.step, target.command));
    case "text":
      return vscode.window.showTextDocument(
        documents.hold(`${oneLine(target.name, 60)}.txt`, plainText(target.text), ref),
      );
    case "diff":
      return openDiff(services, root, target);
    case "compare": {
      const sides = [target.before, target.after].map((text) => documents.hold("wording.txt", `${plainText(text)}\n`));
      return executeCommand("vscode.diff", ...sides, t("{0}: agreed ↔ on this branch", oneLine(target.name)));
    }
    case "image":
      return executeCommand("vscode.open", vscode.Uri.file(target.path));
    case "report":
      return openReport(services, ref, target.run);
  }
}

export function openReport(services: Services, ref: TaskRef, run?: string): Promise<void> {
  return showRendered(reportUri(nameReport(services, ref, run), ref, run));
}

/** As an editor of its own: Markdown's usual preview turns into whichever Markdown file is opened next. */
export async function showRendered(uri: vscode.Uri): Promise<void> {
  await vscode.commands.executeCommand("vscode.openWith", uri, "vscode.markdown.preview.editor", { preview: false });
}

/** One run's report is named by its time, so that its tab is not taken for the task's result. */
export function nameReport({ workspace }: Services, ref: TaskRef, run?: string): string {
  const time = workspace.stateOf(ref)?.standing?.runs.find(({ id }) => id === run)?.startedAt;
  return `${time ? t("{0} run of {1}", ref.key, localTime(time)) : t("{0} report", ref.key)}.md`;
}

export async function showPlace({ threads }: Services, place: Place): Promise<void> {
  await vscode.window.showTextDocument(place.uri, { selection: lineStart(place.line) });
  threads.open(place);
}

/** In the other of two columns, so that going from row to row opens no third. */
async function showBeside({ uri, line }: Place): Promise<void> {
  const { One, Two } = vscode.ViewColumn;
  const viewColumn = vscode.window.tabGroups.activeTabGroup.viewColumn === One ? Two : One;
  await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, selection: lineStart(line) });
}

async function openDiff(
  { process }: Services,
  root: string,
  target: Extract<Target, { kind: "diff" }>,
): Promise<unknown> {
  const { base, change, line, side } = target;
  const { executeCommand } = vscode.commands;
  const [before, now] = [baseUri(root, base, change.oldPath ?? change.path), fileUri(root, change.path)];
  if (change.status === "deleted") return executeCommand("vscode.open", before, { selection: lineStart(line ?? 1) });
  if (change.kind !== "text") return executeCommand(change.kind === "binary" ? "vscode.open" : "revealInExplorer", now);

  // The diff editor is steered by its right side, so a line that only the base has is shown by its neighbour.
  const was = side && line ? await process.engine.baseText(root, base, change.oldPath ?? change.path) : undefined;
  const shown = was === undefined ? line : followerBetween(was, (await currentText(now)) ?? "").nearest(line ?? 1);
  const title = t("{0} (base ↔ work)", oneLine(posix.basename(change.path)));
  return executeCommand("vscode.diff", before, now, title, shown ? { selection: lineStart(shown) } : {});
}
