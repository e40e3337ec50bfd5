// Under sandbox-runtime the temporary folder cannot be moved to /tmp, and a path in our cache is too long for sockets.
// So it is a folder with a short name in the user's own, and `tmp` among the layers is a link to it.

import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { glob } from "tinyglobby";
import { digest } from "../domain/hash";
import { removeFolder } from "./files";

let usersOwn: string | undefined;

/** On macOS `mktemp`, `xcrun`, Java and Chrome ask the system for this folder, whatever TMPDIR says. */
export function findUsersTemporary(): string {
  if (process.platform !== "darwin") return tmpdir();
  const options = { encoding: "utf8", env: { PATH: process.env.PATH } } as const;
  usersOwn ??= realpathSync(execFileSync("getconf", ["DARWIN_USER_TEMP_DIR"], options).trim());
  return usersOwn;
}

/** The temporary folder of the sandbox with these layers. */
export function locateTemporary(layers: string): string {
  return join(findUsersTemporary(), `tv${digest(layers).slice(0, 8)}`);
}

/** With it go, on macOS, the folders of the same name that the system gives out for caches and other data. */
export function listOwnFolders(layers: string): string[] {
  const temporary = locateTemporary(layers);
  const others = process.platform === "darwin" ? ["C", "0"] : [];
  return [temporary, ...others.map((kind) => join(dirname(dirname(temporary)), kind, basename(temporary)))];
}

/** Makes them anew if the layers have been emptied. */
export async function makeOwnFolders(layers: string): Promise<void> {
  if (existsSync(join(layers, "tmp"))) return;
  for (const folder of [join(layers, "tmp"), ...listOwnFolders(layers)]) await removeFolder(folder);
  for (const folder of listOwnFolders(layers)) await mkdir(folder, { recursive: true, mode: 0o700 });
  await mkdir(layers, { recursive: true });
  await symlink(locateTemporary(layers), join(layers, "tmp"));
}

/** Removes those of every sandbox in a run's folder. */
export async function removeOwnFolders(run: string): Promise<void> {
  const found = await glob(["*", "empty/layers"], { cwd: run, onlyDirectories: true, expandDirectories: false });
  for (const path of found) await Promise.all(listOwnFolders(join(run, path).replace(/\/$/, "")).map(removeFolder));
}
