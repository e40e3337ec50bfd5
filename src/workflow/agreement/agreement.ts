import { toContract } from "../../contract/contract";
import { compareContracts, withAddedCriteria } from "../../contract/edits";
import { findEarlier, hasSameId, isAlike, isSameTask } from "../../contract/identity";
import type { Base } from "../../domain/change";
import type { Contract, ContractEdit, ContractSource } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import type { Task } from "../../domain/task";
import { captureWork, detectBase, isAncestor, type Work } from "../../git";
import { isOwnCommit } from "../../git/base";
import { type ContractRecord, readContracts } from "../../store/contracts";
import type { Project } from "../project/project";
import { tasksAtBase, tasksIn, wordedFiles } from "./earlier-tasks";
import { readSteering } from "./steering";

export interface SubjectOptions {
  /** A ref that the person named, or a base that is already settled. */
  base?: string | Base;
  /** Leaves out uncommitted and untracked files. */
  committed?: boolean;
  /** A tree that was captured earlier, in place of the working tree. */
  tree?: string;
  /** A contract held in memory, as a loop's is, so that nothing on the disk can replace it. */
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
  /** The agreed contract and the added criteria: what a run uses. */
  contract: Contract;
  edits: ContractEdit[];
  record: ContractRecord | undefined;
  /** The base's version of this task and of those whose files changed. */
  baseTasks: Task[];
  ownFiles: string[];
  unreviewedFiles: string[];
  /** Where the branch's work begins, if the base that was asked for leaves out some of its commits. */
  wholeBase?: Base;
}

const MOST_CHANGED_FILES = 20_000;

/**
 * The agreed contract is the last one that a person accepted or handed off, else the base's, else the first one seen.
 * A base among the branch's own commits narrows the diff, but what the branch wrote there is not thereby agreed.
 */
export async function findAgreement(project: Project, task: Task, options: SubjectOptions = {}): Promise<Agreement> {
  const asked = await agreementAtBase(project, task, options);
  const { work, baseTasks } = asked;
  const { repository, baseline, branch } = work;
  if (options.frozen || baseline.how !== "explicit" || !(await isOwnCommit(repository, baseline.commit, branch)))
    return asked;
  const whole = await agreementAtBase(project, task, { ...options, base: undefined, tree: work.tree }).catch(
    (error: unknown) => {
      // The base may have been named just because none could be found.
      if (!(error instanceof UserError)) throw error;
    },
  );
  const wholeBase = whole?.work.baseline;
  if (!whole || (wholeBase?.how !== "merge-base" && wholeBase?.how !== "pinned")) return asked;
  if (wholeBase.commit === baseline.commit || !(await isAncestor(repository, wholeBase.commit, baseline.commit)))
    return asked;
  return { ...(whole.source === "base" || whole.record ? whole : asked), work, baseTasks, wholeBase };
}

