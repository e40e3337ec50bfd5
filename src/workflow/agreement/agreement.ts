import { isAbsolute } from "node:path";
import { hashWithFeedback, normalizeWording, type Steering, toContract } from "../../contract/contract";
import { withDefinitionOfDone } from "../../contract/definition-of-done";
import { compareContracts, withAddedCriteria, withChanges } from "../../contract/edits";
import { areApart, findEarlier, hasSameId, isAlike, isSameTask } from "../../contract/identity";
import { readProofEdits, withAgreedProof } from "../../contract/proof";
import type { Base } from "../../domain/change";
import { CONFIG_FILE } from "../../domain/config";
import type { Contract, ContractEdit, ContractSource, StoredContract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { advise, type Message } from "../../domain/message";
import type { RequestStanding } from "../../domain/request";
import type { Task } from "../../domain/task";
import { listSome, oneLine } from "../../domain/text";
import { captureWork, commitSource, detectBase, isAncestor, type Work } from "../../git";
import { commitBefore, commitsChanging, isOwnCommit, lacksDefaultBranch, type Pin } from "../../git/base";
import type { Line } from "../../git/line";
import { TASK_SETTINGS_FILE } from "../../tasks";
import type { Project } from "../project/project";
import { followPlan } from "../requests/follow";
import { listTaskRuns } from "../review/history";
import { withAcceptedConfig } from "./config";
import { tasksAtBase, tasksIn, wordedFiles } from "./earlier-tasks";
import { findRecord, lazyLine } from "./records";
import { readSteering, steeringIn } from "./steering";

export interface SubjectOptions {
  /** A ref that the person named, or a base that is already settled. */
  base?: string | Base;
  /** Leaves out uncommitted and untracked files. */
  committed?: boolean;
  /** A tree that was captured earlier, in place of the working tree. */
  tree?: string;
  /** A hand-off that a loop holds in memory, so that nothing on the disk can replace it. */
  held?: StoredContract;
  /** A contract to judge by exactly as it is, as a calibration case has. */
  frozen?: Contract;
  signal?: AbortSignal;
}

/** The work as it stands, and the contract that it is judged by. */
export interface Agreement {
  project: Project;
  /** As the branch has it, or as it last was if the branch removed it. */
  task: Task;
  work: Work;
  source: ContractSource;
  agreed: Contract;
  /** The contract in the branch's own words. */
  proposed: Contract;
  /** Set for a task that was made from a request. */
  request?: RequestStanding;
  /** The file of that request, if it holds changes that `proposed` lacks. */
  unreadPlan?: string;
  /** The agreed contract, the added criteria and the Definition of Done: what a run uses. */
  contract: Contract;
  /** Of `contract` and of `proposed`. Runs and reviewers' approvals hold them. */
  hashes: { hash: string; proposedHash: string };
  edits: ContractEdit[];
  record: StoredContract | undefined;
  /** The edits that people accepted, for this task or for the whole repository. */
  acceptances: StoredContract["acceptances"];
  /** The base's version of this task and of those whose files changed. */
  baseTasks: Task[];
  ownFiles: string[];
  unreviewedFiles: string[];
  /** Where the branch's work begins, if the base that was asked for leaves out some of its commits. */
  wholeBase?: Base;
  /** When this was read, and the commit whose wording counts as agreed. */
  read: { time: number; base: string };
}

/** The work against one base, with the tasks that this base holds. */
interface Comparison {
  work: Work;
  baseTasks: Task[];
  baseTask: Task | undefined;
}

const MOST_CHANGED_FILES = 20_000;
const MOST_COMMITS_FOLLOWED = 20;

/**
 * The agreed contract is the last one that a person accepted or handed off on this line of work, with all that the base
 * has changed since; else the base's; else the first one seen.
 */
export async function findAgreement(project: Project, asked: Task, options: SubjectOptions = {}): Promise<Agreement> {
  const time = Date.now();
  const namesakes = project.tasks.filter(({ id }) => id === asked.id);
  const current = namesakes.find((task) => isSameTask(asked, task, namesakes));
  const broken = !current && project.problems.find(({ file }) => file === asked.file);
  if (broken) throw new UserError("bad-file", `${broken.file}:${broken.line}: ${broken.message}`);
  const identity = current ?? asked;

  const line = lazyLine(project);
  const record = options.frozen ? undefined : (options.held ?? (await findRecord(project, identity, line)));
  const { judged, trusted, wholeBase } = await locateWork(project, identity, record, line, options);
  const { work, baseTasks } = judged;
  const committed = options.committed ? await tasksIn(work.files, project, wordedFiles(identity)) : [];
  const task = { ...(findEarlier(committed, (each) => each, identity, namesakes) ?? identity), key: identity.key };

  const steering = await readSteering(task, trusted.work);
  const proof = await readProofEdits(trusted.work);
  const written = toContract(task, { ...steering.now, ...proof.now });
  const { wording: proposed, unread: unreadPlan } = await followPlan(project.repository, task, written);
  // Git has no version of an ignored steering file, so the one that was stored stands in for the base's.
  const unversioned = Object.entries(record?.contract.steering ?? steering.unversioned).filter(
    ([path]) => path in steering.unversioned,
  );
  const found = options.frozen
    ? { source: "handoff" as const, agreed: options.frozen }
    : await findAgreed(project, task, record, trusted, Object.fromEntries(unversioned), steering.atBase);
  const offered = options.frozen || options.held ? undefined : steering.now[CONFIG_FILE];
  const config = await withAcceptedConfig(project.repository, found.agreed.steering, offered);
  found.agreed = { ...found.agreed, steering: config.steering };
  // No branch holds a task outside the repository, so its feedback is a person's.
  const isOutside = isAbsolute(task.file) && !task.request && !options.frozen && !options.held;
  const agreed = withAgreedProof(isOutside ? { ...found.agreed, feedback: task.feedback } : found.agreed, proof.atBase);

  const edits = compareContracts(agreed, proposed, task);
  const removal = { subject: task.id, before: task.title, after: "", file: task.file, line: task.line };
  if (!current) edits.unshift({ kind: "task-removed", ...removal });
  const origin = task.request?.origin ?? record?.request;
  const request = origin && { ...origin, accepted: record?.request?.accepted ?? false };
  const whole = withAddedCriteria(agreed, proposed);
  // Anybody may have written a request, and a pinned command runs with more rights than the verifier's.
  const own = request && !request.accepted && !options.frozen ? withoutCommands(whole) : whole;
  const hash = (each: Contract): string => hashWithFeedback(each, trusted.baseTask?.feedback);
  return {
    project,
    task,
    work,
    source: found.source,
    agreed,
    proposed,
    request,
    unreadPlan,
    contract: options.frozen ? own : withDefinitionOfDone(own),
    hashes: { hash: hash(own), proposedHash: hash(proposed) },
    edits,
    record,
    acceptances: [...(record?.acceptances ?? []), ...config.acceptances],
    baseTasks,
    ownFiles: [...new Set([...task.ownFiles, ...(trusted.baseTask?.ownFiles ?? [])])],
    unreviewedFiles: options.frozen || isReviewed(record) ? [] : Object.keys(steering.unversioned),
    wholeBase,
    read: { time, base: trusted.work.baseline.commit },
  };
}

function withoutCommands(contract: Contract): Contract {
  return { ...contract, criteria: contract.criteria.map(({ check: _, ...rest }) => rest), verificationCommands: [] };
}

function isReviewed(record: StoredContract | undefined): boolean {
  return record !== undefined && record.source !== "seen";
}

/**
 * Captures the work once. `judged` is its diff from the base that was asked for. A base among the branch's own commits
 * narrows that diff, but what the branch wrote there is not thereby agreed, so the contract is read at `trusted`.
 */
async function locateWork(
  project: Project,
  task: Task,
  record: StoredContract | undefined,
  line: () => Promise<Line>,
  options: SubjectOptions,
): Promise<{ judged: Comparison; trusted: Comparison; wholeBase?: Base }> {
  const { repository } = project;
  const twins = project.tasks.filter((other) => hasSameId(other, task) && isAlike(other, task));
  let tree = options.tree;
  const compare = async (base: Base): Promise<Comparison> => {
    const work = await captureWork(repository, base, { ...options, tree });
    tree = work.tree;
    if (work.changes.length > MOST_CHANGED_FILES) {
      const problem = `${work.changes.length} files differ from ${base.label}, over the limit of ${MOST_CHANGED_FILES}`;
      throw new UserError("too-large", `${problem}; add build output to .gitignore, or choose a later base.`);
    }
    const baseTasks = await tasksAtBase(project, work, [task, ...twins]);
    return { work, baseTasks, baseTask: findBaseTask(task, baseTasks, project) };
  };
  const compareUsual = async (): Promise<Comparison> => {
    const pin = await readPin(record, line, options.held !== undefined);
    if (isReviewed(record)) return compare(await detectBase(repository, { pin, target: record?.contract.base }));
    // The contract may name the target branch, yet it is read at the base, so the base may have to be found twice.
    const first = await compare(await detectBase(repository, { pin }));
    const target = (first.baseTask ?? record?.contract ?? task).base;
    return target ? compare(await detectBase(repository, { pin, target })) : first;
  };

  const { base } = options;
  const judged = await (base
    ? compare(typeof base === "object" ? base : await detectBase(repository, { ref: base }))
    : compareUsual());
  const { baseline, branch } = judged.work;
  const asAsked = { judged, trusted: judged };
  if (!base || baseline.how !== "explicit" || options.frozen) return asAsked;
  const isOwn = await isOwnCommit(repository, baseline.commit, branch);
  if (!isOwn && !isReviewed(record)) return asAsked;

  const usual = await compareUsual().catch((error: unknown) => {
    // The base may have been named just because none could be found.
    if (!(error instanceof UserError)) throw error;
  });
  const whole = usual?.work.baseline;
  if (!usual || !whole || whole.commit === baseline.commit) return asAsked;
  if (!(await isAncestor(repository, whole.commit, baseline.commit))) return asAsked;
  const wholeBase = isOwn && (whole.how === "merge-base" || whole.how === "pinned") ? whole : undefined;
  const isBound = isReviewed(record) || (wholeBase && (record || usual.baseTask?.criteria.length));
  return { judged, trusted: isBound ? usual : judged, wholeBase };
}

async function readPin(
  record: StoredContract | undefined,
  line: () => Promise<Line>,
  isUnattended: boolean,
): Promise<Pin | undefined> {
  if (!record?.pinnedBase) return undefined;
  const { pinnedBase: commit, pinnedAt: head, pinnedTarget: target } = record;
  return { commit, head, target, own: await (await line()).ownCommits(commit), isUnattended };
}

async function findAgreed(
  project: Project,
  task: Task,
  record: StoredContract | undefined,
  trusted: Comparison,
  unversioned: Steering,
  atBase: Steering,
): Promise<Pick<Agreement, "source" | "agreed">> {
  const { work, baseTask } = trusted;
  const steering = { ...unversioned, ...atBase };
  if (!record || !isReviewed(record)) {
    if (baseTask?.criteria.length) return { source: "base", agreed: toContract(baseTask, steering) };
    // A task that had no criteria at the base may still have had a scope and pinned commands, and those were agreed.
    const limits = (["scope", "outOfScope", "verificationCommands"] as const).filter((key) => baseTask?.[key].length);
    const firstSeen = { ...toContract(task, {}), ...Object.fromEntries(limits.map((key) => [key, baseTask?.[key]])) };
    return { source: "seen", agreed: { ...(record?.contract ?? firstSeen), feedback: baseTask?.feedback, steering } };
  }

  const { repository, baseline } = work;
  const files = [...wordedFiles(task), record.task.file, ...(baseTask ? wordedFiles(baseTask) : [])];
  const contractAt = async (commit: string): Promise<Contract> => {
    const source = commitSource(repository, commit);
    const was = findBaseTask(task, await tasksIn(source, project, files), project);
    const held = { ...unversioned, ...(await steeringIn(task, source)) };
    return was ? toContract(was, held) : { ...NO_CONTRACT, steering: held };
  };
  // The first release stored neither the feedback nor, without a pin, the base.
  let agreed = record.made ? record.contract : { ...record.contract, feedback: baseTask?.feedback };
  const acceptedAt = record.acceptances.at(-1)?.at;
  const since =
    record.made?.base ??
    record.pinnedBase ??
    (acceptedAt && (await commitBefore(repository, baseline.commit, acceptedAt)));
  const watched = [...files, TASK_SETTINGS_FILE, ...Object.keys({ ...agreed.steering, ...atBase })];
  const commits = since ? await commitsChanging(repository, since, baseline.commit, watched) : [];
  const withPulled = async (contract: Contract): Promise<Contract> => {
    const { pulled = [] } = baseline;
    const from = pulled.length > 0 && (record.made?.head ?? since);
    const later = from ? await commitsChanging(repository, from, work.head, watched, "--full-history") : [];
    let merged = contract;
    for (const commit of later.filter((each) => pulled.includes(each)))
      merged = withChanges(merged, await contractAt(`${commit}^`), await contractAt(commit));
    return merged;
  };
  if (!since || commits.length === 0) return { source: record.source, agreed: await withPulled(agreed) };

  // Commit by commit, so that wording which reached the base and was then taken back there does not return.
  let before = await contractAt(since);
  const isHeld = (): boolean => compareContracts(agreed, before, task).length === 0;
  const wasHeld = isHeld();
  for (const commit of new Set([...commits.slice(0, wasHeld ? 0 : MOST_COMMITS_FOLLOWED), baseline.commit])) {
    const after = await contractAt(commit);
    [agreed, before] = [withChanges(agreed, before, after), after];
  }
  // The base removed the task, so one that has its id now is another.
  if (agreed.criteria.length === 0) return findAgreed(project, task, undefined, trusted, unversioned, atBase);
  return { source: !wasHeld && isHeld() ? "base" : record.source, agreed: await withPulled(agreed) };
}

const NO_LIMITS = { scope: [], outOfScope: [], verificationCommands: [], generated: [] };
const NO_CONTRACT: Contract = { title: "", why: "", description: "", criteria: [], ...NO_LIMITS, steering: {} };

/** A task that the branch copied, or gave another id or group, is held to the contract of the one it was made from. */
function findBaseTask(task: Task, baseTasks: Task[], { tasks }: Project): Task | undefined {
  const isOriginal = (was: Task): boolean => {
    const isGone = !tasks.some((now) => now.id === was.id && !areApart(was, now));
    const isNamesake = hasSameId(was, task) && !areApart(was, task);
    return (isGone && isNamesake) || ((isGone || isNamesake) && isAlike(was, task));
  };
  return findEarlier(baseTasks, (each) => each, task, tasks) ?? baseTasks.find(isOriginal);
}

/** What the base keeps from the checks, where the reader might not expect it. Whatever a base holds counts as agreed. */
export async function findBlindSpots(agreement: Agreement): Promise<(string | Message)[]> {
  const { wholeBase, work } = agreement;
  if (wholeBase)
    return [
      `This base leaves out the branch's first commits since ${wholeBase.label}, so no check saw what they changed.`,
    ];
  if (work.baseline.how !== "head" && work.baseline.how !== "unpushed") return [];
  const [isLost, dropped] = await Promise.all([lacksDefaultBranch(work.repository), droppedCriteria(agreement)]);
  return [
    isLost &&
      advise(
        "No default branch was found, so this branch's earlier commits were left out; name its target with --base.",
        "No default branch was found, so this branch's earlier commits were left out; name its target with “Verify against another base”.",
      ),
    dropped.length > 0 &&
      `The base no longer holds ${listSome(dropped)}, which the last run checked; "taskverify handoff" guards criteria against later commits.`,
  ].filter((notice) => notice !== false);
}

async function droppedCriteria({ project, task, source, contract }: Agreement): Promise<string[]> {
  if (source !== "base") return [];
  const [last] = await listTaskRuns(project, task);
  const held = new Set(contract.criteria.map(({ text }) => normalizeWording(text)));
  const checked = last?.criteria.slice(0, -1) ?? [];
  return checked.filter(({ text }) => !held.has(normalizeWording(text))).map(({ text }) => `"${oneLine(text, 120)}"`);
}
