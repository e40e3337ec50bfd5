import { readFile } from "node:fs/promises";
import { git, withEnvironment } from "./repository";

export interface RepositorySources {
  /** A folder whose files become the commit on main. It is only read. */
  base: string;
  /** More files for that commit, by path. */
  added: Record<string, string>;
  /** A file whose patch becomes the commit on the checked-out branch "work". */
  patch: string;
}

/** Makes a repository of two commits in an empty folder, whatever the user's git settings are. */
export async function buildRepository(directory: string, { base, added, patch }: RepositorySources): Promise<void> {
  const context = {
    directory,
    environment: { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" },
    settings: ["user.name=Developer", "user.email=developer@localhost"],
  };
  const commit = (message: string): Promise<string> =>
    git(context, ["commit", "--quiet", "--allow-empty", "-m", message]);
  await git(context, ["init", "--quiet", "--template=", "--initial-branch=main"]);
  // A user's own setting must not make the checkout look changed afterwards.
  await git(context, ["config", "core.autocrlf", "false"]);
  const inBase = withEnvironment(
    { ...context, directory: base },
    { GIT_DIR: `${directory}/.git`, GIT_WORK_TREE: base },
  );
  await git(inBase, ["add", "--all", "--force", "--", ".", ":(exclude,glob)**/__pycache__/**"]);
  for (const [path, input] of Object.entries(added)) {
    const blob = await git(context, ["hash-object", "-w", "--stdin"], { input });
    await git(context, ["update-index", "--add", "--cacheinfo", "100644", blob, path]);
  }
  await commit("Base");
  await git(context, ["symbolic-ref", "HEAD", "refs/heads/work"]);
  await git(context, ["update-ref", "HEAD", "main"]);
  await git(context, ["apply", "--cached", "--whitespace=nowarn"], { input: await readFile(patch) });
  await commit("Work");
  await git(context, ["reset", "--quiet", "--hard"]);
}
