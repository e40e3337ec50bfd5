import { ask, currentBranch, type Repository, resolveCommit } from "./repository";

/** A remote without the login that its URL may hold. */
export interface Remote {
  name: string;
  /** In lower case, with no port. */
  host: string;
  /** Such as `owner/repo`. */
  path: string;
}

/** What a pull request for the checked-out work would be made from. */
export interface Head {
  /** The branch's name at the remote, or "" on a detached checkout. */
  branch: string;
  commit?: string;
  /** Where the branch is pushed, if git knows. */
  remote?: Remote;
  /** The number, if the branch follows `refs/pull/N/head`. */
  pullRequest?: number;
}

/** In a fork, issues and pull requests are at `upstream`. */
const LIKELIEST = ["origin", "upstream"];

/** The remotes that are on some host, the likeliest home of the issues first. */
export async function listRemotes(repository: Repository): Promise<Remote[]> {
  const lines = (await ask(repository, ["remote", "--verbose"])).matchAll(/^(\S+)\t(.+) \(fetch\)/gm);
  return [...lines]
    .flatMap(([, name = "", url = ""]) => parseRemote(name, url) ?? [])
    .sort((a, b) => LIKELIEST.indexOf(b.name) - LIKELIEST.indexOf(a.name));
}

export async function readHead(repository: Repository): Promise<Head> {
  const [local, commit] = await Promise.all([currentBranch(repository), resolveCommit(repository, "HEAD")]);
  if (!local) return { branch: "", commit };
  const format = "--format=%(push:remotename)%00%(push:lstrip=3)";
  const [name = "", pushed] = (await ask(repository, ["for-each-ref", format, `refs/heads/${local}`])).split("\0");
  const followed = await ask(repository, ["config", `branch.${local}.merge`]);
  const number = /^refs\/pull\/(\d+)\/head$/.exec(followed)?.[1];
  // A branch that only started from a remote's tells nothing of where it goes. `gh pr checkout` sets a URL for a name.
  const named = pushed || number ? (await listRemotes(repository)).find((each) => each.name === name) : undefined;
  const remote = named ?? parseRemote("", name);
  return { branch: pushed || local, commit, remote, pullRequest: number ? Number(number) : undefined };
}

export function parseRemote(name: string, url: string): Remote | undefined {
  // The short form for SSH is user@host:path. One letter before the colon is a Windows drive.
  const full = url.includes("://") ? url : url.replace(/^([^/:]{2,}):\/?/, "ssh://$1/");
  if (!URL.canParse(full)) return undefined;
  const { hostname, pathname } = new URL(full);
  const path = pathname.replace(/^\/|(\.git)?\/*$/g, "");
  return hostname && path ? { name, host: hostname.toLowerCase(), path } : undefined;
}
