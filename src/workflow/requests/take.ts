import { changedProse, compareContracts } from "../../contract/edits";
import { decodeText } from "../../domain/change";
import type { Contract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { advise, type Message, say, toMessage } from "../../domain/message";
import type { Task } from "../../domain/task";
import type { Spent } from "../../domain/usage";
import type { Work } from "../../git";
import { checkedOutName } from "../../git/line";
import { SourceError } from "../../sources";
import { removeRequest, requestFile, type StoredRequest, saveRequest } from "../../store/requests";
import { findTask, readRequest, renderNativeTask } from "../../tasks";
import { rememberFirstSeen } from "../agreement/accept";
import { findAgreement } from "../agreement/agreement";
import { workOfBranch } from "../agreement/branch-tasks";
import { askPlanner, type PlanOptions } from "../authoring/plan";
import { diskReader } from "../authoring/task-changes";
import type { Project } from "../project/project";
import { findUsualBase, listOwnRequests, type OwnRequest, withoutInherited, withRequests } from "../project/requests";
import { hashText, isSamePlan } from "./follow";
import { rescueEdits, rewriteRequest } from "./rewrite";
import { locateRequest, type RequestInput, type RequestText, type TrackerAccess } from "./text";

export interface RequestOptions extends Partial<PlanOptions> {
  tracker: TrackerAccess;
  /** The work is said to be done. If nothing differs from the base, the base holds it, and nothing is drafted. */
  expectsWork?: boolean;
  /** For a caller whose clone does not last. */
  shelf?: DraftShelf;
}

/** Keeps what a model drafted, under a hash of the request's text. */
export interface DraftShelf {
  find(hash: string): Promise<Contract | undefined>;
  keep(hash: string, draft: Contract): Promise<void>;
}

export interface TakenRequest {
  /** With the task among its tasks. */
  project: Project;
  task: Task;
  notices: Message[];
  /** On drafting its criteria just now. A verification that follows at once is the same run, and goes on from here. */
  spent?: Spent;
}

/**
 * Makes a request a task of this line of work, and stores it with the runs. One that was taken before is brought up to
 * date, which keeps a person's edits to it; if its tracker cannot be asked, it stands as it was.
 */
export async function takeRequest(
  project: Project,
  input: RequestInput,
  options: RequestOptions,
): Promise<TakenRequest> {
  const { repository } = project;
  const reading = await locateRequest(repository, input, { ...options.tracker, signal: options.signal });
  const problem = project.problems.find(({ file }) => file === reading.path);
  if (problem) throw new UserError("bad-file", `${problem.file}:${problem.line}: ${problem.message}`);
  if (project.tasks.some(({ file }) => file === reading.path))
    return { project, task: findTask(project.tasks, reading.path ?? ""), notices: [] };

  const own = withoutInherited(await listOwnRequests(repository));
  const known = own.find(
    ({ stored: { keys, origin } }) =>
      keys.includes(reading.key ?? "") || (reading.issue && origin.source === reading.issue),
  );
  const work = await workOfBranch(repository, options.base);
  let request: RequestText;
  try {
    request = await reading.read();
  } catch (error) {
    if (!known || !(error instanceof SourceError)) throw error;
    const notice = say(
      "{0} The copy that was fetched on {1} is used.",
      toMessage(error),
      known.stored.fetchedAt.slice(0, 10),
    );
    return { ...(await store(project, work, known.stored, known.stored)), notices: [notice] };
  }

  // A file that is rewritten for the next piece of work is another request. One that is retitled during this work is not.
  const isRetitled = reading.path !== undefined && known?.isCurrent;
  const isSame = ({ stored, isCurrent }: OwnRequest): boolean =>
    stored.keys[0] === request.key &&
    (isCurrent || !reading.path || stored.origin.criteria === "drafted" || isSamePlan(stored.read, request.read));
  let earlier = isRetitled ? known.stored : own.find(isSame)?.stored;
  const keys = [...new Set([...(earlier?.keys ?? [request.key]), reading.key ?? request.key])];
  const identity = earlier ?? { id: findFreeId(project, request.id), since: Date.now() };
  const describe = (each: RequestText, read: Contract): Taken => ({
    ...identity,
    keys,
    origin: { ...each.origin, criteria: each.read.criteria.length > 0 ? "listed" : "drafted" },
    fetchedAt: new Date().toISOString(),
    text: hashText(each.text),
    read,
    file: each.file,
  });

  let opened = project;
  const atBase = earlier ? undefined : await readAtBase(request, work);
  if (atBase) {
    // What the base holds is agreed, so what the branch made of that file is an edit.
    const first = await store(project, work, describe(atBase, toWording(atBase)), undefined);
    await rememberFirstSeen(await findAgreement(first.project, first.task, { base: options.base }));
    [opened, earlier] = [first.project, first.stored];
  }
  const isUnchanged = earlier?.text === hashText(request.text);
  const { read, spent }: Worded =
    isUnchanged && earlier ? { read: earlier.read } : await word(request, earlier, work, options);
  const taken = await store(opened, work, describe(request, read), earlier);
  // The pull request has come to close an issue, which is its task from now on.
  if (known?.stored.origin.isAuthorsAccount && known.stored.id !== identity.id) {
    const texts = { before: (await diskReader(project)(requestFile(repository, known.stored))) ?? "", after: "" };
    taken.notices.push(...(await rescueEdits(repository, { earlier: known.stored, heir: taken.stored }, texts)));
    await forgetRequest(project, known.stored);
  }

  const { ignored } = request.read;
  const isChanged =
    earlier && compareContracts(earlier.read, read, taken.task).length + changedProse(earlier.read, read).length > 0;
  const now = await withRequests(taken.project);
  const isNew = !own.some(({ stored }) => stored.id === identity.id);
  const others = now.tasks.filter((task) => isNew && task.request && !task.done && task.id !== identity.id);
  const notices = [
    ...others.map(({ key, title }) =>
      say('{0}, "{1}", is still a request of this branch, and is verified too until you forget it.', key, title),
    ),
    isChanged && say("{0} has changed since it was last read.", request.origin.source || identity.id),
    ...taken.notices,
    ignored.length > 0 &&
      say("A request cannot set {0}; to use that, add it to {1}.", ignored.join(", "), taken.task.file),
  ];
  return {
    project: now,
    task: taken.task,
    notices: notices.filter((each) => !!each),
    spent,
  };
}

/** Takes a request off this line of work. Its runs stay. The caller must have asked a person. */
export async function forgetRequest({ repository }: Project, { id }: { id: string }): Promise<void> {
  const copies = (await listOwnRequests(repository)).filter(({ stored }) => stored.id === id);
  if (copies.length === 0) throw new UserError("misuse", say("{0} is a task file, and no stored request.", id));
  for (const { stored } of copies) await removeRequest(repository, stored);
}

type Taken = Omit<StoredRequest, "formatVersion" | "folder" | "made">;

async function store(
  project: Project,
  { repository, baseline, head }: Work,
  taken: Taken,
  earlier: StoredRequest | undefined,
): Promise<TakenRequest & { stored: StoredRequest }> {
  const findIn = ({ tasks }: Project): Task | undefined => tasks.find(({ id, request }) => request && id === taken.id);
  const broken = earlier && project.problems.find(({ file }) => file.endsWith(`/${earlier.folder}/${earlier.id}.md`));
  if (broken) throw new UserError("bad-file", `${broken.file}:${broken.line}: ${broken.message}`);

  const edited = earlier && findIn(project);
  const before = edited && (await diskReader(project)(edited.file));
  let after = before || renderNativeTask({ ...taken.read, id: taken.id });
  if (edited && before && taken.read !== earlier.read)
    after = await rewriteRequest(edited, before, earlier.read, taken.read);
  const [branch, last] = [await checkedOutName(repository), Date.now()];
  // An inherited request is copied, so that the branch it came from keeps its own.
  const kept = earlier?.made.branch === branch ? earlier : undefined;
  const stored: StoredRequest = {
    ...taken,
    formatVersion: 1,
    folder: kept?.folder ?? crypto.randomUUID().slice(0, 8),
    made: {
      branch,
      time: kept?.made.time ?? last,
      last,
      base: ((await findUsualBase(repository)) ?? baseline).commit,
      head,
    },
  };
  const notices = earlier && before ? await rescueEdits(repository, { earlier, heir: stored }, { before, after }) : [];
  await saveRequest(repository, stored, after);
  const opened = await withRequests(project);
  const task = findIn(opened);
  if (task) return { project: opened, task, stored, notices };
  const { file, line, message } = opened.problems.at(-1) ?? {};
  throw new UserError("bad-file", `${file}:${line}: ${message}`);
}

function toWording({ read: { ignored: _, ...read } }: RequestText): Contract {
  return { ...read, scope: [], outOfScope: [], generated: [], steering: {} };
}

type Worded = { read: Contract; spent?: Spent };

/** A planner's scope is a guess, and is left out, since a file outside it would fail the work. */
async function word(
  request: RequestText,
  earlier: StoredRequest | undefined,
  work: Work,
  { agent, expectsWork, shelf, ...options }: RequestOptions,
): Promise<Worded> {
  const wording = toWording(request);
  if (wording.criteria.length > 0) return { read: wording };
  const shelved = await shelf?.find(hashText(request.text));
  if (shelved) return { read: shelved };
  if (!agent) {
    const text = say(
      "This request lists no criteria, and drafting them needs a model; choose a verifier, or list them under a heading “Acceptance criteria”.",
    );
    throw new UserError("no-model", text);
  }
  if (expectsWork && !earlier && work.changes.every(({ path }) => path === request.file)) {
    const text = advise(
      "Nothing differs from {0}, so there is no work to verify; name an earlier commit with --base.",
      "Nothing differs from {0}. Which commits hold the work?",
      work.baseline.label,
    );
    throw new UserError("unknown-base", text);
  }
  const kept = earlier?.read.criteria.map(({ text }) => text) ?? [];
  const asked = { kind: "request" as const, title: wording.title, text: request.text, kept };
  const { drafts, spent } = await askPlanner(work, asked, { ...options, agent });
  const [draft] = drafts;
  const criteria = draft?.criteria.map((text) => ({ text })) ?? [];
  const read = { ...wording, title: wording.title || (draft?.title ?? ""), criteria };
  if (criteria.length > 0) await shelf?.keep(hashText(request.text), read);
  return { read, spent };
}

async function readAtBase(request: RequestText, { baseFiles }: Work): Promise<RequestText | undefined> {
  const bytes = request.file && (await baseFiles.read([request.file])).get(request.file);
  if (!bytes) return undefined;
  const text = decodeText(bytes);
  const read = readRequest(text);
  return isSamePlan(read, request.read) && read.criteria.length > 0 ? { ...request, text, read } : undefined;
}

function findFreeId({ tasks }: Project, wanted: string): string {
  const taken = new Set(tasks.map(({ id }) => id.toLowerCase()));
  let id = wanted;
  for (let count = 2; taken.has(id.toLowerCase()); count++) id = `${wanted}.${count}`;
  return id;
}
