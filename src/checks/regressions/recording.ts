import { quote } from "shell-quote";
import { type Recorder, TestResult } from "../../domain/test-results";
import { cut, plainText } from "../../domain/text";
import { RUNNERS } from "./runners";
import { COLLECT_JUNIT } from "./runners/junit";

const LONGEST_MESSAGE = 2000;

const NODE_HOOK = `
// pnpm starts a package's file itself, and AVA's is not named after it.
const script = (process.argv[1] ?? "").replace(/entrypoints.cli\\.m?js$/, "");
const program = require("node:path").basename(script).replace(/\\.[cm]?js$/, "");
const recorder = __dirname + "/node-programs/" + program + ".cjs";
if (process.env.TASKVERIFY_RESULTS && require("node:fs").existsSync(recorder)) require(recorder);`;

/** Scripts often set NODE_OPTIONS of their own, so each start of Node adds our hook again. */
const ADD_NODE_HOOK = `case $NODE_OPTIONS in *node-hook.cjs*) ;; *) export NODE_OPTIONS="--require \\"$TASKVERIFY_RECORDER/node-hook.cjs\\" $NODE_OPTIONS" ;; esac`;

const PROGRAMS = RUNNERS.flatMap(({ programs = {} }) => Object.entries(programs));

const FILES: Record<string, string> = Object.fromEntries([
  ["node-hook.cjs", NODE_HOOK],
  ...RUNNERS.flatMap(({ files = {} }) => Object.entries(files)),
  ...PROGRAMS.map(([name, script]) => [`programs/${name}/${name}`, writeStandIn(name, script)]),
  ...RUNNERS.flatMap(({ id, nodePrograms = {} }) =>
    Object.entries(nodePrograms).map(([name, script]) => [`node-programs/${name}.cjs`, writeNodeRecorder(id, script)]),
  ),
  [
    "prepare.sh",
    [
      // A program that is not installed gets no stand-in, so that it is still seen to be missing.
      ...PROGRAMS.map(
        ([name]) => `! command -v ${name} >/dev/null || PATH=$TASKVERIFY_RECORDER/programs/${name}:$PATH`,
      ),
      ADD_NODE_HOOK,
      ...RUNNERS.flatMap(({ prepare }) => prepare ?? []),
    ].join("\n"),
  ],
]);

const PREPARE = '. "$TASKVERIFY_RECORDER/prepare.sh"';

/** For any command. It records the runners that can report with no change to what they do and print. */
export const TEST_RECORDER: Recorder = { files: FILES, wrap: (command) => `${PREPARE}; ${command}` };

/** For our own runs of a suite. With `changed`, runners that can do so run only the tests that those files affect. */
export function comparingRecorder(changed?: string[]): Recorder {
  const narrowing = changed
    ? `export TASKVERIFY_CHANGED=$(for path in ${quote(changed)}; do echo "$PWD/$path"; done); `
    : "";
  const before = `export TASKVERIFY_COMPARING=1; ${narrowing}${PREPARE}`;
  return { files: FILES, wrap: (command) => `${before}; (${command}\n); code=$?; ${COLLECT_JUNIT}; exit $code` };
}

/** Reads the files that a recorder handed back. Undefined if no runner reported. */
export function readResults(recorded: Map<string, string>, directory: string): TestResult[] | undefined {
  const reports = [...recorded].flatMap(([name, text]) => {
    const read = RUNNERS.find(({ id }) => name.startsWith(`${id}.`))?.read;
    return read ? [read(text)] : [];
  });
  if (reports.length === 0) return undefined;
  // Each side may stand in a folder of its own, which must not make one test two.
  const relative = (text: string): string =>
    text.replaceAll(`file://${directory}/`, "").replaceAll(`${directory}/`, "");
  return reports.flat().flatMap((reported) => {
    const { data } = TestResult.safeParse(reported);
    if (!data) return [];
    const message =
      data.status === "failed" ? cut(relative(plainText(data.message ?? "")), LONGEST_MESSAGE) : undefined;
    return { ...data, group: relative(data.group), name: relative(data.name), message };
  });
}

/** A version manager may look for the system's program on PATH and find this one again, which then steps aside. */
function writeStandIn(name: string, script: string): string {
  return `#!/usr/bin/env bash
real=$(PATH=\${PATH##*/programs/${name}:}; command -v ${name})
call="${name} $# \${1:0:200}"
if [ "$TASKVERIFY_CALL" = "$$ $call" ] || [ "$TASKVERIFY_CALL" = "$PPID $call" ]; then
  PATH=\${PATH//"$TASKVERIFY_RECORDER/programs/${name}:"/}
elif [ -n "$TASKVERIFY_RESULTS" ]; then
${name === "node" ? ADD_NODE_HOOK : ""}${script}
fi
export TASKVERIFY_CALL="$$ ${name} $# \${1:0:200}"
exec "$real" "$@"
`;
}

function writeNodeRecorder(id: string, script: string): string {
  return `const results = process.env.TASKVERIFY_RESULTS + "/${id}." + process.pid;
const isComparing = Boolean(process.env.TASKVERIFY_COMPARING);
const changed = process.env.TASKVERIFY_CHANGED?.split("\\n");
delete process.env.TASKVERIFY_RESULTS;${script}
`;
}
