import { homedir } from "node:os";
import { pathToFileURL } from "node:url";
import { plainText } from "../../domain/text";
import { cacheFolder, type Repository } from "../../git";

const MASK = "[hidden]";
const SECRET_WORDS = "(?:SECRET|TOKEN|PASSWORD|PASSWD|CREDENTIALS?|_KEY|APIKEY)";
const SECRET_NAME = new RegExp(`${SECRET_WORDS}(_|$)`, "i");
const SHORTEST_SECRET = 8;

/** What is a secret by its look, or by what stands before it. The first group is kept. */
const SECRETS = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*-----|$)/g,
  /()\b(?:(?:gh[pousr]_|github_pat_|glpat-|npm_|sk-|[sr]k_live_|xox[a-z]-|lin_api_|AIza|ATATT)[\w-]{20,}|A[KS]IA[A-Z\d]{16}\b)/g,
  /()\beyJ[\w-]{10,2000}\.[\w-]{10,}\.[\w-]+/g,
  /(:\/\/[^\s:/@]*:)[^\s/@]+(?=@)/g,
  /(\bauthorization["']?: *["']?(?:bearer|basic|token) )[\w.~+/=-]{8,}/gi,
  new RegExp(`(${SECRET_WORDS}["']?(?:=|: )["']?)[^\\s"']{${SHORTEST_SECRET},}`, "g"),
];

/** A result, or any part of one, as it may leave this machine: with paths from the repository's root and no secret. */
export function forOthers<Value>(value: Value, repository: Repository): Value {
  const withoutPaths = pathRemover(repository);
  const held = Object.entries(process.env)
    .flatMap(([name, secret = ""]) => (SECRET_NAME.test(name) && secret.length >= SHORTEST_SECRET ? [secret] : []))
    .sort((a, b) => b.length - a.length);
  const clean = (text: string): string => {
    // A colour code may stand in the middle of either.
    const unknown = held.reduce((rest, secret) => rest.replaceAll(secret, MASK), plainText(text));
    return withoutPaths(SECRETS.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), unknown));
  };
  // A criterion keeps its agreed words, in which "/app/login" is an address even if the repository lies in /app.
  const isKept = (key: string): boolean => key === "text" || key === "title";
  return JSON.parse(JSON.stringify(value), (key, each) =>
    typeof each === "string" && !isKept(key) ? clean(each) : each,
  );
}

/** Commands see the work at the repository's own path or, without bubblewrap, at a snapshot's in the cache. */
function pathRemover(repository: Repository): (text: string) => string {
  const spelled = (path: string): string =>
    [pathToFileURL(path).href, `file://${path}`, path, path.replaceAll("\\", "/")]
      .map((each) => each.replace(/[^\w/]/g, "\\$&"))
      .join("|");
  const snapshots = String.raw`(?:${spelled(cacheFolder(repository))})[\\/][\w-]+[\\/]\w+[\\/]tree`;
  const whole = (folders: string): RegExp =>
    new RegExp(String.raw`(?<![\w./~-])(?:${folders})(?:([\\/])|(?![\w-]|\.\w))`, "g");
  const [work, home] = [whole(`${snapshots}|${spelled(repository.root)}`), whole(spelled(homedir()))];
  return (text) => {
    const relative = text.replace(work, (_, slash) => (slash ? "" : "."));
    return homedir().length > 1 ? relative.replace(home, "~$1") : relative;
  };
}
