import { readFile } from "node:fs/promises";
import type { Base } from "../../domain/change";
import type { Task, TaskList } from "../../domain/task";
import { detectBase, isAncestor, type Repository } from "../../git";
import { readLine } from "../../git/line";
import { readContracts } from "../../store/decisions";
import { ifMissing } from "../../store/records";
import { readRequests, requestFile, type StoredRequest } from "../../store/requests";
import { readTasks } from "../../tasks";
import { toTaskPath } from "./discover";

export interface OwnRequest {
  stored: StoredRequest;
  /** The work at hand is for it. On the target branch itself, one piece of work follows another. */
  isCurrent: boolean;
}

/** The requests that were read on this branch, and those whose work it took over when it started. The last read first. */
export async function listOwnRequests(repository: Repository): Promise<OwnRequest[]> {
  const all = await readRequests(repository);
  if (all.length === 0) return [];
  const [{ stretches }, base] = await Promise.all([readLine(repository), findUsualBase(repository)]);
  const own: OwnRequest[] = [];
  for (const stored of all) {
    const { branch, time, head } = stored.made;
    const stretch = stretches.find(({ name, from, until }) => name === branch && from <= time && time <= until);
    if (!stretch) continue;
    if (stretch.leftAt) {
      // Every later branch starts from main, long after the work on what was read there has been merged.
      const isMerged =
        stretch.leftAt !== head && (!base || (await isAncestor(repository, stretch.leftAt, base.commit)));
      if (!isMerged) own.push({ stored, isCurrent: true });
      continue;
    }
    const isAtBase = !base || base.how === "merge-base" || base.commit === stored.made.base;
    own.push({ stored, isCurrent: isAtBase || (own.length === 0 && (await isHandedOff(repository, stored))) });
  }
  return own;
}

export function findUsualBase(repository: Repository): Promise<Base | undefined> {
  return detectBase(repository).catch(() => undefined);
}

/** A hand-off pins the base, so the agent's commits do not end the work. */
async function isHandedOff(repository: Repository, { id, made }: StoredRequest): Promise<boolean> {
  const records = await readContracts(repository, id);
  return records.some(
    (record) => record.pinnedBase && record.made?.branch === made.branch && record.made.time >= made.time,
  );
}

/** A branch that read a request again has its own copy, which hides the one that it inherited. */
export function withoutInherited(requests: OwnRequest[]): OwnRequest[] {
  return requests.filter((each) => each === requests.find(({ stored }) => stored.id === each.stored.id));
}

export function readRequestFile(file: string, bytes: Buffer): Promise<TaskList> {
  return readTasks({ list: async () => [file], read: async () => new Map([[file, bytes]]) }, { folders: [] });
}

/** Replaces the requests among the tasks with those that are stored now. The branch's task settings do not reach them. */
export async function withRequests<List extends TaskList & { repository: Repository }>(list: List): Promise<List> {
  const { repository } = list;
  const tasks = list.tasks.filter(({ request }) => !request);
  const problems = list.problems.filter(({ file }) => !list.tasks.some((task) => task.request && task.file === file));
  for (const { stored, isCurrent } of withoutInherited(await listOwnRequests(repository))) {
    const path = requestFile(repository, stored);
    const bytes = await readFile(path).catch(ifMissing(undefined));
    if (!bytes) continue;
    const file = toTaskPath(repository.root, path);
    const read = await readRequestFile(file, bytes);
    problems.push(...read.problems);
    const toRequest = (task: Task): Task => ({
      ...task,
      id: stored.id,
      key: tasks.some(({ key }) => key.toLowerCase() === stored.id.toLowerCase()) ? `request:${stored.id}` : stored.id,
      // A status in the file would let an agent end its own verification.
      done: !isCurrent,
      ownFiles: stored.file ? [file, stored.file] : [file],
      request: { origin: stored.origin, since: stored.since },
    });
    tasks.push(...read.tasks.slice(0, 1).map(toRequest));
  }
  return { ...list, tasks, problems };
}
