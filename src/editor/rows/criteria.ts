import { t } from "@vscode/l10n";
import type { ContractEdit } from "../../domain/contract";
import type { AxisRow, Row } from "../../domain/report";
import type { Criterion } from "../../domain/task";
import { oneLine, paragraphs } from "../../domain/text";
import { asWords, escaped, prose } from "../../reports/markup";
import { ALSO_ON_BASE, describeOrigin, OBSERVATIONS, RESULT_WORDS } from "../../reports/words";
import { canOverrule, canSignOff, showsDefect } from "../../workflow";
import { inOwnLanguage } from "./core-messages";
import { editRow } from "./edits";
import { evidenceRows } from "./evidence";
import { decisionWords, groupLook, strengthWords, translated, verdictLook } from "./looks";
import { proofRows } from "./reach";
import type { AgreedCriterion, Progress, Standing, TaskState } from "./state";
import { joined, type Look, listTraits, type Subject, type TreeRow } from "./tree-row";

/** One criterion as it is verified, as it is written today, and as it was last decided. */
export interface CriterionView {
  id: number;
  text: string;
  context?: string;
  isStanding: boolean;
  /** Absent for the standing criterion, and for one that the branch removed. */
  written?: Criterion;
  row?: Row;
  /** The stored run that `row` is from. A verdict that has only just come in has none. */
  run?: string;
  isStale: boolean;
  look: Look;
  /** How the branch's wording differs from the agreed one. */
  edits: ContractEdit[];
  subject: Subject;
}

export function viewCriteria({ root, task, standing }: TaskState, progress?: Progress): CriterionView[] {
  const criteria: AgreedCriterion[] = standing?.criteria ?? task.criteria.map((each, inTask) => ({ ...each, inTask }));
  const report = standing?.report;
  return criteria.map(({ text, context, phrase, inTask = -1, inReport = -1 }, index) => {
    const id = index + 1;
    const isLive = progress?.verifies && (progress.only?.includes(id) ?? true);
    const row = isLive ? progress.rows.find((each) => each.id === id) : report?.criteria[inReport];
    const isStale = !isLive && report?.stale !== undefined;
    const inFile = task.criteria[inTask];
    return {
      id,
      text: inOwnLanguage(text, phrase),
      context,
      isStanding: standing !== undefined && id === criteria.length,
      written: inFile,
      row,
      run: isLive ? undefined : (row?.from?.run ?? report?.id),
      isStale,
      look: isLive && !row ? { word: t("Checking"), icon: "loading~spin" } : verdictLook(row, isStale),
      edits: standing?.edits.filter((edit) => isOfCriterion(edit) && edit.subject === String(id)) ?? [],
      subject: { root, key: task.key, criterion: id, written: inFile && { id: inFile.id, text: inFile.text } },
    };
  });
}

function isFailing({ row, isStale }: CriterionView): boolean {
  return row?.verdict === "fail" && !isStale;
}

/** What a reader would miss if shown the verdict alone. */
export function remarkOn(view: CriterionView): string | undefined {
  const kinds = view.edits.map(({ kind }) => kind);
  if (kinds.includes("removed")) return t("removed on this branch, still verified");
  if (kinds.includes("reworded") || kinds.includes("check")) return t("edited; the agreed wording is verified");
  if (isFailing(view) && view.written?.ticked) return t("ticked, but failing");
  return kinds.includes("added") ? t("not reviewed") : undefined;
}

/** Criteria of several requirements or stories stand under a row for each, in the task's order. */
export function criteriaRows(views: CriterionView[], standing: Standing | undefined, task: Subject): TreeRow[] {
  const isGrouped = new Set(views.map(({ context }) => context).filter(Boolean)).size > 1;
  const starts = [...views.keys()].filter(
    (index) => index === 0 || views[index]?.context !== views[index - 1]?.context,
  );
  return starts.flatMap((start, index) => {
    const group = views.slice(start, starts[index + 1]);
    const children = group.map((view) => criterionRow(view, standing, isGrouped));
    const context = views[start]?.context;
    if (!context || !isGrouped) return children;
    const { word, icon, tone } = groupLook(group.map(({ look }) => look));
    const id = `context:${index}:${group.some(needsLook)}`;
    return { id, label: asWords(context, 200), description: word, icon, tone, subject: task, expanded: true, children };
  });
}

/** A stale fail counts, since its note and links are what the person is working from. */
function needsLook({ row, edits }: CriterionView): boolean {
  return row?.verdict === "fail" || edits.some(({ kind }) => kind !== "added");
}

