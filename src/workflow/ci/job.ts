// The job of action.yml. A pull request's run verifies it; a reviewer's comment starts that run again.
import { type Batch, toBatch } from "../../domain/batch";
import { errorMessage, UserError } from "../../domain/errors";
import type { Outcome } from "../../domain/report";
import type { Task } from "../../domain/task";
import type { Spent } from "../../domain/usage";
import { withDecisions, withWaivers } from "../../gate/decisions";
import { stillFails } from "../../gate/outcome";
import { parseRemote } from "../../git/remotes";
import { batchAsComment, COMMENT_MARKER, checksAsComment, describeOffers, type Offer } from "../../reports/comment";
import { inWords } from "../../reports/markdown";
import { listRepositories, readPullRequest, referenceTo, resolveReference } from "../../sources";
import { Conversation } from "../../sources/github-review";
import { acceptContract, reviewEdits } from "../agreement/accept";
import { findAgreement } from "../agreement/agreement";
import { tasksOfWork, tasksToVerify, workOfBranch } from "../agreement/branch-tasks";
import type { Project } from "../project/project";
import { takeRequest } from "../requests/take";
import type { TrackerAccess } from "../requests/text";
import { requirePushed } from "../review/publish";
import { forOthers } from "../review/sharing";
import { checkBranch } from "../verify/check-branch";
import { type VerifyAllOptions, verifyEach } from "../verify/verify-all";
import { type Carrier, carryDrafts, readCarried, writeCarried } from "./carried";
import {
  findOrder,
  givesOrders,
  listDecisions,
  listRefusals,
  makeOffer,
  type Order,
  offerSignOffs,
  offerWaivers,
  readOrders,
} from "./orders";

export interface Job {
  conversation: Conversation;
  tracker: TrackerAccess;
  /** The commit that the run is for, and that of the target branch. */
  commit: string;
  base: string;
  /** As it was when the run began. The pull request may have been aimed at another since. */
  baseBranch: string;
  /** The login whose comments decide nothing. */
  barred?: string;
  url: string;
  carrier?: Carrier;
  isRestartedByUs: boolean;
  /** Called only if there is a task, so that a pull request with none needs no key. */
  connect(): Promise<VerifyAllOptions>;
}

export interface Judgement {
  outcome: Outcome;
  text: string;
  notices: string[];
}

/** The verdicts before any sign-off or waiver. */
interface Verified {
  batch: Batch;
  /** The edits of a contract that can be accepted, and the subjects of those that were. */
  edits: Offer[];
  accepted: string[];
  /** The comments that had been read by then. */
  seen: string[];
}

export async function openPullRequest(home: string, number: number, tracker: TrackerAccess): Promise<Conversation> {
  const access = { ...tracker, remotes: [parseRemote("origin", home) ?? []].flat() };
  const [repository] = listRepositories(access);
  if (!repository) throw new UserError("misuse", `${home} is not on the GitHub that GITHUB_API_URL names.`);
  return new Conversation(await readPullRequest(repository, number, access), access);
}

/** Only the pull request's own run can turn its required check green, and that run decides what the comment counts for. */
export async function answerComment(
  conversation: Conversation,
  { body, by }: { body: string; by: string },
  workflowFile: string,
): Promise<string> {
  if (!givesOrders(body)) return "This comment asks nothing of Task Verifier.";
  if (!(await conversation.canWrite(by))) return `${by} has no write access, so nothing was done.`;
  return (await conversation.rerun(workflowFile))
    ? "The pull request's job was started again."
    : "No run of this commit has failed, so there is nothing to decide.";
}

/** The outcome stands whether or not the comment can be written, which it cannot for a fork. */
export async function judgePullRequest(project: Project, job: Job): Promise<Judgement> {
  const { conversation, commit } = job;
  await requirePushed(project.repository, { ...conversation.pull, headCommit: commit });
  const judgement = await judge(project, job);
  try {
    await requirePushed(project.repository, await conversation.readAgain());
    judgement.notices.push(await conversation.keepComment(COMMENT_MARKER, judgement.text));
  } catch (error) {
    judgement.notices.push(`The comment was not written; the job's summary has it. ${errorMessage(error)}`);
  }
  return judgement;
}

