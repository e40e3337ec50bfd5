import { decodeText } from "../../domain/change";
import { CONFIG_FILE, Config } from "../../domain/config";
import { parseJsonFile } from "../../domain/json-file";
import type { TaskList } from "../../domain/task";
import { cacheFolder, openRepository, type Repository } from "../../git";
import { readSteeringFiles } from "../../store/steering-files";
import { discoverTasks } from "./discover";

/** A repository with the tasks that its working tree held when it was opened. Open it again to see changes. */
export interface Project extends TaskList {
  repository: Repository;
  /** Task folders besides the usual ones. */
  folders: string[];
}

export interface ProjectOptions {
  /** The user's own task folders, such as a backlog outside the repository. */
  taskFolders?: string[];
}

export async function openProject(directory: string, options: ProjectOptions = {}): Promise<Project> {
  return projectIn(await openRepository(directory), options);
}

export async function projectIn(repository: Repository, { taskFolders = [] }: ProjectOptions = {}): Promise<Project> {
  const bytes = (await readSteeringFiles(repository.root, [CONFIG_FILE], () => false)).get(CONFIG_FILE);
  const config = parseJsonFile(CONFIG_FILE, bytes ? decodeText(bytes) : "", Config);
  const folders = [...(config.value?.task_folders ?? []), ...taskFolders];
  const { tasks, problems } = await discoverTasks(repository.root, { folders, cacheFolder: cacheFolder(repository) });
  return { repository, folders, tasks, problems: config.problem ? [config.problem, ...problems] : problems };
}
