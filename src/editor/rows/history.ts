import { t } from "@vscode/l10n";
import { oneLine } from "../../domain/text";
import { formatDuration, resultState } from "../../reports/words";
import { costWords, outcomeLook, plainVerdictLook } from "./looks";
import type { ShownRun, Standing } from "./state";
import { joined, type Subject, type TreeRow } from "./tree-row";

/** Earlier runs, newest first, each with the verdicts that flipped. */
export function historyRow({ runs }: Standing, subject: Subject): TreeRow[] {
  const [latest] = runs;
  if (!latest) return [];
  const description = joined([runs.length === 1 ? t("1 run") : t("{0} runs", runs.length), formatSpending(latest)]);
  const children = runs.map((run) => runRow(run, { ...subject, run: run.id }));
  return [{ id: "history", label: t("History"), description, icon: "history", subject, children }];
}

function runRow(run: ShownRun, subject: Subject): TreeRow {
  const { word, icon } = outcomeLook(resultState(run));
  const target = { kind: "report" as const, run: run.id };
  const children = run.flips.map(({ id, text, from, to }): TreeRow => {
    const [was, now] = [plainVerdictLook(from), plainVerdictLook(to)];
    const label = `${id}. ${was.word} → ${now.word} · ${oneLine(text, 200)}`;
    return { id: String(id), label, icon: "arrow-swap", tone: now.tone, subject, target };
  });
  return {
    id: run.id,
    label: joined([localTime(run.startedAt), word]),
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

function formatSpending({ model, usage }: ShownRun): string {
  return joined([costWords(usage), formatDuration(usage.durationMs), oneLine(model) || t("no model")]);
}

export function localTime(instant: string): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
