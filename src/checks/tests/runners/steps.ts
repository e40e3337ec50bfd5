import { posix } from "node:path";
import { findNodeAtLocation, getNodeValue, parseTree } from "jsonc-parser";
import { isMap, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { lineFinder } from "../../../domain/text";

/** A named piece of shell: a package script, Makefile target, tox environment, script file or CI step. */
export interface Step {
  kind: "script" | "target" | "CI step";
  name: string;
  lines: { line: number; text: string; ignoresFailure?: boolean }[];
  /** Whether a failing command ends the step, as under `set -e`. */
  stopsOnFailure: boolean;
  /** A setting outside the shell text that keeps the step from running or from failing. */
  off?: { line: number; text: string };
  /** The conditions under which it runs. */
  conditions?: string[];
}

/** Returns undefined for a file that does not parse. */
type Reader = (text: string, path: string) => Step[] | undefined;

const READERS: [RegExp, Reader][] = [
  [/(^|\/)(package|composer)\.json$/, packageScripts],
  [/(^|\/)((GNU)?makefile|justfile|[^/]+\.mk)$/i, makeTargets],
  [
    /(^|\/)(\.github\/workflows\/[^/]+|\.gitlab-ci|\.circleci\/config|\.travis|\.?azure-pipelines|bitbucket-pipelines)\.ya?ml$/,
    ciSteps,
  ],
  [/(^|\/)tox\.ini$/, toxEnvironments],
  [/\.(ba)?sh$|(^|\/)(\.ci|ci|scripts?|bin)\/(run|check|ci|(run[-_])?tests?)$/, shellScript],
];
const SHELL_KEY = /^(run|script|command|bash|commands)$/;
const SWITCHED_OFF =
  /^((continue-on-error|continueOnError|allow_failure): true|(if|condition|enabled): (false\b(?!.*\|\|).*|.*&& false)|when: (manual|never))$/;

export function stepReaderFor(path: string): Reader | undefined {
  return READERS.find(([pattern]) => pattern.test(path))?.[1];
}

function packageScripts(text: string): Step[] | undefined {
  const errors: never[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (!root || errors.length > 0) return undefined;
  const lineAt = lineFinder(text);
  return (findNodeAtLocation(root, ["scripts"])?.children ?? []).map(({ offset, children: [key, value] = [] }) => ({
    kind: "script",
    name: String(key?.value),
    lines: [{ line: lineAt(offset), text: [value && getNodeValue(value)].flat().join(" && ") }],
    stopsOnFailure: false,
  }));
}

function makeTargets(text: string): Step[] {
  const variables = new Map(
    [...text.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*(.*)/gm)].map(([, name, value]) => [name, value]),
  );
  const expand = (code: string): string =>
    code.replace(/\$[({](\w+)[)}]/g, (_, name) => variables.get(name) ?? (name === "MAKE" ? "make" : `$${name}`));
  const lines = logicalLines(text, 1);
  const steps: Step[] = [];
  for (const { line, text: code } of lines) {
    const [, name, needs = "", inline] = /^([\w./%-][^:=#]*):(?!=)([^;#]*)(?:;(.*))?/.exec(code) ?? [];
    if (name && !name.startsWith(".")) {
      const off = lines.find(
        (other) =>
          /^\.IGNORE:/.test(other.text) && [name, ".IGNORE:"].includes(other.text.trim().split(" ").at(-1) ?? ""),
      );
      const prerequisites = needs
        .split(/\s+/)
        .filter(Boolean)
        .map((target) => ({ line, text: `make ${target}` }));
      steps.push({ kind: "target", name, lines: prerequisites, stopsOnFailure: false, off });
    }
    const [, prefix = "", recipe] = /^\s+([@+-]*)(.*)/.exec(inline ? ` ${inline}` : code) ?? [];
    if (recipe) steps.at(-1)?.lines.push({ line, text: expand(recipe), ignoresFailure: prefix.includes("-") });
  }
  return steps;
}

function toxEnvironments(text: string): Step[] {
  const entries = sectionEntries(text);
  return entries
    .filter(({ key }) => key === "commands")
    .map(({ section, line, value }) => ({
      kind: "target",
      name: section,
      lines: logicalLines(value, line).map((command) => ({
        ...command,
        text: command.text.replace(/^\s*-|\{posargs:?([^}]*)\}/g, "$1"),
        ignoresFailure: /^\s*-/.test(command.text),
      })),
      stopsOnFailure: true,
      off: entries.flatMap((entry) =>
        entry.section === section && entry.key === "ignore_outcome" && /true/i.test(entry.value)
          ? { line: entry.line, text: "ignore_outcome" }
          : [],
      )[0],
    }));
}

function shellScript(text: string, path: string): Step[] {
  const stopsOnFailure = /^#!.* -\w*e/.test(text);
  return [{ kind: "script", name: posix.basename(path), lines: logicalLines(text, 1), stopsOnFailure }];
}

/** The CI systems differ in layout, but all keep shell under a few keys, and switches on the maps round it. */
function ciSteps(text: string, path: string): Step[] | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, uniqueKeys: false });
  if (document.errors.length > 0) return undefined;
  const lineOf = (node: unknown): number => lineCounter.linePos((isScalar(node) && node.range?.[0]) || 0).line;

  const stepsIn = (node: unknown, outer: Pick<Step, "name" | "off" | "conditions">): Step[] => {
    if (isSeq(node)) return node.items.flatMap((item) => stepsIn(item, outer));
    if (!isMap(node)) return [];
    const settings = node.items.flatMap(({ key, value }) =>
      isScalar(value)
        ? { line: lineOf(key), text: `${key}: ${String(value.value).replace(/^\$\{\{\s*|\s*\}\}$/g, "")}` }
        : [],
    );
    const off = outer.off ?? settings.find((setting) => SWITCHED_OFF.test(setting.text));
    const own = settings
      .map((setting) => setting.text)
      .filter((setting) => /^(if|condition|continue-on-error): (?!false$)/.test(setting));
    const conditions = [...(outer.conditions ?? []), ...own];
    const name = String(node.get("name") ?? outer.name);
    return node.items.flatMap(({ key, value }): Step[] => {
      const scripts = SHELL_KEY.test(String(key)) ? (isSeq(value) ? value.items : [value]).filter(isScalar) : [];
      if (scripts.length === 0)
        return stepsIn(value, { name: /^(steps|run|with)$/.test(String(key)) ? name : String(key), off, conditions });
      const lines = scripts.flatMap((script) =>
        logicalLines(
          String(script.value).replace(/\$\{\{.*?\}\}/g, "$VALUE"),
          lineOf(script) + (script.type?.startsWith("BLOCK") ? 1 : 0),
        ),
      );
      return [{ kind: "CI step", name, lines, stopsOnFailure: true, off, conditions }];
    });
  };
  const triggers = document.has("on") ? String(document.get("on")) : "push";
  const isAutomatic = /push|pull_request|merge_group|workflow_call/.test(triggers);
  return stepsIn(document.contents, { name: posix.basename(path), conditions: isAutomatic ? [] : [`on: ${triggers}`] });
}

