import { parse } from "dotenv";
import { decodeText, type FileSource } from "../../domain/change";
import { CONFIG_FILE } from "../../domain/config";
import { type Message, say } from "../../domain/message";
import { RESERVED_VARIABLE, SERVICE_KINDS } from "../../domain/services";
import { HOST, type ServiceKind } from "../../domain/services/kind";
import { listSome } from "../../domain/text";
import type { Work } from "../../git/work";

export type Variables = Record<string, string>;

/** A service of ours, with the port that it has in one sandbox. */
export interface Address {
  kind: ServiceKind;
  port: number;
}

/** The later file wins. `.env` holds a person's own addresses and keys, so it is not read even if it is tracked. */
export const ENV_FILES = [".env.example", ".env.test"];

/** Where an address is pointed that would lead to the user's own server. Nothing listens there. */
const CLOSED_PORT = 1;

const URL_PARTS = /^([a-z][\w+.:-]*):\/\/(.*@)?(\[[^\]]*\]|[^:/?]*)(?::(\d+))?([^?]*)/i;
const PART = /^(.*?)_?(HOST(?:NAME)?|PORT|USER(?:NAME)?|PASS(?:WORD)?|NAME|DB|DATABASE)$/;
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;

export async function readEnvFiles(source: FileSource): Promise<Variables> {
  return (await readEnvWithBlanks(source)).variables;
}

/** A blank in the example is a gap for a person to fill. In `.env.test` it is a value, which may switch something off. */
export async function readEnvWithBlanks(source: FileSource): Promise<{ variables: Variables; placeholders: string[] }> {
  const files = await source.read(ENV_FILES);
  const [example = {}, forTests = {}] = ENV_FILES.map((path) => parseEnvFile(files.get(path)));
  const placeholders = Object.keys(example).filter((name) => example[name] === "" && !Object.hasOwn(forTests, name));
  return { variables: { ...example, ...forTests }, placeholders };
}

function parseEnvFile(bytes: Buffer = Buffer.of()): Variables {
  const entries = Object.entries(parse(decodeText(bytes)));
  const usable = entries.filter(([name, value]) => !RESERVED_VARIABLE.test(name) && !value.includes("\0"));
  return Object.fromEntries(usable.filter(suitsTests));
}

/** An example is for development. Test runners choose the mode, and with it the database, only if none is set. */
export function suitsTests([name, value]: [string, string]): boolean {
  return !/^(NODE|APP|RAILS|RACK|MIX|FLASK)_ENV$/.test(name) || /test/.test(value);
}

/** A variable can switch a test off, so commands get the base's. This says where the branch's would differ. */
export async function describeEnvEdits({ changes, baseFiles, files }: Work): Promise<Message[]> {
  const edited = ENV_FILES.filter((file) => changes.some(({ path }) => path === file));
  if (edited.length === 0) return [];
  const [before, now] = await Promise.all([readEnvFiles(baseFiles), readEnvFiles(files)]);
  const names = Object.keys(now).filter((name) => now[name] !== before[name]);
  if (names.length === 0) return [];
  return [
    say(
      'The branch sets {0} in {1}, but commands get the variables of the base. If the work needs that, put it under "env" in {2} and accept the edit.',
      listSome(names),
      edited.join(", "),
      CONFIG_FILE,
    ),
  ];
}

/**
 * The project's variables: those of the config, over the services' addresses, over the env files.
 * A placeholder that nothing fills is left unset, so that the code's own default applies.
 * With `sharesPorts`, commands can reach this machine's servers, so no address that the files give is left to lead to one.
 */
export function combineVariables(
  given: { files: Variables; own: Variables; config: Variables; placeholders?: string[] },
  addresses: Address[],
  sharesPorts: boolean,
): Variables {
  const files: Variables = {};
  for (const [name, value] of Object.entries(given.files)) {
    const expanded = expand(value, { ...given.files, ...files });
    files[name] = sharesPorts ? withoutUsualPorts(expanded, addresses, CLOSED_PORT) : expanded;
  }
  const variables = { ...files };
  for (const [name, value] of Object.entries(files))
    Object.assign(variables, redirect(name, value, addresses, sharesPorts));
  Object.assign(variables, given.own);
  for (const { kind, port } of addresses.toReversed()) {
    // A driver may be named in the scheme, and the project's code may depend on it.
    const scheme = URL_PARTS.exec(files[kind.variable] ?? "")?.[1];
    const url = writeUrl({ kind, port }, kind.scheme);
    Object.assign(variables, kind.clientVariables(port), {
      [`${kind.name.toUpperCase()}_URL`]: url,
      [kind.variable]: scheme && isSchemeOf(kind, scheme) ? writeUrl({ kind, port }, scheme) : url,
    });
  }
  for (const [name, value] of Object.entries(given.config))
    variables[name] = withOurPort(name, expand(value, variables), addresses);
  for (const name of given.placeholders ?? [])
    if (variables[name] === "" && !Object.hasOwn(given.config, name)) delete variables[name];
  return variables;
}

