import { posix } from "node:path";
import { parse } from "shell-quote";
import type { Finding } from "../../../domain/check";
import { matchByKey, matchByScore, similarity, toMatching } from "../compare/matching";
import { at, atBase, quote } from "../findings";
import { argumentRules, type KeptTest, type Narrowing, narrowings } from "./selection";
import type { Step } from "./steps";

/** One simple command of a step. */
export interface Command {
  file: string;
  line: number;
  step: Step;
  words: string[];
  /** The test runner or test script that it starts, and the arguments after it; "" for any other command. */
  runner: string;
  args: string[];
  /** Why its failure does not fail the step, as the end of a sentence. */
  masked?: string;
}

interface Part {
  words: string[];
  /** The operator after it; "\n" at the end of a line. */
  next: string;
  line: number;
  ignoresFailure?: boolean;
}

/** How far ahead a step is read for something that passes a failure on. */
const COMMANDS_AHEAD = 40;
const WORDS_BEFORE_ARGUMENTS = 60;
const NOT_A_RUN = /^(echo|printf|:|true|cat|cd|rm|cp|mv|mkdir|ls|git|test|\[+|which|export|chmod)$/;
const RUNNER =
  /(?:^| )(?:\S*\/)?(jest(?:\.js)?|vitest|_?mocha|ava|tape?|jasmine|karma|uvu|borp|py\.?test|unittest|tox|nox|gotestsum|rspec|phpunit|pest|ctest|(?:go|cargo|cross|deno|bun|dotnet|playwright|manage\.py|react-scripts|ng)(?: \+\S+)? (?:test|nextest)|(?:node|tsx)(?=(?: \S+)* --test(?: |$))|(?:mvn|gradle)w?(?=(?: \S+)* \S*(?:[tT]est|verify|install|package|check|build)(?: |$)))(?= |$)/;
const SCRIPT =
  /(?:^| )(?:(?:npm|pnpm|yarn|bun|make|just|turbo|composer|rake)(?: -\S+)*(?: run| run-script)? (t|check|unit|spec|(?:\S*[:_-])?tests?(?:[:_-]\S*)?)|(\S*\/(?:run[-_])?tests?\.sh|\S*scripts?\/test))(?= |$)/;

export function parseCommands(file: string, step: Step): Command[] {
  const parts = step.lines.flatMap(splitParts);
  let { stopsOnFailure } = step;
  let hasLeft = false;
  let depth = 0;
  const hasPipefail = step.lines.some(({ text }) => text.includes("pipefail"));
  return parts.map((part, index) => {
    const text = part.words.join(" ");
    const previous = parts[index - 1];
    if (/^set (.* )?[-+]\w*e/.test(text)) stopsOnFailure = !/ \+\w*e/.test(text);
    depth += /^(if|case|while|for|\{)( |$)| \{$/.test(text) ? 1 : /^(fi|esac|done|\})$/.test(text) ? -1 : 0;
    const isBypassed = hasLeft || (previous?.next === "||" && /^(true|:|echo)$/.test(previous.words[0] ?? ""));
    hasLeft ||= /^exit( 0)?$/.test(text) && depth === 0 && !/^(&&|\|\|)$/.test(previous?.next ?? "");
    const masked = step.off
      ? `it has \`${step.off.text}\``
      : isBypassed
        ? "the step ends before it runs"
        : findMask(parts.slice(index, index + COMMANDS_AHEAD), stopsOnFailure, hasPipefail, step.kind === "target");
    return { file, line: part.line, step, words: part.words, ...identifyRunner(part.words), masked };
  });
}

export function splitWords(text: string): string[] {
  return splitParts({ line: 0, text }).flatMap(({ words }) => words);
}

function splitParts({ line, text, ignoresFailure }: Step["lines"][number]): Part[] {
  const parts: Part[] = [{ words: [], next: "\n", line, ignoresFailure }];
  let isRedirected = false;
  // A pipe inside `$(...)` belongs to that command alone.
  const outer = text.replace(/\$\(([^()]*\|[^()]*)\)/g, (whole, inner) =>
    RUNNER.test(inner) || SCRIPT.test(inner) ? whole : "$VALUE",
  );
  // The parser rejects some substitutions, and their values are unknown anyway.
  for (const token of parse(outer.replace(/\$\{[^}]*\}?/g, "$VALUE").replace(/\d(?=>)/g, ""), (name) => `$${name}`)) {
    const part = parts.at(-1);
    const word = typeof token === "string" ? token : "pattern" in token ? token.pattern : undefined;
    const operator = typeof token !== "string" && "op" in token ? token.op : "";
    if (word !== undefined && !isRedirected) part?.words.push(word);
    isRedirected = /[<>]/.test(operator);
    if (!part || !/^(&&|\|\||;|\||&)$/.test(operator)) continue;
    part.next = operator;
    parts.push({ words: [], next: "\n", line, ignoresFailure });
  }
  return parts.flatMap((part) => {
    const script = /^(ba)?sh -\w*c$/.test(part.words.slice(0, 2).join(" ")) && part.words[2];
    if (!script) return part.words.length > 0 ? [part] : [];
    return splitParts({ line, text: script, ignoresFailure }).map((inner) =>
      inner.next === "\n" ? { ...inner, next: part.next } : inner,
    );
  });
}

function findMask(
  parts: Part[],
  stopsOnFailure: boolean,
  hasPipefail: boolean,
  linesAreSeparate: boolean,
): string | undefined {
  const end = parts.findIndex(({ next }) => next !== "&&" && next !== "|");
  const later = parts.slice(end + 1).filter(({ line }) => !linesAreSeparate || line === parts[end]?.line);
  const next = parts[end]?.next;
  if (parts[0]?.ignoresFailure) return "its line starts with `-`";
  if (
    later.some(({ words }) =>
      /\$\?|PIPESTATUS|(\b(exit|return)|terminate) [^0]|^(false|wait|die|fail)\b|^\w+=(1|true)$/.test(words.join(" ")),
    )
  )
    return undefined;
  if (next === "||") return `\`|| ${later[0]?.words.join(" ")}\` hides its failure`;
  if (next === "&") return "it runs in the background";
  if (parts[0]?.next === "|" && !hasPipefail) return "a pipe hides its exit code";
  const follower = later.find(({ words }) => !/^(fi|done|esac|else|\})$/.test(words[0] ?? ""));
  return follower && !stopsOnFailure ? `\`${follower.words.join(" ")}\` decides the exit code` : undefined;
}

