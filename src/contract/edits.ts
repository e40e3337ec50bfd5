import MarkdownIt from "markdown-it";
import { z } from "zod";
import type { Contract, ContractCriterion, ContractEdit } from "../domain/contract";
import { parseJsonFile } from "../domain/json-file";
import { isGlob } from "../domain/scope";
import type { Task } from "../domain/task";
import { comparableFields, normalizeWording, withoutTicks } from "./contract";

/** The fields that decide verdicts, by the names that people write. */
const FIELDS = {
  scope: "scope",
  out_of_scope: "outOfScope",
  verification_commands: "verificationCommands",
  generated: "generated",
  base: "base",
  no_diff: "noDiff",
  rubric: "rubric",
  feedback: "feedback",
} as const satisfies Record<string, keyof Contract>;
const PROSE = ["title", "why", "description"] as const;
const ALIKE = 0.4;
// A link's definition is rendered as nothing, so it is read as plain text.
const markdown = new MarkdownIt().disable("reference");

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
    if (!meansSame(was.text, now.text)) {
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

  for (const [subject, key] of changedFields(agreed, proposed)) {
    const shown = (contract: Contract): string => comparableFields(contract)[subject] ?? String(contract[key] ?? "");
    edits.push({ kind: "field", subject, before: shown(agreed), after: shown(proposed), ...top });
  }
  for (const path of changedSteering(agreed, proposed)) {
    const [before = "", after = ""] = [agreed.steering[path], proposed.steering[path]];
    edits.push({ kind: "steering", subject: path, before, after, file: path, line: 1 });
  }
  return edits;
}

export function loosens(edit: ContractEdit): boolean {
  return edit.kind !== "added";
}

/** The title, reason or description, where they differ. That is no edit, as agents keep notes there, but the verifier reads them. */
export function changedProse(before: Contract, after: Contract): (typeof PROSE)[number][] {
  return PROSE.filter((key) => !meansSame(before[key], after[key]));
}

export function addedCriteria(agreed: Contract, proposed: Contract): ContractCriterion[] {
  const pairs = pairCriteria(agreed.criteria, proposed.criteria);
  return proposed.criteria.filter((_, index) => !pairs.includes(index));
}

/**
 * What a run is judged by: all that was agreed, in the agreed words and order, then the criteria that were added. An
 * added criterion's check waits for a person, because pinned commands run with more rights than the verifier's.
 */
export function withAddedCriteria(agreed: Contract, proposed: Contract): Contract {
  const added = addedCriteria(agreed, proposed).map(({ text, context }) => ({ text, context }));
  return { ...agreed, criteria: [...agreed.criteria, ...added] };
}

/**
 * A three-way merge: takes what changed from `before` to `after` into the agreed contract, and nothing else. The change
 * is the base's or a person's own, so it wins where both sides differ.
 */
export function withChanges(agreed: Contract, before: Contract, after: Contract): Contract {
  const steering = { ...agreed.steering };
  for (const path of changedSteering(before, after)) {
    const text = after.steering[path];
    if (text === undefined) delete steering[path];
    else steering[path] = text;
  }
  const keys = [...changedProse(before, after), ...changedFields(before, after).map(([, key]) => key)];
  const criteria = mergeCriteria(agreed.criteria, before.criteria, after.criteria);
  return { ...agreed, ...Object.fromEntries(keys.map((key) => [key, after[key]])), criteria, steering };
}

function mergeCriteria(
  ...[agreed, before, after]: [ContractCriterion[], ContractCriterion[], ContractCriterion[]]
): ContractCriterion[] {
  const [agreedToBefore, beforeToAfter] = [pairCriteria(agreed, before), pairCriteria(before, after)];
  const placed = new Map<ContractCriterion, number>();
  const unplaced = new Set(after.keys());
  for (const [index, criterion] of agreed.entries()) {
    const from = agreedToBefore[index];
    const position =
      from === undefined ? after.findIndex(({ text }) => meansSame(text, criterion.text)) : beforeToAfter[from];
    if (position === undefined) continue;
    const [was, now] = [before[from ?? -1] ?? { text: criterion.text }, after[position]];
    const text = now && !meansSame(was.text, now.text) ? now.text : criterion.text;
    const check = now && was.check !== now.check ? now.check : criterion.check;
    placed.set({ ...criterion, text, check }, now ? position : index);
    unplaced.delete(position);
  }
  for (const [position, now] of after.entries()) {
    const was = before[beforeToAfter.indexOf(position)];
    if (unplaced.has(position) && !(was && meansSame(was.text, now.text))) placed.set(now, position);
  }
  const kept = new Map(
    [...placed]
      .sort(([, a], [, b]) => a - b)
      .map(([each]) => [`${meaning(each.text)}\n${each.context}\n${each.check}`, each]),
  );
  return [...kept.values()];
}

