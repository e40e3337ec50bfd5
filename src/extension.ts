import { config as useTranslations } from "@vscode/l10n";
import * as vscode from "vscode";
import { chatRequests } from "./editor/chat";
import { registerCommands } from "./editor/commands";
import { Documents } from "./editor/documents";
import type { Host } from "./editor/engine/protocol";
import { EngineProcess } from "./editor/engine-process";
import { httpRequests } from "./editor/http";
import { Citations, Threads } from "./editor/inline/citations";
import { showLenses } from "./editor/inline/lenses";
import { showProblems } from "./editor/inline/problems";
import { showReach } from "./editor/inline/reach";
import { helpWithFrontMatter, TaskFiles } from "./editor/inline/task-files";
import { Jobs } from "./editor/jobs";
import { offerToChat } from "./editor/mcp";
import { OwnEdits, writeChanges } from "./editor/own-edits";
import { Proposals } from "./editor/proposals";
import { Sidebar } from "./editor/sidebar";
import { showStatus } from "./editor/status-bar";
import { Trackers } from "./editor/trackers";
import { readTaskFolders } from "./editor/ui";
import { Verifiers } from "./editor/verifiers";
import { Workspace, watchWorkspace } from "./editor/workspace";

/** Only wiring: the core runs in the engine, a process of its own that starts once this has returned. */
export function activate({
  subscriptions,
  extension,
  extensionUri,
  secrets,
  workspaceState: memory,
}: vscode.ExtensionContext): void {
  if (vscode.l10n.bundle) useTranslations({ contents: vscode.l10n.bundle });
  const own = <Owned extends vscode.Disposable>(owned: Owned): Owned => {
    subscriptions.push(owned);
    return owned;
  };

  const log = own(vscode.window.createOutputChannel("Task Verifier", { log: true }));
  const host: Host = {
    ...chatRequests(),
    ...httpRequests(),
    settingsFor: (root) => ({
      taskFolders: readTaskFolders(root),
      opened: (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath),
      isTrusted: vscode.workspace.isTrusted,
    }),
    write: writeChanges,
    event: (job, event) => jobs.report(job, event),
    showPayer: (job, payer) => jobs.showPayer(job, payer, (ref) => sidebar.reveal(ref)),
  };
  const process = own(new EngineProcess(host, log));
  const jobs: Jobs = own(new Jobs((job) => void process.engine.cancel.asEvent(job), log));
  const workspace = own(new Workspace(process, log));
  const documents = own(new Documents(process, workspace));
  const citations = own(new Citations(process, workspace, log));
  const verifiers = own(new Verifiers(secrets));
  const sidebar: Sidebar = own(new Sidebar(workspace, jobs, citations, log));
  const taskFiles = own(new TaskFiles(process, workspace, log));

  subscriptions.push(
    watchWorkspace(workspace),
    showStatus(workspace, jobs),
    showProblems(workspace, citations),
    showReach(workspace, sidebar, citations, log),
    showLenses(taskFiles, workspace, jobs, extensionUri),
    helpWithFrontMatter(taskFiles),
    offerToChat(workspace, verifiers, extension.packageJSON.version),
    registerCommands({
      memory,
      log,
      process,
      workspace,
      jobs,
      documents,
      citations,
      taskFiles,
      verifiers,
      sidebar,
      trackers: new Trackers(secrets, process),
      threads: own(new Threads(citations, extensionUri)),
      ownEdits: own(new OwnEdits(process, workspace)),
      proposals: new Proposals(documents),
    }),
  );
  void workspace.refresh();
}
