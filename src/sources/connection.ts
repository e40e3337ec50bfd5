import { z } from "zod";
import { isLoopback } from "../domain/config";
import { UserError } from "../domain/errors";
import { advise, type Message, say } from "../domain/message";
import { oneLine } from "../domain/text";
import { type Access, type Credentials, type Source, SourceError, type SourceErrorCode } from "./source";

const TIMEOUT_MS = 30_000;
const MOST_BYTES = 20_000_000;
const MOST_PAGES = 100;
const JSON_HEADERS = { accept: "application/json", "content-type": "application/json" };

const GraphReply = z.object({
  data: z.unknown().optional(),
  errors: z.object({ message: z.string() }).loose().array().nullish(),
});

/** One tracker at one address. Every request goes through here, which alone adds the token. */
export class Connection {
  /** With no slash at its end. */
  readonly address: string;
  private readonly url: URL;

  private constructor(
    private readonly source: Source,
    private readonly access: Access,
    private readonly credentials: Credentials,
    /** What is asked for, such as `#12`, for the messages. */
    private readonly subject: string,
  ) {
    this.url = parseAddress(source, credentials.address ?? source.home?.address ?? "");
    this.address = this.url.origin + this.url.pathname.replace(/\/+$/, "");
  }

  /**
   * Connects to what serves `host`, or with no host to the user's own tracker. A host from a link or a remote is only
   * ever compared: it is asked if it is the vendor's or the one that the user named, and refused otherwise.
   */
  static open(source: Source, access: Access, subject: string, host?: string): Connection {
    const credentials = access.credentials[source.name] ?? {};
    const missing = findMissing(source, access);
    if (missing) {
      const text = advise(
        "Reading {0} from {1} needs credentials; set {2}.",
        "Reading {0} from {1} needs credentials; enter them and try again.",
        subject,
        source.label,
        missing,
      );
      throw new SourceError("no-token", text, source.name);
    }
    if (host === undefined || isOwnHost(source, access, host))
      return new Connection(source, access, credentials, subject);
    // The token belongs to the server that the user named, so the vendor's own service is asked without it.
    if (isVendorsHost(source, host)) return new Connection(source, access, {}, subject);
    const text = advise(
      "{0} is not the {1} server that you named, so it was not asked; if you trust it, set {2} to its address.",
      "{0} is not the {1} server that you named, so it was not asked; if you trust it, enter its address.",
      host,
      source.label,
      variablesFor(source, "address"),
    );
    throw new SourceError("no-token", text, source.name);
  }

  get hasToken(): boolean {
    return !!this.credentials.token;
  }

