import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { withoutTicks } from "../../contract/contract";
import { compareContracts, withChanges } from "../../contract/edits";
import { decodeText } from "../../domain/change";
import type { Contract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { digest } from "../../domain/hash";
import type { Task } from "../../domain/task";
import type { Repository } from "../../git";
import { ifMissing } from "../../store/records";
import { readRequests, requestFile } from "../../store/requests";
import { readRequest } from "../../tasks";
import { toTaskPath } from "../project/discover";

/**
 * A plan in the repository is edited where it lies, so what its criteria have become since it was read is part of the
 * branch's `wording`. `unread` names a plan that has changed in a way that only naming it again can take in.
 */
export async function followPlan(
  repository: Repository,
  task: Task,
  wording: Contract,
): Promise<{ wording: Contract; unread?: string }> {
  if (!task.request || task.done) return { wording };
  const all = await readRequests(repository);
  const stored = all.find((each) => toTaskPath(repository.root, requestFile(repository, each)) === task.file);
  const bytes = stored?.file && (await readFile(join(repository.root, stored.file)).catch(ifMissing(undefined)));
  if (!bytes || hashText(decodeText(bytes)) === stored.text) return { wording };
  const unread = { wording, unread: stored.file };
  try {
    const { title, criteria } = readRequest(decodeText(bytes));
    if (title !== stored.read.title || criteria.length === 0 || stored.origin.criteria === "drafted") return unread;
    const now = { ...stored.read, criteria };
    const isSame = compareContracts(stored.read, now, task).length === 0;
    return { wording: isSame ? wording : withChanges(wording, stored.read, now) };
  } catch (error) {
    if (error instanceof UserError) return unread;
    throw error;
  }
}

/** An agent that ticks off a plan does not have it drafted, and paid for, again. */
export function hashText(text: string): string {
  return digest(withoutTicks(text));
}
