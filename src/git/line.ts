import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { defaultBranch, listBranches } from "./base";
import { ask, currentBranch, git, type Repository } from "./repository";

/** A branch, or a worktree's detached HEAD, for the time in which the work ran along it. Times are in milliseconds. */
export interface Stretch {
  name: string;
  from: number;
  until: number;
  /** The commit from which the next branch of the line started. */
  leftAt?: string;
}

/** A line of work: what is checked out, then what that started from, and so on. Git's reflogs tell. */
export interface Line {
  stretches: Stretch[];
  /** The commits after `since` that were made on this line, as opposed to those that arrived by merge, rebase or pull. */
  ownCommits(since: string): Promise<Set<string>>;
}

interface Entry {
  commit: string;
  time: number;
  message: string;
}

/** One stay of a worktree's HEAD on a branch, or detached. */
interface Visit {
  name: string;
  entries: [Entry, ...Entry[]];
  /** The visit before, if HEAD came from there and stayed on its commit. */
  cameFrom?: Visit;
}

interface Origin {
  /** Undefined where the start was a bare commit. */
  name?: string;
  commit: string;
  time: number;
}

const STARTED = /^branch: (?:Created from|Reset to) (.+)/;
const RENAMED = /^Branch: renamed refs\/heads\/(\S+) to/;
const MOVED = /^checkout: moving from (\S+) to (\S+)/;
const REBASING = /\(start\): checkout |^rebase: checkout /;
const MADE = /^(commit|cherry-pick|revert|am)\b|\((pick|continue|squash|fixup|reword|edit)\): |: Merge made by /;
/** A reflog gives whole seconds, so a doubt within one is settled in favour of the line. */
const REST_OF_SECOND = 999;

export async function readLine(repository: Repository): Promise<Line> {
  const linked = await readdir(join(repository.commonDirectory, "worktrees")).catch(() => []);
  const heads = ["main-worktree/HEAD", ...linked.map((id) => `worktrees/${id}/HEAD`)];
  const here = await checkedOutName(repository);
  const visits = (await Promise.all(heads.map((head) => readVisits(repository, head)))).flat();
  const stretches: Stretch[] = [];
  const used = new Set<unknown>();
  let leftAt: string | undefined;
  for (let [name, until] = [here as string | undefined, Number.POSITIVE_INFINITY]; name; ) {
    const step = await stepBack(repository, { name, from: 0, until }, visits, used);
    stretches.push(...step.stretches.map((stretch) => ({ ...stretch, leftAt })));
    if (!step.origin) break;
    leftAt = step.origin.commit;
    until = Math.min(until, step.origin.time);
    name = step.origin.name ?? (await findHolder(repository, step.origin.commit, stretches));
  }
  stretches.push(...(await findDefaultStretch(repository, stretches)));
  const madeOn = ({ name, from }: Stretch): string[] =>
    visits
      .flatMap((visit) => (visit.name === name ? visit.entries : []))
      .flatMap(({ commit, time, message }) => (MADE.test(message) && time + REST_OF_SECOND >= from ? [commit] : []));
  return {
    stretches,
    async ownCommits(since) {
      const own = stretches.map(async (stretch) => {
        if (!stretch.leftAt) return madeOn(stretch);
        // What was made on an earlier branch belongs to the line only up to the commit where the line left it.
        const inherited = await ask(repository, ["rev-list", "--ignore-missing", stretch.leftAt, `^${since}`]);
        return madeOn(stretch).filter((commit) => inherited.includes(commit));
      });
      return new Set((await Promise.all(own)).flat());
    },
  };
}

/** Where the logs have expired, a line is taken to have left the default branch when its first commit was written. */
async function findDefaultStretch(repository: Repository, passed: Stretch[]): Promise<Stretch[]> {
  const branches = await listBranches(repository);
  const name = defaultBranch(branches);
  if (!name || passed.some((stretch) => stretch.name === name)) return [];
  const tips = branches.filter((each) => each.name === name).map(({ commit }) => `^${commit}`);
  const options = ["--ignore-missing", "--first-parent", "--format=%at %P"];
  const listing = await ask(repository, ["rev-list", ...options, "HEAD", ...tips, "--"]);
  const [, seconds, leftAt = "HEAD"] = /^(\d+) (\w+)?/.exec(listing.split("\n").at(-1) ?? "") ?? [];
  return [{ name, from: 0, until: Number(seconds ?? Number.POSITIVE_INFINITY) * 1000 + REST_OF_SECOND, leftAt }];
}

