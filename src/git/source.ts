import type { FileSource } from "../domain/change";
import { openStore } from "./objects";
import type { Repository } from "./repository";
import { type GitContext, git, gitBytes } from "./run";

/** The files of a commit, or of a captured tree, given by its id. */
export function commitSource(repository: Repository, commit: string): FileSource {
  return readThrough(() => openStore(repository), commit);
}

/** The same for any tree that a store can read, such as a submodule's. */
export function treeSource(store: GitContext, tree: string): FileSource {
  return readThrough(async () => store, tree);
}

function readThrough(open: () => Promise<GitContext>, commit: string): FileSource {
  let listing: Promise<Map<string, string>> | undefined;
  const entries = (): Promise<Map<string, string>> => {
    listing ??= open().then((store) => listBlobs(store, commit));
    return listing;
  };
  return {
    list: async () => [...(await entries()).keys()],
    async read(paths) {
      if (paths.length === 0) return new Map();
      const blobs = await entries();
      const wanted = [...new Set(paths)].filter((path) => blobs.get(path));
      if (wanted.length === 0) return new Map();
      const input = wanted.map((path) => `${blobs.get(path)}\n`).join("");
      return splitBatch(wanted, await gitBytes(await open(), ["cat-file", "--batch"], { input }));
    },
  };
}

/** Maps each path to its blob, or to "" where it is a link or a submodule. */
async function listBlobs(store: GitContext, commit: string): Promise<Map<string, string>> {
  const listing = await git(store, ["ls-tree", "-r", "-z", "--end-of-options", commit]);
  const blobs = new Map<string, string>();
  for (const [, mode = "", id = "", path = ""] of listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)) {
    blobs.set(path, mode.startsWith("100") ? id : "");
  }
  return blobs;
}

function splitBatch(paths: string[], batch: Buffer): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  let position = 0;
  for (const path of paths) {
    const start = batch.indexOf("\n", position) + 1;
    const size = Number(batch.toString("latin1", position, start).split(" ")[2]);
    if (Number.isNaN(size)) throw new Error(`Git does not hold the content of ${path}; fetch the repository in full.`);
    files.set(path, batch.subarray(start, start + size));
    position = start + size + 1;
  }
  return files;
}
