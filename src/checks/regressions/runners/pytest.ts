import type { TestResult } from "../../../domain/test-results";
import { type JunitCase, readJunit } from "./junit";
import { findPythonTests, PYTHON_MANIFEST, startPython } from "./python";
import { type Folder, type Runner, restoreMatches } from "./runner";

const SECTION = /^\[(tool[.:])?pytest\b.*\].*(\r?\n(?!\[).*)*/gm;
const MOST_FILES_READ = 50;

export const pytest: Runner = {
  id: "pytest",
  manifest: PYTHON_MANIFEST,
  needsNoManifest: true,
  findCommand: async (folder) => ((await usesPytest(folder)) ? `${startPython(folder)} -m pytest` : undefined),
  settings: /(^|\/)(\.?pytest\.(ini|toml)|conftest\.py)$/,
  mixed: {
    files: /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/,
    restore: (base, work) => restoreMatches(SECTION, base, work),
  },
  // Only the xunit1 family names each test's file and line.
  prepare: `export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml='$TASKVERIFY_RESULTS/pytest.xml' -o junit_family=xunit1\${TASKVERIFY_COMPARING:+ --continue-on-collection-errors --maxfail=0}"`,
  read: (text) => readJunit(text).map(toResult),
};

/** It does if the project names it, or has tests that unittest would not find. */
async function usesPytest(folder: Folder): Promise<boolean> {
  const tests = findPythonTests(folder);
  if (tests.length === 0) return false;
  if (folder.files.some((path) => pytest.settings?.test(path))) return true;
  const manifests = folder.files.filter((path) => PYTHON_MANIFEST.test(path));
  const texts = await Promise.all([...manifests, ...tests.slice(0, MOST_FILES_READ)].map(folder.read));
  return texts.some((text) => /\bpytest\b|^(async )?def test_|^class Test\w*:/m.test(text));
}

function toResult({ name, className, file = "", line, status, message, details }: JunitCase): TestResult {
  // A file that could not be imported, or that skips itself, is reported as a case with no class.
  if (!className)
    return { group: file, name: "", status, message: details.match(/(?<=^E +).*/gm)?.join("\n") ?? details };
  const classes = className.split(".").filter((part) => /^[A-Z]/.test(part));
  return {
    group: file,
    name: [...classes, name].join(" > "),
    status,
    message,
    line: line === undefined ? line : line + 1,
  };
}
