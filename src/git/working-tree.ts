import { existsSync } from "node:fs";
import { copyFile, lstat, stat, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserError } from "../domain/errors";
import { advise } from "../domain/message";
import { findExposed, type Guard, type RuleCommit } from "./ignored";
import { commitTree, openNested, withIndex } from "./objects";
import {
  ask,
  asRecords,
  type GitContext,
  git,
  gitBytes,
  listNames,
  type Repository,
  readableName,
  resolveCommit,
} from "./repository";

const MOST_UNTRACKED_FILES = 100_000;
const MOST_UNTRACKED_BYTES = 1_000_000_000;

/** Whatever the user has set, git looks at every file, and writes nothing beside the index that we give it. */
const SETTINGS = [
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.safecrlf=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
];

/** Writes the files of a working tree, untracked ones included, into the store. Returns the id of their tree. */
export function writeWorkingTree(repository: Repository, store: GitContext, guard: Guard): Promise<string> {
  return withIndex(store, async (indexed, indexFile) => {
    const context: GitContext = {
      directory: repository.root,
      environment: { GIT_INDEX_FILE: indexFile, GIT_OBJECT_DIRECTORY: join(store.directory, "objects") },
      settings: [...SETTINGS, `lfs.storage=${join(store.directory, "lfs")}`],
      signal: store.signal,
    };
    await copyIndex(join(repository.gitDirectory, "index"), indexFile);
    const staged = await listStaged(context);
    const others = listNames(context, ["ls-files", "-z", "--others", "--exclude-standard"]);
    const [untracked, exposed, submodules] = await Promise.all([
      others,
      others.then((names) => findExposed(repository, guard, [...names, ...staged].map(readableName))),
      updateTracked(context),
    ]);

    for (const path of exposed) guard.onExposed(path);
    const isExposed = (name: string): boolean => exposed.has(readableName(name));
    await updateIndex(context, ["--force-remove"], staged.filter(isExposed));
    // Git lists a nested repository with a final slash.
    const added = untracked.filter((name) => !isExposed(name));
    const files = added.filter((name) => !name.endsWith("/"));
    await refuseTooMuch(repository.root, files);
    await updateIndex(context, ["--add", "--remove", "--replace"], files);

    for (const path of added.filter((name) => name.endsWith("/")).map(readableName)) {
      const nested = await openNested(repository, path, store);
      if (!nested) continue;
      // Its files become plain files of the work, so the rules around it cover them.
      const tree = await writeWorkingTree(nested, store, {
        ...guard,
        rules: async () => (await guard.rules()).map((rules) => ({ ...rules, prefix: rules.prefix + path })),
        onExposed: (inner) => guard.onExposed(path + inner),
      });
      await git(indexed, ["read-tree", "-i", `--prefix=${path}`, tree]);
    }
    for (const path of submodules.filter((each) => !exposed.has(each))) {
      const submodule = await openNested(repository, path, store);
      const commit = submodule && (await submoduleCommit(submodule, path, store, guard));
      if (commit) await git(context, ["update-index", "--cacheinfo", "160000", commit, path]);
    }
    return git(context, ["write-tree", "--missing-ok"]);
  });
}

async function refuseTooMuch(root: string, untracked: string[]): Promise<void> {
  const refuse = (what: string, example = ""): never => {
    throw new UserError(
      "too-large",
      advise(
        "The untracked files {0} (among them {1}); add what is not work to .gitignore, or verify with --committed.",
        "The untracked files {0} (among them {1}); add what is not work to .gitignore.",
        what,
        readableName(example),
      ),
    );
  };
  if (untracked.length > MOST_UNTRACKED_FILES) refuse("number more than 100,000", untracked[untracked.length >> 1]);
  const prefix = Buffer.from(`${root}/`);
  const sizeOf = (name: string): Promise<number> =>
    lstat(Buffer.concat([prefix, Buffer.from(name, "latin1")])).then(
      ({ size }) => size,
      () => 0,
    );
  let total = 0;
  for (let start = 0; start < untracked.length; start += 500) {
    const sizes = await Promise.all(untracked.slice(start, start + 500).map(sizeOf));
    total = sizes.reduce((sum, size) => sum + size, total);
    if (total > MOST_UNTRACKED_BYTES)
      refuse("hold more than 1 GB", untracked[start + sizes.indexOf(Math.max(...sizes))]);
  }
}

/** Git compares the content of files that are as new as the index, so the copy must not seem newer than it is. */
async function copyIndex(source: string, copy: string): Promise<void> {
  if (!existsSync(source)) return;
  const seconds = Math.floor((await stat(source)).mtimeMs / 1000);
  await copyFile(source, copy);
  await utimes(copy, seconds, seconds);
}

/** Stages every edit, also of files that git was told not to look at. Returns the paths of the submodules. */
async function updateTracked(context: GitContext): Promise<string[]> {
  const listing = `\0${(await gitBytes(context, ["ls-files", "-z", "-v", "--stage"])).toString("latin1")}`;
  const matching = (entry: RegExp): string[] => [...listing.matchAll(entry)].map((match) => match[1] ?? "");
  await updateIndex(context, ["--no-assume-unchanged"], matching(/\0[a-z] [^\t]+\t([^\0]+)/g));
  // A file that a sparse checkout leaves out is absent but not deleted.
  const skipped = matching(/\0[Ss] [^\t]+\t([^\0]+)/g).filter(presentIn(context.directory));
  await updateIndex(context, ["--no-skip-worktree"], skipped);
  await git(context, ["add", "--update"]);
  return matching(/\0. 160000 [^\t]+\t([^\0]+)/g).map(readableName);
}

async function updateIndex(context: GitContext, flags: string[], names: string[]): Promise<void> {
  const input = Buffer.from(asRecords(names), "latin1");
  if (names.length > 0) await git(context, ["update-index", ...flags, "-z", "--stdin"], { input });
}

function presentIn(root: string): (path: string) => boolean {
  const folders = new Map<string, boolean>();
  return (name) => {
    const path = readableName(name);
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, existsSync(join(root, folder)));
    return folders.get(folder) === true && existsSync(join(root, path));
  };
}

/** A submodule with uncommitted work gets a commit of ours, so that the work's tree changes with it. */
async function submoduleCommit(submodule: Repository, path: string, store: GitContext, outer: Guard): Promise<string> {
  // Its base is the commit that the outer base records for it, where the submodule has that.
  const recorded = async ({ repository, commit, prefix }: RuleCommit): Promise<RuleCommit[]> => {
    const link = await ask(repository, ["rev-parse", "-q", "--verify", `${commit}:${prefix}${path}`]);
    return link && (await resolveCommit(submodule, link)) ? [{ repository: submodule, commit: link, prefix: "" }] : [];
  };
  const [head, tree] = await Promise.all([
    resolveCommit(submodule, "HEAD"),
    writeWorkingTree(submodule, store, {
      ...outer,
      rules: async () => (await Promise.all((await outer.rules()).map(recorded))).flat(),
      onExposed: (inner) => outer.onExposed(`${path}/${inner}`),
    }),
  ]);
  if (head && tree === (await git(store, ["rev-parse", `${head}^{tree}`]))) return head;
  return commitTree(store, tree, "Uncommitted work", head);
}

/** The files that the index has and HEAD has not, apart from those that were moved. */
async function listStaged(context: GitContext): Promise<string[]> {
  const args = ["diff-index", "-z", "--cached", "--name-only", "--find-renames=100%", "--diff-filter=A", "HEAD", "--"];
  // A nested repository may have no commit yet.
  return listNames(context, args).catch(() => listNames(context, ["ls-files", "-z"]));
}
