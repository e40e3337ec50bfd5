import { isDeepStrictEqual } from "node:util";
import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Citations } from "./inline/citations";
import { type Jobs, TASKS_VIEW } from "./jobs";
import { leadsTo, rowsUnder, type Scene, topRows } from "./rows/backlog";
import { type TaskRef, taskRefId } from "./rows/state";
import type { Subject, TreeRow } from "./rows/tree-row";
import { fileUri, inert, setContext, throttled, toIcon } from "./ui";
import { tickStep } from "./walkthrough";
import type { Workspace } from "./workspace";

/** A row that the editor has been given. Commands on a row receive it. */
export interface Node {
  row: TreeRow;
  path: string;
  parent?: Node;
  children?: Node[];
}

/** Shows the rows of rows/, and tells the editor of just those that change, so hovers and clicks survive. */
export class Sidebar implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  filter = "";
  private readonly changed = new vscode.EventEmitter<Node[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView(TASKS_VIEW, { treeDataProvider: this, showCollapseAll: true });
  readonly onDidChangeSelection = this.view.onDidChangeSelection;
  private readonly opened = new Map<string, TaskRef>();
  private top: Node[] | undefined;
  private loading: Promise<void> | undefined;
  private emptyBecause = "";
  private hasSelected = false;
  private readonly owned: vscode.Disposable;

  constructor(
    private readonly workspace: Workspace,
    private readonly jobs: Jobs,
    private readonly citations: Citations,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const update = throttled(() => this.update(), 50);
    workspace.keep(() => [...this.opened.values(), ...jobs.all().map(({ ref }) => ref)]);
    this.owned = vscode.Disposable.from(
      this.view,
      this.changed,
      update,
      workspace.onDidChange(update),
      jobs.onDidChange(update),
      citations.onDidChange(update),
      this.view.onDidChangeVisibility(update),
      this.view.onDidExpandElement(({ element }) => this.loadTask(element)),
      this.view.onDidCollapseElement(({ element }) => {
        const ref = findTaskRef(element);
        if (ref) this.opened.delete(taskRefId(ref));
      }),
    );
  }

  dispose(): void {
    this.owned.dispose();
  }

  get isVisible(): boolean {
    return this.view.visible;
  }

  get selected(): Subject | undefined {
    return this.view.selection[0]?.row.subject;
  }

  setFilter(filter: string): void {
    this.filter = filter.trim();
    setContext("filtered", this.filter !== "");
    this.update();
  }

  /** Brings a task's row into view and opens it. */
  async reveal(ref: TaskRef, focus = false): Promise<void> {
    const isFirst = !this.hasSelected;
    this.hasSelected = true;
    await this.loaded();
    this.update();
    // These nodes are for finding the way alone. A change to those that the editor holds would never reach it.
    const scene = this.scene();
    const isOnTheWay = leadsTo(ref, scene);
    let node: Node | undefined;
    do node = nodesFor((node ? rowsUnder(node.row, scene) : topRows(scene)).filter(isOnTheWay), node)[0];
    while (node && !findTaskRef(node));
    if (node) {
      if (isFirst || !this.view.visible) await this.drawAfresh();
      return this.view.reveal(node, { expand: true, select: true, focus });
    }
    if (this.filter === "") return;
    this.setFilter("");
    await this.reveal(ref, focus);
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    if (!parent) {
      await this.loaded();
      this.top = nodesFor(topRows(this.scene()), undefined, this.top);
      return this.top;
    }
    await this.loadTask(parent);
    parent.children = nodesFor(rowsUnder(parent.row, this.scene()), parent, parent.children);
    return parent.children;
  }

  getParent(node: Node): Node | undefined {
    return node.parent;
  }

  getTreeItem({ row, path }: Node): vscode.TreeItem {
    const { label, highlights, description, icon, tone, file, subject, target } = row;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    return {
      id: path,
      // The editor refuses an empty label, and with it the whole refresh. A model may well quote a blank line.
      label: highlights && label ? { label, highlights } : label || "…",
      description,
      collapsibleState: hasChildren(row) ? (row.expanded ? Expanded : Collapsed) : None,
      iconPath: icon ? toIcon({ icon, tone }) : file ? vscode.ThemeIcon.File : undefined,
      // Under a scheme of our own the file gets its icon, but not the colours of git and of problems, which would read as verdicts.
      resourceUri: file ? fileUri(subject.root, file).with({ scheme: "taskverify-icon" }) : undefined,
      contextValue: ` ${row.traits?.join(" ") ?? ""} `,
      accessibilityInformation: { label: row.spoken ?? [label, description].filter(Boolean).join(", ") },
      command: target && { command: "taskverify.open", title: t("Open"), arguments: [subject, target] },
    };
  }

  /** Called when a row is hovered. The editor parses each tooltip that it is given, which is slow for a page of rows. */
  resolveTreeItem(item: vscode.TreeItem, { row }: Node): vscode.TreeItem {
    return { ...item, tooltip: buildTooltip(row) };
  }

  /**
   * A view that has just been opened is still fetching its rows, and a reveal at that time is lost. The editor does not
   * say when they are drawn, but it holds a reveal back until every change that it was told of is on the screen.
   */
  private async drawAfresh(): Promise<void> {
    if (!this.view.visible) await vscode.commands.executeCommand(`${TASKS_VIEW}.focus`, { preserveFocus: true });
    this.changed.fire(undefined);
  }

  /**
   * Revealing a row asks for the rows too, and of two answers the editor keeps the one that was asked for last. They share
   * one wait, since a quick answer with no verdicts would otherwise stay on the screen in place of the slow one.
   */
  private loaded(): Promise<void> {
    this.loading ??= this.workspace.loaded();
    return this.loading;
  }

  private async loadTask(node: Node): Promise<void> {
    const ref = findTaskRef(node);
    if (!ref) return;
    this.opened.set(taskRefId(ref), ref);
    // A task that has just gone has no rows, and the next refresh takes it away.
    await this.workspace.ensure(ref).catch(() => undefined);
  }

  private scene(): Scene {
    const { workspace, jobs, filter } = this;
    return {
      backlogs: workspace.backlogs,
      filter,
      stateOf: (ref) => workspace.stateOf(ref),
      progressOf: (ref) => jobs.progressOf(ref),
      isCurrent: ({ root, key }) => workspace.currentIn(root)?.key === key,
      findLines: this.citations.findLines,
    };
  }

  private update(): void {
    const scene = this.scene();
    const rows = topRows(scene);
    const outdated: Node[] = [];
    const isOutdated = (nodes: Node[], now: TreeRow[]): boolean => {
      if (
        !isDeepStrictEqual(
          nodes.map(({ row }) => row.id),
          now.map(({ id }) => id),
        )
      )
        return true;
      for (const [index, node] of nodes.entries()) {
        const before = node.row;
        node.row = now[index] ?? before;
        const differs = !isDeepStrictEqual(describeRow(before), describeRow(node.row));
        if (differs || (node.children && isOutdated(node.children, rowsUnder(node.row, scene)))) outdated.push(node);
      }
      return false;
    };
    if (this.top && isOutdated(this.top, rows)) this.changed.fire(undefined);
    else if (outdated.length > 0) this.changed.fire(outdated);
    this.describe(rows.length === 0);
    this.selectFirst();
    if (this.view.visible) tickStep("tasks");
  }

  /** A row shows its buttons only while hovered or selected, so selecting one shows a newcomer what to click. */
  private selectFirst(): void {
    if (this.hasSelected || !this.view.visible || this.view.selection.length > 0 || this.filter) return;
    const [backlog] = this.workspace.backlogs;
    const only = backlog?.tasks.length === 1 ? backlog.tasks[0] : undefined;
    const ref = this.workspace.current() ?? (backlog && only && { root: backlog.root, key: only.key });
    if (ref) this.reveal(ref).catch((error: Error) => this.log.warn(error.message));
  }

  private describe(isEmpty: boolean): void {
    const { backlogs, isLoaded } = this.workspace;
    const obstacle = backlogs.every((backlog) => backlog.obstacle) ? backlogs[0]?.obstacle : undefined;
    const cause = this.filter
      ? "filter"
      : obstacle?.code === "no-git" || obstacle?.code === "no-repository"
        ? obstacle.code
        : "no-task";
    const emptyBecause = isLoaded && isEmpty ? cause : "";
    if (emptyBecause !== this.emptyBecause) setContext("empty", emptyBecause);
    this.emptyBecause = emptyBecause;
    const message = obstacle?.code === "untrusted" ? t("Trust this workspace to verify its tasks.") : obstacle?.message;
    // A view that is alone in its container shows no description, so the filter is named here.
    const filtered = isEmpty ? t("No task matches “{0}”.", this.filter) : t("Filtered by “{0}”.", this.filter);
    const shown = inert([this.filter && filtered, !isEmpty && message].filter(Boolean).join(" ")) || undefined;
    if (this.view.message !== shown) this.view.message = shown;
  }
}

/** A row that stays keeps its node, which is how the editor knows it. */
function nodesFor(rows: TreeRow[], parent: Node | undefined, earlier: Node[] = []): Node[] {
  const known = new Map(earlier.map((node) => [node.row.id, node]));
  return rows.map((row) =>
    Object.assign(known.get(row.id) ?? { path: `${parent?.path ?? row.subject.root}/${row.id}`, parent }, { row }),
  );
}

function findTaskRef({ row: { branch, subject } }: Node): TaskRef | undefined {
  return branch?.kind === "task" && subject.key !== undefined ? { root: subject.root, key: subject.key } : undefined;
}

function hasChildren({ branch, children }: TreeRow): boolean {
  return branch !== undefined || (children?.length ?? 0) > 0;
}

function describeRow(row: TreeRow): object {
  return { ...row, children: hasChildren(row) };
}

/** Never trusted and never HTML, so nothing in it can run a command. */
function buildTooltip({ tooltip, image, label, description }: TreeRow): vscode.MarkdownString | string {
  if (!tooltip) return [label, description].filter(Boolean).join("\n");
  const picture = image ? `\n\n![](${vscode.Uri.file(image).toString()}|width=480)` : "";
  return new vscode.MarkdownString(tooltip + picture);
}
