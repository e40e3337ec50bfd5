import { constants, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { decodeText, type FileSource } from "../domain/change";
import { digest } from "../domain/hash";
import { type Message, say } from "../domain/message";
import { foldersAbove } from "../domain/paths";
import { listSome, oneLine, splitLines } from "../domain/text";
import { writeWhole } from "../store/write";
import { openStore } from "./objects";
import {
  asRecords,
  type GitContext,
  gitBytes,
  gitRecords,
  type Repository,
  resolveCommit,
  withEnvironment,
} from "./repository";
import { commitSource } from "./trees";
import type { Work } from "./work";

/** A commit whose ignore rules count. `prefix` is where a nested repository lies among its paths. */
export interface RuleCommit {
  repository: Repository;
  commit: string;
  prefix: string;
}

/** Keeps files that the base ignores out of the tree, whatever the branch has done to its ignore rules. */
export interface Guard {
  /** The outermost one, whose store reads every commit. */
  repository: Repository;
  /** Called only where there is an uncommitted new file. */
  rules(): Promise<RuleCommit[]>;
  onExposed(path: string): void;
}

/**
 * Of uncommitted new files, those that HEAD's or a base's rules ignore and today's do not, such as `.env` after an agent
 * has overwritten `.gitignore`.
 */
export async function findExposed(repository: Repository, guard: Guard, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const store = await openStore(guard.repository);
  const memory = join(store.directory, `exposed-${digest(repository.root)}`);
  const slipped = new Set((await readFile(memory, "utf8").catch(() => "")).split("\0"));
  const [head, bases] = await Promise.all([resolveCommit(repository, "HEAD"), guard.rules()]);
  const own =
    head && !bases.some(({ commit, prefix }) => commit === head && !prefix)
      ? [{ repository, commit: head, prefix: "" }]
      : [];
  const earlier = [...bases, ...own].map((rules) => ({
    ...rules,
    files: commitSource(guard.repository, rules.commit),
  }));
  const ignored = await Promise.all(
    earlier.map(async (rules) => {
      const { repository: owner, files, prefix } = rules;
      if (!prefix && !paths.some((path) => slipped.has(path)) && (await hasSameRules(store, rules, paths))) return [];
      const context = { directory: owner.root, environment: { GIT_DIR: owner.gitDirectory } };
      const covered = await ignoredUnder(
        context,
        store.directory,
        files,
        paths.map((path) => prefix + path),
      );
      return covered.map((path) => path.slice(prefix.length));
    }),
  );
  const exposed = new Set(ignored.flat());
  if (exposed.size === 0) return exposed;
  // A staged file that today's rules ignore too was added by force, unless it slipped in while its rule was gone.
  for (const path of await listIgnored({ directory: repository.root }, [...exposed])) {
    if (!slipped.has(path)) exposed.delete(path);
  }
  // What a commit holds is no secret, and a merge in progress stages it as new.
  for (const { files, prefix } of earlier) {
    for (const path of await files.list()) if (path.startsWith(prefix)) exposed.delete(path.slice(prefix.length));
  }
  if (exposed.size > 0) await writeWhole(memory, asRecords([...exposed]));
  return exposed;
}

/** Tells the person what `findExposed` kept out of the work. */
export function describeExposed({ exposed }: Work): Message[] {
  if (exposed.length === 0) return [];
  return [
    say(
      "Left out of the work and not sent, because the base ignores them: {0}. The next commit could take them in, so ignore and unstage what is private; a file that is meant to be shared counts once it is committed.",
      listSome(exposed.map((path) => oneLine(path, 120))),
    ),
  ];
}

/** Of `paths`, those that the `.gitignore` files among `files` cover. They are laid out under `temporary` for git. */
export async function ignoredUnder(
  context: GitContext,
  temporary: string,
  files: FileSource,
  paths: string[],
): Promise<string[]> {
  const directory = await mkdtemp(join(temporary, "temporary-"));
  try {
    for (const [path, rules] of await files.read(ignoreFilesFor(paths))) {
      await mkdir(dirname(join(directory, path)), { recursive: true });
      await writeFile(join(directory, path), rules);
    }
    return await listIgnored({ ...withEnvironment(context, { GIT_WORK_TREE: directory }), directory }, paths);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/**
 * Of files that are on the disk and not in the work, those that the branch itself kept out of git: behind a link or a
 * submodule of its making, or by an ignore rule that the base does not have.
 */
export async function hiddenByBranch(work: Work, paths: string[]): Promise<string[]> {
  const isBehindChange = (path: string): boolean => work.changes.some((change) => path.startsWith(`${change.path}/`));
  const others = paths.filter((path) => !isBehindChange(path));
  if (others.length === 0) return paths;
  // Git refuses a path beyond a link, and such a link is the base's.
  const options = { input: asRecords(others.map((path) => `./${path}`)), answers: [1, 128] };
  const records = await gitRecords(
    { directory: work.repository.root },
    ["check-ignore", "-z", "--verbose", "--stdin", "--no-index"],
    options,
  );
  const hidden = paths.filter(isBehindChange);
  for (let start = 0; start < records.length; start += 4) {
    const [source = "", , pattern = "", path = ""] = records.slice(start, start + 4);
    // The user's own lists are .git/info/exclude and a global file, which git names by its whole path.
    if (posix.basename(source) !== ".gitignore" || /^(\/|\w:)/.test(source)) continue;
    const atBase = (await work.baseFiles.read([source])).get(source);
    const rules = atBase ? splitLines(decodeText(atBase)) : [];
    if (!rules.some((rule) => rule.trim() === pattern.trim())) hidden.push(posix.normalize(path));
  }
  return hidden;
}

async function listIgnored(context: GitContext, paths: string[]): Promise<string[]> {
  // The leading "./" keeps a name that starts with a colon from being read as pathspec magic.
  const options = { input: asRecords(paths.map((path) => `./${path}`)), answers: [1] };
  return (await gitRecords(context, ["check-ignore", "-z", "--stdin", "--no-index"], options)).map((path) =>
    path.slice(2),
  );
}

/** The usual case, told without listing the commit's files. Git reads no `.gitignore` through a link. */
async function hasSameRules(store: GitContext, { repository, commit }: RuleCommit, paths: string[]): Promise<boolean> {
  const names = ignoreFilesFor(paths);
  let expected = "";
  for (const name of names) {
    const rules = await readFile(join(repository.root, name), { flag: constants.O_NOFOLLOW }).catch(() => undefined);
    expected += rules ? `blob\n${rules}\n` : `${commit}:${name} missing\n`;
  }
  const input = names.map((name) => `${commit}:${name}\n`).join("");
  return String(await gitBytes(store, ["cat-file", "--batch=%(objecttype)"], { input })) === expected;
}

function ignoreFilesFor(paths: string[]): string[] {
  return [...new Set(paths.flatMap(foldersAbove))].map((folder) => posix.join(folder, ".gitignore"));
}

/** The user's ignored files, and ignored folders with a "/" at the end. */
export function listIgnoredOnDisk({ root }: Repository): Promise<string[]> {
  return gitRecords({ directory: root }, [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ]);
}