async function agreementAtBase(project: Project, asked: Task, options: SubjectOptions): Promise<Agreement> {
  const namesakes = project.tasks.filter(({ id }) => id === asked.id);
  const current = namesakes.find((task) => isSameTask(asked, task, namesakes));
  const broken = !current && project.problems.find(({ file }) => file === asked.file);
  if (broken) throw new UserError("bad-file", `${broken.file}:${broken.line}: ${broken.message}`);
  const identity = current ?? asked;
  const records = await readContracts(project.repository, asked.id);
  const ofOriginal = records.find(({ value }) => isAlike(value.contract, identity));
  const record =
    findEarlier(records, ({ value }) => value.task, identity, namesakes) ?? (ofOriginal && { value: ofOriginal.value });
  const { work, baseTasks, baseTask } = await locateWork(project, identity, record, options);
  const committed = options.committed ? await tasksIn(work.files, project, wordedFiles(identity)) : [];
  const task = { ...(findEarlier(committed, (each) => each, identity, namesakes) ?? identity), key: identity.key };

  const steering = await readSteering(task, work);
  const stored = record?.value;
  const reviewed = options.frozen ?? (stored?.source === "seen" ? undefined : stored?.contract);
  const seenUnversioned = Object.entries(stored?.contract.steering ?? {}).filter(
    ([path]) => path in steering.unversioned,
  );
  const agreedSteering = {
    ...(stored ? Object.fromEntries(seenUnversioned) : steering.unversioned),
    ...steering.atBase,
  };
  const proposed = toContract(task, steering.now);
  const hasBaseContract = baseTask !== undefined && baseTask.criteria.length > 0;
  const firstSeen = stored?.contract ?? withBaseLimits(proposed, baseTask);
  const agreed =
    reviewed ?? (hasBaseContract ? toContract(baseTask, agreedSteering) : { ...firstSeen, steering: agreedSteering });
  const source = reviewed
    ? stored?.source === "accepted"
      ? "accepted"
      : "handoff"
    : hasBaseContract
      ? "base"
      : "seen";

  const edits = compareContracts(agreed, proposed, task);
  if (!current)
    edits.unshift({
      kind: "task-removed",
      subject: task.id,
      before: task.title,
      after: "",
      file: task.file,
      line: task.line,
    });
  return {
    project,
    task,
    work,
    source,
    agreed,
    proposed,
    contract: withAddedCriteria(agreed, proposed),
    edits,
    record,
    baseTasks,
    ownFiles: [...new Set([...task.ownFiles, ...(baseTask?.ownFiles ?? [])])],
    unreviewedFiles: reviewed ? [] : Object.keys(steering.unversioned),
  };
}

/** The contract may name the target branch, yet it is read at the base, so the base may have to be found twice. */
async function locateWork(
  project: Project,
  task: Task,
  record: ContractRecord | undefined,
  options: SubjectOptions,
): Promise<{ work: Work; baseTasks: Task[]; baseTask: Task | undefined }> {
  const { repository } = project;
  const against = async (target: string | undefined): ReturnType<typeof locateWork> => {
    const hints = { pinned: record?.value.pinnedBase, pinnedAt: record?.value.pinnedAt, target };
    const base =
      typeof options.base === "object" ? options.base : await detectBase(repository, { ...hints, ref: options.base });
    const work = await captureWork(repository, base, options);
    if (work.changes.length > MOST_CHANGED_FILES) {
      const problem = `${work.changes.length} files differ from ${base.label}, over the limit of ${MOST_CHANGED_FILES}`;
      throw new UserError("too-large", `${problem}; add build output to .gitignore, or choose a later base.`);
    }
    const twins = project.tasks.filter((other) => hasSameId(other, task) && isAlike(other, task));
    const baseTasks = await tasksAtBase(project, work, [task, ...twins]);
    const baseTask =
      findEarlier(baseTasks, (each) => each, task, project.tasks) ?? findOriginal(task, baseTasks, project);
    return { work, baseTasks, baseTask };
  };
  const reviewed = options.frozen ?? (record?.value.source === "seen" ? undefined : record?.value.contract);
  const first = await against(reviewed?.base);
  const target = (first.baseTask ?? record?.value.contract ?? task).base;
  return !reviewed && !options.base && target ? against(target) : first;
}

/** A task that the branch copied, or gave another id or group, is held to the contract of the one it was made from. */
function findOriginal(task: Task, baseTasks: Task[], { tasks }: Project): Task | undefined {
  const ids = new Set(tasks.map(({ id }) => id));
  return baseTasks.find((was) => {
    const [isGone, isNamesake] = [!ids.has(was.id), hasSameId(was, task)];
    return (isGone && isNamesake) || ((isGone || isNamesake) && isAlike(was, task));
  });
}

/** A task that had no criteria at the base may still have had a scope and pinned commands, and those were agreed. */
function withBaseLimits(proposed: Contract, baseTask: Task | undefined): Contract {
  const limits = (["scope", "outOfScope", "verificationCommands"] as const).filter((key) => baseTask?.[key].length);
  return { ...proposed, ...Object.fromEntries(limits.map((key) => [key, baseTask?.[key]])) };
}
