import { sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as vscode from "vscode";
import { errorMessage } from "../domain/errors";
import type { EngineProcess } from "./engine-process";
import { pathWithin } from "./paths";
import { type Backlog, type TaskRef, type TaskState, type TaskSummary, taskRefId } from "./rows/state";

/** Each costs a look at git on every change, so only so many verified tasks show their verdict before they are opened. */
const MOST_KEPT_VERIFIED = 8;

/** What is known of the workspace's tasks. It keeps a state only while it also keeps that state up to date. */
export class Workspace implements vscode.Disposable {
  backlogs: Backlog[] = [];
  isLoaded = false;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly states = new Map<string, TaskState>();
  private readonly lookups = new Map<string, Promise<TaskState>>();
  private readonly interests: (() => TaskRef[])[] = [];
  private readonly chosen = new Map<string, { key: string; branch?: string }>();
  private readonly outdated = new Set<string>();
  private mustFindRoots = true;
  /** Starting the engine takes a moment, which activation does not wait for. */
  private refreshing: Promise<void> = setImmediate();
  private queued: Promise<void> | undefined;

  constructor(
    private readonly process: EngineProcess,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  dispose(): void {
    this.changed.dispose();
  }

  /** Reads one repository again, or every folder. Calls that come while it is at work share one further pass. */
  refresh(root?: string): Promise<void> {
    if (root) this.outdated.add(root);
    else this.mustFindRoots = true;
    this.queued ??= this.refreshing.then(() => {
      this.queued = undefined;
      this.refreshing = this.read().catch((error: unknown) => this.log.error(errorMessage(error)));
      return this.refreshing;
    });
    return this.queued;
  }

  /** Resolves once the tasks have been listed. */
  async loaded(): Promise<void> {
    if (!this.isLoaded) await (this.queued ?? this.refreshing);
  }

  /** The tasks that `wanted` names are kept up to date for as long as it names them. */
  keep(wanted: () => TaskRef[]): void {
    this.interests.push(wanted);
  }

  stateOf(ref: TaskRef): TaskState | undefined {
    return this.states.get(taskRefId(ref));
  }

  async ensure(ref: TaskRef): Promise<TaskState> {
    return this.stateOf(ref) ?? this.lookups.get(taskRefId(ref)) ?? this.load(ref);
  }

  /** With `afresh` the task files are read again too. Looks at one task take turns, so an older never overwrites a newer. */
  load({ root, key }: TaskRef, afresh = false): Promise<TaskState> {
    const id = taskRefId({ root, key });
    const earlier = this.lookups.get(id)?.catch(() => undefined);
    const lookup: Promise<TaskState> = (async (): Promise<TaskState> => {
      await earlier;
      try {
        const state = await this.process.engine.state({ root, key }, afresh);
        this.states.set(id, state);
        return state;
      } catch (error) {
        this.states.delete(id);
        throw error;
      }
    })().finally(() => {
      if (this.lookups.get(id) === lookup) this.lookups.delete(id);
      this.changed.fire();
    });
    this.lookups.set(id, lookup);
    return lookup;
  }

  backlogAt(root: string): Backlog | undefined {
    return this.backlogs.find((backlog) => backlog.root === root);
  }

  summaryOf({ root, key }: TaskRef): TaskSummary | undefined {
    return this.backlogAt(root)?.tasks.find((task) => task.key === key);
  }

  /** Takes the branch's work to be for this task, until another branch is checked out. */
  choose(ref: TaskRef): void {
    if (this.chosen.get(ref.root)?.key === ref.key) return;
    this.chosen.set(ref.root, { key: ref.key, branch: this.backlogAt(ref.root)?.branch });
    this.changed.fire();
  }

  /** The task whose evidence and findings are shown in the code: as chosen, as the branch says, or as last verified. */
  currentIn(root: string): TaskRef | undefined {
    const verified = [...this.states.values()]
      .filter(({ root: other, standing }) => other === root && standing?.report?.subject.branch === standing?.branch)
      .map(({ task, standing }) => ({ key: task.key, run: standing?.report?.id ?? "" }))
      .sort((a, b) => b.run.localeCompare(a.run));
    const key = this.chosen.get(root)?.key ?? this.backlogAt(root)?.likely ?? verified.find(({ run }) => run)?.key;
    return key === undefined ? undefined : { root, key };
  }

  currentStates(): TaskState[] {
    return this.backlogs.flatMap(({ root }) => this.currentIn(root) ?? []).flatMap((ref) => this.stateOf(ref) ?? []);
  }

  /** The current task of the active editor's repository, or else of any. */
  current(): TaskRef | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const roots = [(uri && this.locate(uri)?.root) ?? [], this.backlogs.map(({ root }) => root)].flat();
    return roots.map((root) => this.currentIn(root)).find(Boolean);
  }

  /** A file's repository, and its path as the core writes it. */
  locate({ scheme, fsPath }: vscode.Uri): { root: string; file: string } | undefined {
    if (scheme !== "file") return undefined;
    for (const { root, outsideFolders } of this.backlogs.toSorted((a, b) => b.root.length - a.root.length)) {
      const isBeside = outsideFolders.some((folder) => pathWithin(folder, fsPath));
      const file = pathWithin(root, fsPath) ?? (isBeside ? fsPath.replaceAll(sep, "/") : undefined);
      if (file) return { root, file };
    }
    return undefined;
  }

  private async read(): Promise<void> {
    const findsRoots = this.mustFindRoots;
    const outdated = new Set(this.outdated);
    this.mustFindRoots = false;
    this.outdated.clear();
    const roots = findsRoots ? await this.findRoots() : this.backlogs.map(({ root }) => root);
    const due = roots.filter((root) => findsRoots || outdated.has(root));
    this.backlogs = await Promise.all(
      roots.map((root) => (!due.includes(root) && this.backlogAt(root)) || this.process.engine.backlog(root)),
    );
    this.isLoaded = true;
    for (const [root, { key, branch }] of this.chosen) {
      if (this.backlogAt(root)?.branch !== branch || !this.summaryOf({ root, key })) this.chosen.delete(root);
    }

    const wanted = new Map(this.wanted().map((ref) => [taskRefId(ref), ref]));
    for (const [id, { root }] of this.states) {
      if (!roots.includes(root) || (due.includes(root) && !wanted.has(id))) this.states.delete(id);
    }
    this.changed.fire();
    for (const ref of wanted.values()) {
      if (due.includes(ref.root)) await this.load(ref).catch((error: unknown) => this.log.warn(errorMessage(error)));
    }
  }

  private async findRoots(): Promise<string[]> {
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    const roots = folders.map(({ uri }) =>
      vscode.workspace.isTrusted ? this.process.engine.findRoot(uri.fsPath) : uri.fsPath,
    );
    return [...new Set(await Promise.all(roots))];
  }

  private wanted(): TaskRef[] {
    const verified = this.backlogs.flatMap(({ root, tasks }) =>
      tasks
        .filter(({ hasRecords, section }) => hasRecords && section !== "finished")
        .slice(0, MOST_KEPT_VERIFIED)
        .map(({ key }) => ({ root, key })),
    );
    const current = this.backlogs.flatMap(({ root }) => this.currentIn(root) ?? []);
    return [...current, ...this.interests.flatMap((wanted) => wanted()), ...verified].filter((ref) =>
      this.summaryOf(ref),
    );
  }
}

const SHORTEST_PAUSE_MS = 250;
/** Of a git folder, only what moves the branch or the base, and our own records, which the CLI writes too. */
const GIT_STATE = /^(HEAD|MERGE_HEAD|packed-refs|(refs|reftable)\/.*(?<!\.lock)|taskverify\/(tasks|requests)\/.*)$/;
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
