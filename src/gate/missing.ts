import type { Execution, FailedImport } from "../domain/execution";
import { advise, type Message } from "../domain/message";
import { plainText } from "../domain/text";

/** A "script" belongs to the repository, so its absence is the work's doing. The others are the machine's. */
interface Missing {
  kind: "program" | "dependency" | "network" | "service" | "capacity" | "script";
  name: string;
}

/** What kept a command from starting at all, read from the words of shells, runtimes and package managers. */
export function findMissing({
  exitCode,
  output: rawOutput,
  lackedService,
  exceeded,
}: Pick<Execution, "exitCode" | "output" | "lackedService" | "exceeded">): Missing | undefined {
  if (exceeded) return { kind: "capacity", name: "the room that it needs on this machine" };
  if (lackedService) return { kind: "service", name: lackedService.name };
  const output = plainText(rawOutput);
  // A later command in the same line can hide the shell's exit code, so its complaint counts by itself.
  const program = firstCapture(PROGRAM, output);
  if (program) return { kind: /[\\/]/.test(program) && !INSTALLED.test(program) ? "script" : "program", name: program };
  if (exitCode === 0) return undefined;
  const script = firstCapture(SCRIPT, output);
  if (script) return { kind: INSTALLED.test(script) ? "dependency" : "script", name: script };
  const dependency = findFailedImports(output)[0]?.name ?? firstCapture(DEPENDENCY, output);
  if (dependency) return { kind: "dependency", name: dependency };
  if (NETWORK.test(output)) return { kind: "network", name: "the network" };
  return exitCode === 127 ? { kind: "program", name: "a program that it starts" } : undefined;
}

/** What is missing from the machine, as opposed to the work, in one sentence with the fix. */
export function environmentGap(
  execution: Pick<Execution, "exitCode" | "output" | "undeclared" | "lackedService" | "exceeded">,
): string | Message | undefined {
  if (execution.exceeded) return execution.exceeded;
  const missing = findMissing(execution);
  if (!missing || missing.kind === "script" || execution.exitCode === 0 || execution.undeclared) return undefined;
  if (execution.lackedService) return execution.lackedService;
  if (missing.kind === "network") {
    return advise(
      "It needs the network: install the dependencies in your working tree, or allow it with `taskverify grant`.",
      "It needs the network: install the dependencies in your working tree, or allow it with “Set network access”.",
    );
  }
  return `It needs ${missing.name}, which is not installed: install it, or name a setup command in .taskverify/config.json.`;
}

/** The packages that a command could not import. Only the manifests can tell a lack of the machine from a slip. */
export function findFailedImports(rawOutput: string): FailedImport[] {
  const output = plainText(rawOutput);
  const inNode = [...output.matchAll(NODE_IMPORT)].map(([, name = "", ...importers]): FailedImport => {
    return { language: "node", name, importer: importers.find(Boolean) };
  });
  const inPython = [...output.matchAll(PYTHON_IMPORT)].map(({ 1: name = "", index }): FailedImport => {
    const frame = [...output.slice(0, index).matchAll(PYTHON_FRAME)].at(-1);
    return { language: "python", name, importer: frame?.[1] ?? frame?.[2] };
  });
  return [...new Map([...inNode, ...inPython].map((failed) => [failed.name, failed])).values()];
}

const NODE_IMPORT =
  /(?:Cannot find (?:module|package)|Failed to resolve import) ['"](?![./#]|@\/|~|[A-Za-z]:)([^'"\n]+)['"](?: (?:imported )?from ['"]?([^'"\n]+)|\n[# ]*Require stack:\n[# ]*- (.+))?/g;
/** With a dot in the name the package was found, and one of its own modules was not. */
const PYTHON_IMPORT = /^(?:E +)?ModuleNotFoundError: No module named '(\w+)'$/gm;
const PYTHON_FRAME = /^ *File "([^"<\n]+)", line \d+|^(\S+\.py):\d+: in /gm;

const INSTALLED = /(^|[\\/])(node_modules|\.?venv)[\\/]/;

const PROGRAM = [
  /^(?:\S*\/)?(?:ba|da|z)?sh: (?:line \d+: |\d+: )?(\S+): (?:command )?not found$/m,
  /^(?:\S*\/)?bash: (?:line \d+: )?(\S*\/\S+): No such file or directory$/m,
  /^(?:\/usr\/bin\/)?env: ['‘]?([^\s'’]+)['’]?: No such file or directory$/m,
  /^'(\S+)' is not recognized as an internal or external command/m,
];

const SCRIPT = [
  /^npm (?:error|ERR!) Missing script: "(.+)"/m,
  /^Error: Cannot find module '([^']+)'\n(?: +at .*\n)+ +code: 'MODULE_NOT_FOUND',\n +requireStack: \[\]/m,
  /^Could not find '([^']+)'$/m,
  /^\S*python[\d.]*: can't open file '([^']+)'/m,
  /^(?:ba|da)?sh: (?:\d+: )?(?:cannot open |Can't open )?([^\s:]+): No such file/m,
  /^make: \*\*\* No rule to make target [`']([^']+)'\./m,
  /^ERROR: file or directory not found: (\S+)/m,
];

const DEPENDENCY = [/^\S*python[\d.]*: No module named (\w+)$/m, /^error: no matching package named `([^`]+)` found/m];

const NETWORK =
  /^npm (error|ERR!) code (EAI_AGAIN|ENOTFOUND|ENETUNREACH)|Temporary failure in name resolution|Could(?: not|n't) resolve host|ERR_PNPM_META_FETCH_FAIL|dial tcp: lookup |hint: Packages were unavailable because the network/m;

function firstCapture(patterns: RegExp[], output: string): string | undefined {
  return patterns.map((pattern) => pattern.exec(output)?.[1]).find((name) => name !== undefined);
}