async function judge(project: Project, job: Job): Promise<Judgement> {
  const { conversation, commit, barred } = job;
  const posting = { pull: { url: conversation.pull.url, headCommit: commit }, runner: { job: job.url } };
  const verified = await findVerdicts(project, job, await readOrders(conversation, barred));
  // A reviewer may have written while the model was thinking.
  const orders = await readOrders(conversation, barred);
  const describe = (open: Offer[], all: Offer[]): string =>
    describeOffers(
      open.filter((offer) => !findOrder(orders, offer)),
      listRefusals(orders, all),
    );

  if (!verified) {
    const checked = await checkBranch(project, job.base);
    const found = forOthers(checked.checks, project.repository);
    const offers = offerWaivers(commit, "", found);
    const checks = withWaivers(found, listDecisions(orders, offers));
    const outcome = checks.some(stillFails) ? "NEEDS_WORK" : "PASS";
    const text = checksAsComment(checks, checked.work.baseline.commit, posting, describe(offers, offers));
    return {
      outcome,
      text,
      notices: ["This pull request has no task and closes no issue, so only its diff was checked."],
    };
  }

  const { reports, errors, skipped } = verified.batch;
  const offers = reports.map((report) => [
    ...offerSignOffs(commit, report),
    ...offerWaivers(commit, report.task.key, report.checks),
  ]);
  const decided = reports.map((report, index) =>
    withDecisions(report, { runs: [], overrules: [], decisions: listDecisions(orders, offers[index] ?? []) }),
  );
  const batch = toBatch(decided, errors, skipped);
  const all = [...verified.edits, ...offers.flat()];
  const text = batchAsComment(batch, posting, describe(batch.outcome === "PASS" ? [] : all, all));
  return { outcome: batch.outcome, text, notices: errors.map(({ task, message }) => `${task}: ${message}`) };
}

/** Undefined if there is no task. A person who starts the job again with nothing new to say wants it verified again. */
async function findVerdicts(project: Project, job: Job, orders: Order[]): Promise<Verified | undefined> {
  const { carrier, commit } = job;
  const seen = orders.map(({ url }) => url);
  const carried = carrier && (await readCarried<Verified>(carrier, commit));
  const stands =
    carried &&
    (job.isRestartedByUs || seen.some((url) => !carried.seen.includes(url))) &&
    carried.batch.errors.length === 0 &&
    carried.batch.reports.every(({ stopped }) => !stopped) &&
    carried.edits.every((offer) => carried.accepted.includes(offer.subject) === !!findOrder(orders, offer));
  const found = stands ? carried : await verifyPullRequest(project, job, orders).catch(asError);
  const verified = found && forOthers({ ...found, seen }, project.repository);
  if (carrier && verified) await writeCarried(carrier, commit, verified);
  return verified;
}

/** Left unsaid, it would leave an earlier commit's pass standing in the comment. */
function asError(error: unknown): Omit<Verified, "seen"> {
  return { batch: toBatch([], [{ task: "This pull request", message: errorMessage(error) }]), edits: [], accepted: [] };
}

async function verifyPullRequest(
  opened: Project,
  job: Job,
  orders: Order[],
): Promise<Omit<Verified, "seen"> | undefined> {
  const { base, commit } = job;
  const { project, tasks, spent } = await chooseTasks(opened, job);
  if (tasks.length + project.problems.length === 0) return undefined;

  const [edits, accepted]: [Offer[], string[]] = [[], []];
  for (const task of tasks) {
    const agreement = await findAgreement(project, task, { base, committed: true });
    const { lines, needsPerson, isOpenRequest } = reviewEdits(agreement);
    const { hash, proposedHash } = agreement.hashes;
    // A request's commands are left out of what is verified until a person accepts them.
    const hasCommands = isOpenRequest && hash !== proposedHash;
    if (!(needsPerson || hasCommands) || agreement.edits.some(({ kind }) => kind === "task-removed")) continue;
    const label = [`Accept ${task.id} as it reads now.`, ...lines.map(({ message }) => inWords(message))].join("\n");
    const offer = makeOffer(commit, task.key, { kind: "accept", subject: proposedHash, label }, []);
    edits.push(offer);
    const order = findOrder(orders, offer);
    if (!order) continue;
    // No hash covers the prose, in which agents keep notes.
    const { title, why, description } = agreement.agreed;
    await acceptContract({ ...agreement, proposed: { ...agreement.proposed, title, why, description } }, order.by);
    accepted.push(proposedHash);
  }
  const options = tasks.length > 0 ? await job.connect() : {};
  const { reports, errors, skipped } = await verifyEach(project, tasks, { ...options, spent, base, committed: true });
  // A task that the branch answers for is never passed over for want of criteria.
  return { batch: toBatch(reports, [...errors, ...skipped]), edits, accepted };
}

/** The issue that the pull request closes, and the branch's tasks. */
async function chooseTasks(project: Project, job: Job): Promise<{ project: Project; tasks: Task[]; spent?: Spent }> {
  const { base, tracker, conversation } = job;
  const link = referenceTo(conversation.pull);
  const closesIssue = !(await resolveReference(link, conversation.access).read()).isAuthorsAccount;
  const work = await workOfBranch(project.repository, base);
  const tasks = tasksToVerify(await tasksOfWork(project, work, conversation.pull.headBranch, closesIssue));
  if (!closesIssue) return { project, tasks };

  // Read from the working tree, the link could be the path of a file that the branch added.
  const input = { typed: link, directory: project.repository.gitDirectory };
  const shelf = job.carrier && carryDrafts(job.carrier, conversation.pull.url, job.baseBranch);
  const taken = await takeRequest(project, input, { ...(await job.connect()), tracker, base, shelf });
  const others = tasks.filter(({ key }) => key !== taken.task.key);
  return { project: taken.project, tasks: [taken.task, ...others], spent: taken.spent };
}
