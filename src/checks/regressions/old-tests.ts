import { posix } from "node:path";
import { type Diff, decodeText } from "../../domain/change";
import { isExpectedOutput, isTestPath } from "../../domain/paths";
import { testFinder } from "../../domain/test-files";
import { RUNNERS } from "./runners";

/** What turns the work into the new code under the base's tests. */
export interface OldTests {
  /** For each path its new text, or null to have it as the base does, which may be not at all. */
  edits: Map<string, string | null>;
  /** Whether the branch changed a test script or a runner's settings. */
  changesSettings: boolean;
  baseFiles: Set<string>;
}

/** Names that no product file has. */
const SURELY_TEST = /(^|\/)(tests?|__tests__|__mocks__|testdata)\/|\.(test|spec)\.\w+$|_test\.go$|(^|\/)conftest\.py$/;
const SCRIPT = /\.(ba)?sh$|(^|\/)(scripts?|tools|ci)\/|(^|[/_.-])(run)?tests?\b/i;
const MOST_IMPORTERS = 500;

type Searchable = Diff & { search(query: { pattern: string; limit: number }): Promise<{ path: string }[]> };

/** Finds what the branch did to the tests, to the scripts that `commands` run, and to the runners' settings. */
export async function findOldTests(work: Searchable, commands: string[]): Promise<OldTests> {
  const paths = work.changes
    .filter(({ kind }) => kind !== "submodule")
    .flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : [path]));
  const isTestScript = await findTestScripts(work, commands);
  const isTest = await testFinder(work);
  const edits: OldTests["edits"] = new Map();
  let changesSettings = false;
  for (const path of paths) {
    const isSettings = RUNNERS.some(({ settings }) => settings?.test(path)) || isTestScript(path);
    if (isSettings || (isTest(path) && (await isApartFromProduct(path, work)))) edits.set(path, null);
    changesSettings ||= isSettings;
  }

  for (const { path, oldPath = path } of work.changes) {
    const mixed = RUNNERS.find((runner) => runner.mixed?.files.test(path))?.mixed;
    if (!mixed || edits.has(path)) continue;
    const [before, after] = [
      (await work.baseFiles.read([oldPath])).get(oldPath),
      (await work.files.read([path])).get(path),
    ];
    if (!before || !after) continue;
    const restored = await mixed.restore(decodeText(before), decodeText(after), path);
    if (restored === decodeText(after)) continue;
    edits.set(path, restored);
    changesSettings ||= !path.endsWith(".rs");
  }
  return { edits, changesSettings, baseFiles: new Set(await work.baseFiles.list()) };
}

/** A file that is only named like a test, and that the product imports, is new code and has to stay. */
async function isApartFromProduct(path: string, work: Searchable): Promise<boolean> {
  if (SURELY_TEST.test(path) || isExpectedOutput(path)) return true;
  const { name, dir, ext } = posix.parse(path);
  // Rust declares a file of tests in the product's own source, and Go's tests all have the one suffix.
  if (ext === ".rs" || ext === ".go") return ext === ".rs";
  const stem = (/^(index|__init__)$/.test(name) ? posix.basename(dir) : name).replace(/[^\w-]/g, ".");
  const pattern = `(import|require|from)[ (].*[^[:alnum:]_:-]${stem}([^[:alnum:]_-]|$)|(import|from) ${stem}([ .]|$)`;
  const importers = await work.search({ pattern, limit: MOST_IMPORTERS });
  return importers.every((match) => isTestPath(match.path) || !/\.([cm]?[jt]sx?|py|rb|php|java|kt)$/.test(match.path));
}

/** Tells the scripts that the commands name, by themselves or through the root's package.json. */
async function findTestScripts({ baseFiles }: Diff, commands: string[]): Promise<(path: string) => boolean> {
  const manifest = (await baseFiles.read(["package.json"])).get("package.json");
  const scripts = manifest ? (decodeText(manifest).match(/(?<="(pre)?test[\w:-]*"\s*:).*/g) ?? []) : [];
  const words = new Set(
    [...commands, ...scripts]
      .join(" ")
      .match(/[\w./-]+/g)
      ?.map((word) => posix.normalize(word)),
  );
  return (path) =>
    path === "Makefile" ? words.has("make") : words.has(path) && SCRIPT.test(path) && !SURELY_TEST.test(path);
}
