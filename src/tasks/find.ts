import { posix } from "node:path";
import { diffChars } from "diff";
import { UserError } from "../domain/errors";
import type { Task } from "../domain/task";

const SHOWN = 8;

/** The one task that a key, an id in any case, or the path of its file or folder names. */
export function findTask(tasks: Task[], name: string): Task {
  const wanted = fold(name.trim());
  const path = posix.normalize(wanted.replaceAll("\\", "/")).replace(/\/$/, "");
  const tests: ((task: Task) => boolean)[] = [
    (task) => fold(task.key) === wanted,
    (task) => fold(task.id) === wanted,
    (task) => fold(task.file) === path,
    (task) => task.criteria.some((criterion) => fold(criterion.file) === path),
    (task) => /^(kiro|speckit|openspec)$/.test(task.format) && posix.dirname(fold(task.file)) === path,
    (task) => fold(task.file).endsWith(`/${path}`),
  ];
  for (const test of tests) {
    const [first, ...others] = tasks.filter(test);
    if (first && others.length === 0) return first;
    if (first)
      throw new UserError(
        "unknown-task",
        `"${name}" names several tasks: use one of ${formatKeys([first, ...others])}.`,
      );
  }
  const near = nearTasks(tasks, wanted);
  const advice =
    near.length > 0 ? `did you mean ${formatKeys(near)}?` : 'run "taskverify list --all" to see the tasks.';
  throw new UserError("unknown-task", `No task is named "${name}": ${advice}`);
}

function nearTasks(tasks: Task[], wanted: string): Task[] {
  if (!wanted) return [];
  return tasks
    .map((task) => ({ task, distance: editDistance(task, wanted) }))
    .filter(({ distance }) => Number.isFinite(distance))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, 3)
    .map(({ task }) => task);
}

function editDistance(task: Task, wanted: string): number {
  const key = fold(task.key);
  if (key.includes(wanted)) return 1 - wanted.length / key.length;
  const changes = diffChars(key, wanted, { maxEditLength: 2 });
  if (changes) return changes.reduce((sum, change) => sum + (change.added || change.removed ? change.count : 0), 0);
  return fold(task.title).includes(wanted) ? 3 : Number.POSITIVE_INFINITY;
}

function formatKeys(tasks: Task[]): string {
  const keys = tasks.slice(0, SHOWN).map((task) => task.key);
  return keys.join(", ") + (tasks.length > SHOWN ? ` and ${tasks.length - SHOWN} more` : "");
}

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}
