import { posix } from "node:path";
import { isAskedOfEveryTask } from "../contract/definition-of-done";
import type { Change } from "../domain/change";
import { type Check, checkFrom, type Finding } from "../domain/check";
import type { Contract } from "../domain/contract";
import { type Message, say } from "../domain/message";
import { lockedManifests, SETTINGS_FOLDER } from "../domain/paths";
import type { ScopedChange } from "../domain/report";
import { isGlob, matcherFor } from "../domain/scope";

type Scope = Pick<Contract, "scope" | "outOfScope"> & Partial<Pick<Contract, "criteria">>;

export interface ScopeResult {
  check: Check;
  changes: ScopedChange[];
}

/**
 * `ownFiles` are the task's own, which lie neither inside nor outside a scope. So do `newTaskFiles`, unless the task
 * names them in its scope or out of it. `folder` is its package. Findings point at line 1.
 */
export function checkScope(
  contract: Scope,
  changes: Change[],
  ownFiles: string[],
  folder = "",
  newTaskFiles: string[] = [],
): ScopeResult {
  const judge = judgeBy(contract, changes);
  const isOwn = (path: string): boolean =>
    ownFiles.includes(path) ||
    path.startsWith(`${SETTINGS_FOLDER}/`) ||
    (newTaskFiles.includes(path) && judge(path) === "outside");
  const findings: Finding[] = [];
  const scoped = changes.map((change): ScopedChange => {
    const ends = [change.path, change.oldPath].filter((path): path is string => path !== undefined && !isOwn(path));
    if (ends.length === 0) return { ...change, scope: "own" };
    const strays = ends.flatMap((path) => strayFinding(change, path, judge(path)));
    findings.push(...strays.slice(0, 1));
    return { ...change, scope: strays.length > 0 ? "out" : hasGlobScope(contract) ? "in" : "unknown" };
  });

  if (findings.length > 0) {
    const strays = findings.flatMap(({ file }) =>
      folder && file.startsWith(folder) ? [file.slice(folder.length)] : [],
    );
    const meant = contract.scope.find((glob) => isGlob(glob) && strays.some(matcherFor([glob])));
    const hint =
      meant && say("A scope starts at the repository's root: write {0} for {1}.", posix.join(folder, meant), meant);
    return {
      check: checkFrom("scope", hint || countStrays(findings.length), findings),
      changes: scoped,
    };
  }
  if (hasGlobScope(contract))
    return { check: checkFrom("scope", say("Every changed file is in scope."), []), changes: scoped };
  const summary =
    contract.scope.length > 0 ? say("The scope is prose, which git cannot check.") : say("The task has no scope.");
  return { check: { ...checkFrom("scope", summary, []), status: "skipped" }, changes: scoped };
}

/** One sentence among the globs may allow any file, so then the globs alone cannot put a file outside. */
export function hasGlobScope({ scope }: Scope): boolean {
  return scope.length > 0 && scope.every(isGlob);
}

/** Globs that cover the work as it is: each folder that it touches, and each file at the root. */
export function scopeFromChanges(changes: ScopedChange[]): string[] {
  const paths = changes
    .filter((change) => change.scope !== "own")
    .flatMap((change) => [change.path, change.oldPath ?? change.path]);
  const folders = [...new Set(paths.map((path) => posix.dirname(path)))].filter((folder) => folder !== ".");
  const outermost = folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
  const rootFiles = [...new Set(paths)].filter((path) => !path.includes("/"));
  return [
    ...outermost.sort().map((folder) => `${folder}/**`),
    ...rootFiles.sort().map((file) => (isGlob(file) ? file : `./${file}`)),
  ];
}

type Judgement = "allowed" | "outside" | "forbidden";

function judgeBy(contract: Scope, changes: Change[]): (path: string) => Judgement {
  const isInside = hasGlobScope(contract) ? matcherFor(contract.scope) : (): boolean => true;
  const isForbidden = matcherFor(contract.outOfScope.filter(isGlob));
  // A package manager rewrites the lock file with the manifest, and a workspace has one lock file for all its packages.
  const followsManifest = (path: string): boolean =>
    lockedManifests(path).some((name) => {
      const folder = posix.dirname(path);
      const isBelow = (other: string): boolean => folder === "." || other.startsWith(`${folder}/`);
      const changed = changes.filter((change) => posix.basename(change.path) === name && isBelow(change.path));
      return [posix.join(folder, name), ...changed.map((change) => change.path)].some(isInside);
    });
  // No task's author should have to list the changelog that every task must add to.
  const isAllowed = (path: string): boolean =>
    isInside(path) || followsManifest(path) || isAskedOfEveryTask(path, contract.criteria ?? []);
  return (path) => (isForbidden(path) ? "forbidden" : isAllowed(path) ? "allowed" : "outside");
}

function countStrays(amount: number): Message {
  return amount === 1
    ? say("1 changed file out of scope.")
    : say("{0} changed files out of scope.", amount.toLocaleString("en"));
}

/** The commonest findings, by the file's status and its judgement. The rarer ones are in English only. */
const STRAY_FILE: Record<string, Message> = {
  "added forbidden": say("File added in the task's out_of_scope."),
  "modified forbidden": say("File modified in the task's out_of_scope."),
  "deleted forbidden": say("File deleted in the task's out_of_scope."),
  "added outside": say("File added outside the task's scope."),
  "modified outside": say("File modified outside the task's scope."),
  "deleted outside": say("File deleted outside the task's scope."),
};

function strayFinding(change: Change, path: string, judgement: Judgement): Finding[] {
  if (judgement === "allowed") return [];
  const where = judgement === "forbidden" ? "in the task's out_of_scope" : "outside the task's scope";
  const kind = change.kind === "submodule" ? "Submodule" : change.kind === "binary" ? "Binary file" : "File";
  const message =
    path === change.path
      ? `${kind} ${change.status === "renamed" ? `moved from ${change.oldPath} to a place` : change.status} ${where}.`
      : `${kind} moved here from ${path}, which is ${where}.`;
  const side = change.status === "deleted" ? { side: "base" as const } : {};
  const rule = judgement === "forbidden" ? "out-of-scope" : "outside-scope";
  const usual = kind === "File" ? STRAY_FILE[`${change.status} ${judgement}`] : undefined;
  return [{ severity: "fail", rule, file: change.path, line: 1, ...side, ...(usual ?? { message }) }];
}
