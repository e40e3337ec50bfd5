import { execFile } from "node:child_process";
import { promisify } from "node:util";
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

/** Whether a host means something as it stands. SSH is asked about any other, which may be an alias. */
type IsKnown = (host: string) => boolean;

/** The remotes that are on some host, the likeliest home of the issues first. */
export async function listRemotes(repository: Repository, isKnown?: IsKnown): Promise<Remote[]> {
  const lines = (await ask(repository, ["remote", "--verbose"])).matchAll(/^(\S+)\t(.+) \(fetch\)/gm);
  const remotes = await Promise.all([...lines].map(([, name = "", url = ""]) => resolveRemote(name, url, isKnown)));
  return remotes
    .flatMap((remote) => remote ?? [])
    .sort((a, b) => LIKELIEST.indexOf(b.name) - LIKELIEST.indexOf(a.name));
}

export async function readHead(repository: Repository, isKnown?: IsKnown): Promise<Head> {
  const [local, commit] = await Promise.all([currentBranch(repository), resolveCommit(repository, "HEAD")]);
  if (!local) return { branch: "", commit };
  const format = "--format=%(push:remotename)%00%(push:lstrip=3)";
  const [name = "", pushed] = (await ask(repository, ["for-each-ref", format, `refs/heads/${local}`])).split("\0");
  const followed = await ask(repository, ["config", `branch.${local}.merge`]);
  const number = /^refs\/pull\/(\d+)\/head$/.exec(followed)?.[1];
  // A branch that only started from a remote's tells nothing of where it goes. `gh pr checkout` sets a URL for a name.
  const named =
    pushed || number ? (await listRemotes(repository, isKnown)).find((each) => each.name === name) : undefined;
  const remote = named ?? (await resolveRemote("", name, isKnown));
  return { branch: pushed || local, commit, remote, pullRequest: number ? Number(number) : undefined };
}

export function parseRemote(name: string, url: string): Remote | undefined {
  const { hostname, pathname = "" } = toUrl(url) ?? {};
  const path = pathname.replace(/^\/|(\.git)?\/*$/g, "");
  return hostname && path ? { name, host: hostname.toLowerCase(), path } : undefined;
}

/** `ssh -G` prints its settings for a host, and connects to nothing. With no ssh the name stands. */
async function resolveRemote(name: string, url: string, isKnown: IsKnown = () => true): Promise<Remote | undefined> {
  const remote = parseRemote(name, url);
  const { protocol = "", hostname = "" } = toUrl(url) ?? {};
  if (!remote || isKnown(remote.host) || !protocol.includes("ssh") || !/^\w[\w.-]*$/.test(hostname)) return remote;
  const printed = await promisify(execFile)("ssh", ["-G", hostname], { timeout: 5000, windowsHide: true }).catch(
    () => undefined,
  );
  return { ...remote, host: /^hostname (\S+)/m.exec(printed?.stdout ?? "")?.[1]?.toLowerCase() ?? remote.host };
}

function toUrl(url: string): URL | undefined {
  // The short form for SSH is user@host:path. One letter before the colon is a Windows drive.
  const full = url.includes("://") ? url : url.replace(/^([^/:]{2,}):\/?/, "ssh://$1/");
  return URL.canParse(full) ? new URL(full) : undefined;
}
