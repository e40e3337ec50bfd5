import type { Change } from "../domain/change";
import { UserError } from "../domain/errors";
import { advise } from "../domain/message";
import { openStore, withIndex } from "./objects";
import { type GitContext, git, gitBytes, gitRecords, type Repository } from "./repository";
import type { Work } from "./work";

const MOST_PATCH_BYTES = 200_000_000;
const DIFF = ["diff-tree", "-r", "--find-renames", "-l2000"];
const STATUSES: Record<string, Change["status"]> = { A: "added", D: "deleted", R: "renamed" };
const KINDS: Record<string, Change["kind"]> = { "120000": "symlink", "160000": "submodule" };

export async function listChanges(store: GitContext, from: string, to: string): Promise<Change[]> {
  const records = await gitRecords(store, [...DIFF, "-z", "--raw", "--numstat", from, to]);
  let position = 0;
  const next = (): string => records[position++] ?? "";

  const changes: Change[] = [];
  while (records[position]?.startsWith(":")) {
    const [oldMode = "", mode = "", , blob = "", letter = ""] = next().slice(1).split(" ");
    const status = STATUSES[letter.charAt(0)] ?? "modified";
    const deleted = status === "deleted";
    const origin = status === "renamed" ? { oldPath: next() } : {};
    changes.push({
      path: next(),
      status,
      ...origin,
      kind: KINDS[deleted ? oldMode : mode] ?? "text",
      mode: deleted ? "" : mode,
      blob: deleted ? "" : blob,
      additions: 0,
      deletions: 0,
    });
  }
  // The counts follow in the same order; those of a rename are followed by its two paths.
  for (const change of changes) {
    const [additions, deletions] = next().split("\t");
    if (change.status === "renamed") position += 2;
    if (additions === "-") change.kind = "binary";
    else Object.assign(change, { additions: Number(additions), deletions: Number(deletions) });
  }
  return changes;
}

/** The unified diff of each of `changes`, which is what `listChanges` gave for the same two trees. */
export async function readPatches(
  store: GitContext,
  from: string,
  to: string,
  changes: Change[],
): Promise<Map<string, string>> {
  const bytes = await gitBytes(store, [...DIFF, "--patch", from, to], { maxBytes: MOST_PATCH_BYTES });
  if (bytes.length > MOST_PATCH_BYTES) {
    throw new UserError(
      "too-large",
      advise(
        "The diff is larger than 200 MB; verify against a nearer base with --base.",
        "The diff is larger than 200 MB; verify against a nearer base with “Verify against another base”.",
      ),
    );
  }
  const patches: string[] = [];
  let lastHeader = "";
  for (const section of bytes.toString().split(/(?<=\n)(?=diff --git )/)) {
    const header = section.slice(0, section.indexOf("\n"));
    // A file that became a link, or the reverse, is one change but two sections.
    patches.push(header === lastHeader ? patches.pop() + section : section);
    lastHeader = header;
  }
  return new Map(changes.map((change, index) => [change.path, patches[index] ?? ""]));
}

/** One binary-safe patch that `git apply` turns the base into the work with. */
export async function patchFromBase(work: Work): Promise<Buffer> {
  return gitBytes(await openStore(work.repository), ["diff-tree", "--binary", work.baseline.commit, work.tree]);
}

/** The patch from a commit to a captured tree, without one folder. Undefined if the tree is gone or the patch too long. */
export async function patchOfTree(
  repository: Repository,
  { base, tree }: { base: string; tree: string },
  { except, maxBytes }: { except: string; maxBytes: number },
): Promise<Buffer | undefined> {
  const args = ["diff-tree", "--binary", "--full-index", base, tree, "--", ":/", `:(top,exclude)${except}`];
  const patch = await gitBytes(await openStore(repository), args, { maxBytes }).catch(() => undefined);
  return patch && patch.length <= maxBytes ? patch : undefined;
}

/** Makes the tree again, in our own store. Rejects if the repository no longer has the commit. */
export async function treeFromPatch(repository: Repository, base: string, patch: Buffer): Promise<string> {
  return withIndex(await openStore(repository), async (store) => {
    await git(store, ["read-tree", base]);
    if (patch.length > 0) await git(store, ["apply", "--cached", "--whitespace=nowarn"], { input: patch });
    return git(store, ["write-tree"]);
  });
}
