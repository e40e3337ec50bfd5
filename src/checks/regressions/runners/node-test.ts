import { type Runner, readLines } from "./runner";

/**
 * A `--test` after the script's name is the script's own. Node wants a destination for each reporter, or none for a
 * single one.
 */
const ADD_REPORTER = `
is_testing= before=
for each in "$@"; do
  case $before/$each in
    */--test) is_testing=1; break ;;
    -r/* | -C/* | --require/* | --import/* | --*loader/* | --env-file/* | --conditions/* | --test-*/* | */-* | */tsx | */tsx/dist/cli.mjs) ;;
    *) break ;;
  esac
  before=\${each##*=*}
done
if [ -n "$is_testing" ]; then
  reporters=0 destinations=0 arguments=()
  for each in "$@" $NODE_OPTIONS; do
    case $each in --test-reporter-destination*) destinations=1 ;; --test-reporter*) reporters=1 ;; esac
  done
  ours=("--test-reporter=$TASKVERIFY_RECORDER/node-test.cjs" --test-reporter-destination=stdout)
  [ $reporters = $destinations ] || ours+=(--test-reporter-destination=stdout)
  [ $reporters = 1 ] || export TASKVERIFY_PRINT=1
  for each in "$@"; do
    arguments+=("$each")
    [ "$each" != --test ] || { arguments+=("\${ours[@]}"); ours=(); }
  done
  set -- "\${arguments[@]}"
  export TASKVERIFY_NODE_TEST=$TASKVERIFY_RESULTS/node-test.$$
  unset TASKVERIFY_RESULTS
fi`;

const REPORTER = `
const { appendFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { Readable } = require("node:stream");
const { spec, tap } = require("node:test/reporters");
const results = process.env.TASKVERIFY_NODE_TEST;
const isFiltered = /--test-(name-pattern|skip-pattern|only)/.test(process.execArgv.join() + process.env.NODE_OPTIONS);

async function* record(events) {
  const names = [], printed = new Map();
  appendFileSync(results, "");
  for await (const event of events) {
    const { type, data } = event;
    if (type === "test:start") names[data.nesting] = data.name;
    if (type === "test:stderr") printed.set(resolve(data.file), (printed.get(resolve(data.file)) ?? "") + data.message);
    if (type === "test:pass" || type === "test:fail") write(type === "test:pass", data, names, printed);
    yield event;
  }
}

function write(passed, { name, nesting, file = name, line, skip, todo, details }, names, printed) {
  const isFile = resolve(name) === file;
  const isSkipped = skip || todo;
  if (details.error?.failureType === "subtestsFailed" && !isSkipped) return;
  // A file in which the filter matched nothing is reported as one passing test.
  if (passed && !isSkipped && (details.type === "suite" || (isFile && isFiltered))) return;
  const cause = details.error?.cause ?? details.error;
  const result = {
    group: file,
    name: isFile ? "" : [...names.slice(0, nesting), name].join(" > "),
    status: isSkipped ? "skipped" : passed ? "passed" : "failed",
    message: passed ? undefined : (isFile && printed.get(file)) || String(cause?.message ?? cause),
    line,
  };
  appendFileSync(results, JSON.stringify(result) + "\\n");
}

// Naming a reporter turns the default one off, so this prints what that would have.
module.exports = async function* (events) {
  if (!process.env.TASKVERIFY_PRINT) for await (const _ of record(events));
  else if (parseInt(process.versions.node) < 23) yield* tap(record(events));
  else yield* Readable.from(record(events)).pipe(new spec());
};`;

export const nodeTest: Runner = {
  id: "node-test",
  manifest: /^package\.json$/,
  needsNoManifest: true,
  async findCommand({ files, read }) {
    const first = files.find((path) => /(\.test|(^|\/)test\/.*)\.[cm]?js$/.test(path));
    return first && (await read(first)).includes("node:test") ? "node --test" : undefined;
  },
  programs: { node: ADD_REPORTER },
  files: { "node-test.cjs": REPORTER },
  read: readLines,
};
