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
