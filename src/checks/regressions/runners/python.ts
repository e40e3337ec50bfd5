import type { Folder } from "./runner";

export const PYTHON_MANIFEST =
  /^(pyproject\.toml|setup\.(py|cfg)|tox\.ini|\.?pytest\.(ini|toml)|requirements[\w-]*\.txt|Pipfile)$/;

export function findPythonTests({ files }: Folder): string[] {
  return files.filter((path) => /(^|\/)(test[^/]*|[^/]+_test)\.py$/.test(path));
}

/** With the code under src/, Python would otherwise import no copy of it, or one that was installed earlier. */
export function startPython({ files }: Folder): string {
  const hasSourceFolder = files.some((path) => /^src\/.*\.py$/.test(path)) && !files.includes("src/__init__.py");
  return `${hasSourceFolder ? 'PYTHONPATH="$PWD/src" ' : ""}${process.platform === "win32" ? "python" : "python3"}`;
}
