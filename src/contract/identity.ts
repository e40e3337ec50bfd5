import { isAbsolute } from "node:path";
import type { Contract } from "../domain/contract";
import { meaning, meansSame } from "./edits";

/** Enough of a task to find it again. */
export interface TaskIdentity {
  id: string;
  file: string;
  group?: string;
}

/**
 * Whether a task as it once was, at the base or in the store, is `task`. Tasks are matched by id across moves within a
 * package; where ids collide, the old one belongs to whichever task is still in its file.
 */
export function isSameTask(earlier: TaskIdentity, task: TaskIdentity, current: TaskIdentity[]): boolean {
  const sameName = (other: TaskIdentity): boolean => other.id === earlier.id && other.group === earlier.group;
  if (!sameName(task) || areApart(earlier, task)) return false;
  return earlier.file === task.file || !current.some((other) => sameName(other) && other.file === earlier.file);
}

/** The earlier version of `task`, preferring one from the same file. */
export function findEarlier<Earlier>(
  candidates: Earlier[],
  identityOf: (candidate: Earlier) => TaskIdentity,
  task: TaskIdentity,
  current: TaskIdentity[],
): Earlier | undefined {
  const matches = candidates.filter((candidate) => isSameTask(identityOf(candidate), task, current));
  return matches.find((candidate) => identityOf(candidate).file === task.file) ?? matches[0];
}

type Wording = Pick<Contract, "title" | "description" | "criteria">;

/**
 * Whether one task was made from the other. Ids alone cannot tell, as "US-1" recurs from one feature to the next, and
 * nor can criteria alone, as "Tests pass" does.
 */
export function isAlike(first: Wording, second: Wording): boolean {
  const wordings = new Set(first.criteria.map(({ text }) => meaning(text)));
  const sharesCriterion = second.criteria.some(({ text }) => wordings.has(meaning(text)));
  const sharesDescription = meansSame(first.description, second.description);
  if (meansSame(first.title, second.title)) return sharesCriterion || sharesDescription;
  return sharesCriterion && sharesDescription && first.description.trim() !== "";
}

export function hasSameId(first: TaskIdentity, second: TaskIdentity): boolean {
  return first.id.toLowerCase() === second.id.toLowerCase();
}

/** The folder that holds a task's backlog, with its final slash: "packages/api/" for packages/api/tasks/T-1.md. */
export function packageFolder(file: string): string {
  return /^(|.*?\/)(\.?backlog|tasks|specs|openspec|stories|\.kiro|\.taskmaster|\.taskverify)\//.exec(file)?.[1] ?? "";
}

/** Whether two tasks lie in packages of which neither holds the other. */
export function areApart(first: TaskIdentity, second: TaskIdentity): boolean {
  const [a, b] = [packageFolder(first.file), packageFolder(second.file)];
  return !a.startsWith(b) && !b.startsWith(a) && ![a, b].some((folder) => isAbsolute(folder));
}
