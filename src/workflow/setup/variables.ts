import { posix } from "node:path";
import { parse } from "dotenv";
import { decodeText } from "../../domain/change";
import type { Config } from "../../domain/config";
import { SOURCE_FILE } from "../../domain/paths";
import { RESERVED_VARIABLE, type ServiceKind } from "../../domain/services";
import type { Work } from "../../git";
import {
  combineVariables,
  ENV_FILES,
  expand,
  readEnvFiles,
  suitsTests,
  type Variables,
} from "../../sandbox/services/variables";
import type { Declarations } from "./declarations";

export interface WantedVariables {
  /** What commands would not get as things stand. */
  values: Variables;
  /** The code reads these, and no file gives a value. */
  unknown: string[];
}

/** The project signs its own cookies and tokens with these, so any value will do. A vendor's key is never made up. */
const OWN_SECRET = /^((COOKIE|SESSION|JWT|AUTH|APP|CSRF|DJANGO|FLASK)_(\w+_)?)?SECRET(_KEY)?$/;
const STAND_IN = "only-for-verification-and-no-secret-at-all-0123456789abcdefghijk";
const MOST_VARIABLES = 200;

/** The variables that CI, compose files and the packages' env files give the project, pointed at our services. */
export async function findVariables(
  work: Work,
  declared: Declarations,
  kinds: ServiceKind[],
  config: Config,
): Promise<WantedVariables> {
  const files = await readEnvFiles(work.baseFiles);
  const addresses = kinds.map((kind) => ({ kind, port: kind.port }));
  const settle = (given: Variables, sharesPorts = false): Variables =>
    combineVariables({ files: given, own: {}, config: {} }, addresses, sharesPorts);
  const job = declared.jobs.find(({ images }) => images.length > 0) ?? declared.jobs[0];
  const elsewhere = { ...(await readElsewhere(work, declared, files)), ...job?.variables };
  const given = { ...files };
  for (const [name, value] of Object.entries(elsewhere)) given[name] = value || (files[name] ?? "");

  const [today, wanted, guarded] = [settle(files), settle(given), settle(given, true)];
  const isNew = (name: string): boolean => !wanted[name] || wanted[name] !== today[name];
  // The config's word would let an address lead to the person's own server, where an env file's does not.
  const names = Object.keys(wanted).filter(
    (name) => /^[A-Z_][A-Z\d_]+$/.test(name) && isNew(name) && wanted[name] === guarded[name],
  );
  const open = names.filter(
    (name) => !Object.hasOwn(config.env, name) && !RESERVED_VARIABLE.test(name) && name !== "CI",
  );
  const values: Variables = {};
  const unknown: string[] = [];
  for (const name of await keepRead(work, open.slice(0, MOST_VARIABLES))) {
    const value = wanted[name]?.replace(/.*\$\{\w+.*/s, "") || (OWN_SECRET.test(name) ? STAND_IN : "");
    if (value) values[name] = value;
    else if (job && name in job.variables) unknown.push(name);
  }
  return { values, unknown };
}

/** From the least telling to the most. */
async function readElsewhere(work: Work, declared: Declarations, files: Variables): Promise<Variables> {
  const folders = [...declared.packages.map(({ file }) => file), ...declared.manifests.keys()].map(posix.dirname);
  const paths = [...new Set([".", ...folders])].flatMap((folder) => ENV_FILES.map((name) => posix.join(folder, name)));
  const contents = await work.files.read(paths);
  const inPackages = paths.map((path) => parse(decodeText(contents.get(path) ?? Buffer.of())));
  const composed = (isWanted: (file: string) => boolean): Variables[] =>
    declared.composeFiles.filter(({ file }) => isWanted(file)).map(({ variables }) => variables);
  const isForTests = (file: string): boolean => /test|\bci\b/.test(file);
  const layers = [
    ...composed((file) => !isForTests(file) && !/prod/.test(file)),
    ...inPackages,
    ...composed(isForTests),
  ];
  const entries = layers.flatMap((layer) => Object.entries(layer));
  return Object.fromEntries(entries.filter(suitsTests).map(([name, value]) => [name, expand(value, files)]));
}

/** Most of what CI sets is for its own tools. */
async function keepRead(work: Work, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const matches = await work.search({ pattern: names.join("|"), ignoreCase: true, limit: 20_000 });
  const code = matches.filter(({ path }) => SOURCE_FILE.test(path) || /\.(prisma|properties|ini)$|config/.test(path));
  const words = new Set(code.flatMap(({ text }) => text.match(/\w+/g) ?? []));
  // Python's settings classes spell a variable in small letters.
  const isSpelled = (name: string): boolean => words.has(name) || (name.includes("_") && words.has(name.toLowerCase()));
  return names.filter(isSpelled);
}
