import { posix } from "node:path";
import { t } from "@vscode/l10n";
import type { CheckId } from "../../domain/check";
import type { ReportedCheck, ReportedFinding, ScopedChange } from "../../domain/report";
import { oneLine, paragraphs } from "../../domain/text";
import { escaped, inlineCode } from "../../reports/markup";
import { stillFails } from "../../workflow";
import { inOwnLanguage } from "./core-messages";
import { checkLook, decisionWords, groupLook, plainVerdictLook, waivedLook, warningLook } from "./looks";
import type { Standing } from "./state";
import { joined, type Look, listTraits, type Subject, type Target, type TreeRow } from "./tree-row";

const MOST_LISTED = 300;
const OF_A_RUN: CheckId[] = ["commands", "regressions"];

/** The "Checks" group. `opens` lets what is wrong open by itself, which suits only the task that the branch is for. */
export function checksRow(standing: Standing, subject: Subject, opens: boolean): TreeRow {
  const { checks, changedFiles } = standing;
  const notRun = plainVerdictLook("notRun");
  const awaited = OF_A_RUN.filter((id) => !checks.some((check) => check.id === id)).map((id): TreeRow => {
    const { word, icon, tone } = notRun;
    return {
      id,
      label: `${checkName(id)} · ${word}`,
      description: t("Each verification runs it."),
      icon,
      tone,
      subject,
    };
  });
  // With nothing to compare, a count of passes would vouch for nothing.
  const isVacuous = changedFiles === 0 && checks.every(({ findings }) => findings.length === 0);
  const look = isVacuous ? notRun : groupLook([...checks.map(checkLook), ...awaited.map(() => notRun)]);
  const failing = checks.filter(stillFails).map(({ id }) => checkName(id));
  const words = failing.length > 0 ? t("failing: {0}", failing.join(", ")) : isVacuous ? t("No changes") : look.word;
  return {
    id: `checks:${opens && !isVacuous}`,
    label: t("Checks"),
    description: words.toLowerCase(),
    icon: look.icon,
    tone: look.tone,
    tooltip: t("Scope, tests and contract are checked whenever a file is saved, and the rest in each verification."),
    subject,
    expanded: opens && !isVacuous,
    children: [...checks.map((check) => checkRow(check, standing, subject, opens)), ...awaited],
  };
}

export function checkName(id: CheckId): string {
  return {
    scope: t("Scope"),
    tests: t("Tests"),
    contract: t("Contract"),
    commands: t("Commands"),
    regressions: t("Regressions"),
  }[id];
}

function checkRow(check: ReportedCheck, standing: Standing, subject: Subject, opens: boolean): TreeRow {
  const look = checkLook(check);
  const summary = inOwnLanguage(check.summary, check.phrase);
  // A waived finding stays in sight, with its undo.
  const needsLook = look.tone !== "good" && look.tone !== "quiet";
  const isScope = check.id === "scope";
  const total = isScope ? standing.changedFiles : check.findings.length;
  const rows = isScope
    ? changeRows(check, standing, subject)
    : check.findings
        .slice(0, MOST_LISTED)
        .map((finding, index) => findingRow(finding, index, check.id, standing, subject));
  const more = { id: "more", label: t("{0} more", total - rows.length), icon: "ellipsis", subject };
  return {
    id: `${check.id}:${needsLook}`,
    label: `${checkName(check.id)} · ${look.word}`,
    description: oneLine(summary),
    icon: look.icon,
    tone: look.tone,
    tooltip: escaped(summary),
    traits: listTraits({
      scope: isScope,
      unscoped: isScope && check.status === "skipped" && standing.hasWork,
      acceptable: check.id === "contract" && check.findings.some(isAcceptable),
    }),
    subject,
    expanded: opens && needsLook,
    children: total > rows.length ? [...rows, more] : rows,
  };
}