  /** Like `fetch`, with the body read already. It answers any status; `check` turns a bad one into its sentence. */
  readonly send = async (url: string, init: RequestInit = {}): Promise<Response> => {
    if (new URL(url).origin !== this.url.origin) throw this.unexpected();
    const headers = new Headers(init.headers);
    // The error of `Headers` would quote the token.
    if (/[^!-~]/.test(this.credentials.token ?? "")) throw this.refuse(401);
    const authorization = this.source.authorization?.(this.credentials) ?? `Bearer ${this.credentials.token}`;
    // This is the one header that `fetch` drops on a redirect to another origin.
    if (this.hasToken) headers.set("authorization", authorization);
    const { fetch, signal, timeoutMs = TIMEOUT_MS } = this.access;
    // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, and then it never fires.
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), timeoutMs);
    try {
      const response = await fetch(url, {
        ...init,
        headers,
        signal: AbortSignal.any(signal ? [signal, limit.signal] : [limit.signal]),
      });
      return new Response(response.body && (await this.readBody(response.body)), response);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof UserError) throw error;
      const text = say(
        "{0} could not be reached at {1}; check your network and try again.",
        this.source.label,
        this.url.host,
      );
      throw this.error("unreachable", text);
    } finally {
      clearTimeout(timer);
    }
  };

  async check(response: Response): Promise<Response> {
    if (response.ok) return response;
    const { status, headers } = response;
    const isLimited = status === 429 || (status === 403 && /rate limit/i.test(await response.text()));
    throw this.refuse(isLimited ? 429 : status, headers);
  }

  /** `path` follows the address. */
  async get<Reply>(path: string, shape: z.ZodType<Reply>): Promise<Reply> {
    return this.parse(await this.getJson(this.address + path).then(({ data }) => data), shape);
  }

  /** A GraphQL query. `statuses` gives the HTTP status that an error in the body stands for. */
  async query<Reply>(
    path: string,
    query: string,
    variables: object,
    shape: z.ZodType<Reply>,
    statuses: [RegExp, number][] = [],
  ): Promise<Reply> {
    const body = JSON.stringify({ query, variables });
    const response = await this.send(this.address + path, { method: "POST", headers: JSON_HEADERS, body });
    const reply = GraphReply.safeParse(
      await response
        .clone()
        .json()
        .catch(() => undefined),
    ).data;
    const errors = JSON.stringify(reply?.errors ?? "");
    const status = statuses.find(([pattern]) => pattern.test(errors))?.[1];
    if (status) throw this.refuse(status, response.headers);
    await this.check(response);
    // Beside an error, the data may lack sub-issues and not show it.
    const [error] = reply?.errors ?? [];
    if (!error) return this.parse(reply?.data, shape);
    const text = say(
      "{0} answered with an error; try again later: {1}",
      this.source.label,
      oneLine(error.message, 200),
    );
    throw this.error("unreachable", text);
  }

  /** Every item of a list whose pages are joined by `Link` headers. */
  async list<Item>(path: string, shape: z.ZodType<Item>, headers?: Record<string, string>): Promise<Item[]> {
    return this.collect(async (url = this.address + path) => {
      const { data, link } = await this.getJson(url, headers);
      const next = /<([^>]+)>;\s*rel="next"/.exec(link ?? "")?.[1];
      // Only the query is taken from the link. Behind a proxy it names a host that is not the user's.
      const query = next && URL.canParse(next, url) ? new URL(next, url).search : undefined;
      return { items: this.parse(data, shape.array()), next: query && new URL(query, url).href };
    });
  }

  /** Every item of a list, given how to read the page at a cursor. */
  async collect<Item>(
    page: (cursor?: string) => Promise<{ items: Item[]; next?: string | false | null }>,
  ): Promise<Item[]> {
    const all: Item[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const { items, next } = await page(cursor);
      all.push(...items);
      if (!next) return all;
      cursor = next;
    }
    throw this.unexpected();
  }

  parse<Reply>(data: unknown, shape: z.ZodType<Reply>): Reply {
    const parsed = shape.safeParse(data);
    if (!parsed.success) throw this.unexpected();
    return parsed.data;
  }

  /** The sentence for an HTTP status. A tracker that reports errors in another way names the status that fits. */
  refuse(status: number, headers?: Headers): SourceError {
    const [code, text] = this.explain(status, headers);
    return new SourceError(code, text, this.source.name, status);
  }

  private explain(status: number, headers?: Headers): [SourceErrorCode, Message] {
    const { label } = this.source;
    const variables = variablesFor(this.source, "token");
    if (status === 429) {
      const minutes = minutesToWait(headers);
      if (!minutes) return ["unreachable", say("{0}'s rate limit is used up; try again later.", label)];
      return ["unreachable", say("{0}'s rate limit is used up; try again in {1} min.", label, minutes)];
    }
    if (![401, 403, 404, 410].includes(status)) {
      const text = say("{0} answered with HTTP status {1} for {2}; try again later.", label, status, this.subject);
      return [status >= 500 || status === 407 || status === 408 ? "unreachable" : "no-issue", text];
    }
    if (status === 410) return ["no-issue", say("{0} was deleted from {1}; name another issue.", this.subject, label)];
    if (!this.hasToken) {
      const text = advise(
        "{0} does not show {1} without a token, so it is private or does not exist; set {2}.",
        "{0} does not show {1} without a token, so it is private or does not exist; sign in and try again.",
        label,
        this.subject,
        variables,
      );
      return ["no-token", text];
    }
    if (status === 401) {
      const text = advise(
        "{0} refused the token, which is wrong or has expired; set {1} to a new one.",
        "{0} refused the token, which is wrong or has expired; sign in again.",
        label,
        variables,
      );
      return ["no-token", text];
    }
    if (status === 403) {
      return [
        "no-token",
        say("{0} does not allow this token to do that with {1}; give it the permission.", label, this.subject),
      ];
    }
    const text = say(
      "{0} was not found in {1}: it was deleted, is private to others, or is mistyped; check it and the token's access.",
      this.subject,
      label,
    );
    return ["no-issue", text];
  }

  /** A login page of a hotel's network or a company's proxy is the usual cause, so it counts as being offline. */
  private unexpected(): SourceError {
    const text = say(
      "{0} did not answer as {1} does; check the address, and any proxy.",
      this.url.host,
      this.source.label,
    );
    return this.error("unreachable", text);
  }

  private error(code: SourceErrorCode, text: Message): SourceError {
    return new SourceError(code, text, this.source.name);
  }

  private async getJson(
    url: string,
    headers?: Record<string, string>,
  ): Promise<{ data: unknown; link: string | null }> {
    const response = await this.check(await this.send(url, { headers: { accept: "application/json", ...headers } }));
    return { data: await response.json().catch(() => undefined), link: response.headers.get("link") };
  }

  private async readBody(body: ReadableStream<Uint8Array>): Promise<Buffer<ArrayBuffer> | null> {
    const pieces: Uint8Array[] = [];
    let size = 0;
    for await (const piece of body) {
      size += piece.length;
      if (size > MOST_BYTES) throw this.unexpected();
      pieces.push(piece);
    }
    return size > 0 ? Buffer.concat(pieces) : null;
  }
}

