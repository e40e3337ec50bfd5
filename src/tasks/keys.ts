import { posix } from "node:path";
import type { Task } from "../domain/task";
import { slugify } from "./text";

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

export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
