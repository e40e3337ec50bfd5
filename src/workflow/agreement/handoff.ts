import { filesAt, RULES_FILE } from "../../contract/steering";
import type { Base } from "../../domain/change";
import type { Contract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import type { Report } from "../../domain/report";
import type { Task } from "../../domain/task";
import { implementerBrief } from "../../reports/brief";
import type { Project } from "../project/project";
import { readStatus } from "../review/status";
import { store } from "./accept";
import { type Agreement, findAgreement } from "./agreement";

export interface Handoff {
  brief: string;
  /** What was frozen, for a loop to hold in memory. */
  contract: Contract;
  base: Base;
  /** The agreement afterwards. Edits that are still pending in it were not handed off. */
  agreement: Agreement;
}

/**
 * Freezes the agreed contract, with any added criteria, and pins the base. It never loosens or replaces what is frozen:
 * to hand off an edited contract, a person accepts the edit first.
 */
export async function handOff(project: Project, task: Task, options: { base?: string } = {}): Promise<Handoff> {
  const before = await findAgreement(project, task, options);
  if (before.contract.criteria.length === 0) {
    throw new UserError("no-criteria", `${task.id} has no acceptance criteria to hand off; add some to ${task.file}.`);
  }
  const { report } = await readStatus(project, task);
  const pinned = before.record?.value.pinnedBase;
  const isStillPinned = pinned !== undefined && (await findAgreement(project, task)).work.baseline.how === "pinned";
  if (isStillPinned && options.base && before.work.baseline.commit !== pinned) {
    throw new UserError(
      "needs-person",
      `${task.id} is pinned to ${pinned.slice(0, 7)}; a person can move that with "taskverify accept --base".`,
    );
  }
  if (before.wholeBase) {
    throw new UserError(
      "needs-person",
      `That base leaves out commits of this branch; a person can pin it with "taskverify accept --base".`,
    );
  }
  const pin = isStillPinned ? {} : { pinnedBase: baseToPin(before, report), pinnedAt: before.work.head };
  const isFrozen = before.source === "handoff" || pinned !== undefined;
  await store(
    before,
    isFrozen
      ? { source: before.record?.value.source ?? "handoff", contract: before.agreed, ...pin }
      : { source: "handoff", contract: before.contract, ...pin },
  );

  const agreement = await findAgreement(project, task);
  const { contract, work } = agreement;
  return { brief: briefFor(agreement, report), contract, base: work.baseline, agreement };
}

/** What the implementer is told: the contract, the project's rules and the last findings. */
export function briefFor({ task, contract }: Agreement, report: Report | undefined): string {
  const rules = filesAt(contract.steering, [RULES_FILE, ...task.steeringFiles.rules]).map(({ text }) => text);
  return implementerBrief(task, contract, rules, report);
}

/** On the target branch, unpushed commits are earlier work, unless this task has been verified against them already. */
function baseToPin({ work }: Agreement, report: Report | undefined): string {
  if (work.baseline.how === "merge-base" || work.baseline.how === "explicit") return work.baseline.commit;
  const continues = report && report.subject.branch === work.branch && !report.stale?.includes("base");
  return continues ? report.subject.base : work.head;
}