function identifyRunner(words: string[]): Pick<Command, "runner" | "args"> {
  const text = words
    .slice(0, WORDS_BEFORE_ARGUMENTS)
    .map((word) => word.replace(/\s/g, "_") || "_")
    .join(" ");
  const match = RUNNER.exec(text) ?? SCRIPT.exec(text);
  const before = text.slice(0, match?.index);
  if (!match || NOT_A_RUN.test(words[0] ?? "") || /\b(install|add|i)\b/.test(before)) return { runner: "", args: [] };
  const used = text.slice(0, match.index + match[0].length).split(" ").length;
  const name = (match[1] ?? match[2] ?? "").replace(/ \+\S+|^_|\.js$|\.(?=test$)|(?<=mvn|gradle)w$/g, "");
  const options = words.slice(0, used).flatMap((word) => splitWords(/^PYTEST_ADDOPTS=(.*)/s.exec(word)?.[1] ?? ""));
  return {
    runner: RUNNER.test(text) ? name : `run ${name === "t" ? "test" : name}`,
    args: [...options, ...words.slice(used)],
  };
}

const GOVERNED: [RegExp, RegExp][] = [
  [/^(pytest|unittest)/, /\.py$/],
  [/^rspec/, /\.rb$/],
  [/^(phpunit|pest)/, /\.php$/],
  [/^go/, /\.go$/],
  [/^/, /\.[cm]?[jt]sx?$/],
];
const IDLE = /^(echo|exit|true|:|printf)( |$)|^(node -e|python3? -c)(?!.*(require|import))/;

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
      if (isIdle) {
        const message = `The ${commandTitle(old)} no longer runs ${quote(textOf(old))}, or any tests.`;
        return [at(first)("fail", "runner-removed", message)];
      }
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
      const message = `${what} was ${mayBeReplaced ? "replaced; check that the same tests still run" : "removed"}.`;
      return [atBase(old)(severity, "runner-removed", message)];
    });
  return [...changes, ...losses];
}

function findChanges(old: Command, current: Command, tests: KeptTest[]): Finding[] {
  if (!current.runner) return [];
  const what = `${quote(current.words.join(" "))} in ${commandTitle(current)}`;
  if (current.masked) {
    const message = `${what} can no longer fail: ${current.masked}.`;
    return [at(current, current.step.off?.line)("fail", "runner-cannot-fail", message)];
  }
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
