import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../../domain/errors";
import { digest } from "../../../domain/hash";
import type { Loop, Round } from "../../../domain/loop";
import { say } from "../../../domain/message";
import type { Task } from "../../../domain/task";
import { cacheFolder, captureWork, detectBase, type Repository, resolveCommit } from "../../../git";
import { treeFromPatch } from "../../../git/diff";
import { readLine } from "../../../git/line";
import { openStore, storeFolder } from "../../../git/objects";
import { readPulledFiles } from "../../../git/pulled";
import { asRecords, type GitContext, git, gitBytes, readableName } from "../../../git/repository";
import { lockUnlessInUse } from "../../../sandbox/locks";
import {
  blobId,
  compareFiles,
  type Entry,
  ExactTree,
  type FileChange,
  type Files,
  IGNORED,
  inBatches,
  isFolder,
  UNCOPIED,
  withChanges,
} from "../../../store/exact-files";
import { hasCopy, keepBytes, keepCommitted, keepFile } from "../../../store/file-copies";
import { listLoops, ROUND_FILES, type RoundFiles, readRoundFiles, saveRoundFile } from "../../../store/loops";
import { ifMissing } from "../../../store/records";
import { writeWhole } from "../../../store/write";
import type { Project } from "../../project/project";

/** From the files as they are to the files as they should be. */
export interface Way {
  now: Files;
  target: Files;
  /** The changes that generators made. Any other difference is someone else's. */
  steps: FileChange[];
  /** A loop was killed in a round, so its generator may have changed any file. */
  isIncomplete?: boolean;
}

/** The stored loops of a task on any branch, newest first. */
export async function listTaskLoops({ repository, tasks }: Project, task: Task): Promise<Loop[]> {
  const hasNamesake = tasks.filter(({ id }) => id === task.id).length > 1;
  return (await listLoops(repository, task.id)).filter((loop) => !hasNamesake || loop.task.key === task.key);
}

/** Records the working tree before and after a round's generator. */
export type RoundRecorder = <Result>(round: Round, generate: () => Promise<Result>) => Promise<Result>;

/** Round 0 lists every file, and later rounds what changed. Only bytes that git may not hold later are copied. */
export async function startRecording(repository: Repository, start: Round): Promise<RoundRecorder> {
  const tree = await ExactTree.open(repository);
  const committed = new Set((await git({ directory: repository.root }, ["ls-tree", "-r", "HEAD"])).match(/\w+(?=\t)/g));
  // What the base ignores is neither copied nor touched, also where the branch has dropped its rule.
  const { exposed } = await captureWork(repository, await detectBase(repository, { ref: "HEAD" }));
  const kept: Files = new Map(
    exposed.map((path) => [Buffer.from(path.replace(/\/$/, "")).toString("latin1"), IGNORED]),
  );
  let files: Files = new Map();

  async function readChanges(): Promise<FileChange[]> {
    const isFirst = files.size === 0;
    const found = compareFiles(files, await tree.scan(isFirst ? kept : files));
    // An ignored file stays so even if it is removed and made again.
    const changes = found.filter(({ before }) => before !== IGNORED);
    await inBatches(changes, async (change) => {
      const [old, id] = [blobId(change.before), blobId(change.after)];
      if (old) await keepCommitted(tree, old);
      if (!id || (isFirst && committed.has(id)) || (await hasCopy(repository, id))) return;
      const copied = await keepFile(tree, tree.locate(change.path)).catch(ifMissing(undefined));
      change.after = copied && change.after?.replace(id, copied);
    });
    files = withChanges(files, changes);
    return changes;
  }

  const save = (round: Round, record: RoundFiles): Promise<void> =>
    saveRoundFile(round, "files", JSON.stringify(record));
  await save(start, { found: await readChanges(), made: [] });
  return async (round, generate) => {
    const found = await readChanges();
    await save(round, { found });
    const head = await resolveCommit(repository, "HEAD");
    const result = await generate();
    await save(round, await separatePulled(repository, head, found, await readChanges()));
    return result;
  };
}

/** What a generator merged or pulled is other people's work, so it counts as found and not as made. */
async function separatePulled(
  repository: Repository,
  head: string | undefined,
  found: FileChange[],
  made: FileChange[],
): Promise<RoundFiles> {
  if (!head || head === ((await resolveCommit(repository, "HEAD")) ?? head)) return { found, made };
  const own = await (await readLine(repository)).ownCommits(head);
  const pulled = await readPulledFiles(repository, head, (commit) => !own.has(commit));
  return {
    found: [...found, ...made.filter(({ path }) => pulled.has(path))],
    made: made.flatMap((change) => {
      const { path, after } = change;
      if (!pulled.has(path)) return [change];
      // Where both changed a file, this step marks it as the loop's and explains nothing, so the person is asked.
      return pulled.get(path) === (after ? blobId(after) : "") ? [] : [{ path, before: after, after }];
    }),
  };
}

/** The way to the end of a round. What `later` loops did on top of it is taken back as well. */
export async function readRounds(tree: ExactTree, loop: Loop, number: number, later: Loop[]): Promise<Way> {
  const own = await readRoundFiles(tree.repository, loop);
  if (own.length === 0) return readPatchRounds(tree, loop, number);
  if (!own[number]?.made) throw new UserError("bad-file", say("The files of round {0} are no longer stored.", number));
  const all = [...own, ...(await Promise.all(later.map((each) => readRoundFiles(tree.repository, each)))).flat()];
  const target = withChanges(
    new Map(),
    own.slice(0, number + 1).flatMap(({ found, made = [] }) => [...found, ...made]),
  );
  const steps = all.flatMap(({ made = [] }) => made);
  const known = new Map([...steps.map(({ path, after = "" }) => [path, after] as const), ...target]);
  return { now: await tree.scan(known), target, steps, isIncomplete: all.some(({ made }) => !made) };
}