/** The variables of the required credentials that the user has not given, or "". */
export function findMissing(source: Source, access: Access): string {
  const given = access.credentials[source.name];
  const missing = source.credentials.filter(({ name, required }) => required && !given?.[name]);
  return missing.map(({ variables }) => variables[0]).join(", ");
}

/** Whether a link or a remote on `host` is this tracker's, at the vendor's or at the address that the user named. */
export function isKnownHost(source: Source, access: Pick<Access, "credentials">, host: string): boolean {
  return isVendorsHost(source, host) || isOwnHost(source, access, host);
}

/** The host of the address that the user named, if any. */
export function namedHost(source: Source, access: Access): string | undefined {
  const named = access.credentials[source.name]?.address;
  return named && toUrl(named)?.hostname;
}

/** A name that only looks like it, such as `gitlab` or `github-work`, may be anybody's server. */
export function isVendorsHost({ home }: Source, host: string): boolean {
  return host.replace(/^(www|ssh|altssh)\./, "") === home?.host;
}

/** Whether the user's credentials are for `host`. */
function isOwnHost(source: Source, access: Pick<Access, "credentials">, host: string): boolean {
  const named = access.credentials[source.name]?.address;
  if (!named) return isVendorsHost(source, host);
  const url = toUrl(named);
  // An address that is none is reported when it is used, and not while another tracker is asked.
  if (!url) return !source.home || isVendorsHost(source, host);
  // An address on this machine is a tunnel or a proxy to the vendor.
  const served = isLoopback(url)
    ? [url.hostname, source.home?.host]
    : [url.hostname, url.hostname.replace(/^api\./, "")];
  return served.includes(isVendorsHost(source, host) ? source.home?.host : host);
}

function toUrl(address: string): URL | undefined {
  const full = address.includes("://") ? address : `https://${address}`;
  return /^https?:/i.test(full) && URL.canParse(full) ? new URL(full) : undefined;
}

function parseAddress(source: Source, address: string): URL {
  const url = toUrl(address);
  if (url) return url;
  const text = advise(
    "The address of {0} is not a web address; correct {1}.",
    "The address of {0} is not a web address; enter it again.",
    source.label,
    variablesFor(source, "address"),
  );
  throw new SourceError("no-token", text, source.name);
}

function variablesFor(source: Source, name: keyof Credentials): string {
  return source.credentials.find((each) => each.name === name)?.variables[0] ?? "";
}

function minutesToWait(headers?: Headers): number | undefined {
  const reset = Number(headers?.get("x-ratelimit-reset") ?? headers?.get("ratelimit-reset"));
  const seconds = Number(headers?.get("retry-after")) || reset - Date.now() / 1000;
  return seconds > 0 ? Math.ceil(seconds / 60) : undefined;
}
