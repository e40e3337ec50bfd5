import { t } from "@vscode/l10n";
import type { PayerEvent } from "../../domain/events";
import { oneLine, paragraphs } from "../../domain/text";
import { escaped } from "../../reports/markup";
import { listCaveats, resultState } from "../../reports/words";
import { stillFails } from "../../workflow";
import { checksRow } from "./checks";
import { inOwnLanguage } from "./core-messages";
import { criteriaRows, observationsRow, rubricRow, viewCriteria } from "./criteria";
import { commandRow } from "./evidence";
import { historyRow } from "./history";
import { costWords, filesWords, outcomeLook, tallyWords, translated } from "./looks";
import { loopRows } from "./loop";
import { reachRow } from "./reach";
import type { Progress, ShownReport, Standing, TaskState, TaskSummary } from "./state";
import { joined, type Look, listTraits, type Subject, type TreeRow } from "./tree-row";

/** Where a task stands, in one icon and a few words. Nothing is green unless a whole run of this very work passed. */
export function taskLook(summary: TaskSummary, standing?: Standing, progress?: Progress): Look & { short?: string } {
  if (progress) return { word: progress.verifies ? t("Verifying") : t("Working"), icon: "loading~spin" };
  const report = standing?.report;
  if (summary.claimed && (!report || report.stale))
    return { word: t("Claimed done, not verified"), short: t("Claimed"), icon: "warning", tone: "open" };
  if (report) return outcomeLook(resultState(report));
  if (summary.section === "branch" && standing?.checks.some(stillFails))
    return { word: t("Checks fail"), icon: "warning", tone: "bad" };
  return { word: "", icon: summary.section === "branch" ? "git-branch" : "tasklist" };
}

export function taskRow(root: string, summary: TaskSummary, standing?: Standing, progress?: Progress): TreeRow {
  const { key, title, status } = summary;
  const look = taskLook(summary, standing, progress);
  const report = progress || standing?.report?.stale ? undefined : standing?.report;
  // The rows are the agreed criteria, which may be more than the file holds.
  const criteria = standing ? standing.criteria.length - 1 : summary.criteria;
  const amount = criteria === 1 ? t("1 criterion") : t("{0} criteria", criteria);
  const name = oneLine(key === title ? key : `${key}: ${title}`, 200);
  const description = look.word ? report && tallyWords(report) : joined([amount, oneLine(status, 40)]);
  const state = joined([look.word, description]);
  return {
    id: `task:${key}`,
    // A narrow sidebar cuts off the end of a row, so the verdict leads.
    label: joined([look.short ?? look.word, name]),
    description: look.short ? t("Not verified").toLowerCase() : description,
    icon: look.icon,
    tone: look.tone,
    tooltip: paragraphs([
      `**${escaped(oneLine(key))}** ${escaped(oneLine(title))}`,
      escaped(state),
      escaped(summary.file),
    ]),
    spoken: `${name}, ${state}`,
    traits: listTraits({
      task: true,
      request: summary.isRequest,
      idle: !progress,
      busy: progress,
      reported: standing?.report && !progress,
      // A stale result cannot be published, and a stopped one is seldom worth it.
      publishable: report && !report.stopped && !standing?.hasFindings,
      defect: !progress && standing?.hasFindings,
      // A fix makes the result stale, and that is when its failures are verified again.
      failed: !progress && standing?.report?.criteria.some(({ verdict }) => verdict === "fail"),
    }),
    subject: { root, key },
    branch: { kind: "task" },
  };
}

