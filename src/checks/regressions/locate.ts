import { posix } from "node:path";
import { decodeText, type FileSource } from "../../domain/change";
import { isTestPath } from "../../domain/paths";
import type { TestResult } from "../../domain/test-results";
import { oneLine, plainText, splitLines } from "../../domain/text";

const MOST_FILES_READ = 300;
const LONGEST_MESSAGE = 400;
const NOISE =
  /^\s*(at .*[:(]|#|>|npm (error|ERR!)|\^+\s*$|\(node:\d+\)|Node\.js v|Require stack:|node:internal|throw err;)/;
const NOT_FOUND =
  /ENOENT|not found|cannot find|no such file|no module named|cannot import|(could not|failed to|unable to) (find|load|open|read|resolve)|couldn't read|does not exist/i;
const NEVER_THE_CAUSE = /(^|\/)(node_modules|__pycache__|\.?venv|target|\.\w+_cache)\/$/;

/** Where a test is declared. Runners name a file, a package or a class, and only some of them a line. */
export async function locateTest(
  test: TestResult,
  files: FileSource,
): Promise<{ file: string; line: number } | undefined> {
  if (!test.group) return undefined;
  const paths = await files.list();
  const named = paths.includes(test.group) ? [test.group] : paths.filter((path) => path.endsWith(`/${test.group}`));
  const candidates = named.length > 0 ? named : rankFiles(test, paths);
  const [file] = candidates;
  if (file && named.length === 1 && test.line) return { file, line: test.line };

  const texts = await files.read(candidates);
  for (const declares of findDeclarations(test, named.length > 0)) {
    for (const path of candidates) {
      const lines = splitLines(decodeText(texts.get(path) ?? Buffer.alloc(0)));
      // Two suites may each have a test of one name, so the search starts at this one's suite.
      const suite = test.name.split(" > ").at(-2);
      const start = suite ? lines.findIndex((line) => line.includes(suite)) : 0;
      const below = lines.findIndex((line, index) => index >= start && declares(line));
      const index = below < 0 ? lines.findIndex(declares) : below;
      if (index >= 0) return { file: path, line: index + 1 };
    }
  }
  return file === undefined ? undefined : { file, line: 1 };
}

/** The files that may hold a package's or a class's tests, with those first whose path has the most of its words. */
function rankFiles({ group, name }: TestResult, paths: string[]): string[] {
  const words = new Set(`${group} ${name}`.match(/\w+/g));
  const score = (path: string): number => {
    const parts = path.match(/\w+/g) ?? [];
    return parts.filter((part) => words.has(part)).length - parts.length / 100;
  };
  const sources = paths.filter(
    (path) => path.endsWith(".rs") || (isTestPath(path) && !/\.(json|txt|snap)$/.test(path)),
  );
  return sources.sort((first, second) => score(second) - score(first)).slice(0, MOST_FILES_READ);
}

/** Ways to tell the declaring line, the most exact first. A generated case falls back on the test or suite around it. */
function findDeclarations({ name }: TestResult, isInKnownFile: boolean): ((line: string) => boolean)[] {
  const names = name.split(" > ").filter(Boolean).reverse();
  const asFunction = (each: string): ((line: string) => boolean) => {
    const pattern = new RegExp(String.raw`\b(def|fn|func|fun|void|function) +${/^\w+/.exec(each)?.[0] ?? "$."}\s*[(<]`);
    return (line) => pattern.test(line);
  };
  const asTitle = (each: string) => (line: string) => ['"', "'", "`"].some((mark) => line.includes(mark + each + mark));
  if (!isInKnownFile) return [...names.map(asFunction), ...names.map(asTitle)];
  return names.flatMap((each) => [asTitle(each), asFunction(each)]);
}

/** A failure's message on one line, without stack frames. Of a whole command's output, the errors or else the end. */
export function summarizeFailure({ name, message = "" }: TestResult): string {
  const lines = splitLines(plainText(message)).filter((line) => line.trim() && !NOISE.test(line));
  const error = name ? 0 : lines.findIndex((line) => /error\b|\bfail|panic/i.test(line));
  return oneLine((error < 0 ? lines.slice(-5) : lines.slice(error)).join(" "), LONGEST_MESSAGE);
}

/** Of the user's git-ignored files and folders, one that a message says is missing. Snapshots hold none of them. */
export function findIgnoredCause(message: string, ignored: string[]): string | undefined {
  const complaints = splitLines(plainText(message)).filter((line) => NOT_FOUND.test(line));
  const names = complaints.flatMap((line) => line.match(/(?<=['"`])[^'"`\s]+(?=['"`])|[\w.-]*[/.][\w./-]*\w/g) ?? []);
  const parts = new Set(names.flatMap((name) => [...name.split("/"), ...(name.includes("/") ? [] : name.split("."))]));
  return ignored.find((path) => {
    const { base, name } = posix.parse(path);
    return (
      !NEVER_THE_CAUSE.test(path) && (parts.has(base) || (/\.([cm]?[jt]sx?|json|py)$/.test(base) && parts.has(name)))
    );
  });
}