function changeRows({ findings }: ReportedCheck, { changes, base }: Standing, subject: Subject): TreeRow[] {
  const byFile = new Map(findings.toReversed().map((finding) => [finding.file, finding]));
  const ordered = changes.toSorted((a, b) => Number(byFile.has(b.path)) - Number(byFile.has(a.path)));
  return ordered.slice(0, MOST_LISTED).map((change): TreeRow => {
    const finding = byFile.get(change.path);
    const look = finding && findingLook(finding);
    const word = finding?.waiver ? waivedLook().word.toLowerCase() : scopeWord(change, finding);
    const folder = posix.dirname(change.path);
    return {
      id: change.path,
      label: oneLine(posix.basename(change.path)),
      description: joined([word, folder !== "." && oneLine(folder)]),
      ...(look ? { icon: look.icon, tone: look.tone } : { file: change.path }),
      tooltip: paragraphs([
        `${inlineCode(change.path)} +${change.additions} −${change.deletions}`,
        ...(finding ? findingDetails(finding) : []),
      ]),
      spoken: joined([oneLine(change.path), word], ", "),
      traits: finding ? findingTraits(finding) : [],
      subject: { ...subject, finding: finding?.id },
      target: { kind: "diff", base: base.commit, change, line: finding?.line, side: finding?.side },
    };
  });
}

function findingRow(
  finding: ReportedFinding,
  index: number,
  check: CheckId,
  standing: Standing,
  subject: Subject,
): TreeRow {
  const { file, line } = finding;
  const look = findingLook(finding);
  const message = oneLine(inOwnLanguage(finding.message, finding.phrase), 300);
  const isUnreviewed = finding.rule === "not-reviewed";
  return {
    id: `${finding.id}:${index}`,
    label: joined([isUnreviewed ? t("Not reviewed") : finding.waiver && look.word, message]),
    description: oneLine(`${posix.basename(file)}:${line}`),
    icon: look.icon,
    tone: look.tone,
    tooltip: paragraphs([inlineCode(`${file}:${line}`), ...findingDetails(finding)]),
    spoken: `${isUnreviewed ? t("Not reviewed") : look.word}: ${message} ${oneLine(file)}:${line}`,
    traits: [...findingTraits(finding), ...(check === "contract" && isAcceptable(finding) ? ["acceptable"] : [])],
    subject: { ...subject, finding: finding.id },
    target: findingTarget(finding, check, standing),
  };
}

function findingTarget({ file, line, side, rule }: ReportedFinding, check: CheckId, standing: Standing): Target {
  // The agreed wording may be newer than the base, so git's diff would not show the edit.
  const edit = standing.edits.find(
    (each) => rule === `contract-${each.kind}` && each.file === file && each.line === line && !side,
  );
  if (edit) return { kind: "compare", name: file, before: edit.before, after: edit.after };
  const change = standing.changes.find(({ path, oldPath }) => path === file || (side && oldPath === file));
  return change && check !== "commands" && (check !== "regressions" || side) && rule !== "not-reviewed"
    ? { kind: "diff", base: standing.base.commit, change, line, side }
    : { kind: "line", file, line };
}

function findingLook({ severity, waiver }: ReportedFinding): Look {
  return waiver ? waivedLook() : severity === "fail" ? plainVerdictLook("fail") : warningLook();
}

function findingDetails({ message, phrase, waiver }: ReportedFinding): string[] {
  return [
    escaped(inOwnLanguage(message, phrase)),
    waiver ? `**${waivedLook().word}** · ${escaped(decisionWords(waiver))}` : "",
  ];
}

function findingTraits({ severity, waiver, rule }: ReportedFinding): string[] {
  return listTraits({
    waivable: !waiver && rule !== "not-reviewed",
    waived: waiver,
    defect: severity === "fail" && !waiver,
  });
}

function isAcceptable({ rule }: ReportedFinding): boolean {
  return rule !== "other-task" && rule !== "contract-task-removed";
}

function scopeWord({ scope }: ScopedChange, finding: ReportedFinding | undefined): string | undefined {
  if (scope !== "out" && finding) return t("not explained by the task");
  return { in: t("in scope"), out: t("out of scope"), own: t("a task's own"), unknown: undefined }[scope];
}
