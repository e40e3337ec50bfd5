import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse, quote } from "shell-quote";
import { decodeText, type FileSource } from "../../../domain/change";
import { parseJson, type Runner } from "./runner";

type Manifest = Record<string, unknown> & { scripts?: Record<string, string> };

const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "c8", "nyc"];
/** Such as the script that `npm init` writes. */
const PLACEHOLDER = /^(\s*(echo\b("[^"]*"|'[^']*'|[^&;|"'])*|exit \d+|true|:)\s*(&&|;|$))*$/;
const PLAIN_STEP = /(?:"[^"$`]*"|'[^']*'|[^&|;<>()$`"'\n])+/g;
/** What follows one of these depends on it, and could do harm without it. */
const OF_THE_SHELL = /^(\[|(cd|pushd|test|export|set|source|\.)\s|\w+=\S*$)/;

/** The `test` script of a package.json, whichever runner it starts. */
export const packageScripts: Runner = {
  id: "npm",
  manifest: /^package\.json$/,
  async findCommand({ files, read }) {
    const script = parseJson<Manifest>(await read("package.json"))?.scripts?.test;
    if (typeof script !== "string" || PLACEHOLDER.test(script)) return undefined;
    // npm runs the scripts of any package manager, except where Yarn may have installed no node_modules.
    return files.includes(".yarnrc.yml") ? "yarn test" : "npm test";
  },
  settings: /(^|\/)(\.npmrc|\.(c8|nyc|tap)rc(\.\w+)?|ava\.config\.\w+)$/,
  mixed: { files: /(^|\/)package\.json$/, restore: restoreManifest },
};

/** The steps of `npm test` and its hooks, each as a command of its own. None unless they are plain commands joined by `&&`. */
export async function listSteps(command: string, files: FileSource): Promise<string[]> {
  const [whole, enter = "", folder] = /^(cd (.+) && )?npm (?:run )?test$/.exec(command) ?? [];
  if (!whole) return [];
  const path = posix.join(folder ? String(parse(folder)[0]) : "", "package.json");
  const text = decodeText((await files.read([path])).get(path) ?? Buffer.alloc(0));
  const { pretest, test, posttest } = parseJson<Manifest>(text)?.scripts ?? {};
  const script = [pretest, test, posttest].filter(Boolean).join("&&");
  const steps = script.match(PLAIN_STEP) ?? [];
  if (steps.length < 2 || steps.join("&&") !== script || steps.some((step) => OF_THE_SHELL.test(step.trim())))
    return [];
  return steps.map((step) => `${enter}npm exec -c ${quote([step.trim()])}`);
}

function restoreManifest(baseText: string, workText: string): string {
  const [base, work] = [parseJson<Manifest>(baseText), parseJson<Manifest>(workText)];
  if (!base || !work) return workText;
  const restored: Manifest = structuredClone(work);
  const put = (into: Record<string, unknown>, key: string, value: unknown): void => {
    if (value === undefined) delete into[key];
    else into[key] = value;
  };
  for (const key of RUNNER_KEYS) put(restored, key, base[key]);
  for (const name of findTestScripts(base.scripts ?? {})) {
    restored.scripts ??= {};
    put(restored.scripts, name, base.scripts?.[name]);
  }
  return isDeepStrictEqual(restored, work) ? workText : `${JSON.stringify(restored, null, 2)}\n`;
}

/** The scripts named for tests and those that they call, with their hooks. The build stays the work's, as its code needs it. */
function findTestScripts(scripts: Record<string, string>): Set<string> {
  const names = new Set(Object.keys(scripts).filter((name) => /^test\b/.test(name)));
  for (const name of names) {
    if (!Object.hasOwn(scripts, name)) continue;
    names.add(`pre${name}`).add(`post${name}`);
    const words = String(scripts[name]).match(/[\w:.-]+/g) ?? [];
    for (const word of words) if (Object.hasOwn(scripts, word) && !/^(build|compile)\b/.test(word)) names.add(word);
  }
  return names;
}