function changedFields(before: Contract, after: Contract): [name: string, key: (typeof FIELDS)[keyof typeof FIELDS]][] {
  return Object.entries(FIELDS).filter(([name, key]) => {
    const isLiteral = (entry: string): boolean => !/scope|no_diff|feedback/.test(name) || isGlob(entry);
    const read = (contract: Contract): string[] =>
      [contract[key] || []].flat().map((entry) => (isLiteral(entry) ? entry.trim() : meaning(entry)));
    return read(before).sort().join("\n") !== read(after).sort().join("\n");
  });
}

function changedSteering({ steering: before }: Contract, { steering: after }: Contract): string[] {
  const sortKeys = (_: string, value: unknown): unknown =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const read = (path: string, text: string | undefined): string | undefined => {
    if (text === undefined || !/\.(md|json)$/.test(path)) return text;
    if (path.endsWith(".md")) return meaning(text);
    return JSON.stringify(parseJsonFile(path, text, z.unknown()).value, sortKeys) ?? text;
  };
  return Object.keys({ ...before, ...after }).filter(
    (path) => before[path] !== after[path] && read(path, before[path]) !== read(path, after[path]),
  );
}

export function meansSame(first: string, second: string): boolean {
  return first === second || normalizeWording(first) === normalizeWording(second) || meaning(first) === meaning(second);
}

/** Markdown as it reads, whichever bullets, emphasis marks, escapes and spacing it was written with. */
export function meaning(text: string): string {
  return normalizeWording(markdown.render(withoutTicks(text)).replace(/<\/?p>/g, " ")).replace(
    / ?(<\/?(?:li|ul|ol)>) ?/g,
    "$1",
  );
}

/**
 * For each criterion of `before`, its position in `after`, or undefined if it is gone. The same words pair first, then
 * the most alike, then whatever stands in the same place. Pairing decides how an edit is shown, never whether it is one.
 */
export function pairCriteria(before: { text: string }[], after: { text: string }[]): (number | undefined)[] {
  const pairs = pairAlike(before, after, ALIKE);
  const taken = new Set(pairs);
  return pairs.map((to, from) => to ?? (from < after.length && !taken.has(from) ? from : undefined));
}

/** As `pairCriteria`, by words alone. `least` is the likeness, from 0 to 1, that a pair needs. */
export function pairAlike(
  before: { text: string }[],
  after: { text: string }[],
  least: number,
): (number | undefined)[] {
  const oldWords = before.map(({ text }) => meaning(text));
  const newWords = after.map(({ text }) => meaning(text));
  const free = new Set(newWords.keys());
  const pairs = oldWords.map((words) => {
    const same = [...free].find((index) => newWords[index] === words);
    if (same !== undefined) free.delete(same);
    return same;
  });

  const unpaired = [...pairs.keys()].filter((index) => pairs[index] === undefined);
  const candidates = unpaired.flatMap((from) =>
    [...free].map((to) => ({ from, to, likeness: likeness(oldWords[from] ?? "", newWords[to] ?? "") })),
  );
  for (const { from, to, likeness } of candidates.sort((a, b) => b.likeness - a.likeness)) {
    if (pairs[from] === undefined && likeness >= least && free.delete(to)) pairs[from] = to;
  }
  return pairs;
}

/** The share of letter pairs in common, which works without spaces between words. */
function likeness(a: string, b: string): number {
  const pairsOf = (text: string): Set<string> =>
    new Set([...text].slice(1).map((_, index) => text.slice(index, index + 2)));
  const [first, second] = [pairsOf(a.toLowerCase()), pairsOf(b.toLowerCase())];
  return (2 * [...first].filter((pair) => second.has(pair)).length) / Math.max(first.size + second.size, 1);
}
