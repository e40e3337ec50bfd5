import { join } from "node:path";
import { describeEdit } from "../checks/contract";
import type { Reach } from "../domain/reach";
import type { AxisRow, Evidence, Report, ReportedCheck, Row } from "../domain/report";
import { oneLine, plainText } from "../domain/text";
import { telling } from "./output";
import { describeReach } from "./reach";
import {
  checkWord,
  describeEnding,
  describeObservation,
  describeOrigin,
  describeSubject,
  describeUsage,
  formatPlace,
  listCaveats,
  listSpans,
  OBSERVATIONS,
  resultState,
  STRENGTH_WORDS,
  tally,
  verdictWord,
} from "./words";

export type Tone = "green" | "red" | "yellow" | "dim" | "bold";
/** Colours a piece of our own text, or leaves it alone where the output is no terminal. */
export type Paint = (tone: Tone, text: string) => string;

const INDENT = "      ";
const MOST_FINDINGS = 20;
const MARKS = {
  pass: ["green", "✓"],
  fail: ["red", "✗"],
  unverifiable: ["yellow", "?"],
  warn: ["yellow", "!"],
  skipped: ["dim", "-"],
} as const;

/** `runFolder` is where the run is stored, so that a screenshot is shown as a path that can be opened. */
export function reportAsText(report: Report, paint: Paint, runFolder = ""): string {
  const { task, criteria, rubric } = report;
  const state = resultState(report);
  const lines = [
    paint("bold", `${oneLine(task.id)}  ${oneLine(task.title)}`),
    paint("dim", oneLine(describeSubject(report))),
    "",
    ...criteria.flatMap((row) => describeRow(row, `${row.id}. ${oneLine(row.text)}`, report, paint, runFolder)),
    ...(rubric ? [paint("bold", `Rubric: ${oneLine(rubric.name)}`)] : []),
    ...(rubric?.axes ?? []).flatMap((row) =>
      describeRow(row, `${row.axis}: ${row.score ?? "no score"} (needs ${row.threshold})`, report, paint, runFolder),
    ),
    ...describeObservations(report, paint, runFolder),
    checksAsText(report.checks, paint),
    ...section("Reach", report.reach ? listReach(report.reach) : [], paint),
    ...section(
      "Failed commands that no verdict cites",
      report.uncitedFailures.map(({ command, exitCode }) => `$ ${oneLine(command, 100)} (${describeEnding(exitCode)})`),
      paint,
    ),
    ...section(
      "Accepted edits of the contract",
      report.contract.acceptances.flatMap(({ by, edits }) => edits.map((edit) => `${by}: ${describeEdit(edit, true)}`)),
      paint,
    ),
    ...section(
      "To verify earlier commits, add one of these",
      report.baseSuggestions.map(
        ({ ref, label }) => `--base ${ref.startsWith("4b825dc") ? ref : ref.slice(0, 12)}  ${label}`,
      ),
      paint,
    ),
    "",
    ...listCaveats(report).map(({ message }) => paint("yellow", oneLine(message))),
    ...(report.verifier.payer
      ? [paint("dim", oneLine(`${report.verifier.model}, paid for by ${report.verifier.payer}.`))]
      : []),
    `${paint(state === "PASS" ? "green" : state === "NEEDS_WORK" || state === "ERROR" ? "red" : "yellow", state)}  ${tally(report.criteria, report)}  ${paint("dim", `(${describeUsage(report.usage)})`)}`,
  ];
  return `${lines.join("\n")}\n`;
}

export function checksAsText(checks: ReportedCheck[], paint: Paint): string {
  const lines = checks.flatMap((check) => {
    const [tone, mark] = MARKS[checkWord(check) === "waived" ? "warn" : check.status];
    const findings = check.findings.slice(0, MOST_FINDINGS).map(({ id, file, line, message, waiver }) => {
      const ending = waiver ? `(waived by ${waiver.by}: ${waiver.reason})` : `[${id}]`;
      return `${INDENT}${oneLine(`${file}:${line}`)}  ${oneLine(message)} ${paint("dim", oneLine(ending))}`;
    });
    const more =
      check.findings.length > MOST_FINDINGS
        ? [`${INDENT}and ${check.findings.length - MOST_FINDINGS} more; --json lists all`]
        : [];
    return [
      `${paint(tone, `${mark} ${checkWord(check)}`)}  ${check.id}: ${oneLine(check.summary)}`,
      ...findings,
      ...more,
    ];
  });
  return [paint("bold", "Checks"), ...lines].join("\n");
}

function describeRow(row: Row | AxisRow, title: string, report: Report, paint: Paint, runFolder: string): string[] {
  const [tone, mark] = MARKS[report.stale && row.verdict === "pass" ? "skipped" : row.verdict];
  const strength = "strength" in row && row.strength ? paint("dim", `  [${STRENGTH_WORDS[row.strength].message}]`) : "";
  const signOff = row.signOff ? `Signed off by ${row.signOff.by}: ${row.signOff.reason}` : "";
  return [
    `${paint(tone, `${mark} ${verdictWord(row, report)}`)}  ${title}${strength}`,
    ...indented([row.note, signOff, describeOrigin(row)?.message].filter(Boolean).join("\n")),
    ...indented(describeEvidence(row.evidence, row.verdict === "fail", runFolder).join("\n")).map((line) =>
      paint("dim", line),
    ),
    ...("reach" in row ? listSpans(row.reach ?? []) : []).map((lines) =>
      paint("dim", `${INDENT}ran ${oneLine(lines)}`),
    ),
    "",
  ];
}

function listReach(reach: Reach): string[] {
  const { summary, lists } = describeReach(reach);
  return [summary, ...lists.flatMap(({ label, items }) => items.map((item) => `${label}: ${item}`))];
}

function describeObservations({ observations = [] }: Report, paint: Paint, runFolder: string): string[] {
  const lines = observations.flatMap((each) => [
    `${paint("yellow", "! observed")}  ${oneLine(describeObservation(each))}`,
    ...indented(describeOrigin(each)?.message ?? ""),
    ...indented(describeEvidence(each.evidence, true, runFolder).join("\n")).map((line) => paint("dim", line)),
    "",
  ]);
  return lines.length > 0 ? [paint("bold", OBSERVATIONS.message), ...lines] : [];
}

function describeEvidence(
  { commands, quotes, files, screenshots }: Evidence,
  isFail: boolean,
  runFolder: string,
): string[] {
  return [
    ...commands.flatMap(({ command, exitCode, output, onBase }) => [
      `$ ${oneLine(command, 100)}  (${describeEnding(exitCode)}${onBase ? `; on base, ${describeEnding(onBase.exitCode)}` : ""})`,
      ...(isFail && quotes.length === 0 && output.trim() ? [telling(output).replace(/^/gm, "| ")] : []),
    ]),
    ...quotes.map((quote) => `| ${quote}`),
    ...files.map((file) => oneLine(formatPlace(file))),
    ...screenshots.flatMap(({ name, file, steps }) => [
      `screenshot ${oneLine(name)}: ${join(runFolder, file)}`,
      ...steps.map((step, index) => `  ${index + 1}. ${plainText(step)}`),
    ]),
  ];
}

function section(title: string, items: string[], paint: Paint): string[] {
  return items.length > 0 ? ["", paint("bold", title), ...items.map((item) => INDENT + oneLine(item))] : [];
}

/** Foreign lines are always indented, so none can pass for a verdict or an outcome of ours. */
function indented(text: string): string[] {
  return text
    ? plainText(text)
        .split("\n")
        .map((line) => INDENT + line)
    : [];
}
