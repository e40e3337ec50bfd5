import { gitBytes, type Repository } from "./repository";

/** Stands for the content of a file that the work's own commits changed too. */
const SHARED = "shared";

/**
 * The files that other people's commits after `since` changed, by Latin-1 path. Each has the id of the content that they
 * left, which is "" for a file that they deleted, or else SHARED.
 */
export async function readPulledFiles(
  repository: Repository,
  since: string,
  isPulled: (commit: string) => boolean,
): Promise<Map<string, string>> {
  const listing = ["-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--format=%H"];
  const commits = ["--no-merges", "--topo-order", "--reverse", "HEAD", `^${since}`, "--"];
  const log = (await gitBytes({ directory: repository.root }, ["log", ...listing, ...commits])).toString("latin1");
  const [pulled, own] = [new Map<string, string>(), new Set<string>()];
  let commit = "";
  for (const [, next, blob = "", path = ""] of log.matchAll(/(?:(\w{40,})\0\n)?:\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0/g)) {
    commit = next ?? commit;
    if (isPulled(commit)) pulled.set(path, blob.replace(/^0+$/, ""));
    else own.add(path);
  }
  for (const path of own) if (pulled.has(path)) pulled.set(path, SHARED);
  return pulled;
}
