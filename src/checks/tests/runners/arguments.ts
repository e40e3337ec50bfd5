import type { Rule } from "./selection";

type Place = Pick<Rule, "file" | "line">;

/** For each effect, the options that have it, written as "RUNNER OPTION". */
const OPTIONS: [Rule["effect"], RegExp][] = [
  ["exclude", / (--(ignore(-glob)?|exclude|testPathIgnorePatterns|modulePathIgnorePatterns))$/],
  ["include", / --(testPathPatterns?|testMatch|spec|dir)$/],
  [
    "filter",
    / --(grep(-invert)?|fgrep|testNamePattern|test-(name|skip)-pattern|deselect|skip|tests|match|filter)$|^(pytest|unittest) -k$|^pytest -m$|^(jest|vitest|bun test|run \S+) -t$|^(mocha|playwright test|tap|run \S+) -g$|^mocha -f$|^(go test|gotestsum) -(run|skip)$|^cargo \w+ (--test|-E)$|^mvn -D(test|it\.test|groups|excludedGroups)$/,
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
