import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Jobs } from "./jobs";
import { progressWords, taskLook, taskRow } from "./rows/task";
import { joined } from "./rows/tree-row";
import { inert, throttled } from "./ui";
import type { Workspace } from "./workspace";

/** Shows the branch's task, or the one that is being worked on. */
export function showStatus(workspace: Workspace, jobs: Jobs): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("taskverify.task", vscode.StatusBarAlignment.Left);
  item.name = "Task Verifier";
  const update = throttled(() => {
    const ref = jobs.all().find((job) => workspace.summaryOf(job.ref))?.ref ?? workspace.current();
    const summary = ref && workspace.summaryOf(ref);
    if (!ref || !summary) return item.hide();
    const [standing, progress] = [workspace.stateOf(ref)?.standing, jobs.progressOf(ref)];
    const look = taskLook(summary, standing, progress);
    const row = taskRow(ref.root, summary, standing, progress);
    const text = `${inert(ref.key, 30)}: ${look.word || t("Not verified")}`;
    item.text = `$(${look.word ? look.icon : "tasklist"}) ${text}`;
    item.tooltip = inert(joined([row.spoken, progress && progressWords(progress)]));
    item.accessibilityInformation = { label: `Task Verifier, ${text}` };
    item.command = { title: t("Open"), command: "taskverify.showTask", arguments: [ref] };
    item.show();
  }, 100);
  return vscode.Disposable.from(
    item,
    update,
    workspace.onDidChange(update),
    jobs.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}