/** What stands under a task. `isCurrent` says that the branch's work is meant for it. */
export function rowsUnderTask(state: TaskState, isCurrent: boolean, progress?: Progress): TreeRow[] {
  const { root, task, standing, obstacle } = state;
  const subject = { root, key: task.key };
  const criteria = viewCriteria(state, progress);
  const report = progress?.verifies ? undefined : standing?.report;
  const hasCriteria = criteria.length > (standing ? 1 : 0);
  const empty = {
    ...notice("empty", t("No criteria yet. Add some, or have them drafted."), subject),
    traits: ["empty"],
  };
  return [
    ...(progress ? progressRows(progress, subject) : []),
    ...(standing ? [baseRow(standing, subject, progress)] : []),
    ...(obstacle ? [notice("obstacle", inOwnLanguage(obstacle.message, obstacle.phrase), subject, "warning")] : []),
    ...(report ? caveatRows(report, subject) : []),
    ...(hasCriteria ? criteriaRows(criteria, standing, subject) : [empty]),
    ...(standing && report ? [...rubricRow(standing, subject), ...observationsRow(standing, subject)] : []),
    ...(standing ? [checksRow(standing, subject, isCurrent)] : []),
    ...(report?.reach && !report.stale ? [reachRow(report.reach, { ...subject, run: report.id })] : []),
    ...(report ? uncitedRow(report, subject) : []),
    ...loopRows(state, subject, progress),
    ...(standing ? historyRow(standing, subject) : []),
    ...(!progress && report?.verifier.payer ? [payerRow(report.verifier, subject)] : []),
  ];
}

export function progressWords({ activity, phrase, usage, round }: Progress): string {
  const stage = round?.number ? t("Round {0} of {1}", round.number, round.of) : undefined;
  return joined([
    stage,
    round?.role === "generator" && t("Agent"),
    usage && costWords(usage),
    oneLine(inOwnLanguage(activity, phrase), 120) || t("Working"),
  ]);
}

function progressRows(progress: Progress, subject: Subject): TreeRow[] {
  const row = { id: "progress", label: progressWords(progress), icon: "pulse", traits: ["progress"], subject };
  return progress.payer ? [row, payerRow(progress.payer, subject)] : [row];
}

function payerRow(known: Pick<PayerEvent, "model" | "payer"> & Partial<PayerEvent>, subject: Subject): TreeRow {
  const { model, payer, phrase, limits, isUnpriced } = known;
  const label = oneLine(t("Paid by {0}", inOwnLanguage(payer, phrase)));
  const bounds =
    limits &&
    (isUnpriced
      ? t("Stops at {0} turns or {1} minutes. Its price is not known.", limits.turns, limits.minutes)
      : t("Stops at {0} turns, {1} minutes or {2}.", limits.turns, limits.minutes, `$${limits.usd}`));
  const tooltip = paragraphs([`**${escaped(model)}**`, escaped(label), bounds && escaped(bounds)]);
  return { id: "payer", label, description: oneLine(model), icon: "credit-card", tooltip, subject };
}

function baseRow(standing: Standing, subject: Subject, progress?: Progress): TreeRow {
  const { branch, base, changedFiles } = progress?.started ?? standing;
  const commit = base.commit.slice(0, 7);
  const name = base.label.startsWith(commit) ? commit : `${oneLine(base.label, 60)} (${commit})`;
  const label =
    base.how === "head"
      ? t("Uncommitted work on {0}", name)
      : base.how === "pinned"
        ? t("Compared with {0}, pinned at hand-off", name)
        : t("Compared with {0}", name);
  const description = joined([filesWords(changedFiles), oneLine(branch, 60)]);
  return {
    id: "base",
    label,
    description,
    icon: "git-compare",
    tooltip: escaped(`${label}\n\n${description}`),
    traits: ["base"],
    subject,
  };
}

/** Of a stale result it matters only that it is stale. */
function caveatRows(report: ShownReport, subject: Subject): TreeRow[] {
  const firstIcon = report.stale ? "history" : report.stopped || report.interrupted ? "debug-stop" : undefined;
  return listCaveats(report)
    .slice(0, report.stale ? 1 : undefined)
    .map((caveat, index) =>
      notice(`caveat:${index}`, translated(caveat), subject, index === 0 ? firstIcon : undefined),
    );
}

function uncitedRow({ id, uncitedFailures }: ShownReport, subject: Subject): TreeRow[] {
  const children = uncitedFailures.map((command) => commandRow(command, { ...subject, run: id }));
  const label = t("Failed commands that no verdict cites");
  return children.length > 0 ? [{ id: "uncited", label, icon: "warning", tone: "open", subject, children }] : [];
}

function notice(id: string, text: string, subject: Subject, icon = "info"): TreeRow {
  return {
    id,
    label: oneLine(text, 300),
    icon,
    tooltip: escaped(text),
    subject,
    target: { kind: "text", name: t("Note"), text },
  };
}
