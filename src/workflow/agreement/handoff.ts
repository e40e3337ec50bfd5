import { filesAt, RULES_FILE } from "../../contract/steering";
import type { Base } from "../../domain/change";
import type { Contract, StoredContract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import type { Report } from "../../domain/report";
import type { Task } from "../../domain/task";
import { type Findings, implementerBrief } from "../../reports/brief";
import type { Project } from "../project/project";
import { readStatus } from "../review/status";
import { storeAgreement, withSafeAdditions } from "./accept";
import { type Agreement, findAgreement } from "./agreement";

export interface Handoff {
  brief: string;
  /** What was frozen, for a loop to hold in memory. */
  record: StoredContract;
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
  const { report, findings } = await readStatus(project, task);
  const pinned = before.record?.pinnedBase;
  const usual = (options.base && pinned ? await findAgreement(project, task) : before).work.baseline;
  const isStillPinned = pinned !== undefined && usual.how === "pinned";
  if (isStillPinned && before.work.baseline.commit !== usual.commit) {
    throw new UserError(
      "needs-person",
      `${task.id} is pinned to ${usual.commit.slice(0, 7)}; a person can move that with "taskverify accept --base".`,
    );
  }
  if (before.wholeBase) {
    throw new UserError(
      "needs-person",
      `That base leaves out commits of this branch; a person can pin it with "taskverify accept --base".`,
    );
  }
  const pin = isStillPinned ? undefined : baseToPin(before, report);
  const frozen = pinned === undefined ? undefined : before.record;
  const record = frozen
    ? await storeAgreement(before, frozen.source, before.agreed, { pin })
    : await storeAgreement(before, "handoff", withSafeAdditions(before), { pin });

  const agreement = await findAgreement(project, task, { held: record, tree: before.work.tree });
  const { contract, work } = agreement;
  return { brief: briefFor(agreement, report && findings), record, contract, base: work.baseline, agreement };
}

/** What the implementer is told: the contract, the project's rules and the last findings. */
export function briefFor({ task, contract }: Agreement, last: Findings | undefined): string {
  const rules = filesAt(contract.steering, [RULES_FILE, ...task.steeringFiles.rules]).map(({ text }) => text);
  return implementerBrief(task, contract, rules, last);
}

/** On the target branch, unpushed commits are earlier work, unless this task has been verified against them already. */
function baseToPin({ work }: Agreement, report: Report | undefined): string {
  if (work.baseline.how === "merge-base" || work.baseline.how === "explicit") return work.baseline.commit;
  const continues = report && report.subject.branch === work.branch && !report.stale?.includes("base");
  return continues ? report.subject.base : work.head;
}
