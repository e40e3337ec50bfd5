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
  const files = new Map();
  const read = async (paths) => {
    const unread = paths.filter((path) => !files.has(path));
    const input = unread.map((path) => `${commit}:${path}\n`).join("");
    let rest = input && execFileSync("git", ["cat-file", "--batch"], { cwd: directory, input, maxBuffer: 2 ** 30 });
    for (const path of unread) {
      const start = rest.indexOf("\n") + 1;
      const size = / blob (\d+)\n/.exec(rest.subarray(0, start))?.[1];
      if (!size) throw new Error(`${directory} lacks ${commit}:${path}.`);
      files.set(path, rest.subarray(start, start + Number(size)));
      rest = rest.subarray(start + Number(size) + 1);
    }
    return new Map(paths.map((path) => [path, files.get(path)]));
  };
  return { list, read };
}

export async function diffBetween(directory, base, head) {
  return {
    changes: await listChanges({ directory }, base, head),
    baseFiles: sourceAt(directory, base),
    files: sourceAt(directory, head),
  };
}
