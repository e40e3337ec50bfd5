import { execFileSync } from "node:child_process";
import { listChanges } from "./product.mjs";

export function git(directory, ...args) {
  return execFileSync("git", args, { cwd: directory, encoding: "utf8", maxBuffer: 2 ** 30, stdio: "pipe" });
}

/** The files of a commit. It works in a bare repository too. */
export function sourceAt(directory, commit) {
  let listing;
  const list = async () => {
    listing ??= git(directory, "ls-tree", "-r", "-z", "--name-only", commit).split("\0").slice(0, -1);
    return listing;
  };
  const read = async (paths) =>
    new Map(paths.map((path) => [path, Buffer.from(git(directory, "show", `${commit}:${path}`))]));
  return { list, read };
}

export async function diffBetween(directory, base, head) {
  return {
    changes: await listChanges({ directory }, base, head),
    base: sourceAt(directory, base),
    work: sourceAt(directory, head),
  };
}
