import { normalizeWording, toContract } from "../../contract/contract";
import { compareContracts, loosens, withOwnEdit } from "../../contract/edits";
import type { Contract, ContractEdit, StoredContract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { userName } from "../../git";
import { writeContract } from "../../store/contracts";
import type { Agreement } from "./agreement";

/** Whether accepting would take a person's word, because something agreed would be given up or a new command pinned. */
export function needsPerson({ edits, agreed, proposed }: Agreement): boolean {
  const checksOf = ({ criteria }: Contract): number => criteria.filter(({ check }) => check).length;
  return edits.some(loosens) || checksOf(proposed) > checksOf(agreed);
}

/** Whether the title, reason or description differ. That is no edit, as agents keep notes there, but the verifier reads them. */
export function hasNewProse({ agreed, proposed }: Agreement): boolean {
  return (["title", "why", "description"] as const).some(
    (key) => normalizeWording(agreed[key]) !== normalizeWording(proposed[key]),
  );
}

/** All that can be accepted with nobody there: the added criteria, under the agreed description. */
export function acceptAdditions(agreement: Agreement): Promise<void> {
  return acceptContract({ ...agreement, proposed: agreement.contract });
}

/**
 * Makes the branch's wording the agreed one: exactly the wording in `agreement`, which the person was shown, whatever
 * the file has come to hold since. If `needsPerson`, the caller must have asked one.
 */
export async function acceptContract(agreement: Agreement): Promise<void> {
  const { task, proposed, edits } = agreement;
  if (edits.some(({ kind }) => kind === "task-removed")) {
    throw new UserError(
      "misuse",
      `The branch removed ${task.id}, so there is no wording to accept; restore it, or waive the finding.`,
    );
  }
  if (proposed.criteria.length === 0)
    throw new UserError("no-criteria", `${task.id} has no acceptance criteria to accept; add some to ${task.file}.`);
  await storeAgreed(agreement, proposed, edits);
}

/** Accepts what a person changed between two moments through our own editing commands, and no edit that was pending before. */
export async function acceptOwnEdit(before: Agreement, after: Agreement): Promise<void> {
  const contract = withOwnEdit(before.agreed, toContract(before.task, {}), toContract(after.task, {}));
  if (contract.criteria.length === 0 && !before.record) return;
  await storeAgreed(after, contract, compareContracts(before.agreed, contract, after.task));
}

/** Accepts the steering files that a person has just written through us, such as a calibration example. */
export async function acceptSteeringFiles(agreement: Agreement, paths: string[]): Promise<void> {
  const edits = agreement.edits.filter(({ kind, subject }) => kind === "steering" && paths.includes(subject));
  const steering = {
    ...agreement.agreed.steering,
    ...Object.fromEntries(edits.map(({ subject, after }) => [subject, after])),
  };
  await storeAgreed(agreement, { ...agreement.agreed, steering }, edits);
}

/** A contract that the base does not hold is agreed as it is first verified, so that it cannot be softened afterwards. */
export async function rememberFirstSeen(agreement: Agreement): Promise<void> {
  const isNew = agreement.source === "seen" || agreement.unreviewedFiles.length > 0;
  if (isNew && !agreement.record) await store(agreement, { source: "seen", contract: agreement.agreed });
}

export function store(
  { project, task, record }: Agreement,
  changes: Pick<StoredContract, "source" | "contract"> & Partial<StoredContract>,
): Promise<void> {
  const identity = { id: task.id, file: task.file, group: task.group, format: task.format };
  return writeContract(
    project.repository,
    { formatVersion: 1, acceptances: [], ...record?.value, task: identity, ...changes },
    record,
  );
}

async function storeAgreed(agreement: Agreement, contract: Contract, edits: ContractEdit[]): Promise<void> {
  const acceptance = { at: new Date().toISOString(), by: await userName(agreement.project.repository), edits };
  const acceptances = [...(agreement.record?.value.acceptances ?? []), ...(edits.length > 0 ? [acceptance] : [])];
  await store(agreement, { source: "accepted", contract, acceptances });
}

/** Moves the pinned base to the agreement's. The caller must have asked a person. */
export function pinBase(agreement: Agreement): Promise<void> {
  return store(agreement, {
    source: "accepted",
    contract: agreement.agreed,
    pinnedBase: agreement.work.baseline.commit,
    pinnedAt: agreement.work.head,
  });
}
