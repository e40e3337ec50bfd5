import { isAbsolute } from "node:path";
import { describeRequest, wordEdit } from "../../checks/contract";
import { toContract, withheldFiles } from "../../contract/contract";
import {
  addedCriteria,
  changedProse,
  compareContracts,
  loosens,
  withAddedCriteria,
  withChanges,
} from "../../contract/edits";
import { findEarlier } from "../../contract/identity";
import type { Contract, ContractCriterion, ContractEdit, StoredContract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { type Message, say, toMessage } from "../../domain/message";
import type { Problem, Task } from "../../domain/task";
import { oneLine } from "../../domain/text";
import { commitSource, userName } from "../../git";
import { findLocalTarget } from "../../git/base";
import { checkedOutName } from "../../git/line";
import { addContract } from "../../store/decisions";
import type { Agreement } from "./agreement";
import { tasksIn, wordedFiles } from "./earlier-tasks";

/** What accepting the branch's wording would change. Every face shows these lines and asks by these answers. */
export interface Review {
  lines: (Problem & Message & { isCommand?: boolean })[];
  /** Something agreed would be given up, a new command pinned, or the author's notes shown to the verifier. */
  needsPerson: boolean;
  /** That, or new prose, which is worth a question where a person is there and otherwise waits. */
  isWorthAsking: boolean;
  /** The task is a request that nobody has accepted. It can be verified as it is, and accepting it takes a person. */
  isOpenRequest: boolean;
}

export function reviewEdits(agreement: Agreement): Review {
  const { edits, agreed, proposed, task, request } = agreement;
  const rights = addedCriteria(agreed, proposed).flatMap((added) => [
    ...(added.check
      ? [{ ...say('An added criterion pins the check "{0}"', oneLine(added.check)), isCommand: true }]
      : []),
    ...openedNotes(agreement, added).map((file) => say("An added criterion lets the verifier read {0}", file)),
  ]);
  const prose = changedProse(agreed, proposed).length > 0 ? [say("The title, reason or description was changed.")] : [];
  const needsPerson = edits.some(loosens) || rights.length > 0;
  const isOpenRequest = request?.accepted === false;
  const asked = isOpenRequest
    ? [
        ...describeRequest(request, agreed).map((said) => ({ ...said, isCommand: true })),
        ...proposed.criteria.map(({ text }, index) => ({ message: `${index + 1}. ${oneLine(text, 300)}` })),
      ]
    : [];
  return {
    lines: [
      ...edits.map((edit) => ({
        file: edit.file,
        line: edit.line,
        ...toMessage(wordEdit(edit, true)),
        isCommand: edit.kind === "check" || edit.subject === "verification_commands",
      })),
      ...[...rights, ...prose, ...asked].map((said) => ({ file: task.file, line: task.line, ...said })),
    ],
    needsPerson,
    isWorthAsking: needsPerson || prose.length > 0,
    isOpenRequest,
  };
}

/** All that can be agreed with nobody there: the added criteria, without their checks, under the agreed description. */
export function withSafeAdditions(agreement: Agreement): Contract {
  const contract = withAddedCriteria(agreement.agreed, agreement.proposed);
  return { ...contract, criteria: contract.criteria.filter((each) => openedNotes(agreement, each).length === 0) };
}

function openedNotes({ ownFiles, agreed }: Agreement, criterion: ContractCriterion): string[] {
  const withheld = withheldFiles(ownFiles, agreed);
  const still = withheldFiles(withheld, { criteria: [criterion] });
  return withheld.filter((file) => !still.includes(file));
}

export function acceptAdditions(agreement: Agreement): Promise<void> {
  return acceptContract({ ...agreement, proposed: withSafeAdditions(agreement) });
}

/**
 * Makes the branch's wording the agreed one: exactly the wording in `agreement`, which the person was shown, whatever
 * the file has come to hold since. If it `needsPerson` or `isOpenRequest`, the caller must have asked one.
 */
export async function acceptContract(agreement: Agreement, by?: string): Promise<void> {
  const { task, agreed, proposed, edits, request } = agreement;
  if (edits.some(({ kind }) => kind === "task-removed")) {
    throw new UserError(
      "misuse",
      `The branch removed ${task.id}, so there is no wording to accept; restore it, or waive the finding.`,
    );
  }
  if (proposed.criteria.length === 0)
    throw new UserError("no-criteria", `${task.id} has no acceptance criteria to accept; add some to ${task.file}.`);
  const accepted = { ...agreement, request: request && { ...request, accepted: true } };
  await storeAccepted(accepted, { ...proposed, steering: withChanges(agreed, agreed, proposed).steering }, edits, by);
}

/** Accepts what a person changed through our own editing commands, and no edit that was pending before. */
export async function acceptOwnEdit(agreement: Agreement, before: Task, after: Task): Promise<void> {
  // Those commands never show a check, so undoing a deletion must not bring in one that nobody accepted.
  const worded = (task: Task): Contract =>
    toContract({ ...task, criteria: task.criteria.map((each) => ({ ...each, check: undefined })) }, {});
  const contract = withChanges(agreement.agreed, worded(before), worded(after));
  // A new task with no criteria is still a draft, and nothing in it is agreed.
  const isNew = !agreement.record && !agreement.baseTasks.some(({ id }) => id === before.id);
  if (isNew && contract.criteria.length === 0) return;
  await storeAccepted(agreement, contract, compareContracts(agreement.agreed, contract, after));
}

/** Accepts the steering files that a person has just written through us, such as a calibration example. */
export async function acceptSteeringFiles(agreement: Agreement, paths: string[]): Promise<void> {
  const { agreed } = agreement;
  const edits = agreement.edits.filter(({ kind, subject }) => kind === "steering" && paths.includes(subject));
  const steering = { ...agreed.steering, ...Object.fromEntries(edits.map(({ subject, after }) => [subject, after])) };
  await storeAccepted(agreement, { ...agreed, steering }, edits);
}

/** A contract that the base does not hold is agreed as it is first verified, so that it cannot be softened afterwards. */
export async function rememberFirstSeen(agreement: Agreement): Promise<void> {
  const isNew = agreement.source === "seen" || agreement.unreviewedFiles.length > 0;
  if (isNew && agreement.record?.source !== "seen") await storeAgreement(agreement, "seen", agreement.agreed);
}

/** Moves the pinned base to the agreement's. The caller must have asked a person. */
export async function pinBase(agreement: Agreement): Promise<void> {
  const { commit } = agreement.work.baseline;
  await storeAgreement(agreement, "accepted", agreement.agreed, { pin: commit });
}

/** `pin` is a commit to pin the base at. Without it, a pin stays where it was. */
export async function storeAgreement(
  agreement: Agreement,
  source: StoredContract["source"],
  contract: Contract,
  { pin, acceptances = [] }: { pin?: string; acceptances?: StoredContract["acceptances"] } = {},
): Promise<StoredContract> {
  const { task, work, record, read } = agreement;
  const { repository } = work;
  const target = await findLocalTarget(repository, contract.base);
  const branch = work.branch || (await checkedOutName(repository));
  const isDraft = target?.name === branch && !(await isCommitted(agreement, contract));
  const stored: StoredContract = {
    ...record,
    formatVersion: 1,
    task: { id: task.id, file: task.file, group: task.group, format: task.format },
    source,
    contract,
    request: agreement.request,
    made: {
      branch,
      time: read.time,
      base: pin ?? read.base,
      head: work.head,
      draftedAt: isDraft ? work.head : undefined,
    },
    ...(pin && { pinnedBase: pin, pinnedAt: work.head, pinnedTarget: target?.commit }),
    acceptances: [...(record?.acceptances ?? []), ...acceptances],
  };
  await addContract(repository, stored);
  return stored;
}

/** Whether HEAD holds this wording, or no commit ever could. */
async function isCommitted({ project, task, work }: Agreement, contract: Contract): Promise<boolean> {
  if (isAbsolute(task.file) || task.request) return true;
  const tasks = await tasksIn(commitSource(work.repository, work.head), project, wordedFiles(task));
  const held = findEarlier(tasks, (each) => each, task, project.tasks);
  return !!held && compareContracts(contract, toContract(held, contract.steering), held).length === 0;
}

async function storeAccepted(
  agreement: Agreement,
  contract: Contract,
  edits: ContractEdit[],
  by?: string,
): Promise<void> {
  const acceptance = { at: new Date().toISOString(), by: by ?? (await userName(agreement.project.repository)), edits };
  await storeAgreement(agreement, "accepted", contract, { acceptances: edits.length > 0 ? [acceptance] : [] });
}
