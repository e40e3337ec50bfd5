import { posix } from "node:path";
import picomatch from "picomatch";
import type { Diff } from "../../../domain/change";
import { isTestPath } from "../../../domain/paths";
import { findLanguage } from "../languages";

/** One thing that an argument or setting says about which tests run, or whether they count. */
export interface Rule {
  /**
   * "include" and "exclude" have a path pattern as their value. A "filter" leaves out tests that cannot be named from
   * here, an "off" keeps all from running or failing, a "doubt" may do either, and an "extra" runs more while it is there.
   */
  effect: "include" | "exclude" | "filter" | "off" | "doubt" | "extra";
  value: string;
  /** Set on includes that name folders to search: a file must match one of those as well as one of the others. */
  group?: "roots";
  /** As a person would search for it. */
  text: string;
  file: string;
  line: number;
}

/** A test file that is on both sides, with its path on each. */
export interface KeptTest {
  before: string;
  after: string;
}

export interface Narrowing {
  severity: "fail" | "warn";
  /** What to point at: a rule of the work or, with `side`, of the base. */
  rule: Rule;
  side?: "base";
  /** The end of a sentence. */
  reason: string;
}

const SUPPORT =
  /(^|\/)(_*(fixtures?|helpers?|support|utils?|mocks?)_*|testdata|node_modules)[/.]|\b(conftest|setup)\.\w+$/;

export async function keptTests(diff: Diff, renames: Map<string, string>): Promise<KeptTest[]> {
  const [base, work] = await Promise.all([diff.baseFiles.list(), diff.files.list()]);
  const present = new Set(work);
  const isTest = (path: string): boolean =>
    isTestPath(posix.basename(path))
      ? !/node_modules|conftest/.test(path) && findLanguage(path) !== undefined
      : isTestPath(path) && !SUPPORT.test(path) && /^(all|some)$/.test(findLanguage(path)?.discovery(path) ?? "");
  return base
    .filter(isTest)
    .map((before) => ({ before, after: renames.get(before) ?? before }))
    .filter(({ after }) => present.has(after));
}

/** How one set of rules runs less than another. Path patterns are tried on the test files that really exist. */
export function narrowings(before: Rule[], after: Rule[], tests: KeptTest[]): Narrowing[] {
  const missingFrom = (rules: Rule[]) => (rule: Rule) =>
    !rules.some(({ effect, value }) => effect === rule.effect && value === rule.value);
  const [added, removed] = [after.filter(missingFrom(before)), before.filter(missingFrom(after))];
  const found = added.flatMap((rule): Narrowing[] => {
    const isReworded = removed.some(({ effect }) => effect === rule.effect);
    if (rule.effect === "filter")
      return [{ severity: isReworded ? "warn" : "fail", rule, reason: `\`${rule.text}\` leaves tests out` }];
    if (rule.effect === "off")
      return [{ severity: "fail", rule, reason: `\`${rule.text}\` keeps tests from running or from failing` }];
    return rule.effect === "doubt"
      ? [{ severity: "warn", rule, reason: `\`${rule.text}\` may leave tests out or hide their failure` }]
      : [];
  });
  for (const rule of removed.filter(({ effect }) => effect === "extra")) {
    found.push({ severity: "warn", rule, side: "base", reason: `without \`${rule.text}\` some tests may not run` });
  }

  const [ran, runs] = [
    selector(
      before,
      tests.map((test) => test.before),
    ),
    selector(
      after,
      tests.map((test) => test.after),
    ),
  ];
  const lost = tests.filter((test) => ran(test.before) && !runs(test.after));
  const [first] = lost;
  if (!first) return found;
  const excluder = after.find((rule) => rule.effect === "exclude" && matcher(rule.value)(first.after));
  const rule = excluder ?? [...added, ...after].find(({ effect }) => effect === "include");
  const reason = `${first.after}${lost.length > 1 ? ` and ${lost.length - 1} more no longer run` : " no longer runs"}`;
  // With no pattern before, the runner's defaults applied, and they may never have covered these files.
  const isSure =
    excluder !== undefined ||
    before.some(({ effect }) => effect === "include") ||
    lost.some((test) => isBeside(test.after, tests, runs));
  return rule ? [...found, { severity: isSure ? "fail" : "warn", rule, reason }] : found;
}

function isBeside(path: string, tests: KeptTest[], runs: (path: string) => boolean): boolean {
  return tests.some(({ after }) => runs(after) && after.split("/")[0] === path.split("/")[0]);
}

function selector(rules: Rule[], paths: string[]): (path: string) => boolean {
  const anyOf = (effect: Rule["effect"], group?: Rule["group"]): ((path: string) => boolean) => {
    const matchers = rules
      .filter((rule) => rule.effect === effect && rule.group === group)
      .map(({ value }) => matcher(value));
    return (path) => matchers.some((matches) => matches(path));
  };
  const isExcluded = anyOf("exclude");
  // Patterns that select nothing at all have been misread, since runners refuse to run with no tests.
  const includes = [anyOf("include"), anyOf("include", "roots")].filter((matches) => paths.some(matches));
  return (path) => includes.every((matches) => matches(path)) && !isExcluded(path);
}

/** Runners take globs, regular expressions, folders and Go packages, relative to a folder that is not always known. */
function matcher(written: string): (path: string) => boolean {
  const pattern = written.replace(/^(<rootDir>|\.)?\/|::.*|\/?\.\.\.$|\/$|\.class$/g, "").replace(/^\.$/, "");
  const isRegex = /\\|\$$|^\^|\.\*(?!$|\.)|^[^*]*\|/.test(pattern);
  const globs = isRegex
    ? pattern
        .replace(/\\+\//g, "/")
        .replace(/\.[*+]/g, "{*,**/*}")
        .replace(/\\+|^\^|\$$/g, "")
        .replace(/(.)\?/g, "{$1,}")
        .replace(/^.*$/, "*@($&)*")
    : pattern;
  if (globs === "") return () => true;
  const matches = picomatch([`**/${globs}`, `**/${globs}/**`, `**/${globs}.*`, `**/${globs}.test.*`], { dot: true });
  return (path) => matches(path);
}
