import type * as vscode from "vscode";
import type { Documents } from "./documents";
import type { EngineProcess } from "./engine-process";
import type { Citations, Threads } from "./inline/citations";
import type { TaskFiles } from "./inline/task-files";
import type { Jobs } from "./jobs";
import type { OwnEdits } from "./own-edits";
import type { Proposals } from "./proposals";
import type { Sidebar } from "./sidebar";
import type { Trackers } from "./trackers";
import type { Verifiers } from "./verifiers";
import type { Workspace } from "./workspace";

/** What commands work with. */
export interface Services {
  memory: vscode.Memento;
  log: vscode.LogOutputChannel;
  process: EngineProcess;
  workspace: Workspace;
  jobs: Jobs;
  verifiers: Verifiers;
  trackers: Trackers;
  sidebar: Sidebar;
  documents: Documents;
  citations: Citations;
  threads: Threads;
  taskFiles: TaskFiles;
  ownEdits: OwnEdits;
  proposals: Proposals;
}
