import { describeEdit } from "../checks/contract";
import type { LedgerEntry } from "../domain/ledger";
import type { Reach } from "../domain/reach";
import type { AxisRow, CommandEvidence, Decision, Evidence, Report, ReportedCheck, Row } from "../domain/report";
import { oneLine } from "../domain/text";
import { codeBlock, escaped, inlineCode, lastLines } from "./markup";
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
  RESULT_WORDS,
  resultState,
  STRENGTH_WORDS,
  tally,
  verdictWord,
  worstFirst,
} from "./words";

export interface MarkdownOptions {
  /** Adds every step that the verifier took, which is too long for a pull request. */
  steps?: boolean;
  /** Where a stored screenshot can be loaded from. Without it, screenshots are only named. */
  imageUrl?: (file: string) => string;
}

const OUTPUT_LINES = 20;
const MOST_FINDINGS = 50;
const MARKS = { pass: "✅", fail: "❌", unverifiable: "❔" };

/** A run for people to read, or to paste into a pull request. Every foreign text in it is inert. */
export function reportAsMarkdown(report: Report, options: MarkdownOptions = {}): string {
  const { task, criteria, rubric, contract, verifier, observations = [] } = report;
  const mark = (row: Row | AxisRow): string =>
    row.signOff ? "✍️" : report.stale && row.verdict === "pass" ? "⏳" : MARKS[row.verdict];
  const word = (row: Row): string =>
    `${verdictWord(row, report)}${row.strength ? ` (${STRENGTH_WORDS[row.strength].message})` : ""}`;
  const parts = [
    `# ${resultState(report)}: ${inline(task.id)} ${inline(task.title)}`,
    `${RESULT_WORDS[resultState(report)].meaning} ${tally(report.criteria, report)}. Verified ${inline(describeSubject(report))}.`,
    ...listCaveats(report).map(({ message }) => `> ${inline(message)}`),
    table(
      ["#", "Verdict", "Criterion"],
      criteria.map((row) => [String(row.id), `${mark(row)} ${word(row)}`, inline(row.text)]),
    ),
    "## Diff checks",
    report.checks.map(describeCheck).join("\n"),
    report.reach && reachAsMarkdown(report.reach),
    rubric && `## Rubric: ${inline(rubric.name)}`,
    rubric &&
      table(
        ["Axis", "Score", "Needs", "Verdict"],
        rubric.axes.map((row) => [
          row.axis,
          String(row.score ?? "none"),
          String(row.threshold),
          `${mark(row)} ${verdictWord(row, report)}`,
        ]),
      ),
    "## Evidence",
    ...worstFirst(criteria).flatMap((row) =>
      describeRow(`${row.id}. ${word(row)}: ${inline(oneLine(row.text, 120))}`, row, options),
    ),
    ...(rubric?.axes ?? []).flatMap((row) => describeRow(`${row.axis}: ${row.score ?? "no score"}`, row, options)),
    observations.length > 0 && `## ${OBSERVATIONS.message}`,
    ...observations.flatMap((each, index) =>
      describeRow(`Observation ${index + 1}`, { ...each, note: describeObservation(each) }, options),
    ),
    report.uncitedFailures.length > 0 && "## Failed commands that no verdict cites",
    ...report.uncitedFailures.map(describeCommand),
    contract.acceptances.length > 0 && "## Accepted edits of the contract",
    contract.acceptances
      .flatMap(({ at, by, edits }) =>
        edits.map((edit) => `- ${inline(by)}, ${at.slice(0, 10)}: ${inline(describeEdit(edit, true))}`),
      )
      .join("\n"),
    options.steps &&
      report.ledger.length > 0 &&
      `## Steps\n\n${report.ledger.map((entry, index) => `${index + 1}. ${describeStep(entry)}`).join("\n")}`,
    "---",
    `Task Verifier, ${report.startedAt.slice(0, 16).replace("T", " ")} UTC. ${verifier.model ? inlineCode(verifier.model) : "No model"}; ${describeUsage(report.usage)}${verifier.payer && `, paid for by ${escaped(oneLine(verifier.payer))}`}. Sandbox: ${report.isolation}. Tree ${inlineCode(report.subject.tree.slice(0, 10))}, contract ${inlineCode(contract.hash)}.`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function describeCheck(check: ReportedCheck): string {
  const findings = check.findings.slice(0, MOST_FINDINGS).map(({ severity, file, line, message, waiver }) => {
    return `  - ${severity}: ${inlineCode(`${file}:${line}`)} ${inline(message)}${waiver ? ` ${describeDecision("Waived", waiver)}` : ""}`;
  });
  const more = check.findings.length > MOST_FINDINGS ? [`  - and ${check.findings.length - MOST_FINDINGS} more`] : [];
  return [`- **${check.id}: ${checkWord(check)}.** ${inline(check.summary)}`, ...findings, ...more].join("\n");
}

function reachAsMarkdown(reach: Reach): string {
  const { summary, lists } = describeReach(reach);
  const bullets = lists.map(({ label, items }) => `- ${label}: ${items.map(inlineCode).join("; ")}`);
  return ["## Reach", summary, bullets.join("\n")].filter(Boolean).join("\n\n");
}

function describeRow(
  heading: string,
  row: Pick<Row, "note" | "evidence" | "signOff" | "from" | "reach">,
  options: MarkdownOptions,
): string[] {
  const { note, evidence, signOff } = row;
  const ran = listSpans(row.reach ?? []);
  return [
    `### ${heading}`,
    escaped(note),
    signOff ? describeDecision("Signed off", signOff) : "",
    inline(describeOrigin(row)?.message ?? ""),
    ran.length > 0 ? `Changed lines that its proof ran: ${ran.map(inlineCode).join("; ")}` : "",
    ...describeEvidence(evidence, options),
  ];
}

function describeEvidence({ files, quotes, commands, screenshots }: Evidence, { imageUrl }: MarkdownOptions): string[] {
  return [
    files.map((file) => `- ${inlineCode(formatPlace(file))}`).join("\n"),
    quotes.length > 0 ? `Quoted:\n\n${codeBlock(quotes.join("\n"))}` : "",
    ...commands.map(describeCommand),
    ...screenshots.flatMap(({ name, file, steps }) => [
      `Screenshot ${inlineCode(name)}${steps.length > 0 ? `, after:\n\n${codeBlock(steps.join("\n"))}` : ""}`,
      imageUrl ? `![${inline(name)}](<${imageUrl(file)}>)` : "",
    ]),
  ];
}

function describeCommand({ command, exitCode, output, onBase }: CommandEvidence): string {
  const ending = `[${describeEnding(exitCode)}${onBase ? `; on the base, ${describeEnding(onBase.exitCode)}` : ""}]`;
  return codeBlock([`$ ${command}`, lastLines(output, OUTPUT_LINES), ending].filter(Boolean).join("\n"));
}

function describeStep(entry: LedgerEntry): string {
  switch (entry.kind) {
    case "command":
      return `Ran ${inlineCode(oneLine(entry.command, 200))}${entry.on === "base" ? " on the base" : ""} (${entry.by}): ${entry.background ? "in the background" : describeEnding(entry.exitCode)}`;
    case "lines":
      return `Was shown ${inlineCode(`${entry.path}:${entry.start}-${entry.end}`)}`;
    case "browser":
      return `Browser: ${inlineCode(entry.step)}${entry.failed ? " (failed)" : ""}`;
    case "screenshot":
      return `Was shown the image ${inlineCode(entry.name)}`;
  }
}

function describeDecision(what: string, { by, at, reason }: Decision): string {
  return `**${what}** by ${inline(by)} on ${at.slice(0, 10)}: ${inline(reason)}`;
}

function table(headings: string[], rows: string[][]): string {
  return [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function inline(text: string): string {
  return escaped(oneLine(text));
}