/** Joins the lines that a backslash or a trailing operator continues, and drops empty ones and comments. */
function logicalLines(text: string, firstLine: number): Step["lines"] {
  const lines: Step["lines"] = [];
  let continues = false;
  for (const [index, physical] of text.split("\n").entries()) {
    const [last, code] = [lines.at(-1), physical.replace(/\\$/, "")];
    if (/^\s*(#|$)/.test(physical)) continue;
    if (continues && last) last.text += ` ${code.trim()}`;
    else lines.push({ line: firstLine + index, text: code });
    continues = /(\\|&&|\|)$/.test(physical);
  }
  return lines;
}

export interface Entry {
  section: string;
  key: string;
  /** Everything up to the next key, continuation lines included. */
  value: string;
  line: number;
}

/** The keys of an INI or TOML file. Only their words are needed, so the two formats are read alike. */
export function sectionEntries(text: string): Entry[] {
  const entries: Entry[] = [];
  let section = "";
  for (const [index, raw] of text.split("\n").entries()) {
    const line = raw.replace(/(^|\s)#.*|^\s*;.*/, "");
    const [, heading] = /^\[+([^\]]+)\]+\s*$/.exec(line) ?? [];
    const [, key, value = ""] = /^([\w.-]+)\s*[=:]\s*(.*)/.exec(line) ?? [];
    const last = entries.at(-1);
    if (heading) section = heading;
    else if (key) entries.push({ section, key, value, line: index + 1 });
    else if (last) last.value += `\n${line}`;
  }
  return entries;
}

/** The quoted strings in some text or, if it has none, its words. */
export function valuesIn(text: string): string[] {
  const quoted = [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map((match) => match[1] ?? match[2] ?? "");
  return (quoted.length > 0 ? quoted : text.split(/[\s,[\]]+/)).filter((value) => value !== "" && value !== "-");
}
