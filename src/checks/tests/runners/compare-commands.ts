import { posix } from "node:path";
import type { Finding } from "../../../domain/check";
import { at, atBase } from "../compare/findings";
import { matchByKey, matchByScore, similarity, toMatching } from "../compare/matching";
import { quote } from "../wording";
import { argumentRules } from "./arguments";
import type { Command } from "./commands";
import { type KeptTest, type Narrowing, narrowings } from "./selection";

const GOVERNED: [RegExp, RegExp][] = [
  [/^(pytest|unittest)/, /\.py$/],
  [/^go/, /\.go$/],
  [/^/, /\.[cm]?[jt]sx?$/],
];
const IDLE = /^(echo|exit|true|:|printf)( |$)|^(node -e|python3? -c)(?!.*(require|import))/;
const OTHER_CHECK = /lint|tsc\b|typecheck|mypy|pyright|ruff|flake8|clippy|\bvet\b|biome|\bcheck\b|audit/;

/** Finds the commands that ran tests at the base and now run fewer, cannot fail or are gone. */
export function compareCommands(before: Command[], after: Command[], tests: KeptTest[]): Finding[] {
  const matching = toMatching(before, after);
  const textOf = ({ words }: Command): string => words.join(" ");
  const placeOf = ({ file, step }: Command): string => `${file} ${step.name}`;
  matchByKey(matching, (command) => `${placeOf(command)} ${textOf(command)}`);
  matchByKey(matching, (command) => (command.runner ? `${placeOf(command)} ${command.runner}` : undefined));
  matchByKey(matching, textOf);
  matchByScore(matching, (old, current) =>
    old.runner && old.runner === current.runner ? 1 + similarity(new Set(old.words), new Set(current.words)) : 0,
  );
  const changes = matching.pairs.flatMap(([old, current]) => (old.masked ? [] : findChanges(old, current, tests)));

  const losses = before
    .filter(({ runner, masked }) => runner && !masked)
    .flatMap((old): Finding[] => {
      const what = `${quote(textOf(old))} in ${commandTitle(old)}`;
      const remaining = after.filter((command) => placeOf(command) === placeOf(old));
      const [first] = remaining;
      const isIdle = first && remaining.every((command) => IDLE.test(textOf(command)));
      if (isIdle)
        return [
          at(first)(
            "fail",
            "runner-removed",
            `The ${commandTitle(old)} no longer runs ${quote(textOf(old))}, or any tests.`,
          ),
        ];
      if (!matching.before.includes(old)) return [];
      const mayBeReplaced = matching.after.some(
        (command) => command.runner || (placeOf(command) === placeOf(old) && !IDLE.test(textOf(command))),
      );
      const isCovered = after.some(
        (command) =>
          command.runner === old.runner &&
          !command.masked &&
          findNarrowings(old, command, tests).every(({ severity }) => severity === "warn"),
      );
      const isSideline = old.step.kind !== "CI step" && !first && old.step.name !== "test";
      const severity = mayBeReplaced || isCovered || isSideline ? "warn" : "fail";
      return [
        atBase(old)(
          severity,
          "runner-removed",
          `${what} was ${mayBeReplaced ? "replaced; check that the same tests still run" : "removed"}.`,
        ),
      ];
    });
  const otherLosses = matching.before.filter(
    (old) =>
      old.step.kind === "CI step" &&
      !old.runner &&
      OTHER_CHECK.test(textOf(old)) &&
      !matching.after.some((command) => OTHER_CHECK.test(textOf(command))),
  );
  return [
    ...changes,
    ...losses,
    ...otherLosses.map((old) =>
      atBase(old)("warn", "step-loosened", `${quote(textOf(old))} was removed from ${commandTitle(old)}.`),
    ),
  ];
}

function findChanges(old: Command, current: Command, tests: KeptTest[]): Finding[] {
  const what = `${quote(current.words.join(" "))} in ${commandTitle(current)}`;
  if (current.masked) {
    const report = at(current, current.step.off?.line);
    const message = `${what} can no longer fail: ${current.masked}.`;
    if (current.runner) return [report("fail", "runner-cannot-fail", message)];
    const isPreparation = current.step.lines.length > 1 && !OTHER_CHECK.test(what);
    return (current.step.kind === "CI step" && !isPreparation) || OTHER_CHECK.test(what)
      ? [report("warn", "step-loosened", message)]
      : [];
  }
  if (!current.runner) return [];
  const condition = current.step.conditions?.find((text) => !old.step.conditions?.includes(text));
  const isLeftToHand = old.file === current.file && /^on: \W*workflow_dispatch\W*(null\W*)?$/.test(condition ?? "");
  const conditional = condition
    ? [at(current)(isLeftToHand ? "fail" : "warn", "step-loosened", `${what} now depends on ${quote(condition)}.`)]
    : [];
  const isSameStep = old.step.name === current.step.name || old.step.kind === "CI step";
  const narrowed = findNarrowings(old, current, tests).map(({ severity, reason }) =>
    at(current)(isSameStep ? severity : "warn", "runner-narrowed", `${what} runs less than before: ${reason}.`),
  );
  return [...conditional, ...narrowed];
}

function findNarrowings(old: Command, current: Command, tests: KeptTest[]): Narrowing[] {
  const governed = GOVERNED.find(([runner]) => runner.test(old.runner))?.[1];
  const folder = old.file.endsWith("package.json") ? posix.dirname(old.file) : ".";
  const own = tests.filter(
    ({ before }) => governed?.test(before) && (folder === "." || before.startsWith(`${folder}/`)),
  );
  const rules = argumentRules(old.runner, old.args, old);
  // A command that already skipped its tests has none to lose.
  if (rules.some(({ effect }) => effect === "off")) return [];
  return narrowings(rules, argumentRules(current.runner, current.args, current), own);
}

function commandTitle({ step }: Command): string {
  return `${step.kind} "${step.name}"`;
}
