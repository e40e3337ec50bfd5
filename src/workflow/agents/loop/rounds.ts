import { join } from "node:path";
import { UserError } from "../../../domain/errors";
import { digest } from "../../../domain/hash";
import type { Loop, Round } from "../../../domain/loop";
import { say } from "../../../domain/message";
import type { Task } from "../../../domain/task";
import { cacheFolder, captureWork, detectBase, type Repository } from "../../../git";
import { git } from "../../../git/run";
import { lockUnlessInUse } from "../../../sandbox/locks";
import {
  blobId,
  compareFiles,
  ExactTree,
  type FileChange,
  type Files,
  IGNORED,
  inBatches,
  withChanges,
} from "../../../store/exact-files";
import { hasCopy, keepCommitted, keepFile } from "../../../store/file-copies";
import { listLoops, type RoundFiles, readRoundFiles, saveRoundFile } from "../../../store/loops";
import { ifMissing } from "../../../store/records";
import type { Project } from "../../project/project";
import { readPatchRounds } from "./patch-rounds";

/** From the files as they are to the files as they should be. */
export interface Way {
  now: Files;
  target: Files;
  /** The changes that generators made. Any other difference is someone else's. */
  steps: FileChange[];
  /** A loop was killed in a round, so its generator may have changed any file. */
  isIncomplete?: boolean;
}

/** The stored loops of a task, newest first. */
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
    const result = await generate();
    await save(round, { found, made: await readChanges() });
    return result;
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