/** The branch's name, or "" if HEAD is detached, and then the names that it had before and that no other has taken. */
export async function listBranchNames(repository: Repository): Promise<string[]> {
  const branch = await currentBranch(repository);
  const log = branch ? await readReflog(repository, `refs/heads/${branch}`) : [];
  const former = log.flatMap(({ message }) => RENAMED.exec(message)?.[1] ?? []);
  const taken = former.length > 0 ? await listBranches(repository) : [];
  return [branch, ...former.filter((name) => !taken.some(({ label }) => label === name))];
}

/** The branch, also while it is being rebased. A detached HEAD is named after its worktree. */
export async function checkedOutName({ root, gitDirectory, commonDirectory }: Repository): Promise<string> {
  const rebased = ["rebase-merge", "rebase-apply"].map((folder) =>
    readFile(join(gitDirectory, folder, "head-name"), "utf8").catch(() => ""),
  );
  const symbolic = git({ directory: root }, ["symbolic-ref", "--quiet", "HEAD"], { answers: [1] });
  const branch = /refs\/heads\/(\S+)/.exec((await Promise.all([symbolic, ...rebased])).join("\n"))?.[1];
  return (
    branch ?? (gitDirectory === commonDirectory ? "main-worktree/HEAD" : `worktrees/${basename(gitDirectory)}/HEAD`)
  );
}

/** Whether the first commit that any local branch made to a file after `since` went to another line of work. */
export async function wentElsewhere(
  repository: Repository,
  { stretches }: Line,
  file: string,
  since: { commit: string; time: number },
): Promise<boolean> {
  const later = ["--branches", `--max-age=${Math.floor(since.time / 1000)}`, "--ignore-missing", `^${since.commit}`];
  const listing = await ask(repository, ["rev-list", "--date-order", ...later, "--", `:(literal)${file}`]);
  const first = listing.split("\n").at(-1);
  if (!first) return false;
  const holders = await listBranches(repository, [`--contains=${first}`]);
  return !holders.some((holder) => stretches.some(({ name }) => name === holder.name));
}

