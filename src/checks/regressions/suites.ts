import { quote } from "shell-quote";
import { type Change, type Diff, decodeText } from "../../domain/change";
import { RUNNERS, RUNNERS_BY_LANGUAGE } from "./runners";
import type { Folder, Runner } from "./runners/runner";

export const NOT_A_PROJECT =
  /(^|\/)(node_modules|vendor|third[_-]party|testdata|_*fixtures?_*|examples?|samples?|templates?|tests?|docs?)\//;
/** With more projects than this in one language, only those that the branch changed are run. */
const MOST_PROJECTS = 6;
const ANY_MANIFEST = new RegExp(RUNNERS.flatMap(({ manifest }) => manifest?.source ?? []).join("|"), "i");

/** Finds the test command of each outermost project in the base's manifests. */
export async function findTestCommands({ baseFiles, changes }: Diff): Promise<string[]> {
  const paths = (await baseFiles.list()).filter((path) => !path.includes("node_modules/"));
  const open = (prefix: string): Folder => ({
    files: prefix ? paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length)) : paths,
    read: async (path) => decodeText((await baseFiles.read([prefix + path])).get(prefix + path) ?? Buffer.alloc(0)),
  });
  const allManifests = paths.filter((path) => ANY_MANIFEST.test(nameOf(path)) && !NOT_A_PROJECT.test(path));
  const commands: string[] = [];
  for (const runners of RUNNERS_BY_LANGUAGE) {
    const manifests = allManifests.filter((path) => runners.some((each) => marks(path, each)));
    const prefixes = [...new Set(manifests.map((path) => path.slice(0, path.lastIndexOf("/") + 1)))].sort();
    const found = new Map<string, string>();

    for (const prefix of prefixes.length > 0 ? prefixes : [""]) {
      if ([...found.keys()].some((outer) => prefix.startsWith(outer))) continue;
      const command = await findCommand(runners, open(prefix), (runner) =>
        manifests.some((path) => path === prefix + nameOf(path) && marks(path, runner)),
      );
      if (command) found.set(prefix, prefix ? `cd ${quote([prefix.slice(0, -1)])} && ${command}` : command);
    }
    for (const [prefix, command] of found) {
      if (found.size <= MOST_PROJECTS || changes.some(({ path }) => path.startsWith(prefix))) commands.push(command);
    }
  }
  return commands;
}

function marks(path: string, { manifest }: Runner): boolean {
  return manifest?.test(nameOf(path)) ?? false;
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

async function findCommand(
  runners: Runner[],
  folder: Folder,
  isMarked: (runner: Runner) => boolean,
): Promise<string | undefined> {
  for (const runner of runners) {
    const command = (runner.needsNoManifest || isMarked(runner)) && (await runner.findCommand?.(folder));
    if (command) return command;
  }
  return undefined;
}

/** The files to narrow a run to. Undefined if one changed whose effect no runner can trace, such as data or a deleted file. */
export function findNarrowing(changes: Change[]): string[] | undefined {
  const code = changes.filter(({ path }) => !/\.(md|mdx|rst)$/.test(path));
  const isTraced = ({ path, status }: Change): boolean =>
    (status === "added" || status === "modified") &&
    RUNNERS.some(({ narrows }) => narrows?.test(path)) &&
    !RUNNERS.some(({ settings }) => settings?.test(path));
  return code.length > 0 && code.every(isTraced) ? code.map(({ path }) => path) : undefined;
}
