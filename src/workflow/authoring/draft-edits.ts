import { pairAlike } from "../../contract/edits";
import type { Criterion, Task } from "../../domain/task";
import type { TaskEdit } from "../../tasks";
import type { Draft } from "../../verifier/planner";

/** A wording that is less like a criterion than this is another claim, and inherits neither its tick nor its check. */
const SAME_CLAIM = 0.6;

/** The edits that put a planner's draft into a task, or with `criterion`, in the place of that one criterion. */
export function editsForDraft(task: Task, draft: Draft, criterion?: Criterion): TaskEdit[] {
  const replaced = criterion ? [criterion] : task.criteria;
  const drafted = draft.criteria.map((text) => ({ text }));
  const pairs = pairAlike(replaced, drafted, criterion ? 0 : SAME_CLAIM);
  const edits: TaskEdit[] = [];
  /** The task's criteria as the edits so far leave them. */
  const list: object[] = [...task.criteria];
  let after = (criterion?.id ?? 1) - 1;
  for (const [index, claim] of drafted.entries()) {
    const kept = replaced[pairs.indexOf(index)];
    if (kept) {
      after = list.indexOf(kept) + 1;
      edits.push({ kind: "reword", criterion: after, text: claim.text });
      continue;
    }
    // A new criterion joins the group of the one that it is added after, so a first one is added second and moved up.
    const isFirst = after === (criterion?.id ?? 1) - 1 && list.length > 0;
    edits.push({ kind: "add", text: claim.text, after: after + Number(isFirst) });
    if (isFirst) edits.push({ kind: "move", criterion: after + 2, to: after + 1 });
    list.splice(after++, 0, claim);
  }
  // A check is a person's work, which a draft that overlooks its criterion does not undo.
  const dropped = replaced.filter(({ check }, index) => pairs[index] === undefined && !check);
  for (const each of dropped.reverse()) edits.push({ kind: "delete", criterion: list.indexOf(each) + 1 });
  if (criterion) return edits;

  if (task.scope.length === 0 && draft.scope.length > 0) {
    const outOfScope = [...new Set([...task.outOfScope, ...draft.outOfScope])];
    edits.push({ kind: "set-scope", scope: draft.scope, outOfScope });
  }
  if (!task.why && draft.why) edits.push({ kind: "set-why", why: draft.why });
  return edits;
}
