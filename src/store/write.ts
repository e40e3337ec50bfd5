import { renameSync, rmSync } from "node:fs";
import {
  access,
  constants,
  copyFile,
  lstat,
  mkdir,
  mkdtemp,
  open,
  readdir,
  readlink,
  realpath,
  rm,
  stat,
  writeFile,
} from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { DISK_FULL, errorMessage, UserError } from "../domain/errors";

export interface FileToWrite {
  path: string;
  content: string | Uint8Array;
  /** Left out, a file keeps the mode that it has. */
  mode?: number;
}

/** A file's new content, complete on the disk and not yet in its place. */
interface Draft {
  target: string;
  file: string;
  /** A copy of what it replaces, where a later file may yet fail. */
  backup?: string;
}

export const DRAFTS = ".taskverify-draft-";
const ABANDONED_AFTER_MS = 600_000;

/** Writes a user's file or a stored record, whole or not at all. */
export function writeWhole(path: string, content: FileToWrite["content"]): Promise<void> {
  return writeTogether([{ path, content }]);
}

/**
 * Writes every file, or rejects and changes none. Each keeps its mode and owner, a link stays a link to the changed
 * file, and missing folders are made. After a kill each file is whole, either as it was or as it was meant to be.
 */
export function writeTogether(files: FileToWrite[]): Promise<void> {
  return withDrafts(files, putInPlace);
}

/**
 * Writes results to paths that a person gave. A pipe, a device, a file mounted into a container and a file in a
 * read-only folder cannot be replaced, so those are written in place.
 */
export async function writeOutputs(files: FileToWrite[]): Promise<void> {
  const replaceable: FileToWrite[] = [];
  for (const file of files) {
    if (await isReplaceable(file.path)) replaceable.push(file);
    else await writeFile(file.path, file.content).catch((error: unknown) => Promise.reject(explain(file.path, error)));
  }
  await writeTogether(replaceable);
}

/** Rejects if the files would not fit. The editor saves in place, so on a full disk it would cut them short. */
export async function requireRoom(files: FileToWrite[]): Promise<void> {
  await withDrafts(files, () => {}).catch((error: unknown) => {
    if (errorMessage(error) === DISK_FULL) throw error;
  });
}

async function isReplaceable(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) return !found;
  const folder = dirname(await realpath(path));
  return (
    (await stat(folder)).dev === found.dev &&
    access(folder, constants.W_OK).then(
      () => true,
      () => false,
    )
  );
}

async function withDrafts(files: FileToWrite[], use: (drafts: Draft[]) => void): Promise<void> {
  const folders = new Map<string, string>();
  const drafts: Draft[] = [];
  try {
    for (const [index, file] of files.entries()) {
      try {
        const target = await followLinks(resolve(file.path));
        const folder = folders.get(dirname(target)) ?? (await makeDraftFolder(dirname(target)));
        folders.set(dirname(target), folder);
        // Git lists nothing under the name ".git", so what a kill leaves here never counts as untracked work.
        await mkdir(join(folder, ".git"), { recursive: true });
        drafts.push(await writeDraft(file, target, join(folder, ".git", String(index)), index < files.length - 1));
      } catch (error) {
        throw explain(file.path, error);
      }
    }
    use(drafts);
  } finally {
    await Promise.all([...folders.values()].map(removeDrafts));
  }
}

/** Unlike `realpath`, it also follows a link whose target does not exist yet. */
async function followLinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    const link = await readlink(path).catch(() => undefined);
    return link === undefined ? path : followLinks(resolve(await realpath(dirname(path)), link));
  }
}

/** Drafts lie beside their file, since only a rename within one disk is all or nothing. */
async function makeDraftFolder(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true });
  for (const name of (await readdir(parent).catch(() => [])).filter((each) => each.startsWith(DRAFTS))) {
    const left = await lstat(join(parent, name)).catch(() => undefined);
    if (left && Date.now() - left.mtimeMs > ABANDONED_AFTER_MS) await removeDrafts(join(parent, name));
  }
  return mkdtemp(join(parent, DRAFTS));
}

function removeDrafts(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}

async function writeDraft(wanted: FileToWrite, target: string, file: string, needsBackup: boolean): Promise<Draft> {
  const old = await stat(target).catch(() => undefined);
  if (old && !old.isFile()) throw new Error("it is not a regular file");
  const handle = await open(file, "wx");
  try {
    await handle.writeFile(wanted.content);
    // Only root may give a file away, but any member of its group may keep that.
    if (old) await handle.chown(old.uid, old.gid).catch(() => handle.chown(-1, old.gid).catch(() => {}));
    const mode = wanted.mode ?? old?.mode;
    // Some file systems, such as FAT, have one mode for all files and refuse to set any.
    if (mode !== undefined && mode !== (await handle.stat()).mode) await handle.chmod(mode);
    // A network disk may report that it is full only now.
    await handle.sync();
  } finally {
    await handle.close();
  }
  if (!old || !needsBackup) return { target, file };
  await copyFile(target, `${file}-old`);
  return { target, file, backup: `${file}-old` };
}

/** It is synchronous, so that no signal handler or other job runs between two files. */
function putInPlace(drafts: Draft[]): void {
  for (const [index, { file, target }] of drafts.entries()) {
    try {
      renameSync(file, target);
    } catch (error) {
      for (const done of drafts.slice(0, index)) {
        if (done.backup) renameSync(done.backup, done.target);
        else rmSync(done.target, { force: true });
      }
      throw explain(target, error);
    }
  }
}

/** The system's own message would name the draft, which the person has never seen. */
function explain(path: string, error: unknown): UserError {
  const message = errorMessage(error);
  if (message === DISK_FULL) return new UserError("bad-file", DISK_FULL);
  const reason = message.replace(/^E[A-Z]+: ([^,]+),.*/s, "$1");
  return new UserError("bad-file", `${path} cannot be written (${reason}); check the path and its permissions.`);
}
