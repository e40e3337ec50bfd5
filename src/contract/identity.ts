import type { Contract } from "../domain/contract";
import { normalizeWording } from "./contract";

/** Enough of a task to find it again. */
export interface TaskIdentity {
  id: string;
  file: string;
  group?: string;
}

/**
 * Whether a task as it once was, at the base or in the store, is `task`. Tasks are matched by id across moves; where
 * ids collide, the old one belongs to whichever task is still in its file.
 */
export function isSameTask(earlier: TaskIdentity, task: TaskIdentity, current: TaskIdentity[]): boolean {
  const sameName = (other: TaskIdentity): boolean => other.id === earlier.id && other.group === earlier.group;
  if (!sameName(task)) return false;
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
  const same = (a: string, b: string): boolean => normalizeWording(a) === normalizeWording(b);
  const sharesCriterion = first.criteria.some(({ text }) => second.criteria.some((other) => same(text, other.text)));
  const sharesDescription = same(first.description, second.description);
  if (same(first.title, second.title)) return sharesCriterion || sharesDescription;
  return sharesCriterion && sharesDescription && first.description.trim() !== "";
}

export function hasSameId(first: TaskIdentity, second: TaskIdentity): boolean {
  return first.id.toLowerCase() === second.id.toLowerCase();
}
