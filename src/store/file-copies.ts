// Copies of the user's files, each kept once under its id, and the way from them back into the working tree.

import { randomUUID } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { chmod, copyFile, mkdir, open, rename, rm, rmdir, stat, symlink, unlink, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errorMessage, UserError } from "../domain/errors";
import { say } from "../domain/message";
import { gitBytes, type Repository, readableName } from "../git/repository";
import { blobId, type Entry, type ExactTree, type FileChange, inBatches, isFolder } from "./exact-files";
import { namesIn, recordsFolder } from "./records";
import { DRAFTS, writeWhole } from "./write";

/** A loop in another worktree may have made a copy that it has not yet named in a record. */
const UNUSED_AFTER_MS = 86_400_000;

const copiesFolder = (repository: Repository): string => join(recordsFolder(repository), "files");
const copyPath = (repository: Repository, id: string): string => join(copiesFolder(repository), id.slice(0, 2), id);
const readMode = (entry: Entry): number => Number.parseInt(entry.split(" ")[1] ?? "", 8);

/** Whether it is kept, which then counts as a use. */
export function hasCopy(repository: Repository, id: string): Promise<boolean> {
  return utimes(copyPath(repository, id), new Date(), new Date()).then(
    () => true,
    () => false,
  );
}

/** Returns the id of what was read back from the copy. */
export async function keepFile(tree: ExactTree, source: string | Buffer): Promise<string> {
  const draft = join(copiesFolder(tree.repository), "new", randomUUID());
  await mkdir(dirname(draft), { recursive: true, mode: 0o700 });
  try {
    const id = await copyExactly(tree, source, draft);
    await mkdir(dirname(copyPath(tree.repository, id)), { recursive: true });
    await rename(draft, copyPath(tree.repository, id));
    return id;
  } finally {
    await rm(draft, { force: true });
  }
}

export async function keepBytes(tree: ExactTree, bytes: Buffer): Promise<string> {
  const id = tree.hashBytes(bytes);
  await mkdir(copiesFolder(tree.repository), { recursive: true, mode: 0o700 });
  await writeWhole(copyPath(tree.repository, id), bytes);
  return id;
}

/** A committed file is copied only once it is needed, from git. */
export async function keepCommitted(tree: ExactTree, id: string): Promise<void> {
  if (await hasCopy(tree.repository, id)) return;
  const bytes = await gitBytes({ directory: tree.repository.root }, ["cat-file", "blob", id]).catch(() => undefined);
  if (bytes) await keepBytes(tree, bytes);
}

export async function removeCopiesExcept(repository: Repository, used: Set<string>): Promise<void> {
  for (const group of await namesIn(copiesFolder(repository))) {
    for (const id of (await namesIn(join(copiesFolder(repository), group))).filter((each) => !used.has(each))) {
      const path = join(copiesFolder(repository), group, id);
      const { mtimeMs } = await stat(path).catch(() => ({ mtimeMs: Date.now() }));
      if (Date.now() - mtimeMs > UNUSED_AFTER_MS) await rm(path, { recursive: true, force: true });
    }
  }
}

/**
 * Makes all the changes, or rejects and makes none. First it saves what they replace, and writes out and checks both
 * sides of each, so that neither going on nor turning back needs room on the disk. `record` runs between the two steps.
 * The changes are sorted by path, and name each folder that has to be made or removed.
 */
export async function changeFiles(tree: ExactTree, changes: FileChange[], record: () => Promise<void>): Promise<void> {
  const drafts = join(tree.repository.root, `${DRAFTS}restore`);
  const steps = inOrder(changes);
  const draftFor = (index: number, side: string): string => join(drafts, ".git", `${index}-${side}`);
  let done = 0;
  try {
    await rm(drafts, { recursive: true, force: true });
    await mkdir(join(drafts, ".git"), { recursive: true, mode: 0o700 });
    await inBatches([...steps.entries()], async ([index, { path, before, after }]) => {
      if (blobId(before) && (await keepFile(tree, tree.locate(path))) !== blobId(before)) throw changedMeanwhile(path);
      await writeDraft(tree, path, before, draftFor(index, "before"));
      await writeDraft(tree, path, after, draftFor(index, "after"));
    });
    await record();
    for (const step of steps) {
      if ((await tree.describe(step.path)) !== step.before) throw changedMeanwhile(step.path);
      await put(tree, step, draftFor(done, "after"));
      done++;
    }
  } catch (error) {
    for (const [index, { path, before, after }] of [...steps.slice(0, done).entries()].reverse()) {
      await put(tree, { path, before: after, after: before }, draftFor(index, "before")).catch(() => {
        throw new Error(`Only some files were changed (${errorMessage(error)}); undo this restore to get them back.`);
      });
    }
    throw new UserError("bad-file", say("No file was changed. {0}", errorMessage(error)));
  } finally {
    await rm(drafts, { recursive: true, force: true });
  }
}

/** Removals come first and deepest first, so that nothing is ever written through a link that is about to go. */
function inOrder(changes: FileChange[]): FileChange[] {
  const isInPlace = ({ before, after }: FileChange): boolean => !!after && isFolder(before) === isFolder(after);
  const removals = changes.filter((change) => change.before && !isInPlace(change));
  return [
    ...removals.reverse().map(({ path, before }) => ({ path, before })),
    ...changes.flatMap((change) => (isInPlace(change) ? change : change.after ? { ...change, before: undefined } : [])),
  ];
}

async function writeDraft(tree: ExactTree, path: string, entry: Entry | undefined, draft: string): Promise<void> {
  if (entry?.startsWith("link ")) await symlink(Buffer.from(entry.slice("link ".length), "latin1"), draft);
  const id = blobId(entry);
  if (!entry || !id) return;
  await keepCommitted(tree, id);
  const copy = copyPath(tree.repository, id);
  if (!existsSync(copy) || (await copyExactly(tree, copy, draft)) !== id)
    throw new Error(`The stored copy of ${readableName(path)} is missing or damaged.`);
  await chmod(draft, readMode(entry));
}

async function put(tree: ExactTree, { path, before, after }: FileChange, draft: string): Promise<void> {
  const file = tree.locate(path);
  if (!after) return isFolder(before) ? rmdir(file) : unlink(file);
  if (!isFolder(after)) return rename(draft, file);
  if (!before) await mkdir(file);
  await chmod(file, readMode(after));
}

async function copyExactly(tree: ExactTree, source: string | Buffer, copy: string): Promise<string> {
  await copyFile(source, copy, constants.COPYFILE_FICLONE);
  await chmod(copy, 0o600);
  await utimes(copy, new Date(), new Date());
  const handle = await open(copy, "r+");
  await handle.sync().finally(() => handle.close());
  return tree.hash(copy);
}

function changedMeanwhile(path: string): Error {
  return new Error(`Something else is writing to ${readableName(path)}; stop it and try again.`);
}
