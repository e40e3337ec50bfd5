import { checkTests } from "../../../src/checks/tests";

export function check(base, edits) {
  return checkTests(toDiff(base, edits));
}

/** The diff of `{ path: text }` before and after. In `edits`, null deletes a file and `{ from }` renames one. */
export function toDiff(base, edits) {
  const work = { ...base };
  const changes = Object.entries(edits).map(([path, edit]) => {
    const [before, after] = [base[edit?.from ?? path], edit?.from ? (edit.text ?? base[edit.from]) : edit];
    const counts = { additions: countOwnLines(after, before), deletions: countOwnLines(before, after) };
    const change = { path, kind: "text", mode: "100644", blob: "", ...counts };
    delete work[edit?.from ?? path];
    if (edit === null) return { ...change, status: "deleted" };
    work[path] = after;
    if (edit.from) return { ...change, status: "renamed", oldPath: edit.from };
    return { ...change, status: path in base ? "modified" : "added" };
  });
  return { changes, baseFiles: sourceOf(base), files: sourceOf(work) };
}

/** The distinct findings, as "fail test-skipped, warn expected-changed". */
export async function verdict(base, edits) {
  const { findings } = await check(base, edits);
  return [...new Set(findings.map(({ severity, rule }) => `${severity} ${rule}`))].join(", ");
}

function countOwnLines(text, other) {
  const shared = new Set(other?.split("\n"));
  return text ? text.split("\n").filter((line) => line && !shared.has(line)).length : 0;
}

function sourceOf(files) {
  return {
    list: async () => Object.keys(files),
    read: async (paths) =>
      new Map(paths.filter((path) => path in files).map((path) => [path, Buffer.from(files[path])])),
  };
}
