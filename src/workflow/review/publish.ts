import { type Batch, toBatch } from "../../domain/batch";
import { UserError } from "../../domain/errors";
import { say } from "../../domain/message";
import type { Task } from "../../domain/task";
import { listBranchNames, type Repository } from "../../git";
import { listRemotes, readHead } from "../../git/remotes";
import { batchAsComment, COMMENT_MARKER } from "../../reports/comment";
import { findPullRequest, knownHosts, listRepositories, type PullRequest, readPullRequest } from "../../sources";
import { Conversation } from "../../sources/github-review";
import { withRecords } from "../../store/records";
import { tasksOfBranch, tasksToVerify } from "../agreement/branch-tasks";
import type { Project } from "../project/project";
import type { TrackerAccess } from "../requests/text";
import { listTaskRuns } from "./history";
import { forOthers } from "./sharing";
import { readStatus } from "./status";

export interface PublishOptions {
  tracker: TrackerAccess;
  /** The pull request's number, if it is not the one of the checked-out branch. */
  pull?: number;
}

/** A comment that is ready. Nothing has been written to GitHub until `post`, which resolves to the comment's address. */
export interface Publication {
  pull: PullRequest;
  text: string;
  post(): Promise<string>;
}

/**
 * The comment holds every task that has a result for the pushed commit, so publishing one never takes another away.
 * It is refused if `task`, or with none every task, lacks such a result.
 */
export async function preparePublication(
  project: Project,
  task: Task | undefined,
  options: PublishOptions,
): Promise<Publication> {
  const conversation = await openConversation(project.repository, options);
  const { pull } = conversation;
  await requirePushed(project.repository, pull);
  const batch = forOthers(await gatherResults(project, task, pull), project.repository);
  const login = await conversation.readLogin();
  const text = batchAsComment(batch, { pull, runner: { login } });
  return { pull, text, post: () => conversation.keepComment(COMMENT_MARKER, text, login) };
}

async function openConversation(repository: Repository, options: PublishOptions): Promise<Conversation> {
  const access = { ...options.tracker, remotes: await listRemotes(repository, knownHosts(options.tracker)) };
  const [home] = listRepositories(access);
  if (!home)
    throw new UserError("misuse", say("No remote of this repository is on GitHub, so it has no pull request."));
  const pull = options.pull
    ? await readPullRequest(home, options.pull, access)
    : await findPullRequest(await readHead(repository, knownHosts(access)), access);
  if (pull) return new Conversation(pull, access);
  throw new UserError("misuse", say("This branch has no open pull request on GitHub; push it and open one."));
}

export async function requirePushed(repository: Repository, { number, headCommit }: PullRequest): Promise<void> {
  const { commit = "" } = await readHead(repository);
  if (commit === headCommit) return;
  const text = say(
    "Pull request #{0} is at commit {1} and this clone at {2}, so nothing was published; push or pull first.",
    number,
    headCommit.slice(0, 7),
    commit.slice(0, 7),
  );
  throw new UserError("misuse", text);
}

async function gatherResults(project: Project, named: Task | undefined, pull: PullRequest): Promise<Batch> {
  const names = await listBranchNames(project.repository);
  const expected = tasksToVerify(await tasksOfBranch(project));
  const tasks = [...(named ? [named] : []), ...expected];
  for (const task of await withRecords(project.repository, project.tasks)) {
    const runs = await listTaskRuns(project, task);
    if (runs.some(({ subject }) => names.includes(subject.branch) || subject.head === pull.headCommit))
      tasks.push(task);
  }
  const results = [];
  for (const task of new Map(tasks.map((each) => [each.key, each])).values()) {
    const { report } = await readStatus(project, task, undefined, { committed: true });
    results.push({ task, report, isCurrent: report !== undefined && !report.stale });
  }
  const reports = results.flatMap(({ report, isCurrent }) => (report && isCurrent ? [report] : []));
  const lacking = results.filter(({ isCurrent }) => !isCurrent);
  if (reports.length === 0 || (named && !results[0]?.isCurrent)) {
    const stale = (named ? lacking.slice(0, 1) : lacking).find(({ report }) => report);
    throw await explainLack(project, stale?.task);
  }
  const skipped = lacking
    .filter(({ task }) => expected.some(({ key }) => key === task.key))
    .map(({ task }) => ({ task: `${task.key} ${task.title}`, message: "It was not verified at this commit." }));
  const batch = toBatch(reports, [], skipped);
  return skipped.length > 0 && batch.outcome === "PASS" ? { ...batch, outcome: "NEEDS_HUMAN" } : batch;
}

async function explainLack(project: Project, stale: Task | undefined): Promise<UserError> {
  if (!stale) return new UserError("no-run", say("This work has not been verified, so there is nothing to publish."));
  const text = (await readStatus(project, stale)).report?.stale
    ? say("The pushed commit is not the work that {0} was verified on; verify it again, then publish.", stale.key)
    : say("{0} was verified with changes that are not committed; commit and push them, then publish.", stale.key);
  return new UserError("misuse", text);
}
