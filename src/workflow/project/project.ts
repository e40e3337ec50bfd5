import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { packageFolder } from "../../contract/identity";
import { decodeText } from "../../domain/change";
import { CONFIG_FILE, Config } from "../../domain/config";
import { parseJsonFile } from "../../domain/json-file";
import type { Task, TaskList } from "../../domain/task";
import { cacheFolder, openRepository, type Repository } from "../../git";
import { readSteeringFiles } from "../agreement/steering";
import { discoverTasks } from "./discover";
import { withRequests } from "./requests";

/** A repository with the tasks that its working tree held when it was opened, and its stored requests. Open it again to see changes. */
export interface Project extends TaskList {
  repository: Repository;
  /** Task folders besides the usual ones. */
  folders: string[];
  /** The package of a monorepo that was opened, such as "packages/api/", or "" for the whole repository. */
  home: string;
}

const MANIFESTS = [
  "package.json",
  "pyproject.toml",
  "Cargo.toml",
  "go.mod",
  "pom.xml",
  "build.gradle",
  "build.gradle.kts",
];

export interface ProjectOptions {
  /** The user's own task folders, such as a backlog outside the repository. */
  taskFolders?: string[];
  /** Where the person is, if that is not the folder which names the repository. */
  directory?: string;
}

export async function openProject(directory: string, options: ProjectOptions = {}): Promise<Project> {
  return projectIn(await openRepository(directory), { directory, ...options });
}

export async function projectIn(repository: Repository, options: ProjectOptions = {}): Promise<Project> {
  const { taskFolders = [], directory = repository.root } = options;
  const bytes = (await readSteeringFiles(repository.root, [CONFIG_FILE])).get(CONFIG_FILE);
  const config = parseJsonFile(CONFIG_FILE, bytes ? decodeText(bytes) : "", Config);
  const folders = [...(config.value?.task_folders ?? []), ...taskFolders];
  const { tasks, problems } = await discoverTasks(repository.root, { folders, cacheFolder: cacheFolder(repository) });
  const steps = relative(repository.root, await realpath(directory))
    .split(sep)
    .filter(Boolean);
  const home = steps
    .map((_, index) => `${steps.slice(0, index + 1).join("/")}/`)
    .findLast(
      (folder) =>
        hasManifest(repository, folder) ||
        tasks.some(({ file }) => packageFolder(file) === folder || areSiblings(packageFolder(file), folder)),
    );
  return withRequests({
    repository,
    folders,
    home: home ?? "",
    tasks,
    problems: config.problem ? [config.problem, ...problems] : problems,
  });
}

/** Leaves out the tasks of other packages than the one that was opened. They can still be asked for by name. */
export function withoutOtherPackages({ repository, home, tasks: all }: Project, tasks: Task[]): Task[] {
  if (!home) return tasks;
  const hasOwn = all.some(({ file }) => file.startsWith(home));
  return tasks.filter(({ file }) => {
    const folder = packageFolder(file);
    if (isAbsolute(file) || file.startsWith(home) || home.startsWith(folder)) return true;
    // A folder such as docs/ may hold the backlog of every package.
    return !hasOwn && !hasManifest(repository, folder) && !areSiblings(folder, home);
  });
}

/** Of several candidates, those in the package that was opened, if there are any. */
export function preferHome({ home }: Project, tasks: Task[]): Task[] {
  const inside = tasks.filter(({ file }) => file.startsWith(home));
  return home && inside.length > 0 ? inside : tasks;
}

/** Such as packages/api/ and packages/web/, but not src/ and docs/. */
function areSiblings(first: string, second: string): boolean {
  return posix.dirname(first) === posix.dirname(second) && posix.dirname(first) !== ".";
}

function hasManifest({ root }: Repository, folder: string): boolean {
  return MANIFESTS.some((name) => existsSync(join(root, folder, name)));
}
