import { t } from "@vscode/l10n";
import type { Loop, Round, Spending } from "../../domain/loop";
import { oneLine, paragraphs } from "../../domain/text";
import { escaped } from "../../reports/markup";
import { countPassed, formatDuration } from "../../reports/words";
import { checkName } from "./checks";
import { inOwnLanguage } from "./core-messages";
import { localTime } from "./history";
import { moneyWords, outcomeLook } from "./looks";
import type { Progress, TaskState } from "./state";
import { joined, type Subject, type TreeRow } from "./tree-row";

/** The Undo while there is one, the latest loop, and the earlier ones under one row. */
export function loopRows({ loops = [], undo }: TaskState, subject: Subject, progress?: Progress): TreeRow[] {
  const isRunning = progress?.round !== undefined;
  const [latest, ...earlier] = progress?.loop
    ? [progress.loop, ...loops.filter(({ id }) => id !== progress.loop?.id)]
    : loops;
  const rows: TreeRow[] = [];
  if (undo && !isRunning) {
    const label = undo.round === 0 ? t("Went back to the start") : t("Went back to round {0}", undo.round);
    rows.push({ id: "undo", label, description: t("can be undone"), icon: "discard", traits: ["undo"], subject });
  }
  if (latest) rows.push({ ...loopRow(latest, subject, isRunning), expanded: isRunning });
  if (earlier.length > 0) {
    const children = earlier.map((loop) => ({
      ...loopRow(loop, subject, isRunning),
      label: localTime(loop.startedAt),
    }));
    rows.push({
      id: "loops",
      label: t("Earlier loops"),
      description: `${earlier.length}`,
      icon: "history",
      subject,
      children,
    });
  }
  return rows;
}

/** A loop's rounds with the trend of passing criteria, and time and cost by role. */
function loopRow(loop: Loop, subject: Subject, isRunning: boolean): TreeRow {
  const trend = loop.rounds.flatMap(({ verifier }) => (verifier ? [countPassed(verifier).join("/")] : [])).join(" → ");
  const ending = loop.stop
    ? inOwnLanguage(loop.stop.message, loop.stop.phrase)
    : isRunning
      ? ""
      : t("It has not finished.");
  const { planner, generator, verifier } = loop.spending;
  const spent = byRole({ planner: planner.durationMs > 0 ? planner : undefined, generator, verifier });
  const rounds = loop.rounds.map((round) => roundRow(round, loop, subject, isRunning));
  const summary = [
    ...spent.map((label, index) => ({ id: `spent:${index}`, label, icon: "credit-card", subject })),
    ...(ending ? [{ id: "ending", label: oneLine(ending), icon: "info", subject }] : []),
  ];
  return {
    id: `loop:${loop.id}`,
    label: t("Loop"),
    description: trend,
    icon: "sync",
    tooltip: paragraphs([oneLine(loop.generator), ending, ...spent].map(escaped)),
    subject,
    children: [...rounds, ...summary],
  };
}

function roundRow(round: Round, loop: Loop, task: Subject, isRunning: boolean): TreeRow {
  const { number, verifier, generator, tree } = round;
  const name = number === 0 ? t("Start") : t("Round {0}", number);
  const result = verifier ? t("{0} of {1} pass", ...countPassed(verifier)) : t("Not verified");
  const failing = verifier?.failedChecks.map((id) => checkName(id as Parameters<typeof checkName>[0])) ?? [];
  const subject = { ...task, round: { loop: loop.id, number } };
  const file = (label: string, path: string): TreeRow => {
    return {
      id: path,
      label,
      icon: "file",
      subject: task,
      target: { kind: "line", file: `${round.folder}/${path}`, line: 1 },
    };
  };
  return {
    id: `round:${number}`,
    label: joined([name, result, number === loop.best && loop.rounds.length > 1 && t("best")]),
    description: joined([
      failing.length > 0 && t("failing: {0}", failing.join(", ").toLowerCase()),
      typeof verifier?.rubricTotal === "number" && t("Rubric: {0}", verifier.rubricTotal.toFixed(1)),
      ...byRole({ generator, verifier }),
    ]),
    icon: verifier ? outcomeLook(verifier.outcome).icon : "circle-large-outline",
    tone: "quiet",
    traits: tree && !isRunning ? ["round"] : [],
    subject,
    target: verifier && { kind: "report", run: verifier.run },
    children: generator ? [file(t("The brief"), "brief.md"), file(t("The agent's log"), "generator.log")] : [],
  };
}

function byRole(roles: { planner?: Spending; generator?: Spending; verifier?: Spending }): string[] {
  const names = { planner: t("Planner"), generator: t("Agent"), verifier: t("Verifier") };
  return (["planner", "generator", "verifier"] as const).flatMap((role) => {
    const spent = roles[role];
    return spent ? [`${names[role]}: ${formatDuration(spent.durationMs)}, ${moneyWords(spent.costUsd)}`] : [];
  });
}