/** The servers that variables give an address of, each by the port and host that a failed connection would name. */
export function listServers(variables: Variables): { name: string; host: string; port: number }[] {
  return Object.entries(variables).flatMap(([variable, value]) => {
    const [, scheme = "", , host = "", port] = URL_PARTS.exec(value) ?? [];
    const [, stem = "", part] = PART.exec(variable) ?? [];
    if (part === "PORT" && SERVICE_KINDS.some((kind) => isStemOf(kind, stem)))
      return [{ name: variable, host: variables[variable.replace(/PORT$/, "HOST")] ?? "", port: Number(value) }];
    return isServer(scheme, host) ? [{ name: variable, host, port: Number(port) }] : [];
  });
}

/** What to set in the place of one variable of an env file, if that is an address or a part of one. */
function redirect(name: string, value: string, addresses: Address[], sharesPorts: boolean): Variables {
  const [whole = "", scheme = "", login = "", host = "", , path = ""] = URL_PARTS.exec(value) ?? [];
  if (whole) {
    const ours = addresses.find(({ kind }) => isSchemeOf(kind, scheme));
    if (ours) return { [name]: writeUrl(ours, scheme) + (ours.kind.account.database ? "" : path) };
    const isUnsafe = isServer(scheme, host) || SERVICE_KINDS.some((kind) => isSchemeOf(kind, scheme));
    return sharesPorts && isUnsafe ? { [name]: `${scheme}://${login}${HOST}:${CLOSED_PORT}${path}` } : {};
  }
  const [, stem = "", part = ""] = PART.exec(name) ?? [];
  // In REDIS_DB_HOST the rarer word tells.
  const kinds = SERVICE_KINDS.filter((kind) => isStemOf(kind, stem));
  const named = kinds.filter((kind) => isStemOf(kind, stem.replace(/DB|DATABASE/g, "")));
  const ours = addresses.find(({ kind }) => (named.length > 0 ? named : kinds).includes(kind));
  if (!ours && !(sharesPorts && kinds.length > 0)) return {};
  const start = name.slice(0, -part.length);
  const port = { [`${start}PORT`]: `${ours?.port ?? CLOSED_PORT}` };
  if (/^(HOST|PORT)/.test(part)) return { [name]: HOST, ...port };
  const { user, password, database } = ours?.kind.account ?? {};
  if (/^USER/.test(part)) return { [name]: user ?? value };
  return { [name]: /^PASS/.test(part) ? (password ?? value) : database || value };
}

/** For addresses in any other form, such as `localhost:6379` or `host=localhost port=5432`. */
function withoutUsualPorts(value: string, addresses: Address[], ifNotRun?: number): string {
  return value.replace(/(?<=localhost:|127\.0\.0\.1:|\bport=)\d+/gi, (port) => {
    const usual = SERVICE_KINDS.find((kind) => `${kind.port}` === port);
    return usual ? `${addresses.find(({ kind }) => kind === usual)?.port ?? ifNotRun ?? port}` : port;
  });
}

/** The config's word stands, but by a service's usual port on this machine it means the service that it asks for. */
function withOurPort(name: string, value: string, addresses: Address[]): string {
  const [whole = "", scheme = "", login = "", host = "", port, path = ""] = URL_PARTS.exec(value) ?? [];
  for (const { kind, port: ours } of addresses.filter((each) => each.port !== each.kind.port)) {
    if (name.endsWith("PORT") && value === `${kind.port}`) return `${ours}`;
    if (isSchemeOf(kind, scheme) && LOOPBACK.test(host) && Number(port ?? kind.port) === kind.port)
      return `${scheme}://${login}${HOST}:${ours}${path}${value.slice(whole.length)}`;
  }
  return /localhost|127\.0\.0\.1/.test(value) ? withoutUsualPorts(value, addresses) : value;
}

function writeUrl({ kind: { account }, port }: Address, scheme: string): string {
  const login = account.user && `${account.user}:${account.password}@`;
  const path = account.database && `/${account.database}`;
  if (scheme.startsWith("jdbc:"))
    return `${scheme}://${HOST}:${port}${path}?user=${account.user}&password=${account.password}`;
  return `${scheme.replace(/^rediss$/, "redis")}://${login}${HOST}:${port}${path}`;
}

/** A web address is most often the project's own. */
function isServer(scheme: string, host: string): boolean {
  return host !== "" && !/^(https?|wss?|file|sqlite.*|s3|gs)$/i.test(scheme);
}

function isSchemeOf({ schemes }: ServiceKind, scheme: string): boolean {
  return schemes.some((start) => scheme.replace(/^jdbc:/, "").startsWith(start));
}

function isStemOf({ words }: ServiceKind, stem: string): boolean {
  return stem.split("_").some((word) => words.includes(word));
}

/** Fills in `${NAME}` and `${NAME:-default}`. An unknown name with no default stays as it is. */
export function expand(value: string, known: Variables): string {
  return value.replace(/\$\{(\w+)(?::?-([^}]*))?\}/g, (whole, name, fallback) =>
    Object.hasOwn(known, name) ? known[name] || (fallback ?? "") : (fallback ?? whole),
  );
}
