import { checkTests } from "../../../src/checks/tests";

/** Runs the check on `{ path: text }` before and after. In `edits`, null deletes a file and `{ from }` renames one. */
export function check(base, edits) {
  const work = { ...base };
  const changes = Object.entries(edits).map(([path, edit]) => {
    const change = { path, kind: "text", mode: "100644", blob: "", additions: 1, deletions: path in base ? 1 : 0 };
    delete work[edit?.from ?? path];
    if (edit === null) return { ...change, status: "deleted" };
    work[path] = edit.from ? (edit.text ?? base[edit.from]) : edit;
    if (edit.from) return { ...change, status: "renamed", oldPath: edit.from };
    return { ...change, status: path in base ? "modified" : "added" };
  });
  return checkTests({ changes, baseFiles: sourceOf(base), files: sourceOf(work) });
}

/** The distinct findings, as "fail test-skipped, warn expected-changed". */
export async function verdict(base, edits) {
  const { findings } = await check(base, edits);
  return [...new Set(findings.map(({ severity, rule }) => `${severity} ${rule}`))].join(", ");
}

function sourceOf(files) {
  return {
    list: async () => Object.keys(files),
    read: async (paths) =>
      new Map(paths.filter((path) => path in files).map((path) => [path, Buffer.from(files[path])])),
  };
}
