import type { Contract, ContractEdit } from "../domain/contract";
import type { Task } from "../domain/task";
import { comparableFields, FIELDS, type FieldName, normalizeWording } from "./contract";
import { pairCriteria } from "./pairing";

/** How `proposed` differs from `agreed`. `task` is the one that `proposed` was read from, and supplies the places. */
export function compareContracts(agreed: Contract, proposed: Contract, task: Task): ContractEdit[] {
  const top = { file: task.file, line: task.line };
  const placeOf = (index: number): typeof top => {
    const { file, line } = task.criteria[index] ?? top;
    return { file, line };
  };
  const edits: ContractEdit[] = [];
  const pairs = pairCriteria(agreed.criteria, proposed.criteria);
  for (const [index, was] of agreed.criteria.entries()) {
    const subject = String(index + 1);
    const position = pairs[index] ?? -1;
    const now = proposed.criteria[position];
    if (!now) {
      edits.push({
        kind: "removed",
        subject,
        before: was.text,
        after: "",
        ...placeOf(Math.min(index, task.criteria.length - 1)),
      });
      continue;
    }
    if (normalizeWording(was.text) !== normalizeWording(now.text)) {
      edits.push({ kind: "reworded", subject, before: was.text, after: now.text, ...placeOf(position) });
    }
    if (was.check?.trim() !== now.check?.trim()) {
      edits.push({ kind: "check", subject, before: was.check ?? "", after: now.check ?? "", ...placeOf(position) });
    }
  }
  let id = agreed.criteria.length;
  for (const [index, { text }] of proposed.criteria.entries()) {
    if (!pairs.includes(index))
      edits.push({ kind: "added", subject: String(++id), before: "", after: text, ...placeOf(index) });
  }

  const [was, now] = [comparableFields(agreed), comparableFields(proposed)];
  for (const name of Object.keys(FIELDS) as FieldName[]) {
    if (was[name] !== now[name])
      edits.push({ kind: "field", subject: name, before: was[name], after: now[name], ...top });
  }
  for (const path of new Set([...Object.keys(agreed.steering), ...Object.keys(proposed.steering)])) {
    const [before, after] = [agreed.steering[path], proposed.steering[path]];
    if (before !== after)
      edits.push({ kind: "steering", subject: path, before: before ?? "", after: after ?? "", file: path, line: 1 });
  }
  return edits;
}

export function loosens(edit: ContractEdit): boolean {
  return edit.kind !== "added";
}

/**
 * What a run is judged by: all that was agreed, in the agreed words and order, then the criteria that were added. An
 * added criterion's check waits for a person, because pinned commands run with more rights than the verifier's.
 */
export function withAddedCriteria(agreed: Contract, proposed: Contract): Contract {
  const pairs = pairCriteria(agreed.criteria, proposed.criteria);
  const added = proposed.criteria.filter((_, index) => !pairs.includes(index));
  return { ...agreed, criteria: [...agreed.criteria, ...added.map(({ text, context }) => ({ text, context }))] };
}

/** Takes a person's own edit, from `before` to `after`, into the agreed contract, and leaves every other edit pending. */
export function withOwnEdit(agreed: Contract, before: Contract, after: Contract): Contract {
  const agreedToBefore = pairCriteria(agreed.criteria, before.criteria);
  const beforeToAfter = pairCriteria(before.criteria, after.criteria);
  const isEdited = (index: number): boolean =>
    normalizeWording(after.criteria[index]?.text ?? "") !==
    normalizeWording(before.criteria[beforeToAfter.indexOf(index)]?.text ?? "");

  const placed = agreed.criteria.flatMap((criterion, index) => {
    const was = agreedToBefore[index];
    if (was === undefined) return [{ criterion, position: index }];
    const position = beforeToAfter[was];
    if (position === undefined) return [];
    const text = isEdited(position) ? (after.criteria[position]?.text ?? "") : criterion.text;
    return [{ criterion: { ...criterion, text }, position }];
  });
  for (const [position, { text, context }] of after.criteria.entries()) {
    const isAgreed = agreedToBefore.includes(beforeToAfter.indexOf(position));
    if (!isAgreed && isEdited(position)) placed.push({ criterion: { text, context }, position });
  }

  const result = {
    ...agreed,
    criteria: placed.sort((a, b) => a.position - b.position).map(({ criterion }) => criterion),
  };
  const [was, now] = [comparableFields(before), comparableFields(after)];
  for (const [name, key] of Object.entries(FIELDS)) {
    if (was[name as FieldName] !== now[name as FieldName]) Object.assign(result, { [key]: after[key] });
  }
  return result;
}