function criterionRow(view: CriterionView, standing: Standing | undefined, isGrouped: boolean): TreeRow {
  const { id, text, context, written, row, run, look, subject } = view;
  const remark = remarkOn(view);
  const strength = row?.strength && !view.isStale ? strengthWords(row.strength) : undefined;
  const edits = view.edits.filter(({ kind }) => kind !== "added");
  const origin = row && describeOrigin(row);
  const proof = proofRows(row?.reach ?? [], { ...subject, run });
  const lines = proof[0]?.target?.kind === "cited" ? proof[0].target : undefined;
  const isUndecided = !row && look.tone === "quiet";
  return {
    // A row that turns red is a new row to the tree, so it opens by itself even if it was closed.
    id: `criterion:${id}:${needsLook(view)}`,
    // The standing criterion is in no count, so it has no number here.
    label: `${view.isStanding ? "" : `${id}. `}${joined([!isUndecided && look.word, asWords(text, 300)])}`,
    description: joined([remark, strength, !isGrouped && context && asWords(context, 80)]),
    icon: look.icon,
    tone: look.tone,
    tooltip: paragraphs([
      `**${joined([look.word, strength, remark])}**`,
      context && `_${escaped(asWords(context))}_`,
      prose(text),
      view.isStanding && `_${t("Criterion {0} is the standing criterion, which is added to every task.", id)}_`,
      row?.note && `---\n\n${escaped(inOwnLanguage(row.note, row.phrase))}`,
      origin && `_${escaped(translated(origin))}_`,
    ]),
    spoken: joined([t("Criterion {0}, {1}: {2}", id, look.word.toLowerCase(), asWords(text)), remark], ". "),
    traits: listTraits({
      criterion: true,
      written,
      modelless: row?.decidedBy === "no-model",
      judged: run && row && canOverrule(row),
      ...rowTraits(row, run !== undefined && !view.isStale),
    }),
    subject: { ...subject, run, decided: row?.from?.criterion ?? row?.id },
    target: written ? { kind: "line", file: written.file, line: written.line, beside: lines } : lines,
    expanded: needsLook(view),
    children: [
      ...edits.map((edit) => editRow(edit, subject)),
      ...(row ? detailRows(row, { ...subject, run }, standing?.runFolder) : []),
      // They name lines by number, which are no longer those of today's files.
      ...(view.isStale ? [] : proof),
    ],
  };
}

export function rubricRow({ report, runFolder }: Standing, task: Subject): TreeRow[] {
  if (!report?.rubric) return [];
  const isStale = report.stale !== undefined;
  const children = report.rubric.axes.map((row): TreeRow => {
    const look = verdictLook(row, isStale);
    const subject = { ...task, axis: row.axis, run: row.from?.run ?? report.id };
    const score =
      row.score === null ? t("no score, needs {0}", row.threshold) : t("{0} of 5, needs {1}", row.score, row.threshold);
    const isRed = row.verdict === "fail";
    return {
      id: `${row.axis}:${isRed}`,
      label: joined([look.word, `${axisName(row.axis)}: ${score}`]),
      icon: look.icon,
      tone: look.tone,
      tooltip: paragraphs([
        `**${look.word}** · ${axisName(row.axis)}: ${score}`,
        escaped(inOwnLanguage(row.note, row.phrase)),
      ]),
      traits: listTraits({ axis: true, judged: canOverrule(row), ...rowTraits(row, !isStale) }),
      subject,
      expanded: isRed,
      children: detailRows(row, subject, runFolder),
    };
  });
  const { icon = "law", tone } = children.find((child) => child.tone === "bad") ?? {};
  const label = t("Rubric: {0}", oneLine(report.rubric.name));
  return [{ id: "rubric", label, icon, tone, subject: task, expanded: true, children }];
}

/** Faults that fail nothing. Each opens its first piece of evidence, in the run that found it. */
export function observationsRow({ report, runFolder }: Standing, task: Subject): TreeRow[] {
  const children = (report?.observations ?? []).map((observation, index): TreeRow => {
    const { note, evidence, sameOnBase, from } = observation;
    const subject = { ...task, run: from?.run ?? report?.id };
    const rows = evidenceRows(evidence, subject, runFolder);
    const onBase = sameOnBase && translated(ALSO_ON_BASE);
    const origin = describeOrigin(observation);
    return {
      id: String(index),
      label: oneLine(note, 300),
      description: onBase,
      icon: "eye",
      tooltip: paragraphs([escaped(note), onBase, origin && `_${escaped(translated(origin))}_`]),
      subject,
      target: rows[0]?.target,
      children: rows,
    };
  });
  if (children.length === 0) return [];
  const [label, isStale] = [translated(OBSERVATIONS), report?.stale !== undefined];
  const description = isStale ? translated(RESULT_WORDS.STALE) : undefined;
  return [{ id: "observations", label, description, icon: "eye", subject: task, expanded: !isStale, children }];
}

function rowTraits(row: Row | AxisRow | undefined, isCurrent: boolean): Record<string, boolean> {
  if (!row || !isCurrent) return {};
  // A verdict that a person overruled to a pass shows as signed off too, and is taken back by overruling it again.
  const signed = row.signOff !== undefined && row.overruled?.verdict !== "pass";
  return { defect: showsDefect(row), signed, signable: !row.signOff && canSignOff(row) };
}

/** The note leads, and opens what the first piece of evidence opens. */
function detailRows(
  { note, phrase, signOff, evidence }: Row | AxisRow,
  subject: Subject,
  runFolder?: string,
): TreeRow[] {
  const rows = evidenceRows(evidence, subject, runFolder);
  const said = (id: string, icon: string, text: string): TreeRow => ({
    id,
    label: oneLine(text, 300),
    icon,
    tooltip: escaped(text),
    subject,
    target: (id === "note" && rows[0]?.target) || { kind: "text", name: t("Note"), text },
  });
  return [
    ...(signOff ? [said("sign-off", "person", decisionWords(signOff))] : []),
    ...(note ? [said("note", "comment", inOwnLanguage(note, phrase))] : []),
    ...rows,
  ];
}

export function axisName(axis: AxisRow["axis"]): string {
  const names = {
    quality: t("Quality"),
    originality: t("Originality"),
    craft: t("Craft"),
    functionality: t("Functionality"),
  };
  return names[axis];
}

function isOfCriterion({ kind }: ContractEdit): boolean {
  return kind === "added" || kind === "reworded" || kind === "removed" || kind === "check";
}
