import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { withoutTicks } from "../../contract/contract";
import { compareContracts, pairAlike, withChanges } from "../../contract/edits";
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

const ANY_PLAN =
  /^(?:(?:implementation|development|project|current|task) )?(?:plan|tasks?|to-?dos?|spec)$|^(?:実装)?計画$/i;
const ALIKE = 0.6;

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
    if (!isSamePlan(stored.read, { title, criteria }) || criteria.length === 0 || stored.origin.criteria === "drafted")
      return unread;
    const now = { ...stored.read, criteria };
    const isSame = compareContracts(stored.read, now, task).length === 0;
    return { wording: isSame ? wording : withChanges(wording, stored.read, now) };
  } catch (error) {
    if (error instanceof UserError) return unread;
    throw error;
  }
}

type Plan = Pick<Contract, "title" | "criteria">;

/** A plan is known by its title. Under one that any plan may have, half of the shorter list has to recur as well. */
export function isSamePlan(first: Plan, second: Plan): boolean {
  if (first.title !== second.title) return false;
  if (!ANY_PLAN.test(first.title)) return true;
  const recurring = pairAlike(first.criteria, second.criteria, ALIKE).filter((place) => place !== undefined);
  return recurring.length * 2 >= Math.min(first.criteria.length, second.criteria.length);
}

/** An agent that ticks off a plan does not have it drafted, and paid for, again. */
export function hashText(text: string): string {
  return digest(withoutTicks(text));
}
