import { t } from "@vscode/l10n";
import { oneLine } from "../../domain/text";
import { escaped } from "../../reports/markup";
import { type FindLines, withTodaysLines } from "./evidence";
import type { Backlog, Progress, TaskRef, TaskState, TaskSummary } from "./state";
import { rowsUnderTask, taskRow } from "./task";
import type { TreeRow } from "./tree-row";

/** All that the sidebar shows. */
export interface Scene {
  backlogs: Backlog[];
  filter: string;
  stateOf(task: TaskRef): TaskState | undefined;
  progressOf(task: TaskRef): Progress | undefined;
  /** Whether the branch's work is taken to be for this task. */
  isCurrent(task: TaskRef): boolean;
  findLines: FindLines;
}

/** An editor takes long to draw thousands of rows, so a long list is folded into pages of this many. */
const PAGE = 100;

export function topRows(scene: Scene): TreeRow[] {
  const backlogs = scene.backlogs.filter(({ tasks, problems }) => tasks.length + problems.length > 0);
  if (scene.backlogs.length === 1) return backlogs.flatMap((backlog) => backlogRows(backlog, scene));
  return backlogs.map(({ root, name }) => ({
    id: root,
    label: oneLine(name),
    icon: "repo",
    tooltip: escaped(root),
    traits: ["repository"],
    subject: { root },
    expanded: true,
    branch: { kind: "backlog" },
  }));
}

export function rowsUnder({ branch, children, subject: { root, key = "" } }: TreeRow, scene: Scene): TreeRow[] {
  const backlog = scene.backlogs.find((each) => each.root === root);
  if (!branch || !backlog) return children ?? [];
  if (branch.kind === "backlog") return backlogRows(backlog, scene);
  if (branch.kind === "tasks") return pagedRows(backlog, branch.section, scene, branch);
  const state = scene.stateOf({ root, key });
  const rows = state ? rowsUnderTask(state, scene.isCurrent({ root, key }), scene.progressOf({ root, key })) : [];
  return withTodaysLines(rows, scene.findLines);
}

/** A test of whether a row is the task's own, or a fold that holds it. The task is looked up once for all rows. */
export function leadsTo({ root, key }: TaskRef, scene: Scene): (row: TreeRow) => boolean {
  const backlog = scene.backlogs.find((each) => each.root === root);
  const task = backlog?.tasks.find((each) => each.key === key);
  if (!backlog || !task) return () => false;
  const place = tasksIn(backlog, task.section, scene).indexOf(task);
  return ({ branch, subject }) => {
    if (!branch || subject.root !== root) return false;
    if (branch.kind !== "tasks") return branch.kind === "backlog" || subject.key === key;
    return branch.section === task.section && branch.start <= place && place < branch.end;
  };
}

function backlogRows(backlog: Backlog, scene: Scene): TreeRow[] {
  const fold = (section: TaskSummary["section"], label: string, icon: string): TreeRow[] => {
    const end = tasksIn(backlog, section, scene).length;
    const expanded = scene.filter !== "";
    const row = { id: `${section}:${expanded}`, label, description: String(end), icon, expanded };
    return end > 0
      ? [{ ...row, subject: { root: backlog.root }, branch: { kind: "tasks", section, start: 0, end } }]
      : [];
  };
  return [
    ...pagedRows(backlog, "branch", scene),
    ...pagedRows(backlog, "open", scene),
    ...fold("finished", t("Finished"), "archive"),
    ...fold("reference", t("Plans and guides"), "book"),
    ...problemsRow(backlog),
  ];
}

/** The first page of a stretch of tasks, and a fold for each further one. */
function pagedRows(
  backlog: Backlog,
  section: TaskSummary["section"],
  scene: Scene,
  stretch = { start: 0, end: Infinity },
): TreeRow[] {
  const { root } = backlog;
  const tasks = tasksIn(backlog, section, scene);
  const last = Math.min(stretch.end, tasks.length);
  const rows = tasks.slice(stretch.start, Math.min(stretch.start + PAGE, last)).map((task): TreeRow => {
    const ref = { root, key: task.key };
    const row = taskRow(root, task, scene.stateOf(ref)?.standing, scene.progressOf(ref));
    return { ...row, expanded: task.key === backlog.likely || backlog.tasks.length === 1 };
  });
  for (let start = stretch.start + PAGE; start < last; start += PAGE) {
    const end = Math.min(start + PAGE, last);
    rows.push({
      id: `${section}:${start}`,
      label: oneLine(`${tasks[start]?.key} … ${tasks[end - 1]?.key}`, 100),
      description: t("{0} more", end - start),
      icon: "ellipsis",
      subject: { root },
      branch: { kind: "tasks", section, start, end },
    });
  }
  return rows;
}

function tasksIn({ tasks }: Backlog, section: TaskSummary["section"], { filter }: Scene): TaskSummary[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ key, title, status, file }: TaskSummary): boolean => {
    const text = `${key} ${title} ${status} ${file}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return tasks.filter((task) => task.section === section && (words.length === 0 || matches(task)));
}

function problemsRow({ root, problems, tasks }: Backlog): TreeRow[] {
  if (problems.length === 0) return [];
  const children = problems.slice(0, PAGE).map(
    ({ file, line, message }, index): TreeRow => ({
      id: String(index),
      label: oneLine(`${file}:${line}`),
      description: oneLine(message, 300),
      icon: "warning",
      tone: "open",
      tooltip: escaped(message),
      subject: { root },
      target: { kind: "line", file, line },
    }),
  );
  const row = { id: "problems", label: t("Problems in task files"), description: String(problems.length) };
  return [{ ...row, icon: "warning", tone: "open", subject: { root }, expanded: tasks.length === 0, children }];
}
