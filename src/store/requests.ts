// Tasks that were made from an issue, a plan or a sentence. Each is a task file for people to edit, with a record beside it.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Contract } from "../domain/contract";
import { digest } from "../domain/hash";
import { RequestOrigin } from "../domain/request";
import type { Repository } from "../git";
import { readFromEach, recordsFolder } from "./records";
import { writeTogether, writeWhole } from "./write";

export const StoredRequest = z.object({
  formatVersion: z.literal(1),
  folder: z.string().regex(/^\w+$/),
  id: z.string().regex(/^\w[\w.-]*$/),
  origin: RequestOrigin,
  /** What identifies its source, and then each other reference that has led to it. */
  keys: z.array(z.string()),
  /** When this line of work first took it. */
  since: z.number(),
  /** The branch that has had it from `time` on, and where that branch stood when it was `last` named. */
  made: z.object({ branch: z.string(), time: z.number(), last: z.number(), base: z.string(), head: z.string() }),
  fetchedAt: z.string(),
  /** A hash of the text, and what was read from that text, without any person's edits. */
  text: z.string(),
  read: Contract,
  /** The repository's file that held the text. */
  file: z.string().optional(),
});
export type StoredRequest = z.infer<typeof StoredRequest>;

export function requestsFolder(repository: Repository): string {
  return join(recordsFolder(repository), "requests");
}

export function requestFile(repository: Repository, { folder, id }: Pick<StoredRequest, "folder" | "id">): string {
  return join(requestsFolder(repository), folder, `${id}.md`);
}

/** Those of every branch, the last read first. */
export async function readRequests(repository: Repository): Promise<StoredRequest[]> {
  const requests = await readFromEach(requestsFolder(repository), "request.json", StoredRequest);
  return requests.sort((a, b) => b.made.last - a.made.last);
}

export function saveRequest(repository: Repository, request: StoredRequest, taskText: string): Promise<void> {
  return writeTogether([
    { path: requestFile(repository, request), content: taskText },
    {
      path: join(requestsFolder(repository), request.folder, "request.json"),
      content: JSON.stringify(request, null, 1),
    },
  ]);
}

/** Keeps an earlier text beside the task file, and gives its path. */
export async function saveRequestCopy(repository: Repository, request: StoredRequest, text: string): Promise<string> {
  const path = `${requestFile(repository, request)}.${digest(text).slice(0, 8)}.old`;
  await writeWhole(path, text);
  return path;
}

export function removeRequest(repository: Repository, { folder }: StoredRequest): Promise<void> {
  return rm(join(requestsFolder(repository), folder), { recursive: true, force: true });
}
