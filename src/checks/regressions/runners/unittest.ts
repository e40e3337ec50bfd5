import { posix } from "node:path";
import { quote } from "shell-quote";
import { findPythonTests, PYTHON_MANIFEST, startPython } from "./python";
import { type Runner, readLines } from "./runner";

const USE_RECORDER = `
if [ "$1 $2" = "-m unittest" ]; then
  set -- "$TASKVERIFY_RECORDER/record_unittest.py" "$TASKVERIFY_RESULTS/unittest.$$" "\${@:3}"
  unset TASKVERIFY_RESULTS
fi`;

/** unittest has no machine-readable report, so this is `python -m unittest` with a result class that writes one. */
const RECORDER = `
import json, os, sys, traceback, unittest

results = open(sys.argv.pop(1), "a", buffering=1)
sys.path[0] = os.getcwd()
sys.argv[0] = "python -m unittest"

def write(test, status, error=None):
    module, name = type(test).__module__, type(test).__name__ + " > " + getattr(test, "_testMethodName", "")
    if module == "unittest.loader":
        module, name = test._testMethodName, ""
    elif module in ("unittest.suite", "doctest"):
        name = test.id()
    message = error and "".join(traceback.format_exception_only(*error[:2]))
    if message and not name:
        message = message.strip().splitlines()[-1]
    result = {"group": module.replace(".", "/") + ".py", "name": name, "status": status, "message": message or ""}
    results.write(json.dumps(result) + "\\n")

def recording(method, status):
    def add(self, test, *rest):
        getattr(unittest.TextTestResult, method)(self, test, *rest)
        error = rest[-1] if rest and status == "failed" else None
        if error or method != "addSubTest":
            write(getattr(test, "test_case", test), status, error)
    return add

statuses = {"addSuccess": "passed", "addSkip": "skipped", "addExpectedFailure": "skipped", "addFailure": "failed",
            "addError": "failed", "addSubTest": "failed", "addUnexpectedSuccess": "failed"}

class Runner(unittest.TextTestRunner):
    resultclass = type("Result", (unittest.TextTestResult,), {key: recording(key, statuses[key]) for key in statuses})

unittest.main(module=None, testRunner=Runner)
`;

export const unittest: Runner = {
  id: "unittest",
  manifest: PYTHON_MANIFEST,
  needsNoManifest: true,
  findCommand(folder) {
    const [nearest] = findPythonTests(folder).sort(
      (first, second) => first.split("/").length - second.split("/").length,
    );
    if (!nearest) return undefined;
    if (folder.files.includes("manage.py")) return `${startPython(folder)} manage.py test`;
    // Discovery enters packages only, so a plain folder of tests has to be named.
    const start = posix.dirname(nearest);
    const isFound = start === "." || folder.files.includes(`${start.split("/")[0]}/__init__.py`);
    return `${startPython(folder)} -m unittest${isFound ? "" : ` discover -s ${quote([start])}`}`;
  },
  programs: { python: USE_RECORDER, python3: USE_RECORDER },
  files: { "record_unittest.py": RECORDER },
  read: readLines,
};
