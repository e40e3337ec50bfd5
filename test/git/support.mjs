import { createHash } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { captureWork, detectBase, openRepository } from "../../src/git";
import { temporaryFolder } from "../support/repository.mjs";

export async function capture(root, { ref, ...options } = {}) {
  const repository = await openRepository(root);
  return captureWork(repository, await detectBase(repository, { ref }), options);
}

export function cloneOf(origin, ...options) {
  const root = temporaryFolder("clone");
  origin.git("clone", "--quiet", ...options, `file://${origin.root}`, root);
  return { root, git: (...args) => origin.git("-C", root, ...args) };
}

/** Every path under a folder, .git included, with a hash of its content. */
export function fingerprint(folder) {
  const describe = (entry, path) => {
    if (entry.isDirectory()) return fingerprint(path);
    return entry.isSymbolicLink() ? readlinkSync(path) : createHash("sha1").update(readFileSync(path)).digest("hex");
  };
  const entries = readdirSync(folder, { withFileTypes: true });
  return Object.fromEntries(entries.map((entry) => [entry.name, describe(entry, join(folder, entry.name))]));
}
