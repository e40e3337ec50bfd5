// The first release kept a round only as a patch of what git would stage, and no list of the ignored files.
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Loop } from "../../../domain/loop";
import { captureWork } from "../../../git";
import { openStore, storeFolder } from "../../../git/objects";
import { treeFromPatch } from "../../../git/patches";
import { asRecords, type GitContext, gitBytes } from "../../../git/run";
import {
  compareFiles,
  type Entry,
  type ExactTree,
  type Files,
  IGNORED,
  isFolder,
  readableName,
  UNCOPIED,
  withChanges,
} from "../../../store/exact-files";
import { keepBytes } from "../../../store/file-copies";
import { ROUND_FILES } from "../../../store/loops";
import { writeWhole } from "../../../store/write";
import type { Way } from "./rounds";

const FOLDER = "040000";

/** Files are compared as git would stage them, and one that differs comes back as git would check it out. */
export async function readPatchRounds(tree: ExactTree, loop: Loop, number: number): Promise<Way> {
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
    : gitBytes({ directory: tree.repository.root, environment }, args));
  // Git records only whether a file can be run, so a private file stays private.
  const bits = Number.parseInt(/^file (\d+)/.exec(present ?? "")?.[1] ?? "644", 8) & 0o666;
  return `file ${(mode === "100755" ? bits | ((bits & 0o444) >> 2) : bits).toString(8)} ${await keepBytes(tree, bytes)}`;
}

function readBlob(store: GitContext, entry: Entry): Promise<Buffer> {
  return gitBytes(store, ["cat-file", "blob", entry.split(" ")[1] ?? ""]);
}
