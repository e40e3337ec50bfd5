import { type Change, type Diff, decodeText } from "./change";
import { isExpectedOutput, isTestPath, SOURCE_FILE } from "./paths";

/** Folders and names that product code does not have. */
const SURELY_TEST = [
  /(^|\/)(tests?|__\w+__|testdata|e2e|[^/]+\.\w*Tests?)\//i,
  /\.(test|spec|cy|test-d)\.\w+$|_test\.go$|(^|\/)conftest\.py$/,
  /(^|[/._-])(test|spec)[-_]?(utils?|helpers?|setup|support|data|fixtures?)\b/i,
  /^(?!(.*\/)?(src|lib|app)\/)(.*\/)?specs?\//,
];
const DEFINITIONS = /\bexports?\b|^\s*(\w+ )*(class|module|interface|def|func|fn|fun|function) /m;
const TESTS =
  /\b[aA]ssert|\bexpect ?[({]|\b(pytest|unittest|TestCase|RSpec|__main__)\b|^\s*[xf]?(describe|it|test)(\.\w+)*(\(| ["'])|@Test\b|#\[[\w:]*test|\[(Fact|Theory|Test\w*)\b/m;

/**
 * Makes a function that tells the tests from the product. A changed file that is only named like a test, as ab-test.js
 * is, is the product's if it defines something and holds no test on either side.
 */
export async function testFinder({ changes, baseFiles, files }: Diff): Promise<(path: string) => boolean> {
  const isDoubtful = (path: string): boolean =>
    SOURCE_FILE.test(path) && isTestPath(path) && !SURELY_TEST.some((pattern) => pattern.test(path));
  const paths = changes.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : path)).filter(isDoubtful);
  const sides = paths.length > 0 ? await Promise.all([baseFiles.read(paths), files.read(paths)]) : [];
  const product = paths.filter((path) => {
    const texts = sides.flatMap((side) => side.get(path) ?? []).map(decodeText);
    return texts.some((text) => DEFINITIONS.test(text)) && !texts.some((text) => TESTS.test(text));
  });
  return (path) => isTestPath(path) && !product.includes(path);
}

/** Whether a change to a test's file does more than add to it. Recorded output that gains a line is other output. */
export function isRewritten({ path, status, kind, additions, deletions }: Change): boolean {
  if (status === "added") return false;
  const holdsOneOutput = isExpectedOutput(path) && !/\.(snap|ambr)$/.test(path);
  return deletions > 0 || kind !== "text" || (holdsOneOutput && additions > 0);
}
