import * as vscode from "vscode";
import { pathWithin } from "./paths";
import type { Workspace } from "./workspace";

const SHORTEST_PAUSE_MS = 250;
/** Of a git folder, only what moves the branch or the base, and our own records, which the CLI writes too. */
const GIT_STATE = /^(HEAD|MERGE_HEAD|packed-refs|(refs|reftable)\/.*(?<!\.lock)|taskverify\/tasks\/.*)$/;
const NOISE = /(^|\/)(node_modules|__pycache__|\.venv)\//;

/** Refreshes a repository when its files or its branch change. However busy the disk, it rests as long as it works. */
export function watchWorkspace(workspace: Workspace): vscode.Disposable {
  const outdated = new Set<string | undefined>();
  let pause = SHORTEST_PAUSE_MS;
  let timer: NodeJS.Timeout | undefined;
  const schedule = (root?: string): void => {
    outdated.add(root);
    timer ??= setTimeout(async () => {
      const roots = [...outdated];
      const started = Date.now();
      outdated.clear();
      await Promise.all(roots.map((each) => workspace.refresh(each)));
      pause = outdated.size > 0 ? Math.max(Date.now() - started, SHORTEST_PAUSE_MS) : SHORTEST_PAUSE_MS;
      timer = undefined;
      for (const each of outdated) schedule(each);
    }, pause);
  };

  const onFile = ({ fsPath }: vscode.Uri): void => {
    for (const { root, gitFolders, outsideFolders, obstacle } of workspace.backlogs) {
      const ofGit = gitFolders.map((folder) => pathWithin(folder, fsPath)).find((path) => path !== undefined);
      const path = [root, ...outsideFolders].map((folder) => pathWithin(folder, fsPath)).find(Boolean);
      const gitPath = ofGit ?? /^\.git\/(.*)/.exec(path ?? "")?.[1];
      const matters = gitPath === undefined ? path && !NOISE.test(path) : GIT_STATE.test(gitPath);
      if (matters) schedule(obstacle ? undefined : root);
    }
  };

  const watchers = new Map<string, vscode.FileSystemWatcher>();
  const watchFolders = (): void => {
    const folders = workspace.backlogs.flatMap(({ root, gitFolders, outsideFolders }) => [
      root,
      ...outsideFolders,
      ...gitFolders.filter((folder) => pathWithin(root, folder) === undefined),
    ]);
    for (const [folder, watcher] of watchers)
      if (!folders.includes(folder) && watchers.delete(folder)) watcher.dispose();
    for (const folder of folders.filter((each) => !watchers.has(each))) {
      const watcher = vscode.workspace.createFileSystemWatcher(
        new vscode.RelativePattern(vscode.Uri.file(folder), "**/*"),
      );
      for (const listen of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) listen(onFile);
      watchers.set(folder, watcher);
    }
  };

  return vscode.Disposable.from(
    workspace.onDidChange(watchFolders),
    // A watcher may be excluded from a folder, or have run out of handles.
    vscode.workspace.onDidSaveTextDocument(({ uri }) => onFile(uri)),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && schedule()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => schedule()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => schedule()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("taskverify.taskFolders") && schedule(),
    ),
    new vscode.Disposable(() => {
      clearTimeout(timer);
      for (const watcher of watchers.values()) watcher.dispose();
    }),
  );
}
