import { t } from "@vscode/l10n";
import { structuredPatch } from "diff";
import { oneLine, plainText } from "../../domain/text";
import { asWords, lastLines } from "../../reports/markup";
import { formatDuration, resultState } from "../../reports/words";
import type { Replayed } from "../../workflow";
import { costWords, endingWords, moneyWords, outcomeLook, plainVerdictLook } from "./looks";
import type { ShownRun, Standing } from "./state";
import { joined, type Subject, type TreeRow } from "./tree-row";

/** Earlier runs, newest first, each with the verdicts that flipped. */
export function historyRow({ runs }: Standing, subject: Subject): TreeRow[] {
  if (runs.length === 0) return [];
  const description = joined([runs.length === 1 ? t("1 run") : t("{0} runs", runs.length), formatTotal(runs)]);
  const children = runs.map((run) => runRow(run, { ...subject, run: run.id }));
  return [{ id: "history", label: t("History"), description, icon: "history", subject, children }];
}

function runRow(run: ShownRun, subject: Subject): TreeRow {
  const { word, icon } = outcomeLook(resultState(run));
  const target = { kind: "report" as const, run: run.id };
  const children = run.flips.map(({ id, text, from, to }): TreeRow => {
    const [was, now] = [plainVerdictLook(from), plainVerdictLook(to)];
    const label = `${id}. ${was.word} → ${now.word} · ${asWords(text, 200)}`;
    return { id: String(id), label, icon: "arrow-swap", tone: now.tone, subject, target };
  });
  return {
    id: run.id,
    label: joined([word, localTime(run.startedAt)]),
    description: joined([
      children.length > 0 && t("{0} flipped", children.length),
      formatSpending(run),
      oneLine(run.branch, 60),
    ]),
    // An earlier pass says nothing of today's work, so it is not green.
    icon,
    tone: "quiet",
    traits: ["run"],
    subject,
    target,
    children,
  };
}

function formatTotal(runs: ShownRun[]): string {
  const costs = runs.map(({ usage }) => usage.costUsd);
  const known = costs.reduce((sum: number, cost) => sum + (cost ?? 0), 0);
  if (!costs.includes(null)) return t("{0} in all", moneyWords(known));
  return known > 0 ? t("{0} plus an unknown cost", moneyWords(known)) : moneyWords(null);
}

function formatSpending({ model, usage }: ShownRun): string {
  return joined([costWords(usage), formatDuration(usage.durationMs), oneLine(model) || t("no model")]);
}

export function localTime(instant: string): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

const WORST_FIRST: Replayed["change"][] = ["broke", "recovered", "output", "none"];
const MOST_EDITS = 300;

/** What a replay changed, as a diff from the recorded output to today's. */
export function replayText(results: Replayed[]): string {
  const ordered = results.toSorted((a, b) => WORST_FIRST.indexOf(a.change) - WORST_FIRST.indexOf(b.change));
  const sections = ordered.map(({ command, criteria, before, after, change }) => {
    const endings = `${endingWords(before.exitCode)} → ${endingWords(after.exitCode)}`;
    const heading = `=== ${changeWords(change)}: ${oneLine(command, 200)} (${[...criteria.map((id) => `#${id}`), endings].join(", ")})`;
    return [heading, ...(change === "none" ? [] : differences(before.output, after.output))].join("\n");
  });
  return `${[`# ${replayWords(results)}`, ...sections].join("\n\n")}\n`;
}

export function replayWords(results: Replayed[]): string {
  const counts = WORST_FIRST.flatMap((change) => {
    const amount = results.filter((result) => result.change === change).length;
    return amount > 0 ? [`${changeWords(change)}: ${amount}`] : [];
  });
  return t("{0}. A replay can reveal a break; only a verification grants a pass.", counts.join(", "));
}

function changeWords(change: Replayed["change"]): string {
  return { broke: t("Broke"), recovered: t("Now green"), output: t("Output differs"), none: t("Same") }[change];
}

function differences(before: string, after: string): string[] {
  const [was = "", now = ""] = [before, after].map((output) => `${plainText(output).trimEnd()}\n`);
  const patch = structuredPatch("", "", was, now, "", "", { maxEditLength: MOST_EDITS });
  return patch
    ? patch.hunks.flatMap(({ lines }) => ["@@", ...lines])
    : lastLines(now, 100)
        .split("\n")
        .map((line) => `+${line}`);
}
