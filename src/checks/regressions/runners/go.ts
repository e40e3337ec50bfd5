import type { TestResult } from "../../../domain/test-results";
import { parseJson, type Runner } from "./runner";

interface Event {
  Action: string;
  Package?: string;
  ImportPath?: string;
  Test?: string;
  Output?: string;
}

/** A narrowed run takes the packages whose test binary holds a package with a changed file. */
const ADD_JSON = `
if [ "$1" = test ] && [ -n "$TASKVERIFY_COMPARING" ]; then
  results=$TASKVERIFY_RESULTS/go.$$
  unset TASKVERIFY_RESULTS
  shift
  export GOCACHE=$SCRATCH/go-build
  if [ -n "$TASKVERIFY_CHANGED" ] && [ "\${!#}" = ./... ]; then
    changed=$("$real" list -e -f '{{.Dir}}/ {{.ImportPath}} ' ./... | grep -F "$(sed 's|[^/]*$| |' <<<"$TASKVERIFY_CHANGED")" | sed 's|.*/ | |')
    affected=$("$real" list -e -test -f '{{.ImportPath}} {{join .Deps " "}} ' ./... | grep -F "$changed" | sed -n 's/^\\([^ ]*\\)\\.test .*/\\1/p')
    [ -z "$affected" ] || set -- "\${@:1:$#-1}" $affected
  fi
  "$real" test -json "$@" 2>&1 | tee "$results"
  exit "\${PIPESTATUS[0]}"
fi`;

const STATUSES: Record<string, TestResult["status"]> = { pass: "passed", fail: "failed", skip: "skipped" };

export const go: Runner = {
  id: "go",
  manifest: /^go\.mod$/,
  findCommand: ({ files }) => (files.some((path) => path.endsWith("_test.go")) ? "go test ./..." : undefined),
  programs: { go: ADD_JSON },
  read: readEvents,
  narrows: /\.go$/,
};

function readEvents(text: string): TestResult[] {
  const results: TestResult[] = [];
  const printed = new Map<string, string>();
  const failing = new Set<string>();
  let compilerSaid = "";
  for (const line of text.split("\n")) {
    const event = parseJson<Event>(line);
    // Before Go 1.24, what the compiler says is not JSON.
    if (!event || event.ImportPath) {
      const unbuilt = /^FAIL\t(\S+) \[(build|setup) failed\]/.exec(line)?.[1];
      if (unbuilt) results.push({ group: unbuilt, name: "", status: "failed", message: compilerSaid });
      else if (!(event?.Output ?? line).startsWith("#")) compilerSaid += event ? (event.Output ?? "") : `${line}\n`;
      continue;
    }
    const { Action, Package: group = "", Test = "", Output = "" } = event;
    const key = `${group} ${Test}`;
    if (!/^\s*(=== |--- |FAIL\b|exit status)/.test(Output)) printed.set(key, (printed.get(key) ?? "") + Output);
    const status = STATUSES[Action];
    // A package or a test fails when one of its tests does, which says nothing new.
    if (!status || (status === "failed" ? failing.has(key) : !Test)) continue;
    const names = Test.split("/");
    if (status === "failed")
      for (const depth of names.keys()) failing.add(`${group} ${names.slice(0, depth).join("/")}`);
    const message = status === "failed" ? printed.get(key) || compilerSaid : undefined;
    results.push({ group, name: names.join(" > "), status, message });
  }
  return results;
}
