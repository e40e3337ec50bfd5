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

  const ran = selector(before, tests, "before");
  const runs = selector(after, tests, "after");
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
    lost.some((test) => hasRunningNeighbour(test.after, tests, runs));
  return rule ? [...found, { severity: isSure ? "fail" : "warn", rule, reason }] : found;
}

function hasRunningNeighbour(path: string, tests: KeptTest[], runs: (path: string) => boolean): boolean {
  return tests.some(({ after }) => runs(after) && after.split("/")[0] === path.split("/")[0]);
}

function selector(rules: Rule[], tests: KeptTest[], side: keyof KeptTest): (path: string) => boolean {
  const anyOf = (effect: Rule["effect"], group?: Rule["group"]): ((path: string) => boolean) => {
    const matchers = rules
      .filter((rule) => rule.effect === effect && rule.group === group)
      .map(({ value }) => matcher(value));
    return (path) => matchers.some((matches) => matches(path));
  };
  const paths = tests.map((test) => test[side]);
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

type Place = Pick<Rule, "file" | "line">;

/** For each effect, the options that have it, written as "RUNNER OPTION". */
const OPTIONS: [Rule["effect"], RegExp][] = [
  ["exclude", / (--(ignore(-glob)?|exclude(-pattern)?|testPathIgnorePatterns|modulePathIgnorePatterns))$/],
  ["include", / --(testPathPatterns?|testMatch|spec|dir)$/],
  [
    "filter",
    / --(grep(-invert)?|fgrep|testNamePattern|test-(name|skip)-pattern|deselect|skip|tests|match|filter)$|^(pytest|unittest) -k$|^pytest -m$|^(jest|vitest|bun test|run \S+) -t$|^(mocha|playwright test|tap|run \S+) -g$|^mocha -f$|^rspec (-[et]|--tag|--example)$|^(phpunit|pest) --(exclude-)?group$|^(go test|gotestsum) -(run|skip)$|^cargo \w+ (--test|-E)$|^mvn -D(test|it\.test|groups|excludedGroups)$/,
  ],
  ["doubt", / --(shard|project|retry|retries|reruns)$|^cargo \w+ (-p|--package)$|^mvn -pl$/],
];
const SWITCHES: [Rule["effect"], RegExp][] = [
  [
    "off",
    / (--(collect-only|co|listTests|dry-run|no-run|version|help|fail-never)|-D(skipTests|skipITs|maven\.test\.(skip|failure\.ignore)|testFailureIgnore)(=true)?)$|^mvn -fn$/,
  ],
  [
    "filter",
    / --(test-only|onlyChanged|changed|lf|last-failed|onlyFailures)$|^(go test|gotestsum) -short$|^cargo \w+ --(lib|bins|doc|ignored)$/,
  ],
  [
    "doubt",
    / --(passWithNoTests|updateSnapshot|update|snapshot-update|dangerouslyIgnoreUnhandledErrors|no-default-features)$|^(jest|vitest) -u$/,
  ],
  ["extra", /^cargo \w+ --(workspace|all|all-features)$|^mocha --recursive$/],
];
const TAKES_VALUE =
  /^(-[rcpoWnjCF]|--(cov|require|import|loader|config|setup\w*|file|reporter|rootdir|root|features|target|manifest-path|profile|jobs|test-threads|color|bin|example|env-file)|-(coverpkg|tags|sandbox))$/;

/** What a runner's arguments say about which tests run. */
export function argumentRules(runner: string, args: string[], place: Place): Rule[] {
  const rules: Rule[] = [];
  const add = (effect: Rule["effect"], value: string, text = value): number =>
    rules.push({ effect, value, text, ...place });
  for (let index = 0; index < args.length; index += 1) {
    const word = args[index] ?? "";
    const [, option = word, inline] = /^(-[^=]+)=(.*)/s.exec(word) ?? [];
    const effect = OPTIONS.find(([, pattern]) => pattern.test(`${runner} ${option}`))?.[0];
    const switched = SWITCHES.find(([, pattern]) => pattern.test(`${runner} ${word}`))?.[0];
    if (effect) {
      const value = inline ?? args[++index] ?? "";
      const isPath = /^(in|ex)clude$/.test(effect) && !runner.startsWith("cargo");
      const isUnknown = value.startsWith("$") || args.some((arg) => /^-(sandbox|fuzz)/.test(arg));
      if (isPath) add(effect, value, `${option} ${value}`);
      else add(isUnknown ? "doubt" : effect === "exclude" ? "filter" : effect, `${option} ${value}`);
    } else if (switched) add(switched, word.replace(/^--all$/, "--workspace"), word);
    else if (runner === "gradle" && /^(-x|--exclude-task)$/.test(word) && /test|check/i.test(args[index + 1] ?? ""))
      add("off", `-x ${args[++index]}`);
    else if (TAKES_VALUE.test(word)) index += 1;
    else if (
      /^[^-$]/.test(word) &&
      !/^(run|discover|watch|\d+)$/.test(word) &&
      !/^(mvn|gradle|tox|nox)$/.test(runner)
    ) {
      add(runner.startsWith("cargo") || word.includes("::") ? "filter" : "include", word);
    }
  }
  return rules;
}
