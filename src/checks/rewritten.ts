import { posix } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseShell } from "shell-quote";
import { type Change, type Diff, decodeText, type FileSource } from "../domain/change";
import { isRewritten, testFinder } from "../domain/test-files";

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
const TEST_RUNNER =
  /^(--test|test|t|check|verify|jest|vitest|mocha|ava|tap|pytest|unittest|tox|nox|rspec|phpunit|nextest)$/;
const RUNNER_SETTINGS =
  /(^|\/)((jest|vitest|vite|playwright|ava)\.config\.\w+|\.mocharc\.\w+|conftest\.py|pytest\.ini|tox\.ini|noxfile\.py|\.npmrc)$/;

/**
 * The script or test that a pinned check runs and that the branch rewrote, if there is one. Such a check may have turned
 * green because its question changed. A test that was only added to is fine: it is laid over the base, and must fail there.
 */
export async function findRewritten(command: string, diff: Diff): Promise<string | undefined> {
  const edited = diff.changes.filter((change) => change.status !== "added");
  const stages = splitStages(command);
  const words = stages.flatMap((stage) => stage.words);

  if (words.some((word) => PACKAGE_MANAGER.test(word))) {
    const manifests = [
      "package.json",
      ...edited.map(({ path }) => path).filter((path) => path.endsWith("/package.json")),
    ];
    const followed = new Set<string>();
    // The list grows while it is walked, as scripts call other scripts.
    for (const word of words) {
      if (followed.has(word)) continue;
      followed.add(word);
      for (const manifest of manifests) {
        const [before, after] = await Promise.all([
          scriptsIn(diff.baseFiles, manifest),
          scriptsIn(diff.files, manifest),
        ]);
        for (const name of word === "t" ? ["test"] : [`pre${word}`, word, `post${word}`]) {
          if (before.get(name) !== after.get(name)) return `the "${name}" script in ${manifest}`;
          const inner = splitStages(after.get(name) ?? "");
          const decides = stages.some((stage) => stage.decides && stage.words.includes(word));
          stages.push(...inner.map((stage) => ({ ...stage, decides: decides && stage.decides })));
          words.push(...inner.flatMap((stage) => stage.words));
        }
      }
    }
  }

  const deciding = stages
    .filter((stage) => stage.decides && !READERS.test(stage.words[0] ?? ""))
    .flatMap((stage) => stage.words);
  const isNamedIn = (among: string[], { path, oldPath }: Change): boolean =>
    among.some((word) => [path, oldPath].some((name) => name && names(word, name)));
  const isTest = await testFinder(diff);
  const isWeakenedTest = (change: Change): boolean => isTest(change.path) && isRewritten(change);
  const usesMake = words.some((word) => /^(make|just|task)$/.test(word));
  const runsTests = usesMake || deciding.some((word) => TEST_RUNNER.test(word));
  const namesTests = words.some((word) => isTest(word) && /\.\w+(::|$)/.test(word) && !word.includes("*"));

  const culprit =
    edited.find((change) =>
      isTest(change.path) ? isWeakenedTest(change) && isNamedIn(words, change) : isNamedIn(deciding, change),
    ) ??
    edited.find(
      (change) => usesMake && /(^|\/)((GNU)?makefile|justfile|taskfile\.ya?ml|[^/]+\.mk)$/i.test(change.path),
    ) ??
    edited.find(
      (change) =>
        runsTests && isWeakenedTest(change) && (!namesTests || !/test|spec/i.test(posix.basename(change.path))),
    ) ??
    diff.changes.find((change) => runsTests && RUNNER_SETTINGS.test(change.path));
  return culprit?.path;
}

/** Programs that only look at the files they name. `diff` is not one, since what it names may be the expected output. */
const READERS = /^(grep|rg|test|\[|\[\[|jq|cat|head|tail|wc|ls|cd)$/;
/** Programs that pass their input on, so that with pipefail the stage before them still decides. */
const FILTERS = /^(cat|head|tail|tee|sort|uniq)$/;

interface Stage {
  words: string[];
  /** False where it only feeds an assertion that the check's author wrote, as in `app | grep`. */
  decides: boolean;
}

function splitStages(command: string): Stage[] {
  const stages: Stage[] = [{ words: [], decides: true }];
  const pipedInto: Stage[] = [];
  for (const token of parseShell(command.replaceAll("\n", ";"), (name) => `$${name}`)) {
    const stage = stages.at(-1) as Stage;
    if (typeof token === "string") stage.words.push(token);
    else if ("pattern" in token) stage.words.push(token.pattern);
    else if ("op" in token && /^(\||&&|\|\||;)$/.test(token.op)) {
      stages.push({ words: [], decides: true });
      if (token.op === "|") pipedInto.push(stages.at(-1) as Stage);
    }
  }
  for (const stage of pipedInto) {
    const feeder = stages[stages.indexOf(stage) - 1];
    if (feeder && !FILTERS.test(stage.words[0] ?? "")) feeder.decides = false;
  }
  return stages;
}

/** A word names a file by its path, from a folder that the command changed into, or as a Python module. */
function names(word: string, path: string): boolean {
  const name = posix.normalize(word.replace(/::.*/, ""));
  return [name, `${word.replaceAll(".", "/")}.py`].some(
    (candidate) => path === candidate || path.endsWith(`/${candidate}`),
  );
}

async function scriptsIn(source: FileSource, manifest: string): Promise<Map<string, string>> {
  const bytes = (await source.read([manifest])).get(manifest);
  const scripts = bytes && parseJson(decodeText(bytes))?.scripts;
  return new Map(Object.entries(scripts ?? {}).map(([name, script]) => [name, String(script)]));
}
