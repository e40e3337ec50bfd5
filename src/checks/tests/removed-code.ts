import { posix } from "node:path";
import type { Diff } from "../../domain/change";
import { isTestPath } from "../../domain/paths";
import { quote } from "./findings";
import { findLanguage } from "./languages";
import type { Suspicion, TestFile } from "./model";
import { retiredWordFinder, shrinks, withoutInlineTests } from "./retired-words";
import { isLoss } from "./rework";
import { pathAtBase, readVersions, type Versions } from "./test-files";

const DEFINITIONS = [
  /\b(?:function\*?|def|fn|class|struct|enum|trait|interface|type|export (?:const|let))[ \t]+([\w$]+)/g,
  /^func (?:\([^)\n]*\) )?(\w+)/gm,
  /^(?:pub )?(?:const |var |static )?([\w$]+)(?::[^=\n]+)? =/gm,
  /^[ \t]*(?:[\w<>[\],.?]+ ){0,6}([\w$]+)\([^()]*\)[^;(){}\n]*\{$/gm,
  /([\w$]+)(?: =|:) (?:async )?(?:function\b|\([^()\n]*\) =>)/g,
];
/** Options, fields, flags and messages have no one way of being defined, but are too particular to match by chance. */
const PARTICULARS = /["'](--[\w-]+|\w+(?: [\w']+){2,})["']|\b(?=\w{8})([A-Za-z]*[a-z](?:[A-Z]|_[a-z])\w+)/g;

/** Turns into warnings the losses of tests and assertions that used code which the same change removed. */
export async function excuseRemovedCode(diff: Diff, suspicions: Suspicion[], tests: TestFile[]): Promise<Suspicion[]> {
  const isExcusable = suspicions.some(({ severity, mentions }) => severity === "fail" && mentions);
  if (!isExcusable) return suspicions;
  const code = diff.changes.filter((change) => change.kind === "text" && !isTestPath(pathAtBase(change)));
  const sources = await readVersions(
    diff,
    code.filter((change) => findLanguage(pathAtBase(change))),
  );
  const names = removedNames(sources);
  const deleted = code.filter(({ status, path }) => status === "deleted" && !/\.(md|txt|json|ya?ml)$/.test(path));
  const modules = new Map(deleted.map(({ path }) => [subjectOf(path), path]));
  const retiredWordsIn = retiredWordFinder(sources, tests);
  const isRemoval = shrinks(sources);
  // What the remaining tests still use cannot be gone.
  for (const { tokens } of names.size > 0 ? tests.flatMap(({ routines }) => routines) : []) {
    for (const token of tokens) names.delete(token.replaceAll('"', ""));
  }
  return suspicions.map((finding) => {
    const { mentions } = finding;
    if (!mentions || finding.severity === "warn") return finding;
    const removed =
      modules.get(subjectOf(finding.file)) ??
      deletedHelper(diff, finding.file) ??
      deletedModule(diff, mentions) ??
      mentions.map((token) => token.replaceAll('"', "")).find((token) => names.has(token));
    const excused = (why: string): Suspicion => ({
      ...finding,
      severity: "warn",
      message: `${finding.message} ${why}`,
    });
    if (removed) return excused(`The change also removes ${quote(removed)}, which it tested.`);
    if (isRemoval && isLoss(finding))
      return excused("The change removes more code than it adds; check that this went with it.");
    const words = retiredWordsIn(mentions).slice(0, 3).map(quote);
    return words.length > 0
      ? excused(`The change also removes or deprecates code that it may have tested (${words.join(", ")}).`)
      : finding;
  });
}

/** A test helper can have tests of its own, as Matchers.java has in MatchersTest.java beside it. */
function deletedHelper({ changes }: Diff, test: string): string | undefined {
  const isTestName = (path: string): boolean => isTestPath(posix.basename(path));
  const isSubject = (path: string): boolean =>
    !isTestName(path) && posix.dirname(path) === posix.dirname(test) && subjectOf(path) === subjectOf(test);
  return isTestName(test)
    ? changes.find(({ status, path }) => status === "deleted" && findLanguage(path) && isSubject(path))?.path
    : undefined;
}

/** Rust's `mod cart;` stands for the tests of cart.rs. If that file is deleted too, they are judged there. */
function deletedModule({ changes }: Diff, [name = ""]: string[]): string | undefined {
  const files = [`${name.slice(4)}.rs`, `${name.slice(4)}/mod.rs`];
  return name.startsWith("mod ")
    ? changes.find(({ status, path }) => status === "deleted" && files.some((file) => path.endsWith(`/${file}`)))?.path
    : undefined;
}

function removedNames(sources: Versions[]): Set<string> {
  const [before, after] = [new Set<string>(), new Set<string>()];
  for (const { base, work } of sources) {
    for (const name of definitionsIn(base)) before.add(name);
    for (const name of definitionsIn(work)) after.add(name);
  }
  return new Set(
    [...before].filter(
      (name) => name.length > 2 && !after.has(name) && !/^(if|for|while|switch|catch|function|new)$/.test(name),
    ),
  );
}

function definitionsIn(text = ""): string[] {
  const lines = withoutInlineTests(text)
    .split("\n")
    .filter((line) => line.length < 300)
    .join("\n");
  return [...DEFINITIONS, PARTICULARS].flatMap((pattern) =>
    [...lines.matchAll(pattern)].map((match) => match[1] ?? match[2] ?? ""),
  );
}

/** The name that a test file shares with the file that it tests: "cart" for cart.ts, test_cart.py and CartTest.java. */
function subjectOf(path: string): string {
  const stem = posix
    .basename(path)
    .replace(/\..*/, "")
    .replace(/^test_|_(test|spec)$|Tests?$/, "")
    .toLowerCase();
  return /^(index|mod|__init__|main|lib)$/.test(stem) ? posix.basename(posix.dirname(path)) : stem;
}
