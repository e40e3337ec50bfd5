import { posix } from "node:path";
import { diffChars } from "diff";
import { UserError } from "../domain/errors";
import { groupBy } from "../domain/lists";
import type { Task } from "../domain/task";
import { listSome } from "../domain/text";
import { slugify } from "./text";

/** The one task that a key, an id in any case, or the path of its file or folder names. */
export function findTask(tasks: Task[], name: string): Task {
  const wanted = fold(name.trim());
  const path = posix.normalize(wanted.replaceAll("\\", "/")).replace(/\/$/, "");
  const tests: ((task: Task) => boolean)[] = [
    (task) => fold(task.key) === wanted,
    (task) => fold(task.id) === wanted,
    (task) => fold(task.file) === path,
    ({ request, done }) =>
      !done && [request?.origin.source, request?.origin.url].some((each) => each && fold(each) === wanted),
    (task) => task.criteria.some((criterion) => fold(criterion.file) === path),
    (task) => /^(kiro|speckit|openspec)$/.test(task.format) && posix.dirname(fold(task.file)) === path,
    (task) => fold(task.file).endsWith(`/${path}`),
  ];
  for (const test of tests) {
    const found = tasks.filter(test);
    if (found.length > 1)
      throw new UserError("unknown-task", `"${name}" names several tasks: use one of ${formatKeys(found)}.`);
    if (found[0]) return found[0];
  }
  const near = nearTasks(tasks, wanted);
  const advice =
    near.length > 0
      ? `did you mean ${formatKeys(near)}?`
      : 'run "taskverify list --all" to see the tasks, or give an issue, a file or a sentence to "taskverify verify --from".';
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
  const keys = tasks.map((task) => task.key);
  return listSome(keys, 8);
}

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

/** Gives tasks that share an id keys such as "api:US-1", from whatever tells them apart. */
export function assignKeys(tasks: Task[]): void {
  const byId = groupBy(tasks, (task) => task.id.toLowerCase());
  const taken = new Set(byId.keys());
  for (const rivals of byId.values()) {
    if (rivals.length === 1) continue;
    // An archived task does not take the short name away from the one live task that has it now.
    const live = rivals.filter((task) => !task.archived);
    const uses = groupBy(rivals.flatMap(listQualifiers), (qualifier) => qualifier);
    let count = 0;
    for (const task of rivals) {
      if (live.length === 1 && task === live[0]) continue;
      const qualifier = listQualifiers(task).find((candidate) => uses.get(candidate)?.length === 1);
      task.key = qualifier ? `${qualifier}:${task.id}` : task.id;
      while (taken.has(task.key.toLowerCase())) task.key = `${task.id}:${++count}`;
      taken.add(task.key.toLowerCase());
    }
  }
}

function listQualifiers(task: Task): string[] {
  const segments = task.file
    .replace(/\.\w+$/, "")
    .split("/")
    .map(slugify);
  const group = slugify(task.group ?? "");
  const paired = group ? segments.map((segment) => `${segment}:${group}`) : [];
  const withExtension = `${segments.at(-1)}${posix.extname(task.file)}`;
  return [...new Set([group, ...segments, withExtension, ...paired])].filter(Boolean);
}