/** Two agents in one working tree would undo each other's work. */
export async function holdingWorkingTree<Result>(repository: Repository, use: () => Promise<Result>): Promise<Result> {
  const held = await lockUnlessInUse(join(cacheFolder(repository), "loops", digest(repository.root)));
  if (!held) throw new UserError("busy", say("A loop is running in this working tree; wait for it, or stop it."));
  try {
    return await use();
  } finally {
    await held.release();
  }
}

const FOLDER = "040000";

/**
 * The first release kept a round only as a patch of what git would stage, and no list of the ignored files. So files are
 * compared as git would stage them, and one that differs comes back as git would check it out.
 */
async function readPatchRounds(tree: ExactTree, loop: Loop, number: number): Promise<Way> {
  const { repository } = tree;
  const store = await openStore(repository);
  const rounds: Files[] = [];
  for (const { folder } of loop.rounds.filter((round) => round.tree)) {
    const patch = await readFile(join(folder, ROUND_FILES.patch));
    rounds.push(await listTree(store, await treeFromPatch(repository, loop.base, patch)));
  }
  const [first = new Map(), wanted = first] = [rounds[0], rounds[number]];
  const work = await captureWork(repository, { commit: loop.base, label: loop.base.slice(0, 7), how: "pinned" });
  const staged = await listTree(store, work.tree);
  const paths = new Set([staged, ...rounds].flatMap((files) => [...files.keys()]));
  const ignored = await findIgnored(tree, store, first, [...paths]);
  const now = await tree.scan(new Map([...paths].map((path) => [path, ignored.has(path) ? IGNORED : ""])));

  const onDisk = (path: string, entry?: Entry): Entry | undefined =>
    entry && entry === staged.get(path) ? now.get(path) : entry;
  const differing = compareFiles(staged, wanted).filter(({ path }) => !ignored.has(path));
  for (const change of differing) change.after &&= await checkOut(tree, store, change, now.get(change.path));
  const target = withChanges(now, differing);
  const translate = (path: string, entry?: Entry): Entry | undefined =>
    entry && entry === wanted.get(path) ? target.get(path) : onDisk(path, entry);
  const steps = rounds
    .flatMap((files, index) => compareFiles(rounds[index - 1] ?? files, files))
    .map(({ path, before, after }) => ({ path, before: translate(path, before), after: translate(path, after) }));
  return { now, target, steps };
}

/** Each entry is git's mode and id. */
async function listTree(store: GitContext, id: string): Promise<Files> {
  const listing = (await gitBytes(store, ["ls-tree", "-r", "-t", "-z", id])).toString("latin1");
  const entries = [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)];
  return new Map(entries.map(([, mode, blob, path = ""]) => [path, mode === FOLDER ? mode : `${mode} ${blob}`]));
}

/** By the rules of round 0, since a later round that dropped a rule has the ignored files in its patch. */
async function findIgnored(tree: ExactTree, store: GitContext, first: Files, paths: string[]): Promise<Set<string>> {
  const directory = await mkdtemp(join(tmpdir(), "taskverify-"));
  try {
    for (const [path, entry] of first) {
      if (!/(^|\/)\.gitignore$/.test(path) || !entry.startsWith("100")) continue;
      await writeWhole(join(directory, readableName(path)), await readBlob(store, entry));
    }
    const context = { directory, environment: { GIT_DIR: tree.repository.gitDirectory, GIT_WORK_TREE: directory } };
    const input = Buffer.from(asRecords(paths.filter((path) => !first.has(path)).map((path) => `./${path}`)), "latin1");
    const output = await gitBytes(context, ["check-ignore", "-z", "--stdin", "--no-index"], { input, answers: [1] });
    return new Set(output.toString("latin1").match(/(?<=^\.\/|\0\.\/)[^\0]+/g));
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

async function checkOut(
  tree: ExactTree,
  store: GitContext,
  { path, after = "" }: { path: string; after?: Entry },
  present?: Entry,
): Promise<Entry> {
  const [mode, id = ""] = after.split(" ");
  if (mode === FOLDER) return present && isFolder(present) ? present : "folder 755";
  if (mode === "160000") return UNCOPIED;
  const blob = await readBlob(store, after);
  if (mode === "120000") return `link ${blob.toString("latin1")}`;
  // Git LFS put the content of an uncommitted file into our cache, and that of a committed one into the repository.
  const [, a = "", b = "", rest = ""] =
    /^oid sha256:(\w\w)(\w\w)(\w{60})$/m.exec(blob.toString("latin1", 0, 200)) ?? [];
  const large = join(storeFolder(tree.repository), "lfs", "objects", a, b, a + b + rest);
  const environment = { GIT_OBJECT_DIRECTORY: join(store.directory, "objects") };
  const args = ["cat-file", "--filters", `--path=${readableName(path)}`, id];
  const bytes = await (rest && existsSync(large)
    ? readFile(large)
    : gitBytes({ directory: tree.repository.root, environment }, args).catch(() => {
        const gone = say("No file was changed, since git cannot produce {0} as it was then.", readableName(path));
        throw new UserError("bad-file", gone);
      }));
  // Git records only whether a file can be run, so a private file stays private.
  const bits = Number.parseInt(/^file (\d+)/.exec(present ?? "")?.[1] ?? "644", 8) & 0o666;
  return `file ${(mode === "100755" ? bits | ((bits & 0o444) >> 2) : bits).toString(8)} ${await keepBytes(tree, bytes)}`;
}

function readBlob(store: GitContext, entry: Entry): Promise<Buffer> {
  return gitBytes(store, ["cat-file", "blob", entry.split(" ")[1] ?? ""]);
}
