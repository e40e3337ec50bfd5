import { UserError } from "../domain/errors";
import type { Message } from "../domain/message";
import type { Remote } from "../git/remotes";

/** A tracker: one file that turns a reference into an issue, listed in `index.ts`. */
export interface Source {
  /** The key of its credentials. */
  name: string;
  label: string;
  /** The vendor's own service: the host of its pages, and the address of its API. Absent if each customer has one. */
  home?: { host: string; address: string };
  /** It holds repositories too, so a remote on it gives `#12` its meaning. */
  hostsCode?: boolean;
  /** What the user gives. The environment is read, and the editor's prompts are made, from these. */
  credentials: Credential[];
  /** The editor's sign-in that gives the token for the vendor's own service. */
  signIn?: { provider: string; scopes: string[] };
  /** The value of the `Authorization` header, if the token is not a bearer token. */
  authorization?(credentials: Credentials): string;
  /** Undefined for a reference that is not this tracker's. It makes no request. */
  locate(reference: string, access: Access): Located | undefined;
}

export interface Credential {
  name: keyof Credentials;
  /** What to ask the person for. */
  prompt: Message;
  /** The first of these that is set counts. */
  variables: string[];
  /** Nothing can be read without it. */
  required?: boolean;
}

/** Only `token` is a secret. It belongs to `address`, or with no address to the vendor's own service. */
export interface Credentials {
  address?: string;
  user?: string;
  token?: string;
}

/** All that a source may use. The caller hands it in; nothing here reads the environment or the disk. */
export interface Access {
  /** By the source's name. They come from the user, never from the repository. */
  credentials: Record<string, Credentials | undefined>;
  /** The repository's, the likeliest home of its issues first. */
  remotes: Remote[];
  fetch: typeof fetch;
  signal?: AbortSignal;
  /** How long one request may take. */
  timeoutMs?: number;
}

export interface Located {
  /** The same for every way of writing the reference, so a task can be stored under it. */
  key: string;
  read(): Promise<Issue>;
}

export interface Issue {
  /** As people write it: `#12`, `owner/repo#12` if it is another repository's, or `ENG-123`. */
  id: string;
  title: string;
  url?: string;
  /** Markdown that anybody may have written. */
  body: string;
  /** Its sub-issues, but for those that were dropped as unwanted. */
  parts: Issue[];
  /** It is the description of a pull request that closes no issue: the author's own account of the work. */
  isAuthorsAccount?: boolean;
}

/**
 * - `unreachable`: no network, an outage or a rate limit. What was fetched earlier can stand in.
 * - `no-token`: credentials are missing or refused, or the issue is hidden from someone who has none.
 * - `no-issue`: the tracker has answered, and has no such thing for this token.
 */
export type SourceErrorCode = "unreachable" | "no-token" | "no-issue";

export class SourceError extends UserError {
  constructor(
    code: SourceErrorCode,
    text: Message,
    /** The name of the source, so that the editor can ask for its credentials. */
    readonly source: string,
    /** The tracker's HTTP status, if it answered. */
    readonly status?: number,
  ) {
    super(code, text);
  }
}
