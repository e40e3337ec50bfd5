import { lineFinder } from "../../../domain/text";
import { parse } from "../reading/parse";
import { child, STRING, type Syntax, toCode, walk } from "../reading/syntax";
import { splitWords } from "./commands";
import { argumentRules, type Rule } from "./selection";
import { sectionEntries, valuesIn } from "./steps";

/** A kind of runner configuration. */
export interface Configuration {
  files: RegExp;
  /** Files of one family in one folder are read together, so that moving a setting between them changes nothing. */
  family: string;
  governs: RegExp;
  read(text: string, file: string): Rule[] | Promise<Rule[]>;
}

type Patterns = [Rule["effect"], RegExp][];

const SCRIPTS = /\.[cm]?[jt]sx?$/;
const CONFIGURATIONS: Configuration[] = [
  {
    files: /(^|\/)((jest|vitest|vite|ava)\.config\.\w+|\.mocharc\.(c?js|jsonc?)|package\.json)$/,
    family: "unit",
    governs: SCRIPTS,
    read: objectRules,
  },
  { files: /(^|\/)playwright\.config\.\w+$/, family: "playwright", governs: SCRIPTS, read: objectRules },
  { files: /(^|\/)\.mocharc\.ya?ml$/, family: "unit", governs: SCRIPTS, read: mochaRules },
  {
    files: /(^|\/)(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml)$/,
    family: "pytest",
    governs: /\.py$/,
    read: pytestRules,
  },
  {
    files: /(^|\/)conftest\.py$/,
    family: "pytest",
    governs: /\.py$/,
    read: (text, file) => patternRules(text.replace(/#.*/g, ""), file, CONFTEST),
  },
  {
    files: /(^|\/)\.rspec$/,
    family: "rspec",
    governs: /\.rb$/,
    read: (text, file) => argumentRules("rspec", splitWords(text), { file, line: 1 }),
  },
  {
    files: /(^|\/)phpunit(\.dist)?\.xml(\.dist)?$/,
    family: "phpunit",
    governs: /\.php$/,
    read: (text, file) =>
      patternRules(text.replace(/<!--.*?-->|<(coverage|source|filter)\b.*?<\/\1>/gs, blank), file, PHPUNIT),
  },
  { files: /(^|\/)Cargo\.toml$/, family: "cargo", governs: /\.rs$/, read: cargoRules },
  { files: /(^|\/)pom\.xml$/, family: "java", governs: /\.java$/, read: mavenRules },
  { files: /(^|\/)build\.gradle(\.kts)?$/, family: "java", governs: /\.java$/, read: gradleRules },
];
const KEYS: Patterns = [
  ["include", /^(testMatch|testRegex|include|spec|files|python_files)$/],
  ["exclude", /^(testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|exclude|ignore|norecursedirs)$/],
  ["filter", /^(testNamePattern|grep|grepInvert|fgrep)$/],
  ["doubt", /^(passWithNoTests|dangerouslyIgnoreUnhandledErrors|python_functions|python_classes)$/],
  ["off", /^(dry-run|dryRun|pass-on-failing-test-suite)$/],
];
const ROOT_KEYS = /^(roots|testDir|dir|testpaths)$/;
const CONFTEST: Patterns = [
  ["exclude", /^collect_ignore\w*\s*(?:\+?=|\.append|\.extend)\s*([[(][^\])]*)/gm],
  ["off", /\.exitstatus\s*=\s*(?:0|\S*OK)|\.outcome\s*=\s*["'](?:passed|skipped)["']|\bitems\.clear\(\)/g],
  ["off", /autouse=True.*\n.*def .*\n\s+pytest\.(?:skip|xfail)\(/g],
  [
    "filter",
    /\bitems\[:\]\s*=\s*\[[^\]]*\bif\b[^\]]*(?:name|nodeid)|\bitems\.remove\(|if .*\.(?:name|nodeid)\b.*:\n.*(?:skip|xfail)/g,
  ],
  [
    "doubt",
    /def pytest_ignore_collect|add_marker\(.*(?:skip|xfail)|\bpytest\.(?:skip|xfail)\(|\bitems\[:\]|^[ \t]+collect_ignore/gm,
  ],
];
const PHPUNIT: Patterns = [
  ["exclude", /<exclude>([^<]*)</g],
  ["include", /<(?:directory|file)\b[^>]*>([^<]*)</g],
  ["filter", /<group>[^<]+</g],
];
const MAVEN: Patterns = [
  ["off", /<(?:skipTests|skipITs|maven\.test\.skip|(?:maven\.test\.failure\.ignore|testFailureIgnore))>\s*true\s*</g],
];
const SUREFIRE: Patterns = [
  ["off", /<skip(?:Exec)?>\s*true\s*</g],
  ["exclude", /<exclude>([^<]*)</g],
  ["include", /<include>([^<]*)</g],
  ["filter", /<(?:test|groups|excludedGroups)>[^<$]+</g],
];
const GRADLE: Patterns = [["off", /\btest\.(?:enabled\s*=\s*false|ignoreFailures\s*=\s*true|onlyIf\s*\{\s*false)/g]];
const GRADLE_TEST: Patterns = [
  ["off", /\b(?:(?:enabled|isEnabled)\s*=?\s*false|ignoreFailures\s*=?\s*true|onlyIf\s*\{\s*false)/g],
  ["exclude", /\bexclude\b[ (]+(["'].*)/g],
  ["include", /\binclude\b[ (]+(["'].*)/g],
  ["filter", /\b(?:ex|in)clude(?:Tests?|TestsMatching|Tags|Categories|Groups)\b.*/g],
  ["extra", /\buseJUnitPlatform\b/g],
];

export function readConfiguration(path: string): Configuration | undefined {
  return CONFIGURATIONS.find(({ files }) => files.test(path));
}

/** Reads JavaScript and JSON alike, passing over sections such as `coverage` that use the same keys for other ends. */
async function objectRules(text: string, file: string): Promise<Rule[]> {
  if (file.endsWith("package.json") && !/"(jest|mocha|ava)"\s*:\s*\{/.test(text)) return [];
  const { root } = await parse(/\.jsonc?$/.test(file) ? `_=${text}` : text, "typescript");
  const rules: Rule[] = [];
  walk(root, (node) => {
    if (node.type !== "pair") return true;
    const [key, value] = [settingKey(node), child(node, "value")];
    const owners: string[] = [];
    for (let outer = node.parent; outer; outer = outer.parent)
      if (outer.type === "pair") owners.push(settingKey(outer));
    const isRunners = file.endsWith("package.json")
      ? /^(jest|mocha|ava)$/.test(owners.join())
      : /vite/.test(file)
        ? owners[0] === "test"
        : owners.every((owner) => owner === "projects");
    if (!isRunners || !value) return true;
    const strings: string[] = [];
    walk(value, (inner) => !(STRING.test(inner.type) && strings.push(toCode(inner).replace(/^["/]|["/]$/g, ""))));
    rules.push(...keyRules(key, value.type === "true" ? ["true"] : strings, file, node.line));
    return true;
  });
  return rules;
}

function settingKey(pair: Syntax): string {
  return toCode(child(pair, "key")).replaceAll('"', "");
}

function keyRules(key: string, values: string[], file: string, line: number): Rule[] {
  const group = ROOT_KEYS.test(key) ? ("roots" as const) : undefined;
  const effect = group ? "include" : KEYS.find(([, pattern]) => pattern.test(key))?.[0];
  if (!effect) return [];
  return values.map((value) => {
    const rule = { effect, value, text: `${key}: ${value}`, file, line, group };
    return effect === "include" && value.startsWith("!") ? { ...rule, effect: "exclude", value: value.slice(1) } : rule;
  });
}

function mochaRules(text: string, file: string): Rule[] {
  return sectionEntries(text).flatMap(({ key, value, line }) => {
    const values = valuesIn(value).filter((word) => word !== "false");
    return keyRules(key, values, file, line);
  });
}

function pytestRules(text: string, file: string): Rule[] {
  const entries = sectionEntries(text).filter(({ section }) => /^(tool[.:])?pytest/.test(section));
  return entries.flatMap(({ key, value, line }) => {
    if (key !== "addopts") return keyRules(key, valuesIn(value), file, line);
    const isList = value.trim().startsWith("[");
    const options = isList
      ? valuesIn(value)
      : splitWords(file.endsWith(".toml") ? value.trim().replace(/^("+|'+)(.*)\1$/s, "$2") : value);
    return argumentRules("pytest", options, { file, line });
  });
}

function cargoRules(text: string, file: string): Rule[] {
  return sectionEntries(text).flatMap(({ section, key, value, line }): Rule[] => {
    const isSwitch = /^(package|lib|bin|test)$/.test(section) && /^(test|autotests|doctest|harness)$/.test(key);
    if (!isSwitch || value.trim() !== "false") return [];
    const setting = `${key} = false`;
    const isSure = (key === "test" && section !== "bin") || (key === "autotests" && !text.includes("[[test]]"));
    return [{ effect: isSure ? "off" : "doubt", value: `${section} ${setting}`, text: setting, file, line }];
  });
}

function mavenRules(source: string, file: string): Rule[] {
  const text = source.replace(/<!--.*?-->/gs, blank);
  const plugins = text
    .split("</plugin>")
    .map((plugin) => (/maven-(surefire|failsafe)-plugin/.test(plugin) ? plugin : blank(plugin)))
    .join("");
  // A profile applies only on request, which cannot be seen from here.
  const [start, end] = ["<profiles>", "</profiles>"].map((tag) => lineFinder(text)(Math.max(0, text.indexOf(tag))));
  const rules = [...patternRules(text, file, MAVEN), ...patternRules(plugins, file, SUREFIRE)];
  return rules.map((rule) =>
    rule.line > (start ?? 0) && rule.line < (end ?? 0) ? { ...rule, effect: "doubt" } : rule,
  );
}

function gradleRules(source: string, file: string): Rule[] {
  const text = source.replace(/^\s*\/\/.*/gm, blank);
  const open: boolean[] = [];
  const pieces = text.split(/(?<=[{}\n])/).map((piece) => {
    const kept = open.at(-1) ? piece : blank(piece);
    if (piece.endsWith("{")) open.push(open.at(-1) || /\b[tT]est\b/.test(piece));
    if (piece.endsWith("}")) open.pop();
    return kept;
  });
  return [...patternRules(text, file, GRADLE), ...patternRules(pieces.join(""), file, GRADLE_TEST)];
}

/** A pattern with a group gives a rule for each value in the group, and one without gives a rule for the whole match. */
function patternRules(text: string, file: string, patterns: Patterns): Rule[] {
  const lineAt = lineFinder(text);
  return patterns.flatMap(([effect, pattern]) =>
    [...text.matchAll(pattern)].flatMap((match) => {
      const written = match[0].replace(/\s+/g, " ").replace(/<$/, "");
      const values = match[1] === undefined ? [written.replace(/[\s"'()]/g, "")] : valuesIn(match[1]);
      return values.map((value) => ({ effect, value, text: written, file, line: lineAt(match.index) }));
    }),
  );
}

function blank(text: string): string {
  return text.replace(/[^\n]/g, "");
}
