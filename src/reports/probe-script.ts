import { posix } from "node:path";
import { quote } from "shell-quote";
import { type Probe, ROOT_MARK, SCRATCH_MARK } from "../domain/probe";
import { paragraphs } from "../domain/text";

/** What a probe has to do for its script to exit with 0. */
export interface Expectation {
  exitCode: number;
  /** Each has to be among the lines that it prints. */
  lines: string[];
}

interface ScriptOptions {
  expectation?: Expectation;
  /** Hides the errors of the steps that prepare the command, so that all output is its own. */
  isQuiet?: boolean;
}

const LOCATE = `# Fills in this machine's folders.
locate() { sed "s|${ROOT_MARK}|$PWD|g; s|${SCRATCH_MARK}|$SCRATCH|g"; }`;

const WAIT_FOR_PORT = `# Waits up to 30 seconds for the server that was started last.
wait_for_port() {
  for _ in $(seq 150); do
    (: < "/dev/tcp/localhost/$1") 2> /dev/null && return
    kill -0 -- "-$!" 2> /dev/null || return
    sleep 0.2
  done
}`;

const OWN_PROCESSES_ONLY = `# These end only what this script started.
pkill() { command pkill -g "0\${started// -/,}" "$@"; }
killall() { pkill -x "$@"; }`;

const THROWAWAY_DATA_ONLY = `if [ -z "$TASKVERIFY_THROWAWAY_DATA" ]; then
  echo "This writes to a database. Point the project at an empty one and export TASKVERIFY_THROWAWAY_DATA=1, or use taskverify replay." >&2
  exit 2
fi`;

/** A probe as text to paste into a shell at the repository's root. The shell and the checkout stay as they were. */
export function writeReproduction(probe: Probe): string {
  const isPlain = probe.steps.length + probe.addedTests.length === 0 && !probe.changesData;
  if (isPlain && !/\b(exit|exec|cd|set|export|trap|pkill|killall)\b|[\n!&|]|SCRATCH|@ROOT@/.test(probe.command))
    return probe.command;
  // The braces make bash read it all first, so that no command takes the rest of the script for its input.
  return `bash ${toHereDocument(`{\n${writeScript(probe)}} < /dev/null\n`, "PROBE")}`;
}

/** A probe as a bash script that starts at the repository's root. With no `expectation` it exits as its command does. */
export function writeScript(probe: Probe, { expectation, isQuiet }: ScriptOptions = {}): string {
  const all = [...probe.steps.flatMap((step) => Object.values(step)), probe.command].join("\n");
  // Each command then gets a process group, through which all that it started is ended.
  const hasGroups = probe.steps.some((step) => "server" in step) || /(?<![&>|<])&(?![&>])|pkill|killall/.test(all);
  const run = (command: string, redirect: string, waits = true): string => {
    const file = '"$SCRATCH/.command"';
    const before = hasMarks(command)
      ? `locate > ${file} ${toHereDocument(`${command}\n`)}\ncommand=$(cat ${file})\n`
      : "";
    const body = `(\n${before ? 'eval "$command"' : command.trim()}\n)${redirect}`;
    if (!hasGroups) return before + body;
    return `${before}set -m\n${body} < /dev/null &\nset +m; started="$started -$!"${waits ? "\nwait $!" : ""}`;
  };

  const steps = probe.steps.map((step) => {
    if ("text" in step) return writeFile(step.path, step.text);
    const command = run(step.command, isQuiet ? " > /dev/null 2>&1" : " > /dev/null", step.server !== "background");
    if (!step.server) return command;
    return `${command}\n${step.port ? `wait_for_port ${step.port}` : "sleep 2"}`;
  });
  const parts = [
    writeOpening(probe, hasGroups, all),
    hasMarks(all) && LOCATE,
    probe.steps.some((step) => "port" in step && step.port) && WAIT_FOR_PORT,
    /pkill|killall/.test(all) && OWN_PROCESSES_ONLY,
    ...steps,
    expectation
      ? `${run(probe.command, ' > "$SCRATCH/.output" 2>&1')}\n${writeChecks(expectation)}`
      : run(probe.command, ""),
  ];
  return `${paragraphs(parts)}\n`;
}

function writeOpening({ addedTests, changesData }: Probe, hasGroups: boolean, all: string): string {
  const tests = addedTests.map((path) => ({ file: quote([path]), aside: quote([`${path}.before-probe`]) }));
  const cleaning = [
    ...(hasGroups ? ["kill -KILL -- $started"] : []),
    ...tests.map(({ file, aside }) => `rm -rf ${file}; mv ${aside} ${file}`),
    'rm -rf "$SCRATCH"',
  ];
  return [
    changesData && THROWAWAY_DATA_ONLY,
    "set -o pipefail",
    "SCRATCH=$(mktemp -d) && export SCRATCH || exit",
    /SCRATCH@?\/tmp\b/.test(all) && 'export TMPDIR="$SCRATCH/tmp"; mkdir "$TMPDIR"',
    hasGroups && "started=",
    ...tests.map(({ file, aside }) => `[ ! -e ${file} ] || [ -e ${aside} ] || mv ${file} ${aside} || exit`),
    cleaning.length > 1
      ? `clean_up() {\n  exec 2> /dev/null\n${cleaning.map((line) => `  ${line}\n`).join("")}}\ntrap clean_up EXIT`
      : `trap '${cleaning[0]}' EXIT`,
  ]
    .filter(Boolean)
    .join("\n");
}

function writeFile(path: string, text: string): string {
  const toWord = (each: string): string => `"${each.replace(/["`\\]|\$(?!SCRATCH\b)/g, "\\$&")}"`;
  const [file, folder] = [toWord(path), posix.dirname(path)];
  const reader = hasMarks(text) ? "locate" : "cat";
  return [
    !["$SCRATCH", "$SCRATCH/tmp", "/tmp", "."].includes(folder) && `mkdir -p ${toWord(folder)}`,
    text.endsWith("\n")
      ? `${reader} > ${file} ${toHereDocument(text)}`
      : `printf %s ${toLiteral(text)} | ${reader} > ${file}`,
    (text.startsWith("#!") || path.endsWith(".sh")) && `chmod +x ${file}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function writeChecks({ exitCode, lines }: Expectation): string {
  return [
    "code=$?",
    "",
    'fail() { echo "Failed: $1. It printed:"; tail -n 30 "$SCRATCH/.output"; exit 1; }',
    `[ $code = ${exitCode} ] || fail "it exits with $code and not ${exitCode}"`,
    lines.length > 0 && 'expect_line() { grep -qxF -- "$1" "$SCRATCH/.output" || fail "it does not print: $1"; }',
    ...lines.map((line) => `expect_line ${toLiteral(line)}`),
  ]
    .filter((line) => line !== false)
    .join("\n");
}

function hasMarks(text: string): boolean {
  return text.includes(ROOT_MARK) || text.includes(SCRATCH_MARK);
}

/** Unlike `quote`, it keeps line breaks and "!" as they are. */
function toLiteral(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** `text` ends with a line break. */
function toHereDocument(text: string, name = "END"): string {
  return text.split("\n").includes(name) ? toHereDocument(text, `${name}_`) : `<<'${name}'\n${text}${name}`;
}
