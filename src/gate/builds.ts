// What commands built beside the work, and whether the base was built as well.
import type { Change } from "../domain/change";
import type { CommandEntry, Ledger } from "../domain/ledger";
import { isTestPath } from "../domain/paths";
import { readTestRun } from "./test-runs";

const OUTPUT_FOLDER =
  /^(.*\/)?(dist|_?build|out|lib|target|bin|obj|gen|generated|public|\.next|\.output|\.svelte-kit)(?=\/|$)/;
const NOT_FOUND = /(?:Cannot find module|ENOENT: no such file or directory, \w+|No such file or directory:) '([^']+)'/;

/** The project may read what lies in its own folder without any command naming it. */
export function hasBuilt(entry: CommandEntry): boolean {
  const { touched, regenerated = [] } = entry;
  return listMade(entry).length + touched.length + regenerated.length > 0 && readTestRun(entry) === undefined;
}

/** A command that the base needs too, before anything that came after it can be compared. */
export function isBuild(entry: CommandEntry): boolean {
  const { on, by, exitCode, background, besideServer, touched } = entry;
  const isSound = by === "pinned" || (by === "verifier" && touched.length === 0 && !besideServer);
  return on === "branch" && isSound && exitCode === 0 && !background && hasBuilt(entry);
}

/** Whether a command that went wrong on the base may have done so only for want of what was built on the branch. */
export function lacksBuild(onBase: CommandEntry, ledger: Ledger, changes: Change[]): boolean {
  const earlier = ledger.slice(0, ledger.indexOf(onBase)).filter((entry) => entry.kind === "command");
  const own = earlier.findLastIndex(({ on, command }) => on === "branch" && command === onBase.command);
  const builds = earlier
    .slice(0, own)
    .filter((entry) => entry.command !== onBase.command && (isBuild(entry) || isSetup(entry)))
    .map((here) => ({ here, there: earlier.findLast(({ on, command }) => on === "base" && command === here.command) }));
  const isUnbuilt = builds.some(
    ({ here, there }) =>
      there?.exitCode !== 0 &&
      (hasMigrated(here) || listOutput(here).some((path) => !there || !listOutput(there).includes(path))),
  );
  if (isUnbuilt) return true;

  const lacking = NOT_FOUND.exec(onBase.output)?.[1];
  if (!lacking) return false;
  const built = builds.flatMap(({ there }) => (there?.exitCode === 0 ? listOutput(there) : []));
  if (built.some((folder) => `/${lacking}`.includes(`/${folder}/`))) return false;
  // The work did not add that file either, so some command that was not repeated must have made it.
  const stem = (path: string): string => path.replace(/(\/index)?(\.\w+)?$/, "").replace(/^(\.\.?\/)+/, "");
  const added = changes
    .filter(({ status }) => status === "added" || status === "renamed")
    .map(({ path }) => stem(path));
  return !added.some((path) => `/${stem(lacking)}`.endsWith(`/${path}`) || path.endsWith(`/${stem(lacking)}`));
}

export function isInRepository(path: string): boolean {
  return !/^(\$SCRATCH|\/tmp)\//.test(path);
}

function isSetup({ on, by }: CommandEntry): boolean {
  return on === "branch" && by === "setup";
}

/** What the setup command stores in a database is a build too, though it leaves no file. */
function hasMigrated(entry: CommandEntry): boolean {
  return isSetup(entry) && entry.exitCode === 0 && !!entry.changedData;
}

function listMade({ left = [] }: CommandEntry): string[] {
  return left.map(({ path }) => path).filter((path) => isInRepository(path) && !isTestPath(path));
}

/** All that the setup command makes is a build. Of another command's files, most are what the feature under test wrote. */
function listOutput(entry: CommandEntry): string[] {
  return listMade(entry).flatMap(
    (path) => OUTPUT_FOLDER.exec(path)?.[0] ?? (entry.by === "setup" ? path.replace(/\/.*/, "") : []),
  );
}