/** When the branch began, under which names it went, and where it started. `used` keeps the walk from circling. */
async function stepBack(
  repository: Repository,
  { name, until }: Stretch,
  visits: Visit[],
  used: Set<unknown>,
): Promise<{ stretches: Stretch[]; origin?: Origin }> {
  const isDetached = name.endsWith("/HEAD");
  const log = isDetached ? [] : await readReflog(repository, `refs/heads/${name}`);
  const index = log.findLastIndex(
    ({ message, time }, at) => STARTED.test(message) && time <= until && !used.has(`${name} ${at}`),
  );
  const birth = log[index];
  if (!birth && (!log[0] || STARTED.test(log[0].message))) {
    // A detached HEAD has no log, and a deleted branch has lost its own, but HEAD's log still shows the way there.
    const stays = visits.filter((visit) => visit.name === name && visit.entries[0].time <= until && !used.has(visit));
    const visit = stays.at(isDetached ? -1 : 0);
    if (!visit) return { stretches: [{ name, from: 0, until }] };
    used.add(visit);
    const [{ commit, time, message }] = visit.entries;
    const parent = visit.cameFrom ?? (MOVED.test(message) ? undefined : visitAt(visits, visit.entries[0], name));
    return {
      stretches: [{ name, from: isDetached ? time : 0, until }],
      origin:
        isDetached || MOVED.test(message) ? { name: parent?.name, commit, time: time + REST_OF_SECOND } : undefined,
    };
  }

  const exactly = birth && index === 0 ? await createdAt(repository, name, birth) : undefined;
  let oldest: Stretch = { name, from: exactly ?? birth?.time ?? 0, until };
  const stretches = [oldest];
  for (const { message, time } of log.slice(index + 1).reverse()) {
    const former = RENAMED.exec(message)?.[1];
    if (!former) continue;
    const { from } = oldest;
    oldest.from = Math.max(from, time);
    oldest = { name: former, from, until: Math.min(until, time + REST_OF_SECOND) };
    stretches.push(oldest);
  }
  if (!birth) return { stretches };
  used.add(`${name} ${index}`);
  const source = (STARTED.exec(birth.message)?.[1] ?? "").replace(/^refs\/(heads|remotes)\//, "");
  const arrival = visits.find(
    ({ entries: [{ commit, time, message }] }) =>
      MOVED.exec(message)?.[2] === oldest.name && commit === birth.commit && Math.abs(time - birth.time - 500) < 2000,
  );
  const parent =
    source === "HEAD"
      ? (arrival?.cameFrom ?? visitAt(visits, birth, oldest.name))
      : ((await listBranches(repository)).find(({ label }) => label === source) ??
        visits.find((visit) => visit.name === source));
  return {
    stretches,
    origin: { name: parent?.name, commit: birth.commit, time: exactly ?? birth.time + REST_OF_SECOND },
  };
}

/** Where some worktree stood on that commit at that time. `git worktree add` logs no more of where it started. */
function visitAt(visits: Visit[], { commit, time }: Entry, except: string): Visit | undefined {
  const stood = visits.filter(({ name, entries }, index) => {
    const next = visits[index + 1];
    const move = next?.entries[0];
    // A move on this commit within the same second counts as made, since the later branch's line holds the earlier one's.
    const isOnward = move?.time === time && move.commit === commit && next?.name !== except;
    const hadLeft = move && MOVED.test(move.message) && (move.time < time || isOnward);
    return name !== except && !hadLeft && entries.some((entry) => entry.commit === commit && entry.time <= time);
  });
  return stood[0];
}

/** The branch that a bare commit belongs to: the default one if that holds it, else the one that ends nearest to it. */
async function findHolder(repository: Repository, commit: string, passed: Stretch[]): Promise<string | undefined> {
  const holders = (await listBranches(repository, [`--contains=${commit}`, "--sort=committerdate"]))
    .map(({ name }) => name)
    .filter((name) => name !== "HEAD" && !passed.some((stretch) => stretch.name === name));
  const usual = defaultBranch(await listBranches(repository));
  return holders.find((name) => name === usual) ?? holders[0];
}

/** The log's file tells the moment more finely than its first entry does, until git rewrites the file. */
async function createdAt(repository: Repository, name: string, { time }: Entry): Promise<number | undefined> {
  const stats = await stat(join(repository.commonDirectory, "logs/refs/heads", name)).catch(() => undefined);
  return stats && Math.abs(stats.birthtimeMs - time - 500) < 1000 ? stats.birthtimeMs : undefined;
}

async function readVisits(repository: Repository, head: string): Promise<Visit[]> {
  const [log, symbolic] = await Promise.all([
    readReflog(repository, head),
    git({ directory: repository.root }, ["symbolic-ref", "--quiet", head], { answers: [1, 128] }),
  ]);
  const visits: Visit[] = [];
  for (const entry of log) {
    const last = visits.at(-1);
    const [, from, to] = MOVED.exec(entry.message) ?? [];
    if (last && !to && !REBASING.test(entry.message)) {
      last.entries.push(entry);
      continue;
    }
    // A move gives its goal as it was typed, and the place that it left exactly.
    if (last && from) last.name = /^[0-9a-f]{40,64}$/.test(from) ? head : from;
    const cameFrom = to && last?.entries.at(-1)?.commit === entry.commit ? last : undefined;
    visits.push({ name: to ?? last?.name ?? head, entries: [entry], cameFrom });
  }
  const last = visits.at(-1);
  if (last) last.name = symbolic.replace(/^refs\/heads\//, "") || head;
  return visits;
}

/** Oldest first, and empty for a ref that is gone. */
async function readReflog({ root }: Repository, ref: string): Promise<Entry[]> {
  const args = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", ref, "--"];
  const log = await git({ directory: root }, args, { answers: [128] });
  return [...log.matchAll(/^(\w+) \S*@\{(\d+)\} ?(.*)$/gm)]
    .map(([, commit = "", seconds, message = ""]) => ({ commit, time: Number(seconds) * 1000, message }))
    .reverse();
}
